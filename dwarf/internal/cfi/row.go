package cfi

import (
	"bytes"
	"math"
	"slices"

	"github.com/dbg/dbg/dwarf/internal/cursor"
	"github.com/dbg/dbg/dwarf/internal/op"
	"github.com/dbg/dbg/internal/debuginfo"
)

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
	debuginfo.UnwindRow
	*cie
	initial    []debuginfo.RegisterRule
	remembered []debuginfo.UnwindRow
}

// RowAt runs the description up to pc.
func (f FDE) RowAt(pc uint64) (debuginfo.UnwindRow, bool) {
	m := interpreter{cie: f.cie}
	extent := debuginfo.Range{Low: debuginfo.Addr(f.Low), High: debuginfo.Addr(f.High)}
	m.UnwindRow = debuginfo.UnwindRow{Range: extent, Extent: extent, CFA: debuginfo.Rule{Kind: debuginfo.RuleUndefined}, ReturnAddress: f.cie.returnAddress, Signal: f.cie.signal}
	if !m.run(f.cie.program, pc) {
		return debuginfo.UnwindRow{}, false
	}
	m.initial = slices.Clone(m.Registers)
	ok := m.run(f.program, pc)
	return m.UnwindRow, ok && m.CFA.Kind != debuginfo.RuleUndefined
}

func (m *interpreter) run(program []byte, pc uint64) bool {
	c := cursor.New(program, 0)
	for c.More() {
		next := uint64(m.Low)
		switch code := c.Byte(); {
		case code&0xc0 == opAdvanceLoc:
			next += uint64(code&0x3f) * m.codeAlign
		case code >= opAdvanceLoc1 && code <= opAdvanceLoc4:
			next += c.Uint(1<<(code-opAdvanceLoc1)) * m.codeAlign
		case code == opSetLoc && m.encoding&0x70 == 0:
			next = pointer(&c, m.encoding, 0)
		default:
			m.execute(code, &c)
		}
		if len(m.Registers) > maxRules || len(m.remembered) > maxRemembered {
			return false
		}
		if next > pc {
			m.High = min(m.High, debuginfo.Addr(next))
			break
		}
		m.Low = debuginfo.Addr(next)
	}
	return !c.Failed
}

func (m *interpreter) execute(code byte, c *cursor.Cursor) {
	register := func() int { return int(min(c.ULEB(), math.MaxUint16)) }
	unsigned := func() int64 { return int64(c.ULEB()) * m.dataAlign }
	signed := func() int64 { return c.SLEB() * m.dataAlign }
	switch code & 0xc0 {
	case opOffset:
		m.set(int(code&0x3f), debuginfo.Rule{Kind: debuginfo.RuleOffset, Offset: unsigned()})
		return
	case opRestore:
		m.restore(int(code & 0x3f))
		return
	}
	switch code {
	case opNop:
	case opOffsetExtended:
		m.set(register(), debuginfo.Rule{Kind: debuginfo.RuleOffset, Offset: unsigned()})
	case opOffsetExtendedSF:
		m.set(register(), debuginfo.Rule{Kind: debuginfo.RuleOffset, Offset: signed()})
	case opNegativeOffset:
		m.set(register(), debuginfo.Rule{Kind: debuginfo.RuleOffset, Offset: -unsigned()})
	case opValOffset:
		m.set(register(), debuginfo.Rule{Kind: debuginfo.RuleValOffset, Offset: unsigned()})
	case opValOffsetSF:
		m.set(register(), debuginfo.Rule{Kind: debuginfo.RuleValOffset, Offset: signed()})
	case opRestoreExtended:
		m.restore(register())
	case opUndefined:
		m.set(register(), debuginfo.Rule{Kind: debuginfo.RuleUndefined})
	case opSameValue:
		m.set(register(), debuginfo.Rule{Kind: debuginfo.RuleSame})
	case opRegister:
		m.set(register(), debuginfo.Rule{Kind: debuginfo.RuleRegister, Register: register()})
	case opExpression:
		m.set(register(), debuginfo.Rule{Kind: debuginfo.RuleExpression, Eval: expression(c.Block())})
	case opValExpression:
		m.set(register(), debuginfo.Rule{Kind: debuginfo.RuleValExpression, Eval: expression(c.Block())})
	case opRememberState:
		m.remembered = append(m.remembered, m.UnwindRow)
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
		m.CFA = debuginfo.Rule{Kind: debuginfo.RuleRegister, Register: register(), Offset: int64(c.ULEB())}
	case opDefCFASF:
		m.CFA = debuginfo.Rule{Kind: debuginfo.RuleRegister, Register: register(), Offset: signed()}
	case opDefCFARegister:
		m.CFA = debuginfo.Rule{Kind: debuginfo.RuleRegister, Register: register(), Offset: m.CFA.Offset}
	case opDefCFAOffset:
		m.CFA.Offset = int64(c.ULEB())
	case opDefCFAOffsetSF:
		m.CFA.Offset = signed()
	case opDefCFAExpression:
		m.CFA.Kind, m.CFA.Eval = debuginfo.RuleValExpression, expression(c.Block())
	case opNegateRAState:
		m.Signed = !m.Signed
	case opArgsSize:
		c.ULEB()
	default:
		c.Fail()
	}
}

func (m *interpreter) set(number int, rule debuginfo.Rule) {
	for i := range m.Registers {
		if m.Registers[i].Number == number {
			m.Registers[i].Rule = rule
			return
		}
	}
	m.Registers = append(m.Registers, debuginfo.RegisterRule{Number: number, Rule: rule})
}

func (m *interpreter) restore(number int) {
	for _, r := range m.initial {
		if r.Number == number {
			m.set(number, r.Rule)
			return
		}
	}
	m.Registers = slices.DeleteFunc(m.Registers, func(r debuginfo.RegisterRule) bool { return r.Number == number })
}

func expression(block []byte) func(debuginfo.Machine, uint64) (uint64, error) {
	expr := bytes.Clone(block)
	return func(m debuginfo.Machine, cfa uint64) (uint64, error) {
		v, err := op.Eval(expr, m, cfa)
		return v.Uint(), err
	}
}
