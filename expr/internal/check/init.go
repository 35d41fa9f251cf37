package check

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// initializerArgs checks the expressions of an initializer.
func (c *Checker) initializerArgs(init syntax.Initializer) []typed.Expr {
	if init.Value != nil {
		return []typed.Expr{c.operand(init.Value)}
	}
	return c.operands(init.Args)
}

// initialValue returns the value that initializes an object of type t, or nil
// if it is left alone, and t with any missing array length filled in.
func (c *Checker) initialValue(t types.Type, style syntax.InitStyle, args []typed.Expr) (types.Type, typed.Expr) {
	var value typed.Expr
	switch {
	case style == syntax.NoInit:
		return t, c.defaultInit(t)
	case isVariable(t):
		c.errorf("a variable-length array cannot have an initializer")
	case style == syntax.ParenInit:
		value = c.directInit(t, args)
	case style == syntax.BraceInit:
		value = c.listInit(t, args[0].(*braces), true)
	default:
		value = c.copyInit(t, args[0])
	}
	if a := arrayOf(t); a != nil && a.Len < 0 {
		t = types.ArrayOf(types.Qualify(a.Elem, types.QualifiersOf(t)), arrayOf(value.Type()).Len)
	}
	return t, value
}

// copyInit is convert, but for allowing an array to be initialized by a string.
func (c *Checker) copyInit(t types.Type, x typed.Expr) typed.Expr {
	if _, list := x.(*braces); list || !isArray(t) {
		return c.convert(x, t)
	}
	if !initializesText(x, t) {
		c.errorAt(x, "an array must be initialized by a list or a string literal")
	}
	s, a := x.(*typed.String), arrayOf(t)
	n := arrayOf(s.T).Len
	switch {
	case a.Len < 0:
		t = types.ArrayOf(a.Elem, n)
	case a.Len < n-1:
		c.errorAt(x, "the string is too long for '%s'", t)
	}
	text := &typed.Load{Info: prvalue(types.ArrayOf(a.Elem, min(n, arrayOf(t).Len))), X: s}
	return &typed.Aggregate{Info: prvalue(t), Zero: a.Len > n, Parts: []typed.Part{{Value: text}}}
}

// initializesText reports whether x is a string literal that suits the array type t.
func initializesText(x typed.Expr, t types.Type) bool {
	s, ok := x.(*typed.String)
	if !ok || !isArray(t) {
		return false
	}
	elem := types.IntegerOf(arrayOf(t).Elem)
	return elem != nil && elem.Size == types.IntegerOf(arrayOf(s.T).Elem).Size
}

// listInit initializes an object of type t from a braced list.
func (c *Checker) listInit(t types.Type, list *braces, direct bool) typed.Expr {
	defer c.ascend(c.descend(heavy))
	if list.Pos.File != nil {
		c.pos = list.Pos
	}
	var sole typed.Expr
	if len(list.items) == 1 && list.items[0].designators == nil {
		sole = list.items[0].value
	}
	switch r := referenceOf(t); {
	case r != nil && sole != nil && relatedTo(sole.Type(), r.Elem):
		return c.convert(sole, t)
	case r != nil:
		return c.convert(c.listInit(r.Elem, list, direct), t)
	case sole != nil && initializesText(sole, t):
		return c.copyInit(t, sole)
	case sole != nil && c.cxx && recordOf(t) != nil && relatedTo(sole.Type(), t):
		return c.directInit(t, []typed.Expr{sole})
	case len(list.items) == 0 && c.cxx && recordOf(t) != nil && c.isAggregate(recordOf(t)) && !c.knowsDefaults(recordOf(t)):
		return c.valueInit(t) // The program may have code for that.
	case arrayOf(t) != nil, recordOf(t) != nil && c.isAggregate(recordOf(t)):
		return c.aggregateInit(t, list)
	case recordOf(t) != nil:
		return c.constructFromList(t, list, direct)
	case len(list.items) == 0:
		return c.valueInit(t)
	case isComplex(t) && len(list.items) == 2:
		return makeComplex(c.convert(list.items[0].value, partType(t)), c.convert(list.items[1].value, partType(t)))
	case sole == nil:
		c.errorf("too many initializers for '%s'", t)
	case direct && c.cxx:
		return c.directInit(t, []typed.Expr{sole})
	}
	return c.convert(sole, t)
}

// A level is an aggregate that a list is filling, and the subobject that is next.
type level struct {
	typ    types.Type
	offset int64
	fields []types.Field // a record's bases and members
	count  int64         // negative for an array of unknown length
	next   int64
}

// A filler walks an aggregate in step with its initializer list, eliding braces as C does.
type filler struct {
	*Checker
	stack  []level
	result *typed.Aggregate
	length int64 // of the outermost array, so far
	// designated is set once a subobject may have been initialized twice.
	designated bool
	self       *typed.Bound // the whole object, if a default member initializer may refer to it
}

func (c *Checker) aggregateInit(t types.Type, list *braces) typed.Expr {
	f := filler{Checker: c, result: &typed.Aggregate{Info: prvalue(types.Unqualified(t))}}
	f.enter(t, 0)
	for _, item := range list.items {
		if len(item.designators) > 0 {
			f.leaveTo(1)
			f.designated = true
			var l lets
			if slices.ContainsFunc(item.designators, func(d syntax.Designator) bool { return d.Last != nil }) {
				item.value = c.repeatable(&l, item.value)
			}
			first := len(f.result.Parts)
			f.designate(item.designators, item.value)
			if first < len(f.result.Parts) {
				f.result.Parts[first].Value = l.in(f.result.Parts[first].Value)
			}
		} else {
			f.place(item.value)
		}
	}
	f.leaveTo(0)
	if a := arrayOf(t); a != nil && a.Len < 0 {
		f.result.T = types.ArrayOf(a.Elem, f.length)
	}
	var covered int64
	for _, p := range f.result.Parts {
		if p.BitSize == 0 {
			covered += c.sizeof(p.Value.Type())
		}
	}
	f.result.Zero = f.designated || covered != c.sizeof(f.result.T)
	if f.self != nil && !typed.IsStatic(f.result) {
		return &typed.Construct{Info: f.result.Info, Self: f.self, Body: initAt(f.self, f.result)}
	}
	return f.result
}

// repeatable evaluates the values in an initializer once, so that a range designator can use it for each element.
func (c *Checker) repeatable(l *lets, x typed.Expr) typed.Expr {
	if list, ok := x.(*braces); ok {
		shared := &braces{Info: list.Info, items: slices.Clone(list.items)}
		for i, item := range shared.items {
			c.spend(8)
			shared.items[i].value = c.repeatable(l, item.value)
		}
		return shared
	}
	switch t := x.Type(); {
	case isScalar(t):
		if x = c.rvalue(x); typed.IsStatic(x) {
			return x
		}
		return l.bind(x)
	case isArray(t) || types.IsVoid(t) || funcOf(t) != nil || typed.IsStatic(x):
		return x
	}
	return view(c.shareObject(l, x), x.Type(), typed.LValue)
}

func (f *filler) top() *level { return &f.stack[len(f.stack)-1] }

func (f *filler) enter(t types.Type, offset int64) {
	if len(f.stack) > maxTypeDepth {
		f.errorf("'%s' is nested too deeply", t)
	}
	f.spend(8)
	l := level{typ: t, offset: offset}
	if a := arrayOf(t); a != nil {
		l.count = a.Len
	} else {
		l.fields = subobjects(f.bodyOf(recordOf(t)))
		l.count = int64(len(l.fields))
	}
	f.stack = append(f.stack, l)
}

// subobjects lists the bases and members that an initializer list fills.
func subobjects(body *types.Body) []types.Field {
	isPadding := func(f types.Field) bool { return f.Artificial || f.Name == "" && f.BitSize != 0 }
	if len(body.Bases) == 0 && !slices.ContainsFunc(body.Fields, isPadding) {
		return body.Fields
	}
	var fields []types.Field
	for _, b := range body.Bases {
		fields = append(fields, types.Field{Type: b.Type, Offset: b.Offset})
	}
	return slices.DeleteFunc(append(fields, body.Fields...), isPadding)
}

func (l *level) isUnion() bool { return l.fields != nil && recordOf(l.typ).Tag == types.Union }

// current returns the next subobject of the innermost aggregate, at its offset in the whole.
func (f *filler) current() types.Field {
	l := f.top()
	if a := arrayOf(l.typ); a != nil {
		return types.Field{Type: a.Elem, Offset: l.offset + l.next*f.sizeof(a.Elem)}
	}
	field := l.fields[l.next]
	field.Offset += l.offset
	return field
}

func (f *filler) step() {
	l := f.top()
	if l.next++; l.isUnion() {
		l.next = l.count
	}
	if len(f.stack) == 1 {
		f.length = max(f.length, l.next)
	}
}

// leaveTo finishes aggregates until depth of them are left.
func (f *filler) leaveTo(depth int) {
	for len(f.stack) > depth {
		f.skipTo(f.top().count)
		if f.stack = f.stack[:len(f.stack)-1]; len(f.stack) > 0 {
			f.step()
		}
	}
}

// skipTo moves to a subobject. C++ gives those passed over their default values, where zeros will not do.
func (f *filler) skipTo(index int64) {
	l := f.top()
	if a := arrayOf(l.typ); f.cxx && a != nil && l.next < index && f.needsConstruction(a.Elem) {
		rest := types.ArrayOf(a.Elem, index-l.next)
		f.add(f.current(), f.valueInit(rest))
	}
	for ; f.cxx && l.fields != nil && !l.isUnion() && l.next < index; l.next++ {
		f.requireDefaults(recordOf(l.typ))
		if field := f.current(); f.hasDefault(recordOf(l.typ), field.Name) {
			if f.self == nil {
				f.self = &typed.Bound{Info: lvalue(f.result.T)}
			}
			f.add(field, f.memberDefault(at(f.self, l.offset, l.typ, typed.LValue), field))
		} else if f.needsConstruction(field.Type) {
			f.add(field, f.valueInit(field.Type))
		}
	}
	l.next = index
}

// designate places x at the subobject that a list of designators names.
func (f *filler) designate(list []syntax.Designator, x typed.Expr) {
	d := list[0]
	f.pos = d.Pos
	rest := func() {
		if len(list) == 1 {
			f.place(x)
			return
		}
		if field := f.current(); types.IsAggregate(field.Type) {
			f.enter(field.Type, field.Offset)
			f.designate(list[1:], x)
			return
		}
		f.errorf("'%s' has no members or elements to designate", f.current().Type)
	}
	if d.Index == nil {
		f.designateField(d.Field)
		rest()
		return
	}
	if arrayOf(f.top().typ) == nil {
		f.errorf("an array designator cannot initialize '%s'", f.top().typ)
	}
	first := f.int64Constant(d.Index)
	last := first
	if d.Last != nil {
		last = f.int64Constant(d.Last)
	}
	if count := f.top().count; first < 0 || last < first || count >= 0 && last >= count {
		f.errorf("array designator is out of range for '%s'", f.top().typ)
	}
	if last >= maxObjectSize {
		f.errorf("the array is too large: a designator's index must be below %d", maxObjectSize)
	}
	if f.repeated += min(last-first, maxRepeated+1); f.repeated > maxRepeated {
		f.errorf("range designators cover more than %d elements", maxRepeated)
	}
	for i, depth := first, len(f.stack); i <= last; i++ {
		f.leaveTo(depth)
		f.skipTo(i)
		rest()
	}
}

// designateField moves to a member, which may be inside anonymous ones.
func (f *filler) designateField(name string) {
	f.spend(len(f.top().fields) / 8)
	for i, field := range f.top().fields {
		if field.Name == name {
			f.skipTo(int64(i))
			return
		}
		if r := recordOf(field.Type); field.Name == "" && r != nil && ownField(r, name) != nil {
			f.skipTo(int64(i))
			f.enter(field.Type, f.current().Offset)
			f.designateField(name)
			return
		}
	}
	f.errorf("no member named '%s' in '%s'", name, f.top().typ)
}

// place initializes the next subobject that x suits.
func (f *filler) place(x typed.Expr) {
	for {
		if l := f.top(); l.count >= 0 && l.next >= l.count {
			if len(f.stack) == 1 {
				f.errorAt(x, "too many initializers for '%s'", l.typ)
			}
			f.leaveTo(len(f.stack) - 1)
			continue
		}
		field := f.current()
		if f.takesWhole(field.Type, x) {
			f.add(field, f.copyInit(field.Type, x))
			f.step()
			return
		}
		if f.enter(field.Type, field.Offset); f.top().count == 0 {
			f.errorAt(x, "an empty '%s' needs braces of its own", field.Type)
		}
	}
}

// takesWhole reports whether x initializes a subobject of type t, and not its first part.
func (f *filler) takesWhole(t types.Type, x typed.Expr) bool {
	if _, list := x.(*braces); list || !types.IsAggregate(t) {
		return true
	}
	if r := recordOf(t); r != nil && f.cxx {
		return !f.isAggregate(r) || f.implicit(x, t, allowUser) != nil
	}
	return initializesText(x, t) || !isArray(t) && same(x.Type(), t)
}

func (f *filler) add(field types.Field, value typed.Expr) {
	if a := arrayOf(field.Type); a != nil && a.Len < 0 && !(f.fn.startup && typed.IsStatic(value)) {
		f.errorf("only a static initializer can fill a flexible array member")
	}
	f.spend(nodeCost / 4)
	inner, ok := value.(*typed.Aggregate)
	if !ok || f.designated {
		f.result.Parts = append(f.result.Parts, typed.Part{Offset: field.Offset, BitOffset: field.BitOffset, BitSize: field.BitSize, Value: value})
		return
	}
	f.spend(4 * len(inner.Parts))
	f.designated = inner.Zero // Its parts may overlap.
	for _, p := range inner.Parts {
		p.Offset += field.Offset
		f.result.Parts = append(f.result.Parts, p)
	}
}
