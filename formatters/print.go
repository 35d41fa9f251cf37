package formatters

import (
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

// printer lays out one value.
type printer struct {
	*Formatter
	opts Options
	out  []byte
	// budget bounds the children of all levels together.
	budget int
	// start is where the value's text begins in out, and failures counts its parts that could not be read.
	start, failures int
}

// These bound a value even when the user asks for all of its children.
const maxOutput, maxFailures = 128 << 20, 1 << 16

func (f *Formatter) newPrinter(dst []byte, opts Options) printer {
	opts = opts.withDefaults()
	opts.terse = opts.PointerDepth == 0
	return printer{Formatter: f, opts: opts, out: dst, start: len(dst), budget: 64 * max(min(opts.MaxChildren, 1<<40), opts.ElementCount, 1024)}
}

// Append adds the lines that show v, in the shape "(type) name = value".
// It reports whether a limit cut any children off.
func (f *Formatter) Append(dst []byte, v value.Value, opts Options) (out []byte, cut bool) {
	p := f.newPrinter(dst, opts)
	view := f.Inspect(v, p.opts)
	if p.opts.Flat {
		cut = p.flat(&view, v.Name, 0, p.opts.PointerDepth)
	} else {
		cut = p.line(&view, 0, p.opts.PointerDepth)
	}
	return p.out, cut
}

// AppendInline adds v alone, on one line, as for a log message.
func (f *Formatter) AppendInline(dst []byte, v value.Value, opts Options) []byte {
	p := f.newPrinter(dst, opts)
	view := f.Inspect(v.Referent(), p.opts)
	p.inline(&view, 0)
	return p.out
}

// AppendBrief adds the short form of v that a backtrace shows for an argument.
func (f *Formatter) AppendBrief(dst []byte, v value.Value, opts Options) []byte {
	p := f.newPrinter(dst, opts)
	p.opts.MaxString = min(p.opts.MaxString, 200)
	view := f.inspect(v, &p.opts)
	switch {
	case view.Summary != "" && view.complete || view.Text == "" && view.Summary != "":
		return append(dst, view.Summary...)
	case view.Text != "":
		return append(dst, view.Text...)
	}
	if children, ok := p.oneLine(&view); ok {
		p.parenthesized(children)
		return p.out
	}
	if addr, ok := v.Address(); ok {
		return appendAddress(append(append(dst, printable(v.Type.String())...), " @ "...), addr)
	}
	return append(dst, "{...}"...)
}

// expands reports whether the children of a view are shown.
func expands(view *View, depth, pointers int) bool {
	switch {
	case view.children == nil || view.complete:
		return false
	case view.Indirect:
		return pointers > 0 || view.eager && depth == 0
	}
	return true
}

func (p *printer) word(text string) {
	if text != "" {
		p.out = append(append(p.out, ' '), text...)
	}
}

func (p *printer) indent(depth int) {
	if p.opts.ShowLocations {
		p.out = append(p.out, strings.Repeat(" ", len("0x0000000000000000: "))...)
	}
	for range depth {
		p.out = append(p.out, "  "...)
	}
}

func (p *printer) head(view *View, name string, depth int, typed bool) {
	if p.opts.ShowLocations {
		p.out = append(append(p.out, location(view.Value)...), ": "...)
	}
	for range depth {
		p.out = append(p.out, "  "...)
	}
	if typed {
		p.out = append(append(p.out, '('), printable(view.Value.Type.String())...)
		if width := view.Value.BitSize(); width != 0 {
			p.out = strconv.AppendInt(append(p.out, ':'), width, 10)
		}
		p.out = append(p.out, ") "...)
	}
	if name != "" || depth > 0 {
		p.out = append(append(p.out, printable(name)...), " ="...)
	} else if typed {
		p.out = p.out[:len(p.out)-1]
	}
	p.word(view.Text)
	if depth == 0 && view.Err != nil {
		p.word(parenthesize(availability(view.Err)))
	}
	p.word(view.Summary)
}

// availability returns what an error adds to "optimized out", such as where the value does exist.
func availability(err error) string {
	_, rest, _ := strings.Cut(err.Error(), value.ErrOptimizedOut.Error())
	return printable(strings.Trim(rest, " ():;,"))
}

func (p *printer) line(view *View, depth, pointers int) (cut bool) {
	p.head(view, view.Value.Name, depth, depth == 0 || p.opts.ShowTypes)
	if expands(view, depth, pointers) {
		if view.Indirect && !(view.eager && depth == 0) {
			pointers--
		}
		cut = p.body(view, depth, pointers)
	}
	p.out = append(p.out, '\n')
	return cut
}

func (p *printer) body(view *View, depth, pointers int) (cut bool) {
	switch {
	case view.Len == 0:
		p.word("{}")
		return false
	case depth >= p.opts.Depth:
		p.word("{...}")
		return true
	}
	if children, ok := p.oneLine(view); ok {
		p.out = append(p.out, ' ')
		p.parenthesized(children)
		return false
	}
	p.out = append(p.out, " {\n"...)
	more := p.each(view, depth, func(child *View) { cut = p.line(child, depth+1, pointers) || cut })
	if more {
		p.indent(depth + 1)
		p.out = append(p.out, "...\n"...)
	}
	p.indent(depth)
	p.out = append(p.out, '}')
	return cut || more
}

// each visits the children within the limits, and reports whether any was left out.
func (p *printer) each(view *View, depth int, visit func(*View)) (more bool) {
	left := p.opts.MaxChildren
	if depth == 0 {
		left = max(left, p.opts.ElementCount)
	}
	var child View
	for v := range view.Children(0) {
		if left, p.budget = left-1, p.budget-1; left < 0 || p.budget < 0 || p.interrupted() != nil {
			return true
		}
		child = p.child(v)
		visit(&child)
	}
	return false
}

// child inspects a child. A long text counts as many, so that the budget bounds bytes too.
func (p *printer) child(v value.Value) View {
	view := p.inspect(v, &p.opts)
	p.budget -= (len(v.Name) + len(view.Text) + len(view.Summary)) / (2 * max(p.opts.MaxString, 1024))
	if view.Err != nil {
		p.failures++
	}
	if p.failures > maxFailures || len(p.out)-p.start > maxOutput {
		p.budget = 0
	}
	return view
}

// oneLine returns the children if, by LLDB's rule, they go on their parent's
// line: none has children to show, and their names are short.
func (p *printer) oneLine(view *View) ([]View, bool) {
	const maxNames = 50
	if view.synthetic || view.Len > min(maxNames, p.opts.MaxChildren) || p.opts.ShowTypes || p.opts.ShowLocations || p.opts.ElementCount > 0 {
		return nil, false
	}
	children, names := make([]View, 0, view.Len), 0
	for v := range view.Children(0) {
		child := p.child(v)
		_, isPointer := types.Underlying(v.Type).(*types.Pointer)
		hasChildren := child.children != nil || child.Indirect || isPointer && child.Text == nullText(p.opts.Language)
		if names += len(v.Name); names > maxNames || hasChildren && !child.complete {
			return nil, false
		}
		children = append(children, child)
	}
	p.budget -= len(children)
	return children, true
}

func (p *printer) parenthesized(children []View) {
	p.out = append(p.out, '(')
	for i := range children {
		if i > 0 {
			p.out = append(p.out, ", "...)
		}
		p.out = append(append(p.out, printable(children[i].Value.Name)...), " ="...)
		p.word(children[i].Text)
		p.word(children[i].Summary)
	}
	p.out = append(p.out, ')')
}

func (p *printer) inline(view *View, depth int) {
	switch {
	case view.complete && view.Summary != "":
		p.out = append(p.out, view.Summary...)
		return
	case view.Indirect || view.children == nil:
		p.out = append(p.out, joinWords(view.Text, view.Summary)...)
		return
	case view.Summary != "":
		p.out = append(append(p.out, view.Summary...), ' ')
	}
	p.out = append(p.out, '{')
	start := len(p.out)
	separate := func() {
		if len(p.out) > start {
			p.out = append(p.out, ", "...)
		}
	}
	if depth >= p.opts.Depth || p.each(view, depth, func(child *View) {
		if separate(); !view.Indexed && child.Value.Name != "" {
			p.out = append(append(p.out, printable(child.Value.Name)...), " = "...)
		}
		p.inline(child, depth+1)
	}) {
		separate()
		p.out = append(p.out, "..."...)
	}
	p.out = append(p.out, '}')
}

func (p *printer) flat(view *View, path string, depth, pointers int) (cut bool) {
	open := expands(view, depth, pointers) && view.Len > 0 && depth < p.opts.Depth
	if !open || view.Text != "" || view.Summary != "" {
		p.head(view, path, 0, p.opts.ShowTypes)
		p.out = append(p.out, '\n')
	}
	if !open {
		return false
	}
	separator := "."
	if view.Indirect && !view.eager {
		separator, pointers = "->", pointers-1
	}
	return p.each(view, depth, func(child *View) {
		name := child.Value.Name
		switch {
		case strings.HasPrefix(name, "*") || strings.HasPrefix(name, "&"):
			name = name[:1] + path
		case name == "" || view.Indexed:
			name = path + name
		default:
			name = path + separator + name
		}
		cut = p.flat(child, name, depth+1, pointers) || cut
	}) || cut
}
