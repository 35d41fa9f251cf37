package check

import (
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// The library_ files expand operations on the standard library's types from
// their container models, so that they need no code in the program. Each hook
// returns nil for what it leaves to the program's own functions.

// modelOf returns the model of a library type, or nil.
func (c *Checker) modelOf(t types.Type) *container.Model {
	r := recordOf(t)
	if r == nil {
		return nil
	}
	if m, ok := r.Origin.(*container.Model); ok {
		return m
	}
	m, ok := c.models[r]
	if !ok {
		m = container.Of(r)
		made(&c.models)[r] = m
	}
	return m
}

func isStd(t types.Type, name string) bool {
	r := recordOf(t)
	return r != nil && container.IsStd(r, name)
}

// A modelled is an object of a library type, evaluated once so that formulas can use it freely.
type modelled struct {
	*Checker
	*container.Model
	object typed.Expr
	lets   *lets // takes whatever else is evaluated once
}

// withModel evaluates x, and is what expand makes of it. It is nil if x has no model or expand gives nil.
func (c *Checker) withModel(x typed.Expr, expand func(modelled) typed.Expr) typed.Expr {
	m := c.modelOf(x.Type())
	if m == nil {
		return nil
	}
	var l lets
	result := expand(modelled{c, m, c.shareObject(&l, x), &l})
	if result == nil {
		return nil
	}
	// An assignment finds a packed bit by the outermost node.
	bit, _ := result.(*typed.Let)
	whole := l.in(result)
	if set := c.packedBits[bit]; set != nil && len(l) > 0 {
		c.packedBits[l[0]] = func(y typed.Expr) typed.Expr { return l.in(set(y)) }
	}
	return whole
}

var formulaOps = map[byte]ir.Op{'+': ir.OpAdd, '-': ir.OpSub, '*': ir.OpMul, '/': ir.OpUDiv, '%': ir.OpURem, '&': ir.OpAnd}

// compute lowers a formula. index is needed only by one that has a Subscript.
func (m modelled) compute(f container.Formula, index typed.Expr) typed.Expr {
	switch f := f.(type) {
	case container.Const:
		return word(int64(f))
	case container.Self:
		return cast(m.addressOf(at(m.object, int64(f), types.UChar, typed.LValue)), types.ULong)
	case container.Member:
		return cast(m.load(at(m.object, f.Offset, types.IntegerOfSize(f.Size, false), typed.LValue)), types.ULong)
	case container.Load:
		return cast(m.load(deref(m.compute(f.Addr, index), types.IntegerOfSize(f.Size, false))), types.ULong)
	case container.Binary:
		return op(formulaOps[f.Op], types.ULong, m.compute(f.X, index), m.compute(f.Y, index))
	case container.Choice:
		return choose(m.compute(f.Cond, index), m.compute(f.Then, index), m.compute(f.Else, index))
	}
	return index
}

// objectAt designates the object of type t at the address that a formula gives.
func (m modelled) objectAt(f container.Formula, index typed.Expr, t types.Type) typed.Expr {
	if offset, ok := f.(container.Self); ok {
		return at(m.object, int64(offset), t, typed.LValue) // which may be in registers
	}
	return deref(m.compute(f, index), t)
}

// elemType is the type of an element, as const as the object lets it be.
func (m modelled) elemType() types.Type {
	switch {
	case m.Kind == container.Set, m.Name == "basic_string_view", m.Name == "initializer_list":
		return types.Qualify(m.Elem, types.Const)
	case m.Kind == container.Pointer, m.Kind == container.Iterator, m.Name == "span", m.Name == "reference_wrapper":
		return m.Elem
	}
	return types.Qualify(m.Elem, cv(m.object.Type()))
}

func word(n int64) typed.Expr { return integer(types.ULong, n) }

func equalWords(x, y typed.Expr) typed.Expr { return compare(types.Bool, ir.Eq, x, y) }

// require abandons the evaluation unless holds is true.
func require(holds typed.Expr, message string, args ...typed.Expr) typed.Expr {
	return choose(holds, nothing(), fail(message, args...))
}

// libraryMethod expands a call of a method, which may be an operator's.
func (c *Checker) libraryMethod(object typed.Expr, name string, args []typed.Expr) typed.Expr {
	object = c.modelledBase(object, name)
	r := recordOf(object.Type())
	switch operator, isOperator := strings.CutPrefix(name, "operator"); {
	case r == nil || !strings.HasPrefix(r.Scope, "std") && !strings.HasPrefix(r.Scope, "__gnu") && c.modelOf(r) == nil:
		return nil
	case name == "operator bool":
		return c.libraryConversion(object, true)
	case isOperator:
		return c.libraryOperator(operator, append([]typed.Expr{object}, args...))
	case name == "count" && len(args) == 0 && r.TemplateName() == "duration" && durationOf(r) != nil:
		return c.rvalue(c.dataMembers(c.materialize(object))[0])
	case name == "what" && len(args) == 0 && isStandardException(r):
		return c.exceptionText(object)
	case name == "str" && len(args) == 0 && streamName(r) != "":
		return c.streamText(object)
	case name == "name" && len(args) == 0 && isStd(r, "type_info"):
		return c.typeInfoName(object)
	}
	var result typed.Expr
	err := c.try(func() { result = c.withModel(object, func(m modelled) typed.Expr { return m.method(name, args) }) })
	if err != nil && !slices.ContainsFunc(c.methodsNamed(r, name), c.hasCode) {
		panic(bailout{err})
	}
	return result // nil after an error, as when only the program's own code can copy the elements
}

func (m modelled) method(name string, args []typed.Expr) typed.Expr {
	families := []func(string, []typed.Expr) typed.Expr{m.holderMethod}
	switch m.Kind {
	case container.String:
		families = append(families[:0], m.stringMethod, m.collectionMethod)
	case container.Sequence, container.Set, container.Map:
		families = append(families[:0], m.vectorMethod, m.nodeMethod, m.collectionMethod)
	case container.Iterator:
		return nil
	}
	for _, expand := range families {
		if result := expand(name, args); result != nil {
			return result
		}
	}
	return nil
}

// libraryOperator expands an operator, spelled as "[]", "==" or "->".
func (c *Checker) libraryOperator(operator string, operands []typed.Expr) typed.Expr {
	x := operands[0]
	if operator == "()" && isStd(x.Type(), "function") {
		return c.callStdFunction(x, operands[1:])
	}
	if operator == "=" {
		if result := c.assignOwner(x, operands[1]); result != nil {
			return result
		}
	}
	if isReversed(x.Type()) {
		return c.reversedOperator(operator, operands)
	}
	if isSegmented(c.modelOf(x.Type())) || isSegmented(c.modelOf(operands[len(operands)-1].Type())) {
		if result := c.segmentedOperator(operator, operands); result != nil {
			return result
		}
	}
	if len(operands) == 2 {
		for _, expand := range []func(string, typed.Expr, typed.Expr) typed.Expr{
			c.stringOperator, c.iteratorOperator, c.compareHolders, c.compareCollections, c.compareTypeInfos, c.compareOrderings, c.streamOperator, c.chronoOperator,
		} {
			if result := expand(operator, x, operands[1]); result != nil {
				return result
			}
		}
	}
	return c.withModel(x, func(m modelled) typed.Expr {
		switch {
		case m.Kind == container.Iterator:
			return m.iteratorUnary(operator, len(operands) == 2)
		case m.At != nil || m.Nodes != nil:
			if operator == "[]" && len(operands) == 2 {
				return m.subscript(operands[1])
			}
			return nil
		}
		return m.holderOperator(operator, operands[1:])
	})
}

// libraryConstructor returns how to make an object from arguments. It is also
// asked during overload resolution, so only the result may fail.
func (c *Checker) libraryConstructor(t types.Type, args []typed.Expr) func() typed.Expr {
	t = types.Unqualified(t)
	switch m := c.modelOf(t); {
	case len(args) == 1 && 0 <= strengthOf(args[0].Type()) && strengthOf(args[0].Type()) <= strengthOf(t):
		return func() typed.Expr { return holding(t, c.signOf(args[0])) }
	case isStd(t, "function") && len(args) == 1:
		return c.stdFunctionFrom(t, args[0])
	case isStd(t, "pair") || m != nil && m.Kind == container.Tuple:
		return c.tupleFrom(t, args)
	case m == nil:
	case m.Kind == container.Optional && len(args) <= 1:
		return c.optionalFrom(t, args)
	case c.vectorElem(t) != nil:
		return c.vectorFrom(t, args)
	case m.Name == "span" && len(args) == 1:
		return c.spanFrom(t, args[0])
	case m.Kind == container.Pointer:
		return c.smartPointerFrom(t, args)
	case m.Kind == container.String:
		return c.stringConstructor(t, args)
	case isSegmented(m) && len(args) == 1 && same(args[0].Type(), t):
		return func() typed.Expr { return c.load(c.materialize(args[0])) } // libstdc++ spells out its copy
	case m.Kind == container.Iterator && len(args) == 1:
		return c.iteratorFrom(t, args[0])
	}
	return nil
}

// libraryConversion converts an object to a scalar, as a smart pointer to bool.
func (c *Checker) libraryConversion(x typed.Expr, explicit bool) typed.Expr {
	if isStd(x.Type(), "function") && explicit {
		return c.stdFunctionIsSet(c.materialize(x))
	}
	return c.withModel(x, func(m modelled) typed.Expr {
		switch {
		case m.Kind == container.Wrapper && isScalar(m.Elem):
			return c.load(m.held())
		case explicit && (m.Kind == container.Optional || m.Kind == container.Pointer && m.Name != "weak_ptr"):
			return m.engaged()
		}
		return nil
	})
}

// libraryMember finds a static member that debug information leaves out or gives no value.
func (c *Checker) libraryMember(r *types.Record, name string) entity {
	if name == "npos" && c.charOf(r) != nil {
		return &alias{x: asSize(word(-1))}
	}
	if strengthOf(r) >= 0 {
		return orderingConstant(r, name)
	}
	return nil
}

// libraryDestructor returns the code that destroys an object.
func (c *Checker) libraryDestructor(object typed.Expr) typed.Expr {
	defer c.ascend(c.descend(heavy))
	switch t := object.Type(); {
	case isStd(t, "function"):
		return c.destroyStdFunction(object)
	case c.stringLayoutOf(t) != unknownLayout:
		return c.withModel(object, modelled.destroyString)
	case c.modelOf(t) == nil:
		return nil
	}
	if f := c.destructorOf(recordOf(object.Type())); f != nil && c.hasCode(f) {
		return nil
	}
	return c.withModel(object, modelled.destroyOwner)
}
