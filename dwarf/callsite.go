package dwarf

import (
	"cmp"
	"debug/dwarf"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/dwarf/internal/op"
)

// An entry value is what the caller says that it passed. It can be trusted only
// if that call led straight here: after a tail call the return address belongs
// to a call of some other function, or of this one with other arguments.

// A callSite describes one call that a function makes.
type callSite struct {
	entry    die.Entry
	returnTo Addr
	tail     bool
}

// either returns a DWARF 5 attribute, or its GNU forerunner.
func either(e die.Entry, standard, gnu dwarf.Attr) die.Value {
	if v := e.Attr(standard); v.Valid() {
		return v
	}
	return e.Attr(gnu)
}

func (fn *Function) callSites() []callSite {
	if fn.calls != nil {
		return fn.calls
	}
	fn.calls = []callSite{}
	for w := fn.entry.Walk(); w.Next(); {
		switch e := w.Entry; e.Tag() {
		case dwarf.TagCallSite, die.TagGNUCallSite:
			pc, _ := either(e, dwarf.AttrCallReturnPC, dwarf.AttrLowpc).Address()
			fn.calls = append(fn.calls, callSite{e, Addr(pc), either(e, dwarf.AttrCallTailCall, die.AttrGNUTailCall).Flag()})
			fallthrough
		case dwarf.TagSubprogram:
			w.SkipChildren()
		}
	}
	return fn.calls
}

func (c callSite) origin() die.Entry {
	return either(c.entry, dwarf.AttrCallOrigin, dwarf.AttrAbstractOrigin).Entry()
}

// resolve returns the address in f of the function that a call site names.
func (f *File) resolve(origin die.Entry, sameFile bool) (Addr, bool) {
	if sameFile && origin.HasCode() {
		return f.function(origin).Entry()
	}
	s, ok := f.Symbol(cmp.Or(origin.LinkageName(), origin.Name()))
	return s.Address, ok && s.Kind == SymbolCode
}

// reaches reports whether a call in the caller's frame went to the start of ev's function.
func (ev *evaluation) reaches(caller *evaluation, site callSite) bool {
	entry, _ := ev.function.Entry()
	origin := site.origin()
	if !origin.Valid() {
		expr, _ := either(site.entry, dwarf.AttrCallTarget, die.AttrGNUCallSiteTarget).Block()
		target, err := caller.eval(site.entry, expr)
		return err == nil && target.Uint() == uint64(entry)+ev.Bias()
	}
	if caller.file == ev.file && origin == ev.function.entry {
		return true
	}
	if target, ok := ev.file.resolve(origin, caller.file == ev.file); ok {
		return target == entry
	}
	// Constructors are declared under a linkage name that no symbol has.
	name := origin.LinkageName()
	return name != "" && name == ev.function.entry.Declaration().LinkageName() && ev.function.Callable()
}

// mayReenter reports whether a chain of tail calls could lead from the function back to it.
func (fn *Function) mayReenter() bool {
	const maxFunctions = 64
	seen := map[*Function]bool{}
	for todo := []*Function{fn}; len(todo) > 0; todo = todo[1:] {
		for _, site := range todo[0].callSites() {
			if !site.tail {
				continue
			}
			origin := site.origin()
			target, known := fn.file.resolve(origin, true)
			var next *Function
			if known {
				next = fn.file.FunctionAt(target)
			}
			if !origin.Valid() || next == fn || len(seen) > maxFunctions {
				return true
			}
			if next != nil && !seen[next] {
				seen[next] = true
				todo = append(todo, next)
			}
		}
	}
	return false
}

// passed evaluates, in the caller, an attribute of the first argument of the call that passes a test.
func (ev *evaluation) passed(standard, gnu dwarf.Attr, wanted func(argument die.Entry) bool) (op.Value, error) {
	if ev.function == nil {
		return op.Value{}, ErrUnavailable
	}
	frame, file := ev.Caller()
	if file == nil {
		return op.Value{}, ErrUnavailable
	}
	fn := file.FunctionAt(frame.PC())
	if fn == nil {
		return op.Value{}, ErrUnavailable
	}
	caller := &evaluation{Frame: frame, file: file, function: fn, unit: fn.entry.Unit, budget: ev.budget}
	for _, site := range fn.callSites() {
		if site.returnTo != frame.PC()+1 || site.tail || !ev.reaches(caller, site) || ev.function.mayReenter() {
			continue
		}
		for argument := range site.entry.Children() {
			if wanted(argument) {
				expr, _ := either(argument, standard, gnu).Block()
				return caller.eval(argument, expr)
			}
		}
	}
	return op.Value{}, ErrUnavailable
}

func (ev *evaluation) EntryValue(register int, deref bool) (op.Value, error) {
	standard, gnu := dwarf.AttrCallValue, die.AttrGNUCallSiteValue
	if deref {
		standard, gnu = dwarf.AttrCallDataValue, die.AttrGNUCallSiteDataValue
	}
	return ev.passed(standard, gnu, func(argument die.Entry) bool {
		expr, _ := argument.Attr(dwarf.AttrLocation).Block()
		number, ok := op.RegisterOf(expr)
		return ok && number == register
	})
}

func (ev *evaluation) ParameterValue(ref op.Ref) (op.Value, error) {
	parameter := ev.entryOf(ref).Declaration()
	return ev.passed(dwarf.AttrCallValue, die.AttrGNUCallSiteValue, func(argument die.Entry) bool {
		return parameter.Valid() && either(argument, dwarf.AttrCallParameter, dwarf.AttrAbstractOrigin).Entry().Declaration() == parameter
	})
}
