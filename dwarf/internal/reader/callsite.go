package reader

import (
	"cmp"
	"debug/dwarf"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/dwarf/internal/op"
	"github.com/dbg/dbg/internal/debuginfo"
)

// An entry value is what the caller says that it passed. After a tail call the
// return address belongs to a call of some other function, or of this one with
// other arguments, so it is trusted only if one path leads from that call to here.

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
	return s.Address, ok && s.Kind == debuginfo.SymbolCode
}

// callee returns the function of ev's file that a call in the caller's frame went to, or nil.
func (ev *evaluation) callee(caller *evaluation, site callSite) *Function {
	origin := site.origin()
	if !origin.Valid() {
		expr, _ := either(site.entry, dwarf.AttrCallTarget, die.AttrGNUCallSiteTarget).Block()
		if target, err := caller.eval(site.entry, expr); err == nil {
			return ev.file.functionStarting(Addr(target.Uint() - ev.Bias()))
		}
		return nil
	}
	if target, ok := ev.file.resolve(origin, caller.file == ev.file); ok {
		return ev.file.functionStarting(target)
	}
	// Constructors are declared under a linkage name that no symbol has.
	if name := origin.LinkageName(); name != "" && name == ev.function.entry.Declaration().LinkageName() && ev.function.Callable() {
		return ev.function
	}
	return nil
}

func (f *File) functionStarting(entry Addr) *Function {
	if fn := f.FunctionAt(entry); fn != nil && fn.root.start == entry {
		return fn
	}
	return nil
}

// A tailCall is a jump from one function to the start of another.
type tailCall struct {
	from *Function
	callSite
}

// tailCallsTo lists the last jumps of the chains of tail calls that lead from
// fn to target. It reports false if a chain goes where it cannot be followed.
// A function outside the file's debug information is taken not to lead back into it.
func (fn *Function) tailCallsTo(target *Function) (last []tailCall, complete bool) {
	const maxFunctions = 64
	seen := map[*Function]bool{fn: true}
	for todo := []*Function{fn}; len(todo) > 0; todo = todo[1:] {
		for _, site := range todo[0].callSites() {
			if !site.tail {
				continue
			}
			origin := site.origin()
			if !origin.Valid() || len(seen) > maxFunctions {
				return nil, false
			}
			entry, known := fn.file.resolve(origin, true)
			if !known {
				continue
			}
			next := fn.file.functionStarting(entry)
			if next == target {
				last = append(last, tailCall{todo[0], site})
			}
			if next != nil && !seen[next] {
				seen[next] = true
				todo = append(todo, next)
			}
		}
	}
	return last, true
}

// A vanishedFrame is that of a function that made a tail call. Only its own entry values can be had.
type vanishedFrame struct {
	Frame // of the function that took its place, and its caller
	pc    Addr
}

func (f vanishedFrame) PC() Addr                   { return f.pc }
func (vanishedFrame) Register(int) ([]byte, error) { return nil, debuginfo.ErrUnavailable }
func (vanishedFrame) CFA() (uint64, error)         { return 0, debuginfo.ErrUnavailable }

// entered returns the call that entered ev's function, with the context of its
// arguments. The context is nil unless there is just one call that it can have been.
func (ev *evaluation) entered() (*evaluation, callSite) {
	frame, file := ev.Caller()
	if ev.function == nil || file == nil {
		return nil, callSite{}
	}
	fn := file.FunctionAt(frame.PC())
	if fn == nil {
		return nil, callSite{}
	}
	caller := &evaluation{Frame: frame, file: file, function: fn, unit: fn.entry.Unit, budget: ev.budget}
	for _, site := range fn.callSites() {
		if site.returnTo != frame.PC()+1 || site.tail {
			continue
		}
		called := ev.callee(caller, site)
		if called == nil {
			break
		}
		switch jumps, complete := called.tailCallsTo(ev.function); {
		case complete && called == ev.function && len(jumps) == 0:
			return caller, site
		case complete && called != ev.function && len(jumps) == 1:
			from := jumps[0].from
			vanished := vanishedFrame{ev.Frame, from.root.start}
			return &evaluation{Frame: vanished, file: ev.file, function: from, unit: from.entry.Unit, budget: ev.budget}, jumps[0].callSite
		}
	}
	return nil, callSite{}
}

// passed evaluates, in the caller, an attribute of the first argument of the call that passes a test.
func (ev *evaluation) passed(standard, gnu dwarf.Attr, wanted func(argument die.Entry) bool) (op.Value, error) {
	caller, site := ev.entered()
	for argument := range site.entry.Children() {
		if wanted(argument) {
			expr, _ := either(argument, standard, gnu).Block()
			return caller.eval(argument, expr)
		}
	}
	return op.Value{}, debuginfo.ErrUnavailable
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
