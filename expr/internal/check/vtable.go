package check

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// primaryBase returns the base whose virtual table a class extends, or nil.
func primaryBase(r *types.Record) *types.Record {
	var virtual *types.Record
	for _, b := range basesOf(r) {
		switch base := recordOf(b.Type); {
		case base == nil || base.Body() != nil && !base.Body().Dynamic:
		case !b.Virtual && b.Offset == 0:
			return base
		case b.Virtual && virtual == nil && base.Body() != nil && base.Body().Size == types.PointerSize:
			virtual = base
		}
	}
	return virtual
}

// virtuals returns the function in each slot of a class's virtual table. A destructor takes two,
// one to destroy and one to delete. A slot is nil where the debug information is silent.
func (c *Checker) virtuals(r *types.Record, depth int) []*function {
	if r == nil || depth > maxBases {
		return nil
	}
	c.bodyOf(r)
	table := slices.Clone(c.virtuals(primaryBase(r), depth+1))
	put := func(slot int64, f *function) {
		table = append(table, make([]*function, max(slot+1-int64(len(table)), 0))...)
		table[slot] = f
	}
	inherited := len(table)
	for _, f := range c.methodsWhere(r, func(string) bool { return true }) {
		if f.virtual && !f.isDestructor() && 0 <= f.slot && f.slot < maxSlots {
			put(f.slot, f)
		}
	}
	// Compilers do not record a destructor's slots: they are its base's, or else the gap that the others leave.
	if f := c.destructorOf(r); f != nil && f.virtual {
		slot := slices.IndexFunc(table, isDestructor)
		if slot < 0 {
			slot = inherited + slices.Index(append(slices.Clone(table[inherited:]), nil), nil)
		}
		put(int64(slot), f)
		put(int64(slot+1), f)
	}
	return table
}

// maxSlots guards against damaged debug information.
const maxSlots = 1 << 16

func isDestructor(f *function) bool { return f != nil && f.isDestructor() }

// destructorSlot returns the first slot of a class's virtual destructor, or -1.
func (c *Checker) destructorSlot(r *types.Record) int64 {
	if r == nil || !c.bodyOf(r).Dynamic {
		return -1
	}
	return int64(slices.IndexFunc(c.virtuals(r, 0), isDestructor))
}

func (c *Checker) slotOf(f *function) int64 {
	if f.isDestructor() {
		return c.destructorSlot(f.class)
	}
	if f.slot < 0 {
		c.errorf("the debug information does not place '%s' in the virtual table", f)
	}
	return f.slot
}

// overrides reports whether the method f takes the place of the virtual function g.
func overrides(f, g *function) bool {
	return g != nil && (f.name == g.name && sameSignature(f.typ, g.typ) || f.isDestructor() && g.isDestructor())
}

// assignSlots finds which methods of a new class are virtual, and reports whether it has a virtual table.
func (c *Checker) assignSlots(cl *class, primary *types.Record) bool {
	inherited := c.virtuals(primary, 0)
	all := slices.Clone(inherited)
	for _, b := range cl.bases {
		for _, table := range c.tablesOf(recordOf(b.Type)) {
			all = append(all, c.virtuals(table.class(), 0)...)
		}
	}
	next := int64(len(inherited))
	for _, f := range cl.methods {
		c.spend(len(all) / 4)
		overridden := slices.IndexFunc(all, func(g *function) bool { return overrides(f, g) })
		f.virtual = f.virtual || overridden >= 0
		switch {
		case !f.virtual:
		case 0 <= overridden && overridden < len(inherited):
			f.slot = int64(overridden)
			if p, q := f.typ.Result, inherited[overridden].typ.Result; !types.Identical(p, q) && !c.isFreeCovariant(p, q) {
				c.errorf("'%s' does not return what the method that it overrides does", f)
			}
		case f.isDestructor():
			f.slot, next = next, next+2
		default:
			f.slot, next = next, next+1
		}
	}
	return next > 0
}

// isFreeCovariant reports whether a result of type p needs no adjustment to serve as a q.
func (c *Checker) isFreeCovariant(p, q types.Type) bool {
	target := func(t types.Type) types.Type {
		if isPointer(t) {
			return pointee(t)
		}
		return types.NonReference(t)
	}
	derived := recordOf(target(p))
	for depth := 0; derived != nil && depth < maxBases && isScalar(p); depth++ {
		if derived = primaryBase(derived); derived != nil && same(derived, target(q)) {
			return true
		}
	}
	return false
}

// A subtable is one of an object's virtual table pointers. It is given by the chain
// of classes from the whole to the base that has it, each at its offset in the whole.
type subtable []placed

type placed struct {
	*types.Record
	offset int64
}

func (t subtable) class() *types.Record { return t[len(t)-1].Record }
func (t subtable) offset() int64        { return t[len(t)-1].offset }

// tablesOf lists the virtual table pointers of a class that has no virtual bases, its own first.
func (c *Checker) tablesOf(r *types.Record) (tables []subtable) {
	var walk func(path subtable, shared bool)
	walk = func(path subtable, shared bool) {
		if c.visit(path.class()); !c.bodyOf(path.class()).Dynamic || len(path) > maxBases {
			return
		}
		if !shared {
			tables = append(tables, path)
		}
		for _, b := range basesOf(path.class()) {
			if base := recordOf(b.Type); base != nil {
				walk(append(slices.Clip(path), placed{base, path.offset() + b.Offset}), b.Offset == 0)
			}
		}
	}
	walk(subtable{{r, 0}}, false)
	return tables
}

// finalOverrider returns the function that a slot's g stands for in the whole object, and the offset of its class.
func (c *Checker) finalOverrider(t subtable, g *function) (*function, int64) {
	for _, outer := range t[:len(t)-1] {
		for _, f := range c.methodsNamed(outer.Record, g.name) {
			if overrides(f, g) {
				return f, outer.offset
			}
		}
	}
	return g, t.offset()
}

func (c *Checker) requireConcrete(r *types.Record) {
	for _, t := range c.tablesOf(r) {
		for _, g := range c.virtuals(t.class(), 0) {
			if g == nil || g.isDestructor() {
				continue
			}
			if f, _ := c.finalOverrider(t, g); f.pure {
				c.errorf("cannot make an object of the abstract class '%s': '%s' is pure", r, f)
			}
		}
	}
}

// addressPoint is where an object's pointer leads in a table: past the offset to the top and the type_info.
const addressPoint = 2 * types.PointerSize

// setVtable returns the code that makes self an object of its own class.
func (c *Checker) setVtable(self typed.Expr) typed.Expr {
	code, r := nothing(), recordOf(self.Type())
	if c.unevaluated {
		return code
	}
	if c.anyPart(r, func(part *types.Record) bool { return hasVirtualBase(part) && relatedTo(r, part) }) {
		c.errorf("'%s' has a virtual base, and the program has no code to make or destroy one", r)
	}
	tables := c.tablesOf(r)
	for _, t := range tables {
		var table *typed.Var
		// The program's own table is best, but an optimizer drops that of a class that is only ever a base.
		if classOf(r) == nil && len(tables) == 1 && c.program.HasLink("_ZTV"+c.mangle(r)) {
			table = external("_ZTV"+c.mangle(r), types.UChar)
		} else {
			table = c.vtable(t)
		}
		pointer := c.address(at(ref(table), addressPoint, voidPointer, typed.LValue), voidPointer)
		code = seq(code, initAt(at(self, t.offset(), voidPointer, typed.LValue), pointer))
	}
	return code
}

func (c *Checker) vtable(t subtable) *typed.Var {
	key := placed{t[0].Record, t.offset()}
	if table := c.vtables[key]; table != nil {
		return table
	}
	funcs := c.virtuals(t.class(), 0)
	table := c.private("vtable", types.ArrayOf(voidPointer, int64(2+len(funcs))))
	made(&c.vtables)[key] = table
	init := &typed.Aggregate{Info: prvalue(table.Type), Zero: true, Parts: []typed.Part{{Value: integer(types.Long, -t.offset())}}}
	put := func(slot int, x typed.Expr) {
		init.Parts = append(init.Parts, typed.Part{Offset: addressPoint + int64(slot)*types.PointerSize, Value: c.address(x, voidPointer)})
	}
	// A program that was built without RTTI has no use for a type_info.
	// All the tables of an object must have the very same one, or dynamic_cast takes it to be under construction.
	c.try(func() {
		if c.typeInfos[key.Record] == nil {
			made(&c.typeInfos)[key.Record] = c.typeInfo(key.Record)
		}
		put(-1, ref(c.typeInfos[key.Record]))
	})
	for slot, g := range funcs {
		if entry := c.vtableEntry(t, g, slot > 0 && isDestructor(funcs[slot-1])); entry != nil {
			put(slot, entry)
			continue
		}
		put(slot, c.synthesize("pure_virtual", &types.Func{Result: types.Void}, func([]typed.Expr) typed.Expr {
			return fail("a virtual function that has no code was called")
		}))
	}
	table.Init = init
	return table
}

// vtableEntry returns the function for the slot that holds g in a base's own table, or nil if there is no code for it.
func (c *Checker) vtableEntry(t subtable, g *function, deleting bool) (entry typed.Expr) {
	if g == nil {
		return nil
	}
	signature := &types.Func{Result: g.typ.Result, Params: append([]types.Type{referenceTo(t.class(), false)}, g.typ.Params...)}
	f, offset := c.finalOverrider(t, g)
	c.try(func() {
		switch whole := t[0].Record; {
		case g.isDestructor():
			signature.Params = signature.Params[:1]
			entry = c.synthesize("~"+whole.TemplateName(), signature, func(args []typed.Expr) typed.Expr {
				object := at(args[0], -t.offset(), whole, typed.LValue)
				if deleting && c.program.HasLink(operatorDelete) {
					return seq(c.destroy(object), c.runtime(operatorDelete, types.Void, c.addressOf(object)))
				}
				return seq(nothing(), c.destroy(object))
			})
		case f.pure:
		case f == g:
			entry = c.functionRef(f)
		default:
			entry = c.synthesize("thunk", signature, func(args []typed.Expr) typed.Expr {
				return c.callFunction(f, at(args[0], offset-t.offset(), f.class, typed.LValue), args[1:], false)
			})
		}
	})
	return entry
}
