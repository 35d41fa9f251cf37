package check

import (
	"strings"

	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// Debug information at most declares libstdc++'s streams, so this file calls the run-time library by its symbols.

// streamName returns the name of the template that t is an instance of for char in libstdc++, or "".
func streamName(t types.Type) string {
	r := recordOf(t)
	if r == nil || r.Scope != "std" && r.Scope != "std::__cxx11" || !strings.HasPrefix(r.Name, r.TemplateName()+"<char, std::char_traits<char>") {
		return ""
	}
	return r.TemplateName()
}

// streamText expands str() of a string stream, or returns nil.
func (c *Checker) streamText(stream typed.Expr) typed.Expr {
	name := streamName(stream.Type())
	symbol := "_ZNKSt7__cxx11" + sourceName(name) + "IcSt11char_traitsIcESaIcEE3strEv"
	if !strings.HasSuffix(name, "stringstream") || !c.program.HasLink(symbol) {
		return nil
	}
	return c.runtime(symbol, c.stdString(), c.addressOf(c.materialize(stream)))
}

// outputOffsets has the place of the ostream within each kind of stream.
var outputOffsets = map[string]int64{
	"basic_ostream": 0, "basic_ostringstream": 0, "basic_ofstream": 0, "basic_iostream": 16, "basic_stringstream": 16, "basic_fstream": 16,
}

// streamOperator expands << of text, a number or a pointer.
func (c *Checker) streamOperator(operator string, x, y typed.Expr) typed.Expr {
	offset, isOutput := outputOffsets[streamName(x.Type())]
	if operator != "<<" || !isOutput {
		return nil
	}
	var l lets
	stream := c.shareObject(&l, x)
	out := c.address(at(stream, offset, types.UChar, typed.LValue), voidPointer)
	var write typed.Expr
	switch b := types.As[*types.Basic](y.Type()); {
	case c.isText(y, c.model.Char) || b != nil && b.IsCharacter() && b.Size == 1:
		t := c.textOf(&l, y)
		write = c.runtime("_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l", voidPointer, out, t.data, t.size)
	case b != nil && isReal(b) && c.program.HasLink("_ZNSolsE"+basicManglings[b.Kind]):
		write = c.runtime("_ZNSolsE"+basicManglings[b.Kind], voidPointer, out, c.rvalue(y))
	case types.IsVoid(pointee(y.Type())):
		write = c.runtime("_ZNSolsEPKv", voidPointer, out, c.rvalue(y))
	case isStd(y.Type(), endlType.Name):
		write = c.runtime("_ZSt4endlIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_", voidPointer, out)
	default:
		return nil
	}
	return l.in(seq(write, stream))
}

// endlType is the type that dbg gives std::endl, which is a template.
var endlType = emptyStdClass("endl_t")
