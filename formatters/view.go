package formatters

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

// A View is one level of a value, as a person would have it.
type View struct {
	// Value is the value, with its dynamic type if that is known.
	Value value.Value
	// Text is the value proper: a number, an address, an enumerator, or why
	// there is none, as in "<optimized out>". It is empty for an aggregate.
	Text string
	// Summary adds a meaning: a string's text, a container's size.
	Summary string
	// Err is set if nothing of the value could be read.
	Err error
	// Len is the number of children, and Indexed says that they are elements.
	Len     int
	Indexed bool
	// Indirect says that the children belong to what the value points to.
	Indirect bool

	// children yields from the given child on. It is nil for a value that can have none.
	children func(start int, yield func(value.Value) bool)
	// complete says that Summary tells all, so that children are shown only on request.
	complete bool
	// eager says that the target of this indirect value is shown when it is the root.
	eager bool
	// synthetic says that the children are not the members.
	synthetic bool
}

// Children yields the children from index start on. One that cannot be reached
// carries its error, and ends the sequence.
func (v *View) Children(start int) iter.Seq[value.Value] {
	return func(yield func(value.Value) bool) {
		if v.children != nil && start < v.Len {
			v.children(max(start, 0), yield)
		}
	}
}

func (v *View) fail(err error) {
	*v = View{Value: v.Value, Text: describeError(err), Err: err}
}

func (v *View) setChildren(children ...value.Value) {
	v.setIndexed(len(children), func(i int) value.Value { return children[i] })
	v.Indexed = false
}

func (v *View) setIndexed(n int, child func(i int) value.Value) {
	v.Len, v.Indexed = n, true
	v.children = func(start int, yield func(value.Value) bool) {
		for i := start; i < n && yield(child(i)); i++ {
		}
	}
}

func indexName(i int) string { return "[" + strconv.Itoa(i) + "]" }

func describeError(err error) string {
	var unreadable *value.UnreadableError
	switch {
	case errors.Is(err, value.ErrImplicitPointer):
		return "<synthetic pointer>"
	case errors.Is(err, value.ErrOptimizedOut):
		return "<optimized out>"
	case errors.As(err, &unreadable):
		return fmt.Sprintf("<unreadable at %#x>", unreadable.Addr)
	}
	return "<" + printable(err.Error()) + ">"
}

// Inspect looks at one level of v.
func (f *Formatter) Inspect(v value.Value, opts Options) View {
	opts, f.targets = opts.withDefaults(), 0
	if opts.ElementCount > 0 {
		return f.inspectElements(v, &opts)
	}
	return f.inspect(v, &opts)
}

// Bounds on the work behind one view, whose summary may draw on other values, and theirs on more.
const (
	maxNesting = 16       // of summaries
	maxTargets = 1024     // of pointers followed for summaries
	maxDepth   = 256      // of inspections, which only types that contradict themselves reach
	maxScalar  = 64 << 10 // bytes
)

var errTooDeep = errors.New("its type is nested too deeply")

func (f *Formatter) inspect(v value.Value, opts *Options) View {
	if f.depth == 0 {
		f.nesting, f.targets = 0, 0
	}
	f.depth++
	defer func() { f.depth-- }()
	if !opts.StaticTypes {
		v = f.dynamic(v)
	}
	view := View{Value: v}
	err := cmp.Or(f.interrupted(), v.Err())
	if f.depth > maxDepth {
		err = errTooDeep
	}
	if err != nil {
		view.fail(err)
		return view
	}
	format := opts.Format
	if format == Default && !opts.Raw {
		format = f.formatFor(v.Type)
	}
	switch t := types.Underlying(v.Type).(type) {
	case *types.Record:
		f.inspectRecord(&view, t, opts)
	case *types.Array:
		if formats[format].laneSize != 0 { // The format has lanes of its own.
			f.inspectScalar(&view, format, opts)
		} else if inspectArray(&view, t, format, opts); t.Vector {
			f.summarizeVector(&view, t, format, opts)
		}
	case *types.Func:
		addr, _ := v.Address()
		view.Text, view.Summary = string(appendAddress(nil, addr)), parenthesize(f.describeAddress(addr))
	case *types.Pointer, *types.Reference:
		f.inspectPointer(&view, format, opts)
	default:
		if !types.IsVoid(t) {
			f.inspectScalar(&view, format, opts)
		}
	}
	if !opts.Raw && len(f.rules) > 0 && view.Err == nil {
		f.applyRules(&view, opts)
	}
	return view
}

func (f *Formatter) inspectScalar(view *View, format Format, opts *Options) {
	switch size, known := types.Sizeof(view.Value.Type); {
	case !known:
		view.fail(errors.New("its type is damaged or not supported"))
		return
	case size > maxScalar:
		view.fail(fmt.Errorf("%d bytes are too many to show as one item", size))
		return
	}
	t := view.Value.Type
	data, err := view.Value.Bytes()
	if b := types.As[*types.Basic](t); b != nil && b.Reversed != nil {
		if t = b.Reversed; view.Value.BitSize() != 0 {
			err = errors.New("big-endian bit-fields are not supported")
		}
		slices.Reverse(data)
	}
	if err != nil {
		view.fail(err)
		return
	}
	view.Text = f.scalarText(t, data, format, opts.Language)
}

func parenthesize(text string) string {
	if text == "" {
		return ""
	}
	return "(" + text + ")"
}

func (f *Formatter) inspectPointer(view *View, format Format, opts *Options) {
	v := view.Value
	target, err := v.Deref()
	if err != nil {
		view.fail(err)
		return
	}
	isReference := types.As[*types.Reference](v.Type) != nil
	if isReference || format == CString {
		f.inspectScalar(view, Default, opts)
	} else {
		f.inspectScalar(view, format, opts)
	}
	view.Err = nil // An implicit pointer has no bits, but it does have a target.
	addr, inMemory := target.Address()
	if isGoFunc(v.Type) && inMemory && format == Default {
		f.inspectGoFunc(view, target)
		return
	}
	if inMemory && addr == 0 {
		return
	}
	char := characterOf(target.Type)
	if format == CString && char == nil {
		char = types.UChar
	}
	switch {
	case types.As[*types.Func](target.Type) != nil:
		if format != Address { // That format has named it already.
			view.Summary = parenthesize(f.describeAddress(addr))
		}
		return
	case char != nil && !isReference && !opts.Raw:
		if view.Summary, err = cString(target, char, opts.MaxString); err != nil {
			view.Summary = describeError(err)
		}
		view.complete = true
	case types.IsVoid(target.Type):
		return
	}

	view.Indirect, view.eager = true, isReference || isGoCollection(target.Type)
	switch {
	case !types.IsAggregate(target.Type) && isReference:
		view.setChildren(target.Named("&" + v.Name))
	case !types.IsAggregate(target.Type):
		view.setChildren(target.Named("*" + v.Name))
	case opts.terse && !isReference && len(f.rules) == 0 && !isLibraryType(target.Type):
		view.Len = 1 // Finding the target's definition may be slow, and nothing of it is shown.
	default:
		f.adopt(view, target, opts)
	}
}

// isLibraryType reports whether a pointer to t may get a summary from it.
func isLibraryType(t types.Type) bool {
	r := types.As[*types.Record](t)
	return r != nil && (strings.HasPrefix(r.Scope, "std") || r.Language == types.LangRust || r.Language == types.LangGo)
}

// adopt gives an indirect view the summary and children of its target.
func (f *Formatter) adopt(view *View, target value.Value, opts *Options) {
	f.targets++
	if f.nesting++; f.nesting < maxNesting && f.targets <= maxTargets {
		inner := f.inspect(target, opts)
		view.Summary = joinWords(view.Summary, inner.Text, inner.Summary)
		view.Len, view.Indexed, view.children = inner.Len, inner.Indexed, inner.children
		view.complete, view.synthetic = inner.complete, inner.synthetic
	}
	f.nesting--
}

func joinWords(words ...string) string {
	var text string
	for _, word := range words {
		if text != "" && word != "" {
			text += " "
		}
		text += word
	}
	return text
}

// inspectElements shows a pointer as an array.
func (f *Formatter) inspectElements(v value.Value, opts *Options) View {
	view := f.inspect(v, opts)
	if _, err := v.Index(0); err == nil {
		view.Indirect, view.complete = false, false
		view.setIndexed(opts.ElementCount, func(i int) value.Value { return element(v, i) })
	}
	return view
}

func element(array value.Value, i int) value.Value {
	elem, err := array.Index(int64(i))
	if err != nil {
		elem = value.Unavailable(types.Void, err)
	}
	return elem.Named(indexName(i))
}

func inspectArray(view *View, t *types.Array, format Format, opts *Options) {
	v := view.Value
	view.setIndexed(int(max(t.Len, 0)), func(i int) value.Value { return element(v, i) })
	char := characterOf(t.Elem)
	if char == nil || t.Vector || opts.Raw || format != Default && format != CString {
		if addr, ok := v.Home(); ok && t.Len <= 0 {
			view.Text = string(appendAddress(nil, addr))
		}
		return
	}
	var err error
	if t.Len > 0 {
		view.Summary, err = arrayString(v, char, t.Len, opts.MaxString)
	} else {
		view.Summary, err = cString(element(v, 0), char, opts.MaxString)
	}
	var unreadable *value.UnreadableError
	if view.complete = err == nil; errors.As(err, &unreadable) {
		view.fail(err)
	}
}

// summarizeVector puts the lanes on one line. Those of one byte are shown in hex, as in a register.
func (f *Formatter) summarizeVector(view *View, t *types.Array, format Format, opts *Options) {
	inner := *opts
	if inner.Format = format; format == Default && characterOf(t.Elem) != nil {
		inner.Format = Hex
	}
	if view.Len <= min(opts.MaxChildren, maxScalar) && !types.IsAggregate(t.Elem) {
		var lanes []string
		for lane := range view.Children(0) {
			lanes = append(lanes, f.inspect(lane, &inner).Text)
		}
		view.Summary, view.complete = parenthesize(strings.Join(lanes, ", ")), true
	}
}

func (f *Formatter) inspectRecord(view *View, r *types.Record, opts *Options) {
	if r.Body() == nil {
		view.Summary = "<incomplete type>"
		return
	}
	format := f.recordFormat(r)
	switch {
	case opts.Raw && r.Body().Variants == nil, format.model == nil && format.inspect == nil:
		inspectMembers(view, r.Body())
	case format.model != nil:
		view.synthetic = true
		f.inspectContainer(view, format.model, opts)
	default:
		view.synthetic = true
		format.inspect(f, view, opts)
	}
}

// inspectMembers lists bases and fields, without those that hold nothing to see.
func inspectMembers(view *View, body *types.Body) {
	v := view.Value
	members := make([]value.Value, 0, len(body.Bases)+len(body.Fields))
	for _, base := range body.Bases {
		if !isEmpty(base.Type, new(256)) {
			members = append(members, v.Base(base))
		}
	}
	for _, field := range body.Fields {
		if !isHidden(field) {
			members = append(members, v.Field(field))
		}
	}
	view.setChildren(members...)
}

func isHidden(f types.Field) bool {
	isVtablePointer := f.Artificial && strings.HasPrefix(f.Name, "_vptr")
	return isVtablePointer || f.Name == "" && f.BitSize != 0
}

func isEmpty(t types.Type, budget *int) bool {
	r := types.As[*types.Record](t)
	if *budget--; r == nil || r.Body() == nil || *budget < 0 {
		return false
	}
	for _, f := range r.Body().Fields {
		if !isHidden(f) {
			return false
		}
	}
	for _, base := range r.Body().Bases {
		if !isEmpty(base.Type, budget) {
			return false
		}
	}
	return true
}
