package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/types"
)

// A candidate is a function that a call could mean.
type candidate struct {
	*function
	// conversions has one for the object, if there is one, and then one for each argument.
	conversions []*conversion
	result      *conversion // of a conversion function's result
}

func (k candidate) isExact() bool {
	return !slices.ContainsFunc(k.conversions, func(conv *conversion) bool { return conv.rank != exact })
}

func takesExactly(t *types.Func, args []typed.Expr) bool {
	return slices.EqualFunc(t.Params, args, func(p types.Type, x typed.Expr) bool { return same(p, x.Type()) })
}

func (c *Checker) callOverloaded(s *overloadSet, args []typed.Expr) typed.Expr {
	dynamic := s.name.Qualifier == nil
	if f := s.sole(); f != nil && f.typ != nil && !f.instance && (s.name.Params != nil || takesExactly(f.typ, args) || c.isOnlyOverload(f, args)) {
		return c.callFunction(f, s.object, args, dynamic)
	}
	object := s.object
	if object == nil && len(s.funcs) > 0 && s.funcs[0].class != nil {
		if this := c.this(); this != nil && relatedTo(this.Type(), s.funcs[0].class) {
			object = this
		}
	}
	funcs := c.instantiated(s, args)
	best := c.best(c.viable(funcs, object, args, allowUser))
	if (len(best) != 1 || !best[0].isExact()) && s.name.Params == nil {
		// An instance or an inline overload that the program lacks may suit better.
		more, complete := c.sourceOverloads(s.funcs)
		if len(more) > 0 {
			funcs = mergeFunctions(funcs, c.instantiated(&overloadSet{name: s.name, args: s.args, funcs: more}, args))
			best = c.best(c.viable(funcs, object, args, allowUser))
		}
		if len(best) == 1 && !complete {
			c.refuseLoss(best[0].function, args)
		}
	}
	if len(best) == 0 && len(funcs) == 1 && !funcs[0].instance && funcs[0].typ != nil {
		c.withoutEvaluating(func() { c.arguments(funcs[0], args) }) // It says what is wrong with which.
	}
	return c.callFunction(c.chosen(best, s.funcs, "function '"+s.name.String()+"'", object, args), object, args, dynamic)
}

// isOnlyOverload reports whether the source offers nothing else for a call of f.
func (c *Checker) isOnlyOverload(f *function, args []typed.Expr) bool {
	more, complete := c.sourceOverloads([]*function{f})
	if !complete {
		c.refuseLoss(f, args)
	}
	return len(more) == 0
}

// refuseLoss refuses a call that drops a fraction or turns a pointer into a truth value,
// where an overload that dbg does not know of is the likely meaning.
func (c *Checker) refuseLoss(f *function, args []typed.Expr) {
	for i, x := range args[:min(len(args), len(f.typ.Params))] {
		from, to := decayed(x.Type()), types.Unqualified(types.NonReference(f.typ.Params[i]))
		if isFloat(from) && isInteger(to) || isPointer(from) && isBool(to) {
			c.errorAt(x, "'%s' takes this as '%s', and dbg cannot read from the source whether an overload takes '%s'; cast it to call this one", f, to, from)
		}
	}
}

// chosen returns the one best candidate, or reports why there is none.
func (c *Checker) chosen(best []candidate, all []*function, what string, object typed.Expr, args []typed.Expr) *function {
	if len(best) == 1 {
		return best[0].function
	}
	if len(best) > 1 {
		funcs := make([]*function, len(best))
		for i, k := range best {
			funcs[i] = k.function
		}
		c.errorf("the call of %s with (%s) is ambiguous; it could be:%s", what, spellOperands(args), listCandidates(funcs))
	}
	var on, note string
	if object != nil && cv(object.Type()) != 0 {
		on = " on a '" + object.Type().String() + "'"
	}
	if slices.ContainsFunc(all, func(f *function) bool { return f.instance && f.fromProgram() }) {
		note = "\nOf a template whose source cannot be compiled, only these instances can be called."
	}
	c.errorf("no %s takes (%s)%s; the candidates are:%s%s", what, spellOperands(args), on, listCandidates(all), note)
	return nil
}

func spellOperands(args []typed.Expr) string {
	words := make([]string, len(args))
	for i, x := range args {
		switch x := x.(type) {
		case *braces:
			words[i] = "{...}"
		case *overloadSet:
			words[i] = x.name.String()
		case *untyped:
			words[i] = "unknown type"
		default:
			words[i] = x.Type().String()
		}
	}
	return strings.Join(words, ", ")
}

// maxListed bounds the candidates that an error shows.
const maxListed = 12

func listCandidates(funcs []*function) string {
	var b strings.Builder
	lines := make([]string, len(funcs))
	for i, f := range funcs {
		lines[i] = "\n    " + f.String()
	}
	slices.Sort(lines)
	b.WriteString(strings.Join(lines[:min(len(lines), maxListed)], ""))
	if len(funcs) > maxListed {
		fmt.Fprintf(&b, "\n    and %d more", len(funcs)-maxListed)
	}
	return b.String()
}

// specialized returns the functions of a set that need no arguments to be deduced from.
func (c *Checker) specialized(s *overloadSet) (funcs []*function) {
	for _, f := range s.funcs {
		switch {
		case f.template != nil:
			if g := c.instanceFor(f, s.args, nil, false); g != nil {
				funcs = append(funcs, g)
			}
		case !s.name.HasArgs || f.instance && startsWith(f.templateArgs, s.args):
			funcs = append(funcs, f)
		}
	}
	return funcs
}

// instantiated returns the functions of a set, with each template replaced by the instance that args deduce.
func (c *Checker) instantiated(s *overloadSet, args []typed.Expr) (funcs []*function) {
	for _, f := range s.funcs {
		switch {
		case f.template != nil:
			if g := c.instanceFor(f, s.args, args, true); g != nil {
				funcs = append(funcs, g)
			}
		case f.instance && startsWith(f.templateArgs, s.args) && c.couldDeduce(f, len(s.args), args), !f.instance && !s.name.HasArgs:
			funcs = append(funcs, f)
		}
	}
	return funcs
}

// couldDeduce reports whether a compiler could have come to the program's instance f from
// these arguments. Debug information has lost the template itself, so each argument of it
// that was not written must show in a parameter whose argument needs no conversion.
func (c *Checker) couldDeduce(f *function, written int, args []typed.Expr) bool {
	if f.typ == nil {
		return false
	}
	for i, arg := range f.templateArgs[written:] {
		mentioned, deduced := false, false
		for j, param := range f.typ.Params[:min(len(args), len(f.typ.Params))] {
			if c.mentions(param, arg, 0) {
				conv := c.implicit(args[j], param, standardOnly)
				mentioned, deduced = true, deduced || conv != nil && (conv.rank == exact || recordOf(conv.target) != nil)
			}
		}
		// One that shows nowhere has a default. That can be trusted only of the library's guards, like enable_if.
		guard := arg.name == "" && written+i > 0 || strings.HasPrefix(arg.name, "_")
		if !deduced && (mentioned || !guard) {
			return false
		}
	}
	return true
}

// mentions reports whether a template argument could be deduced from a parameter's type.
func (c *Checker) mentions(t types.Type, arg templateArg, depth int) bool {
	if c.spend(8); t == nil || depth > 24 {
		return false
	}
	if arg.typ != nil && same(t, types.NonReference(arg.typ)) {
		return true
	}
	var parts []types.Type
	switch u := types.Underlying(t).(type) {
	case *types.Pointer:
		parts = append(parts, u.Elem)
	case *types.Reference:
		parts = append(parts, u.Elem)
	case *types.MemberPointer:
		parts = append(parts, u.Class, u.Elem)
	case *types.Func:
		parts = append(append(parts, u.Result), u.Params...)
	case *types.Array:
		if arg.equals(templateArg{value: integer(types.Long, u.Len)}) {
			return true
		}
		parts = append(parts, u.Elem)
	case *types.Record:
		for _, own := range argsOf(u) {
			if own.equals(arg) {
				return true
			}
			parts = append(parts, own.typ)
		}
	}
	return slices.ContainsFunc(parts, func(part types.Type) bool { return c.mentions(part, arg, depth+1) })
}

// viable returns the functions that can take the arguments.
func (c *Checker) viable(funcs []*function, object typed.Expr, args []typed.Expr, allow leeway) (found []candidate) {
	for _, f := range funcs {
		if f.template != nil {
			if f = c.instanceFor(f, nil, args, true); f == nil {
				continue
			}
		}
		if k, ok := c.consider(f, object, args, allow); ok {
			found = append(found, k)
		}
	}
	return found
}

func (c *Checker) consider(f *function, object typed.Expr, args []typed.Expr, allow leeway) (candidate, bool) {
	c.spend(16 * (1 + len(args)))
	k := candidate{function: f}
	if f.typ == nil || len(args) > len(f.typ.Params) && !f.typ.Variadic && !f.typ.Unprototyped || !c.takes(f, len(args)) {
		return k, false
	}
	if object != nil {
		conv := objectConversion(f, object)
		if conv == nil {
			return k, false
		}
		k.conversions = append(k.conversions, conv)
	}
	for i, arg := range args {
		conv := &conversion{rank: ellipsis}
		if i < len(f.typ.Params) {
			conv = c.implicit(arg, f.typ.Params[i], allow)
		}
		if conv == nil {
			return k, false
		}
		k.conversions = append(k.conversions, conv)
	}
	return k, true
}

// objectConversion ranks the object of a call of a method.
func objectConversion(f *function, object typed.Expr) *conversion {
	conv := &conversion{}
	if !f.hasThis() {
		return conv
	}
	q, ref := f.typ.Quals&constVolatile, f.typ.Ref
	switch {
	case cv(object.Type())&^q != 0, ref == types.RValueRef && isLValue(object):
		return nil
	case ref == types.LValueRef && !isLValue(object) && q != types.Const:
		return nil
	case ref != types.NoRef:
		conv.ref = &types.Reference{RValue: ref == types.RValueRef}
	}
	conv.target = types.Qualify(types.Unqualified(object.Type()), q)
	return conv
}

// best returns the candidates that no other is better than.
func (c *Checker) best(viable []candidate) (best []candidate) {
	for _, k := range viable {
		if !slices.ContainsFunc(viable, func(other candidate) bool { return c.better(other, k) }) {
			best = append(best, k)
		}
	}
	return best
}

// better applies [over.match.best].
func (c *Checker) better(a, b candidate) bool {
	c.spend(2 * (1 + len(a.conversions)))
	wins := false
	for i := range a.conversions {
		order := compareConversions(a.conversions[i], b.conversions[i])
		if order > 0 {
			return false
		}
		wins = wins || order < 0
	}
	switch {
	case wins || a.function == b.function:
		return wins
	case a.result != nil && b.result != nil && compareConversions(a.result, b.result) != 0:
		return compareConversions(a.result, b.result) < 0
	case !a.instance || !b.instance:
		return b.instance || a.class != nil && b.class != nil && derives(a.class, b.class)
	case a.origin != nil && b.origin != nil:
		return c.covers(b.origin, a.origin) && !c.covers(a.origin, b.origin)
	}
	// Of two instances that suit equally, the more specialized template has left less to its arguments.
	return len(spellArgs(a.templateArgs)) < len(spellArgs(b.templateArgs))
}

// isDefaultAllocator reports whether a parameter of a library function is an allocator,
// for which the library gives a default that debug information does not record.
func isDefaultAllocator(f *function, i int) bool {
	r := recordOf(types.NonReference(f.typ.Params[i]))
	return i > 0 && f.isConstructor() && r != nil && container.IsStd(r, "allocator") && r.Body() != nil &&
		!(i == 1 && same(types.NonReference(f.typ.Params[0]), f.class))
}
