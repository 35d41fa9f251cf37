package formatters

import (
	"fmt"
	"strings"

	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

// dynamic gives a polymorphic object, or a pointer or reference to one, the
// type of the whole object, which its vtable tells.
func (f *Formatter) dynamic(v value.Value) value.Value {
	var elem types.Type
	switch t := types.Underlying(v.Type).(type) {
	case *types.Pointer:
		elem = t.Elem
	case *types.Reference:
		elem = t.Elem
	case *types.Record:
		if isPolymorphic(t) {
			return f.wholeObject(v)
		}
	}
	if !isPolymorphic(types.As[*types.Record](elem)) {
		return v
	}
	target, err := v.Deref()
	if err != nil {
		return v
	}
	whole := f.wholeObject(target)
	addr, ok := whole.Address()
	if !ok || whole.Type == target.Type {
		return v
	}
	var t types.Type = types.PointerTo(whole.Type)
	if ref := types.As[*types.Reference](v.Type); ref != nil {
		t = &types.Reference{Elem: whole.Type, RValue: ref.RValue}
	}
	if before, _ := target.Address(); addr == before {
		return v.As(t)
	}
	return value.FromUint(v.Memory(), t, addr).Named(v.Name)
}

func isPolymorphic(r *types.Record) bool {
	return r != nil && r.Language == types.LangCXX && r.Body() != nil && r.Body().Dynamic
}

func (f *Formatter) wholeObject(v value.Value) value.Value {
	addr, inMemory := v.Home()
	if f.program == nil || !inMemory || v.Name == v.Type.String() { // A base is named after its type.
		return v
	}
	vtable, err := v.At(0, types.ULong).Uint()
	if err != nil {
		return v
	}
	t := f.program.DynamicType(vtable)
	if _, complete := types.Sizeof(t); !complete || types.IdenticalUnqualified(t, v.Type) {
		return v
	}
	toTop, err := value.InMemory(v.Memory(), types.Long, vtable-2*types.PointerSize).Int()
	if err != nil || toTop > 0 {
		return v
	}
	return value.InMemory(v.Memory(), types.Qualify(t, types.QualifiersOf(v.Type)), addr+uint64(toTop)).Named(v.Name)
}

func cxxInspector(r *types.Record) inspector {
	is := func(name string) bool { return container.IsStd(r, name) }
	switch {
	case is("function"):
		return inspectFunction
	case is("mutex") || is("recursive_mutex") || is("timed_mutex") || is("recursive_timed_mutex"):
		return inspectMutex
	case r.TemplateName() == "duration" && strings.HasPrefix(r.Scope, "std::") && len(r.Body().TemplateArgs) == 2:
		if args := r.Body().TemplateArgs; args[0].Type != nil && args[1].Type != nil {
			return inspectDuration
		}
	}
	return nil
}

// memberPath follows members by name, and reports whether all exist.
func memberPath(v value.Value, names ...string) (value.Value, bool) {
	for _, name := range names {
		var ok bool
		if v, ok = v.Member(name); !ok {
			return v, false
		}
	}
	return v, true
}

func word(v value.Value, offset int64) (uint64, error) { return v.At(offset, types.ULong).Uint() }

// inspectFunction names the target of a std::function, from the symbol of the code that manages it.
func inspectFunction(f *Formatter, view *View, _ *Options) {
	v := view.Value
	var manager, callee uint64
	var err error
	if m, ok := v.Member("_M_manager"); ok {
		manager, err = m.Uint()
		callee, _ = word(v, 0)
	} else if holder, ok := memberPath(v, "__f_", "__f_"); ok {
		if manager, err = holder.Uint(); manager != 0 {
			object := value.InMemory(v.Memory(), types.ULong, manager)
			manager, err = word(object, 0)
			callee, _ = word(object, types.PointerSize)
		}
	} else {
		showMembers(view)
		return
	}
	switch target := firstTemplateArg(f.describeAddress(manager)); {
	case err != nil:
		view.fail(err)
	case manager == 0:
		view.Summary = "nullptr"
	case strings.Contains(target, "(*)") && !strings.Contains(target, "lambda") && f.functionName(callee) != "":
		view.Summary = "Function = " + f.functionName(callee)
	case target != "":
		view.Summary = "Function = " + target
	default:
		view.fail(brokenError("it holds no known function"))
	}
}

// firstTemplateArg finds the functor type in the name of a std::function's manager.
func firstTemplateArg(symbol string) string {
	index := 0
	_, args, found := strings.Cut(symbol, "__func<")
	if !found {
		index = 1
		_, args, _ = strings.Cut(symbol, "_Function_handler<")
	}
	depth, start := 0, 0
	for i, c := range args {
		switch {
		case c == '<' || c == '(' || c == '{':
			depth++
		case depth > 0 && (c == '>' || c == ')' || c == '}'):
			depth--
		case depth > 0 || c != ',' && c != '>':
		case index == 0:
			return strings.TrimSpace(args[start:i])
		default:
			index, start = index-1, i+1
		}
	}
	return ""
}

// inspectMutex reads glibc's pthread_mutex_t, which both libraries wrap.
func inspectMutex(_ *Formatter, view *View, _ *Options) {
	data := make([]byte, 12)
	if err := view.Value.ReadAt(data, 0); err != nil {
		view.fail(err)
		return
	}
	switch lock, count, owner := littleEndian(data[:4]), littleEndian(data[4:8]), littleEndian(data[8:]); {
	case lock == 0:
		view.Summary = "unlocked"
	case owner == 0:
		view.Summary = "locked"
	case count > 1:
		view.Summary = fmt.Sprintf("locked %d times by thread %d", count, owner)
	default:
		view.Summary = fmt.Sprintf("locked by thread %d", owner)
	}
}

var timeUnits = map[string]string{
	"1/1000000000": "ns", "1/1000000": "us", "1/1000": "ms", "1/1": "s", "60/1": "min", "3600/1": "h", "86400/1": "d",
}

func inspectDuration(f *Formatter, view *View, opts *Options) {
	args := types.As[*types.Record](view.Value.Type).Body().TemplateArgs
	// The ratio is often only declared, so its arguments come from its name.
	_, ratio, _ := strings.Cut(types.Underlying(args[1].Type).String(), "<")
	ratio = strings.NewReplacer(", ", "/", "L", "", ">", "", " ", "").Replace(ratio)
	unit, ok := timeUnits[ratio]
	if !ok {
		unit = "[" + printable(ratio) + "]s"
	}
	count := f.inspect(view.Value.At(0, args[0].Type), opts)
	if view.Summary = count.Text + unit; count.Err != nil {
		view.fail(count.Err)
	}
}
