package value

import (
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/dbg/dbg/internal/types"
)

// ram is memory at address 0.
type ram []byte

func (m ram) ReadMemory(p []byte, addr uint64) (int, error) {
	if n := copy(p, m[min(addr, uint64(len(m))):]); n < len(p) {
		return n, io.EOF
	}
	return len(p), nil
}

func (m ram) WriteMemory(p []byte, addr uint64) error {
	copy(m[addr:], p)
	return nil
}

type register []byte

func (register) Name() string              { return "r" }
func (r register) Read() ([]byte, error)   { return r, nil }
func (r register) Write(data []byte) error { copy(r, data); return nil }

func record(members ...types.Member) *types.Record {
	r := &types.Record{Name: "r"}
	r.Define(types.AMD64.Layout(members, types.LayoutOptions{Packed: true}))
	return r
}

func wantMember(t *testing.T, v Value, name string, want int64) Value {
	t.Helper()
	member, _ := v.Member(name)
	if got, err := member.Int(); err != nil || got != want {
		t.Errorf("%s = %d, %v; want %d", name, got, err, want)
	}
	return member
}

func TestBitFields(t *testing.T) {
	mem := ram{0b1100_1101, 0b1111_1111}
	v := InMemory(mem, record(
		types.Member{Name: "low", Type: types.UInt, IsBitField: true, BitSize: 3},
		types.Member{Name: "across", Type: types.Int, IsBitField: true, BitSize: 7},
	), 0)
	wantMember(t, v, "low", 5)
	if err := wantMember(t, v, "across", -7).Write([]byte{2, 0, 0, 0}); err != nil {
		t.Fatal(err)
	}
	if want := (ram{0b0001_0101, 0b1111_1100}); !slices.Equal(mem, want) {
		t.Errorf("memory is %08b, want %08b", mem, want)
	}
}

func TestPieces(t *testing.T) {
	reg := register{1, 0, 9, 9}
	v := FromPieces(ram{2, 0}, record(
		types.Member{Name: "a", Type: types.Short}, types.Member{Name: "b", Type: types.Short},
		types.Member{Name: "gone", Type: types.Short}, types.Member{Name: "c", Type: types.Short},
	),
		Piece{Kind: InRegister, Bits: 16, Register: reg}, Piece{Kind: Stored, Bits: 16},
		Piece{Kind: Missing, Bits: 16}, Piece{Kind: Computed, Bits: 16, Bytes: []byte{3, 0}},
	)
	frozen, err := v.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	if err := v.Write(make([]byte, 8)); err == nil || reg[0] != 1 {
		t.Errorf("a write to missing parts gave %v, and left the register as %v", err, reg)
	}
	if err := wantMember(t, v, "a", 1).Write([]byte{7, 0}); err != nil || !slices.Equal(reg, register{7, 0, 9, 9}) {
		t.Errorf("the register is %v, %v", reg, err)
	}
	if addr, ok := wantMember(t, v, "b", 2).Address(); !ok || addr != 0 {
		t.Errorf("b is at %d, %v", addr, ok)
	}
	wantMember(t, frozen, "a", 1)
	wantMember(t, frozen, "c", 3)
	for _, whole := range []Value{v, frozen} {
		gone, _ := whole.Member("gone")
		if _, err := gone.Int(); !errors.Is(err, ErrOptimizedOut) || gone.Err() == nil || whole.Err() != nil {
			t.Errorf("reading the missing member gave %v", err)
		}
	}
}

func TestImplicitPointer(t *testing.T) {
	array := FromBytes(nil, types.ArrayOf(types.Short, 3), []byte{1, 0, 2, 0, 3, 0})
	p := FromPieces(nil, types.PointerTo(types.Short), Piece{
		Kind: ImplicitPointer, Bits: 64, Target: func() Value { return array }, TargetOffset: 2,
	})
	if _, err := p.Uint(); !errors.Is(err, ErrOptimizedOut) {
		t.Errorf("reading the pointer gave %v", err)
	}
	next, _ := p.Index(1)
	if got, err := next.Int(); got != 3 || err != nil {
		t.Errorf("p[1] = %d, %v", got, err)
	}
	if beyond, _ := p.Index(2); beyond.Err() == nil {
		t.Error("p[2] has a value")
	}
}

func TestUnreadable(t *testing.T) {
	_, err := InMemory(ram{1, 2, 3}, types.Int, 1).Int()
	if unreadable, ok := errors.AsType[*UnreadableError](err); !ok || unreadable.Addr != 3 {
		t.Errorf("got %v", err)
	}
}
