package cfi

import (
	"bytes"
	"slices"

	"github.com/dbg/dbg/dwarf/internal/cursor"
)

// RuleKind says how a rule recovers a value.
type RuleKind uint8

// The rules of DWARF 5 section 6.4.1.
const (
	Same RuleKind = iota
	Undefined
	Offset
	ValOffset
	Register
	Expression
	ValExpression
)

// A Rule recovers the CFA or one of the caller's registers.
type Rule struct {
	Kind       RuleKind
	Register   int
	Offset     int64
	Expression []byte
}

// A RegisterRule is the rule for one register, by DWARF number.
type RegisterRule struct {
	Number int
	Rule
}

// A Row says how to find the caller's frame from a range of addresses.
type Row struct {
	Low, High     uint64
	CFA           Rule
	Registers     []RegisterRule
	ReturnAddress int
	Signal        bool
	Signed        bool
}

// Call frame instructions, DWARF 5 section 7.24.
const (
	opNop              = 0x00
	opSetLoc           = 0x01
	opAdvanceLoc1      = 0x02
	opAdvanceLoc2      = 0x03
	opAdvanceLoc4      = 0x04
	opOffsetExtended   = 0x05
	opRestoreExtended  = 0x06
	opUndefined        = 0x07
	opSameValue        = 0x08
	opRegister         = 0x09
	opRememberState    = 0x0a
	opRestoreState     = 0x0b
	opDefCFA           = 0x0c
	opDefCFARegister   = 0x0d
	opDefCFAOffset     = 0x0e
	opDefCFAExpression = 0x0f
	opExpression       = 0x10
	opOffsetExtendedSF = 0x11
	opDefCFASF         = 0x12
	opDefCFAOffsetSF   = 0x13
	opValOffset        = 0x14
	opValOffsetSF      = 0x15
	opValExpression    = 0x16
	opNegateRAState    = 0x2d
	opArgsSize         = 0x2e
	opNegativeOffset   = 0x2f
	opAdvanceLoc       = 0x40
	opOffset           = 0x80
	opRestore          = 0xc0
)

const maxRules, maxRemembered = 256, 64

type interpreter struct {
	Row
	*cie
	initial    []RegisterRule
	remembered []Row
}

// RowAt runs the description up to pc.
func (f FDE) RowAt(pc uint64) (Row, bool) {
	m := interpreter{cie: f.cie}
	m.Row = Row{Low: f.Low, High: f.High, CFA: Rule{Kind: Undefined}, ReturnAddress: f.cie.returnAddress, Signal: f.cie.signal}
	if !m.run(f.cie.program, pc) {
		return Row{}, false
	}
	m.initial = slices.Clone(m.Registers)
	ok := m.run(f.program, pc)
	return m.Row, ok && m.CFA.Kind != Undefined
}

func (m *interpreter) run(program []byte, pc uint64) bool {
	c := cursor.New(program, 0)
	for c.More() {
		next := m.Low
		switch op := c.Byte(); {
		case op&0xc0 == opAdvanceLoc:
			next += uint64(op&0x3f) * m.codeAlign
		case op >= opAdvanceLoc1 && op <= opAdvanceLoc4:
			next += c.Uint(1<<(op-opAdvanceLoc1)) * m.codeAlign
		case op == opSetLoc && m.encoding&0x70 == 0:
			next = pointer(&c, m.encoding, 0)
		default:
			m.execute(op, &c)
		}
		if len(m.Registers) > maxRules || len(m.remembered) > maxRemembered {
			return false
		}
		if next > pc {
			m.High = min(m.High, next)
			break
		}
		m.Low = next
	}
	return !c.Failed
}

func (m *interpreter) execute(op byte, c *cursor.Cursor) {
	register := func() int { return int(c.ULEB() & 0xffff) }
	unsigned := func() int64 { return int64(c.ULEB()) * m.dataAlign }
	signed := func() int64 { return c.SLEB() * m.dataAlign }
	switch op & 0xc0 {
	case opOffset:
		m.set(int(op&0x3f), Rule{Kind: Offset, Offset: unsigned()})
		return
	case opRestore:
		m.restore(int(op & 0x3f))
		return
	}
	switch op {
	case opNop:
	case opOffsetExtended:
		m.set(register(), Rule{Kind: Offset, Offset: unsigned()})
	case opOffsetExtendedSF:
		m.set(register(), Rule{Kind: Offset, Offset: signed()})
	case opNegativeOffset:
		m.set(register(), Rule{Kind: Offset, Offset: -unsigned()})
	case opValOffset:
		m.set(register(), Rule{Kind: ValOffset, Offset: unsigned()})
	case opValOffsetSF:
		m.set(register(), Rule{Kind: ValOffset, Offset: signed()})
	case opRestoreExtended:
		m.restore(register())
	case opUndefined:
		m.set(register(), Rule{Kind: Undefined})
	case opSameValue:
		m.set(register(), Rule{Kind: Same})
	case opRegister:
		m.set(register(), Rule{Kind: Register, Register: register()})
	case opExpression:
		m.set(register(), Rule{Kind: Expression, Expression: bytes.Clone(c.Block())})
	case opValExpression:
		m.set(register(), Rule{Kind: ValExpression, Expression: bytes.Clone(c.Block())})
	case opRememberState:
		m.remembered = append(m.remembered, m.Row)
		m.Registers = slices.Clone(m.Registers)
	case opRestoreState:
		if len(m.remembered) == 0 {
			c.Fail()
			return
		}
		saved := m.remembered[len(m.remembered)-1]
		m.remembered = m.remembered[:len(m.remembered)-1]
		m.CFA, m.Registers, m.Signed = saved.CFA, saved.Registers, saved.Signed
	case opDefCFA:
		m.CFA = Rule{Kind: Register, Register: register(), Offset: int64(c.ULEB())}
	case opDefCFASF:
		m.CFA = Rule{Kind: Register, Register: register(), Offset: signed()}
	case opDefCFARegister:
		m.CFA = Rule{Kind: Register, Register: register(), Offset: m.CFA.Offset}
	case opDefCFAOffset:
		m.CFA.Offset = int64(c.ULEB())
	case opDefCFAOffsetSF:
		m.CFA.Offset = signed()
	case opDefCFAExpression:
		m.CFA.Kind, m.CFA.Expression = ValExpression, bytes.Clone(c.Block())
	case opNegateRAState:
		m.Signed = !m.Signed
	case opArgsSize:
		c.ULEB()
	default:
		c.Fail()
	}
}

func (m *interpreter) set(number int, rule Rule) {
	for i := range m.Registers {
		if m.Registers[i].Number == number {
			m.Registers[i].Rule = rule
			return
		}
	}
	m.Registers = append(m.Registers, RegisterRule{number, rule})
}

func (m *interpreter) restore(number int) {
	for _, r := range m.initial {
		if r.Number == number {
			m.set(number, r.Rule)
			return
		}
	}
	m.Registers = slices.DeleteFunc(m.Registers, func(r RegisterRule) bool { return r.Number == number })
}
