// Package lower turns the typed tree into IR.
//
// Variables get stack slots, and the optimizer builds SSA from them. The
// checker has refused everything that is wrong, so lowering fails only if the
// result would be too large.
package lower

import (
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// A Unit is the definitions to lower. All that they refer to is lowered with them.
type Unit struct {
	Funcs []*typed.Func
	Vars  []*typed.Var
	// CanUnwind, if set, reports whether the program has the run-time library that throws exceptions.
	CanUnwind func() bool
}

// Module lowers a unit.
func Module(unit Unit) (result *ir.Module, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case excess:
			result, err = nil, r.error
		default:
			panic(r)
		}
	}()
	m := module{IR: &ir.Module{}, canUnwind: unit.CanUnwind}
	for _, f := range unit.Funcs {
		m.funcSymbol(f)
		m.finish()
	}
	for _, v := range unit.Vars {
		m.varSymbol(v)
		m.finish()
	}
	return m.IR, nil
}

// A module is the state of lowering one unit.
type module struct {
	IR        *ir.Module
	canUnwind func() bool
	usage

	private map[*typed.Global]*ir.Symbol
	strings map[string]*ir.Symbol
	pending []pendingFunc
}

type pendingFunc struct {
	source *typed.Func
	target *ir.Func
}

func (m *module) finish() {
	for i := 0; i < len(m.pending); i++ {
		m.body(m.pending[i].source, m.pending[i].target)
	}
	m.pending = nil
}

// symbol returns the symbol for g, and reports whether it has yet to be defined.
func (m *module) symbol(g *typed.Global) (sym *ir.Symbol, undefined bool) {
	if g.Linkage != ir.Private {
		sym = m.IR.Declare(g.Symbol)
		return sym, g.Linkage != ir.External && sym.Linkage == ir.External
	}
	if sym = m.private[g]; sym != nil {
		return sym, false
	}
	if m.private == nil {
		m.private = map[*typed.Global]*ir.Symbol{}
	}
	sym = m.IR.Declare(m.IR.UniqueName(g.Symbol))
	m.private[g] = sym
	return sym, true
}

func (m *module) funcSymbol(fn *typed.Func) *ir.Symbol {
	sym, undefined := m.symbol(&fn.Global)
	if undefined {
		sig := &ir.Signature{Result: param(fn.Result), Variadic: fn.Variadic, Fixed: len(fn.Params)}
		sig.Params = make([]ir.Param, len(fn.Params))
		for i, p := range fn.Params {
			sig.Params[i] = param(p.Type)
		}
		m.pending = append(m.pending, pendingFunc{fn, m.IR.NewFunc(sym.Name, fn.Linkage, sig)})
	}
	sym.Attrs |= fn.Attrs
	return sym
}

// param describes an argument or result of type t.
func param(t types.Type) ir.Param {
	switch mt := typed.MachineType(t); {
	case types.IsVoid(t):
		return ir.Param{}
	case mt == ir.Void:
		return ir.Param{Shape: types.ShapeOf(t)}
	case mt > ir.I32:
		return ir.Param{Type: mt}
	case typed.IsSigned(t):
		return ir.Param{Type: mt, Ext: ir.SignExt}
	default:
		return ir.Param{Type: mt, Ext: ir.ZeroExt}
	}
}

// A function is the state of lowering one body.
type function struct {
	*ir.Builder
	module *module

	locals map[*typed.Var]*ir.Value
	bound  map[*typed.Bound]operand
	labels map[*typed.Label]*ir.Block

	cleanups *cleanup
	// conditional is set within an operand that the full-expression may skip.
	conditional bool
}

func (m *module) body(source *typed.Func, target *ir.Func) {
	f := function{Builder: ir.NewBuilder(target), module: m, locals: make(map[*typed.Var]*ir.Value, len(source.Params))}
	for i, p := range source.Params {
		arg := target.Params[target.Sig.Hidden()+i]
		if target.Sig.Params[i].Shape != nil {
			f.locals[p] = arg
		} else {
			f.Store(f.local(p), arg)
		}
	}
	f.stmt(source.Body)
	if !f.Terminated() {
		f.fallOff()
	}
	f.Finish()
}

// fallOff returns from a function that may lack a return statement, which C allows if the caller wants no value.
func (f *function) fallOff() {
	if t := f.Func.Sig.ResultType(); t != ir.Void {
		f.Return(f.Const(t, ir.Bits{}))
	} else {
		f.Return(nil)
	}
}

func (f *function) local(v *typed.Var) *ir.Value {
	slot := f.locals[v]
	if slot == nil {
		slot = f.Slot(sizeof(v.Type), int(max(v.Align, types.Alignof(v.Type))))
		f.locals[v] = slot
	}
	return slot
}

func (f *function) temporary(t types.Type) *ir.Value {
	return f.Slot(sizeof(t), int(types.Alignof(t)))
}

func sizeof(t types.Type) int64 {
	size, _ := types.Sizeof(t)
	return size
}
