package command

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dbg/dbg/formatters"
	"github.com/dbg/dbg/internal/textio"
	"github.com/dbg/dbg/internal/value"
)

// displayOptions are those of every command that shows values.
var displayOptions = []option{
	textOption('f', "format", "FORMAT", "Show scalars in a format: hex (x), decimal (d), unsigned (u), octal (o), binary (b), character (c), "+
		"c-string (s), float (f), bytes (y), pointer (p), address (A) and others."),
	textOption('G', "gdb-format", "LETTERS", "The same in gdb's letters, as after the slash of p/x."),
	countOption('D', "depth", "Show only this many levels of members."),
	countOption('P', "ptr-depth", "Follow this many levels of pointers."),
	countOption('Z', "element-count", "Show a pointer as an array of this many elements."),
	flag('A', "show-all-children", "Show every element, up to a million."),
	flag('T', "show-types", "Show the types of members too."),
	flag('L', "location", "Show where each value is stored."),
	flag('F', "flat", "Show each scalar on a line, under its whole path."),
	flag('R', "raw-output", "Show the real members, with no summaries or container views."),
	boolOption('S', "synthetic-type", "False is the same as --raw-output."),
	choiceOption('d', "dynamic-type", "Whether to show a C++ object as its dynamic type. No code is ever run to find it.",
		"no-dynamic-values", "run-target", "no-run-target"),
}

// maxItems bounds what one option can ask to be shown, since it is all formatted in memory.
const maxItems = 1 << 20

func completeFormat(*completion) (int, []string) { return 0, formatters.FormatNames() }

func (c *call) displayOptions() (opts formatters.Options, err error) {
	opts = c.session.FormatOptions()
	if !c.HasOptions() && c.suffix == "" {
		return opts, nil
	}
	if letters := c.suffix + c.Text("gdb-format"); letters != "" {
		var f gdbFormat
		f, err = parseGDBFormat(letters)
		opts.Format, opts.Raw = f.format, f.raw
	} else if c.Has("format") {
		opts.Format, err = formatters.ParseFormat(c.Text("format"))
	}
	opts.Depth, opts.PointerDepth = c.Int("depth", opts.Depth), c.Int("ptr-depth", opts.PointerDepth)
	if opts.ElementCount = c.Int("element-count", 0); opts.ElementCount > maxItems {
		return opts, fmt.Errorf("at most %d elements can be shown at once", maxItems)
	}
	opts.MaxChildren = max(opts.MaxChildren, opts.ElementCount)
	if c.Has("show-all-children") {
		opts.MaxChildren = max(opts.MaxChildren, maxItems)
	}
	opts.ShowTypes, opts.ShowLocations, opts.Flat = c.Has("show-types"), c.Has("location"), c.Has("flat")
	opts.Raw = opts.Raw || c.Has("raw-output") || !c.Bool("synthetic-type", true)
	if c.Has("dynamic-type") {
		opts.StaticTypes = c.Text("dynamic-type") == "no-dynamic-values"
	}
	return opts, err
}

// A gdbFormat is what follows the slash in x/4gx. What is not given is zero.
type gdbFormat struct {
	count, size int
	format      formatters.Format
	raw         bool
}

func parseGDBFormat(text string) (f gdbFormat, err error) {
	letters := strings.TrimLeft(text, "-0123456789")
	if digits := strings.TrimSuffix(text, letters); digits != "" {
		if f.count, err = strconv.Atoi(digits); err != nil || f.count < -maxItems {
			return f, fmt.Errorf("the count in '/%s' is too large, or no number", text)
		}
	}
	formats := []formatters.Format{formatters.Hex, formatters.Hex, formatters.Decimal, formatters.Unsigned, formatters.Octal,
		formatters.Binary, formatters.Character, formatters.CString, formatters.Float, formatters.Address, formatters.Instruction}
	for _, letter := range letters {
		if at := strings.IndexRune("bhwg", letter); at >= 0 {
			f.size = 1 << at
		} else if at := strings.IndexRune("xzduotcsfai", letter); at >= 0 {
			f.format = formats[at]
		} else if letter == 'r' {
			f.raw = true
		} else {
			return f, fmt.Errorf("'%c' in '/%s' is neither a size (b h w g) nor a format (x d u o t c s f a i)", letter, text)
		}
	}
	return f, nil
}

// shown is a value on its way to the user. It is read when it is printed or encoded, so before the program runs again.
type shown struct {
	formatter *formatters.Formatter
	value     value.Value
	options   formatters.Options
}

func (in *Interpreter) show(v value.Value, opts formatters.Options) *shown {
	return &shown{in.session.Formatter(), v, opts}
}

// showsValues reports whether printing r reads the program, and so can be cut short by an interrupt.
func showsValues(r result) bool {
	switch r.(type) {
	case *shown, *variableList:
		return true
	}
	return false
}

const cutNote = "Some elements are not shown. To see them, use --show-all-children, or raise target.max-children-count."

func (s *shown) print(p *printer) {
	if s.printValue(p) {
		p.line(cutNote)
	}
}

// printValue reports whether a limit left some of the value out.
func (s *shown) printValue(p *printer) (cut bool) {
	start := len(p.buf)
	p.buf, cut = s.formatter.Append(p.buf, s.value, s.options)
	p.buf = textio.EscapeTail(p.buf, start)
	return cut
}

func (s *shown) inline() string { return string(s.formatter.AppendInline(nil, s.value, s.options)) }

// valueRecord is a value in JSON.
type valueRecord struct {
	Name    string   `json:"name,omitempty"`
	Type    string   `json:"type"`
	Address *address `json:"address,omitempty"`
	Value   string   `json:"value,omitempty"`
	Summary string   `json:"summary,omitempty"`
	Error   string   `json:"error,omitempty"`
	// Length counts all the children, of which Children may be only the first.
	Length   int           `json:"length,omitempty"`
	Children []valueRecord `json:"children,omitempty"`
}

// maxRecords bounds one value's tree, as nested containers multiply the limit on each one's children.
const maxRecords = 1 << 20

func (s *shown) MarshalJSON() ([]byte, error) {
	budget := maxRecords
	return marshal(s.record(s.value, s.options, &budget))
}

func (s *shown) record(v value.Value, opts formatters.Options, budget *int) valueRecord {
	view := s.formatter.Inspect(v, opts)
	r := valueRecord{Name: v.Name, Value: view.Text, Summary: view.Summary}
	if t := view.Value.Type; t != nil {
		r.Type = t.String()
	}
	if addr, ok := v.Address(); ok {
		r.Address = new(address(addr))
	}
	if view.Err != nil {
		r.Error = view.Err.Error()
	}
	if view.Indirect && opts.ElementCount == 0 {
		if opts.PointerDepth--; opts.PointerDepth < 0 {
			return r
		}
	}
	if r.Length = view.Len; opts.Depth <= 0 {
		return r
	}
	opts.Depth, opts.ElementCount = opts.Depth-1, 0
	for child := range view.Children(0) {
		if *budget--; len(r.Children) >= opts.MaxChildren || *budget < 0 {
			break
		}
		r.Children = append(r.Children, s.record(child, opts, budget))
	}
	return r
}
