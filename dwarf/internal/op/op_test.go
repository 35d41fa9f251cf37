package op

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/debuginfo"
)

// frame has register n hold 0x100*n, register 17 the double 1.5, and each byte of memory its address.
type frame struct{}

func (frame) Register(n int) ([]byte, error) {
	switch n {
	case 9:
		return nil, debuginfo.ErrUnavailable
	case 17:
		return Generic(0x3ff8 << 48).Bytes(), nil
	}
	return Generic(uint64(n) << 8).Bytes(), nil
}

func (frame) ReadMemory(p []byte, addr uint64) (int, error) {
	if addr == 0 {
		return 0, errors.New("unmapped")
	}
	for i := range p {
		p[i] = byte(addr) + byte(i)
	}
	return len(p), nil
}

func (frame) Bias() uint64                            { return 0x5000 }
func (frame) CFA() (uint64, error)                    { return 0x7010, nil }
func (frame) FrameBase() (uint64, error)              { return 0x7000, nil }
func (frame) TLSAddress(n uint64) (uint64, error)     { return 0x9000 + n, nil }
func (frame) EntryValue(n int, _ bool) (Value, error) { return Generic(uint64(0x40 + n)), nil }
func (frame) ParameterValue(r Ref) (Value, error)     { return Generic(r.Offset + 1), nil }
func (frame) VariableValue(r Ref) (Value, error)      { return Generic(r.Offset + 2), nil }
func (frame) Indexed(i uint64) (uint64, error)        { return 0x10 * i, nil }
func (frame) OffsetSize() int                         { return 4 }

// Procedure 1 doubles, and any other calls itself.
func (frame) Procedure(r Ref) ([]byte, error) {
	if r.Offset == 1 {
		return []byte{opDup, opPlus}, nil
	}
	return []byte{opCall2, 2, 0}, nil
}

func (frame) BaseType(r Ref) (Type, error) {
	return map[uint64]Type{1: {1, true, false}, 2: {4, false, false}, 3: {8, false, true}, 4: {16, true, false}, 5: {4, false, true}}[r.Offset], nil
}

func describe(pieces []Piece, err error) string {
	if err != nil {
		return err.Error()
	}
	var words []string
	for _, p := range pieces {
		word := [...]string{
			"missing", fmt.Sprintf("at %x", p.Address), fmt.Sprint("r", p.Register), fmt.Sprintf("is %x", p.Bytes),
			fmt.Sprintf("to %d%+d", p.Variable.Offset, p.Offset),
		}[p.Kind]
		if p.BitSize != 0 {
			word += fmt.Sprintf(":%d+%d", p.BitSize, p.BitOffset)
		}
		words = append(words, word)
	}
	return strings.Join(words, ", ")
}

var locations = []struct{ name, expr, want string }{
	{"empty", "", "missing"},
	{"addr", "03 1000000000000000", "at 5010"},
	{"addrx", "a1 02", "at 5020"},
	{"fbreg", "91 70", "at 6ff0"},
	{"cfa", "9c 23 08", "at 7018"},
	{"bregx deref_size", "92 21 04 94 02", "at 504"},
	{"regx", "90 21", "r33"},
	{"TLS", "0a 1800 e0", "at 9018"},
	{"TLS by address has no bias", "a1 01 9b", "at 9010"},
	{"signed constant", "09 fe 9f", "is feffffffffffffff"},
	{"div is signed", "09 f9 32 1b 9f", "is fdffffffffffffff"},
	{"mod is unsigned", "09 ff 3a 1d", "at 5"},
	{"shr and shra", "09 80 08 3c 25 09 80 34 26 22", "at 7"},
	{"comparison is signed", "09 ff 31 2d", "at 1"},
	{"rot swap over pick", "31 32 33 17 16 14 15 03 1e 22", "at 7"},
	{"abs neg not", "09 fb 19 1f 20", "at 4"},
	{"a loop that sums 1 to 4", "30 34 12 17 22 16 31 1c 12 28 f6ff 13", "at a"},
	{"call", "35 98 0100", "at a"},
	{"pieces", "53 93 04 93 02 37 9f 93 01 91 00 9d 03 05", "r3:32+0, missing:16+0, is 0700000000000000:8+0, at 7000:3+5"},
	{"an unsaved register spoils one piece", "79 00 9f 93 08 50 93 08", "missing:64+0, r0:64+0"},
	{"implicit value", "9e 03 010203", "is 010203"},
	{"implicit pointer", "f2 09000000 04", "to 9+4"},
	{"entry value", "a3 01 55 23 01", "at 46"},
	{"parameter and variable", "fa 03000000 fd 04000000 22", "at a"},
	{"convert extends by the source's sign", "08 ff a8 01 a8 00 9f", "is ffffffffffffffff"},
	{"typed arithmetic wraps", "a4 02 04 ffffffff a4 02 04 02000000 22 9f", "is 0100000000000000"},
	{"floats", "a5 11 03 33 a8 03 1e a8 05 9f", "is 0000904000000000"},
	{"reinterpret", "a5 11 03 a9 00 08 30 25", "at 3ff8"},
	{"128 bits", "09 ff a8 04 12 22 9f", "is feffffffffffffff0100000000000000"},
	{"deref_type", "08 fe a6 01 01 9f", "is feffffffffffffff"},
	{"division by zero", "31 30 1b", "missing"},
	{"unreadable", "30 06", "unmapped"},
	{"underflow", "22", "malformed DWARF expression: its stack underflows"},
	{"overflow", "30 2f fcff", "malformed DWARF expression: its stack overflows"},
	{"endless loop", "2f fdff", "malformed DWARF expression: it does not end"},
	{"endless calls", "98 0200", "malformed DWARF expression: it does not end"},
	{"cut off", "03 00", "malformed DWARF expression: it is cut off"},
	{"unknown", "01", "malformed DWARF expression: unknown operation 0x1"},
}

func unhex(t testing.TB, text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestLocate(t *testing.T) {
	for _, tc := range locations {
		if got := describe(Locate(unhex(t, tc.expr), frame{})); got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
}

// FuzzLocate also holds a formula, where there is one, equal to evaluation.
func FuzzLocate(f *testing.F) {
	for _, tc := range locations {
		f.Add(unhex(f, tc.expr))
	}
	f.Fuzz(func(t *testing.T, expr []byte) {
		pieces, err := Locate(expr, frame{})
		formulas, _ := Formulas(expr, []byte{opBregx, 0x70, 0}, frame{})
		for i, formula := range formulas {
			base := map[debuginfo.FormulaKind]uint64{debuginfo.FormulaAddress: 0, debuginfo.FormulaAtCFA: 0x7010, debuginfo.FormulaTLS: 0x9000, debuginfo.FormulaAtRegister: uint64(formula.Register) << 8}
			addr, inMemory := base[formula.Kind]
			if inMemory && err == nil && formula.Register != 17 && pieces[i].Kind != debuginfo.Missing && pieces[i].Address != addr+uint64(formula.Offset) {
				t.Errorf("%+v disagrees with %+v", formula, pieces[i])
			}
		}
	})
}
