package ir

import (
	"slices"

	"github.com/dbg/dbg/internal/abi"
)

// Parse reads a module in the text form, and verifies it.
func Parse(text string) (*Module, error) {
	p := parser{scanner: scanner{rest: text + "\n", line: 1}, m: new(Module), order: map[*Symbol]int{}}
	for p.next(); p.tok != ""; {
		if !p.accept("\n") {
			p.definition()
			p.expect("\n")
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	// Symbols are made when first mentioned, but listed as they are defined.
	slices.SortStableFunc(p.m.Symbols, func(a, b *Symbol) int { return p.order[a] - p.order[b] })
	if err := Verify(p.m); err != nil {
		return nil, err
	}
	return p.m, nil
}

type parser struct {
	scanner
	m     *Module
	order map[*Symbol]int // from 1

	f      *Func
	values map[string]*Value // a value that is not yet defined is OpInvalid
	blocks map[string]*Block
	phis   map[*Value][]Incoming
}

func (p *parser) symbol() *Symbol {
	if p.expect("@"); p.atString() {
		return p.m.Declare(p.quoted())
	}
	return p.m.Declare(p.word())
}

func (p *parser) definedSymbol(linkage Linkage) *Symbol {
	s := p.symbol()
	if p.order[s] != 0 {
		p.failf("%s is defined twice", s.Name)
	}
	p.order[s], s.Linkage, s.Attrs = len(p.order)+1, linkage, 0
	return s
}

func (p *parser) properties(s *Symbol) {
	for _, a := range attrNames {
		if p.accept(a.name) {
			s.Attrs |= a.attr
		}
	}
	if p.accept("at") {
		s.Addr = uint64(p.integer())
	}
}

func (p *parser) definition() {
	linkage := Linkage(p.require("a linkage", linkageNames))
	if linkage == External {
		p.properties(p.definedSymbol(linkage))
		return
	}
	kind := p.require("func, data or const", []string{"func", "data", "const"})
	if kind == 0 {
		p.function(linkage)
		return
	}
	s, d := p.definedSymbol(linkage), &Data{ReadOnly: kind == 2}
	s.Data, d.Size, d.Align = d, p.labelled("size"), int(p.labelled("align"))
	if p.properties(s); p.atString() {
		d.Bytes = []byte(p.quoted())
	}
	for p.accept("[") {
		d.Relocs = append(d.Relocs, Reloc{p.integer(), p.symbol(), p.integer()})
		p.expect("]")
	}
}

func (p *parser) labelled(label string) int64 {
	p.expect(label)
	return p.integer()
}

func (p *parser) param() Param {
	if !p.accept("{") {
		t, ok := p.typ()
		if !ok {
			p.failf("expected a type, found %q", p.tok)
		}
		return Param{Type: t, Ext: Ext(max(p.oneOf(extNames), 0))}
	}
	s := &abi.Shape{Size: p.labelled("size"), Align: p.labelled("align")}
	names, flags := shapeFlags(s)
	for i, set := range flags {
		*set = p.accept(names[i])
	}
	for p.more("}") {
		class := abi.Class(p.require("a class", classNames))
		leaf := abi.Leaf{Class: class, Offset: p.integer(), Size: p.integer()}
		if p.accept("empty") {
			s.EmptyArrays = append(s.EmptyArrays, leaf)
		} else {
			leaf.BitField = p.accept("bits")
			s.Leaves = append(s.Leaves, leaf)
		}
	}
	p.expect("}")
	return Param{Shape: s}
}

// arguments completes sig from a parenthesized list, calling item for each name or operand.
func (p *parser) arguments(sig *Signature, item func(Type)) {
	if p.expect("("); sig.Hidden() == 1 {
		p.expect("into")
		item(Ptr)
	}
	for p.more(")") {
		if p.accept("...") {
			sig.Variadic, sig.Fixed = true, len(sig.Params)
			continue
		}
		param := p.param()
		sig.Params = append(sig.Params, param)
		item(param.ValueType())
	}
	p.expect(")")
}

func (p *parser) function(linkage Linkage) {
	sig := &Signature{Result: p.param()}
	s := p.definedSymbol(linkage)
	var names []string
	p.arguments(sig, func(Type) {
		p.expect("%")
		names = append(names, p.word())
	})
	p.properties(s)
	s.Func = newFunc(s, sig)
	p.f, p.values, p.blocks, p.phis = s.Func, map[string]*Value{}, map[string]*Block{}, map[*Value][]Incoming{}
	for i, name := range names {
		p.values[name] = p.f.Params[i]
	}
	var order []*Block
	for p.expect("{"); p.tok != "}" && p.tok != ""; {
		switch {
		case p.accept("\n"):
		case len(p.rest) > 0 && p.rest[0] == ':':
			order = append(order, p.block())
			p.expect(":")
		case len(order) == 0:
			p.slot()
		default:
			p.instruction(order[len(order)-1])
			p.expect("\n")
		}
	}
	p.finish(order)
	p.expect("}")
}

// finish checks that all that was mentioned is defined, and puts phi operands in the order of the edges.
func (p *parser) finish(order []*Block) {
	for name, v := range p.values {
		if v.Op == OpInvalid {
			p.failf("%%%s is not defined", name)
		}
	}
	for name, b := range p.blocks {
		if len(b.Instrs) == 0 {
			p.failf("block %s is missing or empty", name)
		}
	}
	p.f.Blocks = order
	for phi, in := range p.phis {
		for _, pred := range phi.Block.Preds {
			if i := slices.IndexFunc(in, func(e Incoming) bool { return e.From == pred }); i >= 0 {
				phi.Args = append(phi.Args, in[i].Value)
			}
		}
	}
}

func (p *parser) block() *Block {
	name := p.word()
	if p.blocks[name] == nil {
		p.blocks[name] = p.f.NewBlock()
	}
	return p.blocks[name]
}

func (p *parser) value() *Value {
	p.expect("%")
	name := p.word()
	if p.values[name] == nil {
		p.values[name] = p.f.NewValue(OpInvalid, Void)
	}
	return p.values[name]
}

func (p *parser) result() *Value {
	v := p.value()
	if v.Op != OpInvalid {
		p.failf("a value is defined twice")
		return p.f.NewValue(OpInvalid, Void)
	}
	p.expect("=")
	return v
}

func (p *parser) slot() {
	v := p.result()
	v.Op, v.Type, v.Bits.Lo, v.Align = OpSlot, Ptr, uint64(p.labelled("slot")), int32(p.labelled("align"))
	p.f.Slots = append(p.f.Slots, v)
}

func (p *parser) operand(implied Type) *Value {
	switch p.tok {
	case "%":
		return p.value()
	case "@":
		return p.f.Addr(p.symbol())
	}
	if t, ok := p.typ(); ok {
		implied = t
		p.expect(":")
	}
	return p.f.Const(implied, p.constant(implied))
}

func (p *parser) op() Op {
	i := slices.IndexFunc(ops[:], func(info opInfo) bool { return info.name == p.tok })
	if i <= int(OpAddr) {
		p.failf("%q is not an operation", p.tok)
		return OpInvalid
	}
	p.next()
	return Op(i)
}

func (p *parser) instruction(b *Block) {
	var v *Value
	if p.tok == "%" {
		v = p.result()
	} else {
		v = p.f.NewValue(OpInvalid, Void)
	}
	v.Op, v.Block, b.Instrs = p.op(), b, append(b.Instrs, v)
	for i, name := range flagNames {
		if p.accept(name) {
			v.Flags |= 1 << i
		}
	}
	switch v.Op {
	case OpCall, OpInvoke:
		sig := &Signature{Result: p.param()}
		v.Type, v.Aux, v.Args = sig.ResultType(), sig, append(v.Args, p.operand(Ptr))
		p.arguments(sig, func(t Type) { v.Args = append(v.Args, p.operand(t)) })
	case OpCmp:
		v.Cond = Cond(p.require("a relation", condNames[:]))
	case OpAtomicRMW:
		v.Bits.Lo = uint64(p.op())
	case OpFail:
		v.Aux = p.quoted()
	case OpVaArg:
		if p.tok == "{" {
			v.Aux = p.param().Shape
		}
	}
	if !v.Op.IsCall() {
		p.operands(v)
	}
	for v.Op.IsTerminator() && p.more("\n") && p.tok != "weights" {
		b.AddEdge(p.block())
	}
	if v.Op == OpAlloca {
		v.Align = int32(p.labelled("align"))
	}
	if p.accept("weights") {
		v.Weights = [2]uint32{uint32(p.integer()), uint32(p.integer())}
	}
}

// operands reads the spelled type and what follows it, up to any plain list of successors.
func (p *parser) operands(v *Value) {
	t := Void
	if len(p.rest) == 0 || p.rest[0] != ':' {
		t, _ = p.typ()
	}
	switch v.Op {
	case OpCmp:
		v.Type = t.Mask()
	case OpSwitch, OpReturn, OpStore:
	default:
		v.Type = t
	}
	switch v.Op {
	case OpJump:
	case OpBranch:
		v.Args = append(v.Args, p.operand(I1))
	case OpSwitch:
		v.Args = append(v.Args, p.operand(t))
		p.expect(",")
		v.Block.AddEdge(p.block())
		cases := []uint64{}
		for p.more("\n") {
			p.expect("[")
			cases = append(cases, p.constant(t).Lo)
			v.Block.AddEdge(p.block())
			p.expect("]")
		}
		v.Aux = cases
	case OpPhi:
		for p.more("\n") {
			p.expect("[")
			p.phis[v] = append(p.phis[v], Incoming{p.block(), p.operand(t)})
			p.expect("]")
		}
	case OpLandingPad:
		v.Aux = p.clauses()
	default:
		for p.more("\n") && p.tok != "align" && p.tok != "weights" {
			v.Args = append(v.Args, p.operand(impliedType(v.Op, t, len(v.Args))))
		}
	}
}

func (p *parser) clauses() *Clauses {
	c := new(Clauses)
	for p.more("\n") {
		switch {
		case p.accept("cleanup"):
			c.Cleanup = true
		case p.accept("any"):
			c.Catch = append(c.Catch, nil)
		default:
			c.Catch = append(c.Catch, p.symbol())
		}
	}
	return c
}
