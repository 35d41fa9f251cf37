package process

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

var errResultAddress = errors.New("the result is returned in memory, at an address that was not kept")

// A result is where a function that is still running will leave its value.
type result struct {
	typ   types.Type
	size  int64
	place arch.Place
	// addr is where a result in memory goes, if that is known in advance.
	addr uint64
}

// expectResult returns nil for a function with no result, or with none that can be trusted.
func (f *Frame) expectResult(toWrite bool) *result {
	fn := f.Scope.Function
	if fn == nil || f.Scope.Inlined || fn.Type() == nil || fn.Language == types.LangGo {
		return nil
	}
	if _, followsABI := fn.Entry(); !followsABI {
		return nil
	}
	typ := fn.Type().Result
	size, ok := types.Sizeof(typ)
	if !ok || fn.Language == types.LangRust && types.IsAggregate(typ) {
		return nil
	}
	r := &result{typ: typ, size: size, place: f.Thread.p.cpu.ResultPlace(*types.ShapeOf(typ))}
	if r.place.Indirect && (toWrite || f.Thread.p.cpu != arch.X86_64) { // There the function returns it.
		r.addr = f.resultAddress(r.place.Pieces[0].Reg)
	}
	return r
}

// resultAddress returns the value that a register had on entry to the frame, or 0.
func (f *Frame) resultAddress(carrier arch.Reg) uint64 {
	if f.act.exact && f.act.pc == f.Scope.Entry() {
		addr, _ := f.act.word(carrier)
		return addr
	}
	if addr := f.act.argumentAddress(carrier); addr != 0 {
		return addr
	}
	return cmp.Or(f.spilledArgument(carrier), f.keptArgument(carrier))
}

// read copies the result from a thread that has just returned.
func (r *result) read(t *Thread) value.Value {
	p := t.p
	if r.place.Indirect {
		addr := r.addr
		if p.cpu == arch.X86_64 {
			addr, _ = t.word(p.cpu.Result)
		}
		if addr == 0 {
			return value.Unavailable(r.typ, errResultAddress)
		}
		v, err := value.InMemory(p, r.typ, addr).Snapshot()
		if err != nil {
			return value.Unavailable(r.typ, err)
		}
		return v
	}
	data := make([]byte, r.size)
	for _, piece := range r.place.Pieces {
		held, err := variableRegister{&activation{thread: t, live: true}, p.cpu.ByDWARF(piece.Reg)}.Read()
		if err != nil {
			return value.Unavailable(r.typ, err)
		}
		copy(data[piece.Offset:min(piece.Offset+piece.Size, r.size)], held)
	}
	return value.FromBytes(p, r.typ, data)
}

// write leaves data as the function would have.
func (r *result) write(t *Thread, data []byte) error {
	cpu := t.p.cpu
	switch {
	case r == nil:
		return errors.New("the function has no result, or none of a known type")
	case int64(len(data)) != r.size:
		return fmt.Errorf("a result of type '%s' has %d bytes, not %d", r.typ, r.size, len(data))
	case r.place.Indirect && r.addr == 0:
		return errResultAddress
	case r.place.Indirect:
		if err := t.p.WriteMemory(data, r.addr); err != nil {
			return err
		}
		return t.setWord(cpu.Result, r.addr)
	}
	x87 := 0
	for _, piece := range r.place.Pieces {
		if cpu == arch.X86_64 && piece.Reg >= arch.ST0 {
			x87++
		}
	}
	if x87 > 0 {
		if err := t.setX87Depth(x87); err != nil {
			return err
		}
	}
	for _, piece := range r.place.Pieces {
		part := data[piece.Offset:min(piece.Offset+piece.Size, r.size)]
		if err := t.writeRegister(piece.Reg, r.widen(cpu, piece.Reg, part)); err != nil {
			return err
		}
	}
	return nil
}

// widen extends a narrow result to fill its register, as callers may assume.
func (r *result) widen(cpu *arch.CPU, reg arch.Reg, part []byte) []byte {
	if len(part) >= arch.WordSize {
		return part
	}
	ones := false
	if integer := types.IntegerOf(r.typ); integer != nil {
		ones = part[len(part)-1] >= 0x80 && (integer.Signed || cpu == arch.RISCV64 && len(part) == 4)
	} else if cpu == arch.RISCV64 {
		ones = reg >= arch.F0 // NaN boxing
	}
	word := make([]byte, arch.WordSize)
	if ones {
		word = bytes.Repeat([]byte{0xff}, arch.WordSize)
	}
	copy(word, part)
	return word
}

// setX87Depth makes the x87 stack hold that many values.
func (t *Thread) setX87Depth(depth int) error {
	const topShift = 11
	status, _ := t.namedWord("fstat")
	if err := t.setNamedWord("fstat", status&^(7<<topShift)|uint64(8-depth)<<topShift); err != nil {
		return err
	}
	return t.setNamedWord("ftag", 0xffff>>(2*depth)) // two bits for each register, both set if it is empty
}
