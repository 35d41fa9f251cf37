package debuginfo

// RuleKind says how an unwind rule recovers a value.
type RuleKind uint8

// The kinds of rule.
const (
	RuleSame          RuleKind = iota // unchanged
	RuleUndefined                     // lost; for the return address, the stack ends here
	RuleOffset                        // saved at CFA + Offset
	RuleValOffset                     // is CFA + Offset
	RuleRegister                      // is Register + Offset; the usual rule for the CFA
	RuleExpression                    // saved at the address that Eval gives
	RuleValExpression                 // is what Eval gives; the other rule for the CFA
)

// A Rule recovers the CFA or one of the caller's registers.
type Rule struct {
	Kind     RuleKind
	Register int
	Offset   int64
	// Eval runs the rule's expression, with cfa on the stack. Pass 0 when it is the rule for the CFA.
	Eval func(m Machine, cfa uint64) (uint64, error)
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
