package check

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// Holders are the types that hold or lead to one object or a fixed few:
// smart pointers, optional, atomic, reference_wrapper, variant, tuple and pair.

func (m modelled) engaged() typed.Expr {
	if m.Kind == container.Optional {
		return nonzero(types.Bool, m.compute(m.Engaged, nil))
	}
	return nonzero(types.Bool, m.compute(m.Target, nil))
}

func (m modelled) pointer() typed.Expr {
	return cast(m.compute(m.Target, nil), types.PointerTo(m.Elem))
}

// held designates the object that a holder has, which must exist.
func (m modelled) held() typed.Expr {
	t := m.elemType()
	switch {
	case m.Kind != container.Wrapper:
		return seq(require(m.engaged(), "the "+m.Name+" is empty"), m.objectAt(m.Target, nil, t))
	case m.Name == "atomic" && isScalar(t):
		t = types.Qualify(t, types.Atomic)
	}
	return m.objectAt(m.Target, nil, t)
}

func (m modelled) holderMethod(name string, args []typed.Expr) typed.Expr {
	switch kind, count := m.Kind, len(args); {
	case name == "reset" && count == 0 && !isConst(m.object.Type()) && (kind == container.Optional || m.Name == "shared_ptr" || m.Name == "unique_ptr" && hasDefaultArg(m.object.Type(), "default_delete")):
		return m.discard(m.replace(m.object, zero(m.object.Type())))
	case kind == container.Pointer && count == 0:
		return m.pointerMethod(name)
	case kind == container.Optional && name == "has_value" && count == 0:
		return m.engaged()
	case kind == container.Optional && name == "value" && count == 0, m.Name == "reference_wrapper" && name == "get" && count == 0:
		return m.held()
	case kind == container.Optional && name == "value_or" && count == 1:
		t := types.Unqualified(m.Elem)
		return choose(m.engaged(), m.convert(m.held(), t), m.convert(args[0], t))
	case m.Name == "atomic" && name == "load" && count <= 1:
		return m.load(m.held())
	case m.Name == "atomic" && name == "store" && (count == 1 || count == 2):
		return m.discard(m.assign(token.Assign, m.held(), args[0]))
	case m.Name == "atomic" && isInteger(m.Elem) && atomicUpdates[name] != 0 && (count == 1 || count == 2):
		return m.readModifyWrite(atomicUpdates[name], m.objectAt(m.Target, nil, m.Elem), m.convert(args[0], m.Elem), false)
	case kind == container.Variant && name == "index" && count == 0:
		return asSize(m.compute(m.Index, nil))
	}
	return nil
}

var atomicUpdates = map[string]ir.Op{
	"exchange": ir.OpCopy, "fetch_add": ir.OpAdd, "fetch_sub": ir.OpSub, "fetch_and": ir.OpAnd, "fetch_or": ir.OpOr, "fetch_xor": ir.OpXor,
}

func (m modelled) pointerMethod(name string) typed.Expr {
	switch {
	case name == "get" && m.Name != "weak_ptr":
		return m.pointer()
	case name == "use_count" && m.Strong != nil:
		return cast(m.compute(m.Strong, nil), types.Long)
	case name == "lock" && m.Name == "weak_ptr":
		return m.lock()
	case name == "expired" && m.Name == "weak_ptr":
		return equalWords(m.compute(m.Strong, nil), word(0))
	}
	return nil
}

func (m modelled) holderOperator(operator string, args []typed.Expr) typed.Expr {
	switch leads := m.Kind == container.Optional || m.Kind == container.Pointer && m.Name != "weak_ptr"; {
	case leads && operator == "*" && len(args) == 0:
		return m.held()
	case leads && operator == "->":
		return m.addressOf(m.held())
	case leads && operator == "[]" && m.Kind == container.Pointer:
		return m.index(m.addressOf(m.held()), args[0])
	case m.Name != "atomic" || !isScalar(m.Elem):
		return nil
	case operator == "++":
		return m.rvalue(m.increment(token.Inc, m.held(), len(args) == 1))
	case operator == "--":
		return m.rvalue(m.increment(token.Dec, m.held(), len(args) == 1))
	}
	for k := token.Assign; k <= token.CaretAssign && len(args) == 1; k++ {
		if k.String() == operator {
			return m.rvalue(m.assign(k, m.held(), args[0]))
		}
	}
	return nil
}

// nulloptType is the type of std::nullopt where the program does not have one.
var nulloptType = emptyStdClass("nullopt_t")

func emptyStdClass(name string) *types.Record {
	r := &types.Record{Name: name, Scope: "std", Language: types.LangCXX}
	r.Define(&types.Body{Size: 1, Align: 1})
	return r
}

// mirrored has the relation that holds once the operands are exchanged.
var mirrored = map[token.Kind]token.Kind{
	token.Less: token.Greater, token.Greater: token.Less, token.LessEq: token.GreaterEq, token.GreaterEq: token.LessEq,
}

// compareHolders expands the comparisons of smart pointers and optionals, and those of functions with null.
func (c *Checker) compareHolders(operator string, x, y typed.Expr) typed.Expr {
	relation := comparisonNamed(operator)
	is := func(x typed.Expr, kind container.Kind) bool {
		m := c.modelOf(x.Type())
		return m != nil && m.Kind == kind && m.Name != "weak_ptr"
	}
	raw := func(x typed.Expr) typed.Expr {
		if is(x, container.Pointer) {
			return c.withModel(x, modelled.pointer)
		}
		return x
	}
	switch {
	case relation == token.EOF:
		return nil
	case is(x, container.Pointer) || is(y, container.Pointer):
		if x, y = raw(x), raw(y); !isScalar(x.Type()) || !isScalar(y.Type()) {
			return nil
		}
		return c.binary(relation, x, y)
	case !isEquality(relation):
		if is(y, container.Optional) && recordOf(x.Type()) == nil {
			return c.compareHolders(mirrored[relation].String(), y, x)
		} else if !is(x, container.Optional) || recordOf(y.Type()) != nil {
			return nil
		}
		return c.withModel(x, func(m modelled) typed.Expr {
			empty := truth(types.Bool, relation == token.Less || relation == token.LessEq) // is less than any value
			return choose(m.engaged(), cast(c.condition(c.binary(relation, m.held(), y)), types.Bool), empty)
		})
	case isStd(x.Type(), "function") && isNullptr(y.Type()):
		return c.binary(relation, c.stdFunctionIsSet(c.materialize(x)), truth(types.Bool, false))
	case !is(x, container.Optional) && !is(y, container.Optional):
		return nil
	case !is(x, container.Optional):
		x, y = y, x
	}
	equal := c.withModel(x, func(a modelled) typed.Expr { return a.optionalEquals(y) })
	if relation == token.NotEq {
		return not(types.Bool, equal)
	}
	return equal
}

func (m modelled) optionalEquals(y typed.Expr) typed.Expr {
	if isStd(y.Type(), "nullopt_t") {
		return not(types.Bool, m.engaged())
	}
	if other := m.modelOf(y.Type()); other == nil || other.Kind != container.Optional {
		return logical(types.Bool, true, m.engaged(), m.condition(m.binary(token.Eq, m.held(), y)))
	}
	return m.withModel(y, func(other modelled) typed.Expr {
		return choose(other.engaged(), m.optionalEquals(other.held()), not(types.Bool, m.engaged()))
	})
}

func (c *Checker) selectField(object typed.Expr, name string) typed.Expr {
	m, ok := c.lookupMember(recordOf(object.Type()), name, wantAny).(*member)
	if !ok {
		c.errorf("the debug information does not give the members of '%s'", object.Type())
	}
	return c.field(object, m)
}

// tupleParts designates the elements of a pair or a tuple, or returns nil.
// x may be evaluated many times.
func (c *Checker) tupleParts(x typed.Expr) []typed.Expr {
	if isStd(x.Type(), "pair") {
		return []typed.Expr{c.selectField(x, "first"), c.selectField(x, "second")}
	}
	m := c.modelOf(x.Type())
	if m == nil || m.Kind != container.Tuple {
		return nil
	}
	parts := make([]typed.Expr, len(m.Parts))
	for i, p := range m.Parts {
		parts[i] = c.through(at(x, p.Offset, types.Qualify(p.Type, cv(x.Type())), x.Category()))
	}
	return parts
}

// dataMembers designates the members of a class, which must all be in one class of its hierarchy.
func (c *Checker) dataMembers(x typed.Expr) []typed.Expr {
	defer c.ascend(c.descend(heavy))
	r := recordOf(x.Type())
	var members []typed.Expr
	for _, f := range c.bodyOf(r).Fields {
		if !f.Artificial && (f.Name != "" || f.BitSize == 0) {
			members = append(members, c.field(x, &member{r, f}))
		}
	}
	for _, b := range basesOf(r) {
		inherited := c.dataMembers(c.toBase(x, b.Type))
		if len(members) > 0 && len(inherited) > 0 {
			c.errorf("'%s' has members in more than one of its classes", r)
		}
		members = append(members, inherited...)
	}
	return members
}

// tupleFrom returns how to make a pair or tuple from one argument for each element, or nil.
func (c *Checker) tupleFrom(t types.Type, args []typed.Expr) func() typed.Expr {
	if recordOf(t).Body() == nil || len(args) < 2 {
		return nil
	}
	parts := c.tupleParts(ref(&typed.Var{Type: t}))
	if !slices.EqualFunc(parts, args, func(part, x typed.Expr) bool {
		_, direct := part.(*typed.Field) // and no reference
		return direct && c.implicit(x, types.Unqualified(part.Type()), allowUser) != nil
	}) {
		return nil
	}
	return func() typed.Expr {
		value := &typed.Aggregate{Info: prvalue(t)}
		for i, part := range parts {
			value.Parts = append(value.Parts, typed.Part{Offset: part.(*typed.Field).Offset, Value: c.convert(args[i], types.Unqualified(part.Type()))})
		}
		return value
	}
}

// optionalFrom returns how to make an optional that is empty or holds its argument, or nil.
func (c *Checker) optionalFrom(t types.Type, args []typed.Expr) func() typed.Expr {
	m := c.modelOf(t)
	if len(args) == 0 || isStd(args[0].Type(), "nullopt_t") {
		return func() typed.Expr { return zero(t) }
	}
	if elem := types.Unqualified(m.Elem); !isStd(args[0].Type(), "optional") && c.implicit(args[0], elem, allowUser) != nil {
		return func() typed.Expr {
			return &typed.Aggregate{Info: prvalue(t), Zero: true, Parts: []typed.Part{
				{Offset: int64(m.Target.(container.Self)), Value: c.convert(args[0], elem)},
				{Offset: m.Engaged.(container.Member).Offset, Value: truth(types.Bool, true)},
			}}
		}
	}
	return nil
}
