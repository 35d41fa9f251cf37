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
	if r == nil || depth > maxBaseDepth {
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

// assignSlots finds which methods of a new class are virtual, and reports whether it has a virtual table.
func (c *Checker) assignSlots(cl *class, primary *types.Record) bool {
	inherited := c.virtuals(primary, 0)
	next := int64(len(inherited))
	for _, f := range cl.methods {
		overridden := slices.IndexFunc(inherited, func(g *function) bool {
			return g != nil && (g.name == f.name && sameSignature(f.typ, g.typ) || f.isDestructor() && g.isDestructor())
		})
		switch {
		case overridden >= 0:
			f.virtual, f.slot = true, int64(overridden)
			if p, q := f.typ.Result, inherited[overridden].typ.Result; !types.Identical(p, q) && !c.isFreeCovariant(p, q) {
				c.errorf("'%s' does not return what the method that it overrides does", f)
			}
		case f.virtual && f.isDestructor():
			f.slot, next = next, next+2
		case f.virtual:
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
	for depth := 0; derived != nil && depth < maxBaseDepth && isScalar(p); depth++ {
		if derived = primaryBase(derived); derived != nil && same(derived, target(q)) {
			return true
		}
	}
	return false
}

func (c *Checker) requireConcrete(r *types.Record) {
	if r.Body().Dynamic {
		for _, f := range c.virtuals(r, 0) {
			if f != nil && f.pure && !f.isDestructor() {
				c.errorf("cannot make an object of the abstract class '%s': '%s' is pure", r, f)
			}
		}
	}
}

// addressPoint is where an object's pointer leads in a table: past the offset to the top and the type_info.
const addressPoint = 2 * types.PointerSize

// setVtable returns the code that makes self an object of its own class.
func (c *Checker) setVtable(self typed.Expr) typed.Expr {
	if c.unevaluated {
		return nothing()
	}
	table := c.vtable(recordOf(self.Type()))
	return initAt(view(self, voidPointer, typed.LValue), c.address(at(ref(table), addressPoint, voidPointer, typed.LValue), voidPointer))
}

func (c *Checker) vtable(r *types.Record) *typed.Var {
	if table := c.vtables[r]; table != nil {
		return table
	}
	if classOf(r) == nil {
		if slices.ContainsFunc(r.Body().Bases, c.isSecondary) || c.anyPart(r, 0, hasVirtualBase) {
			c.errorf("the constructor of '%s', which has several virtual tables, has no code in the program", r)
		}
		// An optimizer drops the table of a class that is only ever a base.
		if symbol := "_ZTV" + c.mangle(r); c.program.HasLink(symbol) {
			return external(symbol, types.UChar)
		}
	}
	funcs := c.virtuals(r, 0)
	table := c.private("vtable", types.ArrayOf(voidPointer, int64(2+len(funcs))))
	made(&c.vtables)[r] = table
	init := &typed.Aggregate{Info: prvalue(table.Type), Zero: true}
	put := func(slot int, x typed.Expr) {
		init.Parts = append(init.Parts, typed.Part{Offset: addressPoint + int64(slot)*types.PointerSize, Value: c.address(x, voidPointer)})
	}
	// A program without the C++ run-time library has no use for a type_info.
	c.try(func() { put(-1, ref(c.typeInfo(r))) })
	method := &types.Func{Result: types.Void, Params: []types.Type{referenceTo(r, false)}}
	for slot, f := range funcs {
		switch {
		case isDestructor(f):
			deletes := slot > 0 && isDestructor(funcs[slot-1]) && c.program.HasLink(operatorDelete)
			put(slot, c.synthesize("~"+r.TemplateName(), method, func(args []typed.Expr) typed.Expr {
				if deletes {
					return seq(c.destroy(args[0]), c.runtime(operatorDelete, types.Void, c.addressOf(args[0])))
				}
				return seq(nothing(), c.destroy(args[0]))
			}))
		case f == nil || f.pure || c.try(func() { put(slot, c.functionRef(f)) }) != nil:
			put(slot, c.synthesize("pure_virtual", method, func([]typed.Expr) typed.Expr {
				return fail("a virtual function that has no code was called")
			}))
		}
	}
	table.Init = init
	return table
}

// operatorDelete is the symbol of ::operator delete(void *).
const operatorDelete = "_ZdlPv"
