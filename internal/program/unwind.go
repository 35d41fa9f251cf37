package program

import "github.com/dbg/dbg/internal/debuginfo"

// RuleKind says how an unwind rule recovers a value.
type RuleKind = debuginfo.RuleKind

// The kinds of rule.
const (
	RuleSame          = debuginfo.RuleSame          // unchanged
	RuleUndefined     = debuginfo.RuleUndefined     // lost; for the return address, the stack ends here
	RuleOffset        = debuginfo.RuleOffset        // saved at CFA + Offset
	RuleValOffset     = debuginfo.RuleValOffset     // is CFA + Offset
	RuleRegister      = debuginfo.RuleRegister      // is Register + Offset; the usual rule for the CFA
	RuleExpression    = debuginfo.RuleExpression    // saved at the address that Expression gives
	RuleValExpression = debuginfo.RuleValExpression // is what Expression gives; the other rule for the CFA
)

// A Rule recovers the CFA or one of the caller's registers.
type Rule = debuginfo.Rule

// A RegisterRule is the rule for one register, by DWARF number.
type RegisterRule = debuginfo.RegisterRule

// An UnwindRow says how to find the caller's frame from a range of addresses.
type UnwindRow struct {
	Low, High     uint64
	CFA           Rule
	Registers     []RegisterRule // those that have a rule
	ReturnAddress int            // the DWARF column of the return address
	Signal        bool           // a signal trampoline: the caller's PC is not a return address
	Signed        bool           // the return address carries an AArch64 authentication code

	extent Range
}

// UnwindAt returns the call frame information for pc, or nil. Rows are cached; do not change them.
func (p *Program) UnwindAt(pc uint64) *UnwindRow {
	if row, ok := p.rows[pc]; ok {
		return row
	}
	m := p.ModuleAt(pc)
	switch {
	case m == nil:
		return nil
	case m.Synthetic:
		return m.compiled.rowAt(pc)
	}
	r, ok := m.file.UnwindAt(m.linked(pc))
	if !ok {
		return remember(&p.rows, pc, nil)
	}
	return remember(&p.rows, pc, &UnwindRow{
		Low: m.loaded(r.Low), High: m.loaded(r.High), CFA: r.CFA, Registers: r.Registers,
		ReturnAddress: r.ReturnAddress, Signal: r.Signal, Signed: r.Signed, extent: m.loadedRange(r.Extent),
	})
}

// UnwindExtent returns the code covered by the CFI entry for pc, which bounds a function with no symbol.
func (p *Program) UnwindExtent(pc uint64) (Range, bool) {
	if row := p.UnwindAt(pc); row != nil {
		return row.extent, row.extent != Range{}
	}
	return Range{}, false
}

// LandingPads lists where exceptions enter the code that the CFI entry for pc covers.
func (p *Program) LandingPads(pc uint64) (pads []uint64, err error) {
	m := p.fileAt(pc)
	if m == nil {
		return nil, nil
	}
	linked, err := m.file.LandingPads(m.linked(pc))
	for _, pad := range linked {
		pads = append(pads, m.loaded(pad))
	}
	return pads, err
}
