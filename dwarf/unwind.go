package dwarf

import (
	"debug/elf"
	"errors"

	"github.com/dbg/dbg/dwarf/internal/cfi"
	"github.com/dbg/dbg/dwarf/internal/object"
	"github.com/dbg/dbg/dwarf/internal/op"
)

// RuleKind says how an unwind rule recovers a value.
type RuleKind = cfi.RuleKind

// The kinds of rule.
const (
	RuleSame          = cfi.Same          // unchanged
	RuleUndefined     = cfi.Undefined     // lost; for the return address, the stack ends here
	RuleOffset        = cfi.Offset        // saved at CFA + Offset
	RuleValOffset     = cfi.ValOffset     // is CFA + Offset
	RuleRegister      = cfi.Register      // is Register + Offset; the usual rule for the CFA
	RuleExpression    = cfi.Expression    // saved at the address that Expression gives
	RuleValExpression = cfi.ValExpression // is what Expression gives; the other rule for the CFA
)

// A Rule recovers the CFA or one of the caller's registers.
type Rule struct {
	Kind       RuleKind
	Register   int
	Offset     int64
	Expression []byte
}

// Eval runs the rule's expression, with cfa on the stack. Pass 0 when it is the rule for the CFA.
func (r Rule) Eval(m Machine, cfa uint64) (uint64, error) {
	v, err := op.Eval(r.Expression, m, cfa)
	return v.Uint(), err
}

// A RegisterRule is the rule for one register, by DWARF number.
type RegisterRule struct {
	Number int
	Rule
}

// An UnwindRow says how to find the caller's frame from a range of addresses.
type UnwindRow struct {
	Range
	Extent        Range // of the whole description, which is usually a function
	CFA           Rule
	Registers     []RegisterRule // those that have a rule
	ReturnAddress int            // the DWARF column of the return address
	Signal        bool           // a signal trampoline: the caller's PC is not a return address
	Signed        bool           // the return address carries an AArch64 authentication code
}

// description finds the FDE for pc, in .eh_frame or else in .debug_frame.
func (f *File) description(pc Addr) (cfi.FDE, bool) {
	if f.frames == nil {
		f.frames = []*cfi.Table{f.ehFrame()}
	}
	if fde, ok := f.frames[0].Find(uint64(pc)); ok {
		return fde, true
	}
	if len(f.frames) == 1 {
		f.frames = append(f.frames, f.debugFrame())
	}
	return f.frames[1].Find(uint64(pc))
}

// UnwindAt returns the call frame information for pc.
func (f *File) UnwindAt(pc Addr) (UnwindRow, bool) {
	fde, ok := f.description(pc)
	if !ok {
		return UnwindRow{}, false
	}
	row, ok := fde.RowAt(uint64(pc))
	out := UnwindRow{
		Range: Range{Addr(row.Low), Addr(row.High)}, Extent: Range{Addr(fde.Low), Addr(fde.High)},
		CFA: Rule(row.CFA), ReturnAddress: row.ReturnAddress, Signal: row.Signal, Signed: row.Signed,
	}
	for _, r := range row.Registers {
		out.Registers = append(out.Registers, RegisterRule{r.Number, Rule(r.Rule)})
	}
	return out, ok
}

func (f *File) ehFrame() *cfi.Table {
	for _, p := range f.elf.Segments {
		if p.Type != elf.PT_GNU_EH_FRAME {
			continue
		}
		if t := cfi.FromHeader(p.Vaddr, f.elf.Loaded); t != nil {
			return t
		}
	}
	if s := f.elf.Section(".eh_frame"); s != nil {
		return cfi.EHFrame(s.All(), s.Addr)
	}
	return nil
}

func (f *File) debugFrame() *cfi.Table {
	f.debug()
	for _, obj := range [...]*object.File{f.elf, f.separate} {
		if obj != nil && obj.Section(".debug_frame") != nil {
			return cfi.DebugFrame(obj.Section(".debug_frame").All(), f.elf.IsCode)
		}
	}
	return nil
}

// LandingPads lists where exceptions enter the code that pc's call frame information covers.
func (f *File) LandingPads(pc Addr) (pads []Addr, err error) {
	fde, found := f.description(pc)
	if !found {
		return nil, nil
	}
	addrs, ok := fde.LandingPads(f.elf.Loaded)
	if !ok {
		return nil, errors.New("the function's exception table is malformed")
	}
	for _, addr := range addrs {
		pads = append(pads, Addr(addr))
	}
	return pads, nil
}
