package ir

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/abi"
)

// The words of the text form, which docs/optimizer.md describes.
var (
	linkageNames = []string{"extern", "exported", "private", "available"}
	flagNames    = []string{"nsw", "volatile", "atomic", "unpredictable"}
	extNames     = []string{"", "sext", "zext"}
	classNames   = []string{"int", "float", "x87", "vector"}
)

// String returns m in the text form, which Parse reads. Values and blocks are
// numbered in order of appearance, so equal code prints equally.
func (m *Module) String() string {
	var p printer
	for _, s := range m.Symbols {
		if s.Func != nil {
			p.function(s.Func)
		} else {
			p.symbol(s)
		}
	}
	return p.String()
}

// String returns f in the text form.
func (f *Func) String() string {
	var p printer
	p.function(f)
	return p.String()
}

type printer struct {
	strings.Builder
	values map[*Value]int
	blocks map[*Block]int
}

func (p *printer) printf(format string, args ...any) { fmt.Fprintf(p, format, args...) }

func symbolName(s *Symbol) string {
	if s.Name == "" || strings.ContainsFunc(s.Name, func(r rune) bool { return !isWordRune(r) }) {
		return "@" + strconv.Quote(s.Name)
	}
	return "@" + s.Name
}

func (p *printer) properties(s *Symbol) {
	left := s.Attrs
	for _, a := range attrNames {
		if left.Has(a.attr) {
			p.printf(" %s", a.name)
			left &^= a.attr
		}
	}
	if s.Addr != 0 {
		p.printf(" at %#x", s.Addr)
	}
}

func (p *printer) symbol(s *Symbol) {
	p.printf("%s ", linkageNames[s.Linkage])
	d := s.Data
	if d == nil {
		p.WriteString(symbolName(s))
		p.properties(s)
		p.WriteString("\n")
		return
	}
	kind := "data"
	if d.ReadOnly {
		kind = "const"
	}
	p.printf("%s %s size %d align %d", kind, symbolName(s), d.Size, d.Align)
	p.properties(s)
	if len(d.Bytes) > 0 {
		p.printf(" %+q", d.Bytes)
	}
	for _, r := range d.Relocs {
		p.printf(" [%d %s %d]", r.Offset, symbolName(r.Sym), r.Addend)
	}
	p.WriteString("\n")
}

// shapeFlags pairs a shape's marks with their names.
func shapeFlags(s *abi.Shape) ([]string, []*bool) {
	return []string{"scalar", "complex", "union", "pointer", "flexible", "clang", "indirect"},
		[]*bool{&s.Scalar, &s.Complex, &s.HasUnion, &s.HasPointer, &s.Flexible, &s.Clang, &s.Indirect}
}

func (p *printer) param(param Param) {
	s := param.Shape
	if s == nil {
		if p.WriteString(param.Type.String()); param.Ext != NoExt {
			p.printf(" %s", extNames[param.Ext])
		}
		return
	}
	p.printf("{size %d align %d", s.Size, s.Align)
	names, flags := shapeFlags(s)
	for i, set := range flags {
		if *set {
			p.printf(" %s", names[i])
		}
	}
	for _, l := range s.Leaves {
		if p.printf(", %s %d %d", classNames[l.Class], l.Offset, l.Size); l.BitField {
			p.WriteString(" bits")
		}
	}
	for _, l := range s.EmptyArrays {
		p.printf(", %s %d %d empty", classNames[l.Class], l.Offset, l.Size)
	}
	p.WriteString("}")
}

// arguments prints a parameter or argument list.
func (p *printer) arguments(sig *Signature, args []*Value) {
	separator := ""
	next := func(text string) {
		p.WriteString(separator + text)
		separator = ", "
	}
	p.WriteString("(")
	if sig.Hidden() == 1 {
		next("into " + p.operand(args[0], Ptr))
	}
	for i, param := range sig.Params {
		if sig.Variadic && i == sig.Fixed {
			next("...")
		}
		next("")
		p.param(param)
		p.WriteString(" " + p.operand(args[i+sig.Hidden()], param.ValueType()))
	}
	if sig.Variadic && sig.Fixed == len(sig.Params) {
		next("...")
	}
	p.WriteString(")")
}

func (p *printer) function(f *Func) {
	p.values, p.blocks = map[*Value]int{}, map[*Block]int{}
	for _, v := range slices.Concat(f.Params, f.Slots) {
		p.values[v] = len(p.values)
	}
	for i, b := range f.Blocks {
		p.blocks[b] = i
		for _, v := range b.Instrs {
			if v.Type != Void {
				p.values[v] = len(p.values)
			}
		}
	}
	p.printf("%s func ", linkageNames[f.Sym.Linkage])
	p.param(f.Sig.Result)
	p.WriteString(" " + symbolName(f.Sym))
	p.arguments(f.Sig, f.Params)
	p.properties(f.Sym)
	p.WriteString(" {\n")
	for _, s := range f.Slots {
		p.printf("  %%%d = slot %d align %d\n", p.values[s], s.SlotSize(), s.Align)
	}
	for i, b := range f.Blocks {
		p.printf("b%d:\n", i)
		for _, v := range b.Instrs {
			p.instruction(v)
		}
	}
	p.WriteString("}\n")
}

// spelledType returns the type that follows an operation's name, if one does.
func spelledType(v *Value) Type {
	switch v.Op {
	case OpCmp, OpSwitch, OpReturn, OpStore:
		if len(v.Args) > 0 {
			return v.Args[len(v.Args)-1].Type
		}
	}
	return v.Type
}

// impliedType returns the type of a bare constant as operand i, given the spelled type.
func impliedType(op Op, spelled Type, i int) Type {
	switch {
	case op == OpSplat:
		return spelled.Elem()
	case op.IsCast():
		return Void
	case op == OpAssume, op == OpBranch, op == OpSelect && i == 0:
		return I1
	case op == OpMemset && i == 1:
		return I8
	case spelled == Void, i == 0 && op >= OpLoad && op <= OpVaArg:
		return I64
	}
	return spelled
}

func (p *printer) instruction(v *Value) {
	if p.WriteString("  "); v.Type != Void {
		p.printf("%%%d = ", p.values[v])
	}
	p.WriteString(v.Op.String())
	for i, name := range flagNames {
		if v.Flags&(1<<i) != 0 {
			p.printf(" %s", name)
		}
	}
	switch v.Op {
	case OpCmp:
		p.printf(" %s", v.Cond)
	case OpAtomicRMW:
		p.printf(" %s", v.RMW())
	case OpFail:
		p.printf(" %+q", v.Message())
	case OpVaArg:
		if v.Shape() != nil {
			p.WriteString(" ")
			p.param(Param{Shape: v.Shape()})
		}
	}
	var items []string
	if v.Op.IsCall() {
		p.WriteString(" ")
		p.param(v.Sig().Result)
		p.WriteString(" " + p.operand(v.Args[0], Ptr))
		p.arguments(v.Sig(), v.Args[1:])
	} else {
		if t := spelledType(v); t != Void {
			p.printf(" %s", t)
		}
		items = p.operands(v)
	}
	if items = append(items, p.targets(v)...); len(items) > 0 {
		p.WriteString(" " + strings.Join(items, ", "))
	}
	if v.Op == OpAlloca {
		p.printf(" align %d", v.Align)
	}
	if v.Weights != [2]uint32{} {
		p.printf(" weights %d %d", v.Weights[0], v.Weights[1])
	}
	p.WriteString("\n")
}

func (p *printer) operands(v *Value) (items []string) {
	switch v.Op {
	case OpPhi:
		b := v.Block
		preds := slices.SortedFunc(slices.Values(b.Preds), func(x, y *Block) int { return cmp.Compare(p.blocks[x], p.blocks[y]) })
		for _, pred := range slices.Compact(preds) {
			if i := b.PredIndex(pred); i < len(v.Args) {
				items = append(items, fmt.Sprintf("[b%d %s]", p.blocks[pred], p.operand(v.Args[i], v.Type)))
			}
		}
	case OpLandingPad:
		for _, s := range v.Clauses().Catch {
			if s == nil {
				items = append(items, "any")
			} else {
				items = append(items, symbolName(s))
			}
		}
		if v.Clauses().Cleanup {
			items = append(items, "cleanup")
		}
	default:
		for i, a := range v.Args {
			items = append(items, p.operand(a, impliedType(v.Op, spelledType(v), i)))
		}
	}
	return items
}

func (p *printer) targets(v *Value) (items []string) {
	if !v.Op.IsTerminator() {
		return nil
	}
	for i, s := range v.Block.Succs {
		if v.Op == OpSwitch && i > 0 {
			items = append(items, fmt.Sprintf("[%s b%d]", constText(v.Args[0].Type, Bits{Lo: v.Cases()[i-1]}), p.blocks[s]))
		} else {
			items = append(items, fmt.Sprintf("b%d", p.blocks[s]))
		}
	}
	return items
}

func (p *printer) operand(v *Value, implied Type) string {
	switch {
	case v.Op == OpAddr:
		return symbolName(v.Sym())
	case v.Op == OpConst && v.Type == implied:
		return constText(v.Type, v.Bits)
	case v.Op == OpConst:
		return v.Type.String() + ":" + constText(v.Type, v.Bits)
	}
	if n, ok := p.values[v]; ok {
		return "%" + strconv.Itoa(n)
	}
	return "%?"
}

// constText spells a floating-point constant in decimal if that is exact, and otherwise as its bits.
func constText(t Type, x Bits) string {
	switch {
	case t == I1:
		return strconv.FormatUint(x.Lo, 10)
	case t.IsInt():
		if x = x.SignExtend(t); x.negative() {
			return "-" + x.neg().big().String()
		}
		return x.big().String()
	case t <= F64 && !math.IsNaN(native(t, x)):
		return strconv.FormatFloat(native(t, x), 'g', -1, t.Bits())
	}
	return "0x" + x.big().Text(16)
}
