// Package formatters shows values as people read them: scalars in a format,
// aggregates in LLDB's layout, and library types by their contents.
//
// It only reads. Output is bounded however large or broken the value is, a
// part that cannot be known says so without hiding the rest, and no control
// character from the program gets through. The context that the program was given
// with CancelWith ends the work early. A Formatter belongs to one goroutine at a time.
package formatters

import (
	"cmp"

	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/types"
)

// Options shape one display. The zero value gives the defaults.
type Options struct {
	Format Format
	// Depth is how many levels of children are shown; 0 means the default, 20.
	Depth int
	// PointerDepth is how many pointers are followed on the way to a child.
	PointerDepth int
	// ElementCount shows a pointer as an array of that many elements.
	ElementCount int
	// MaxChildren bounds the children shown of each value; 0 means 256.
	MaxChildren int
	// MaxString bounds the characters shown of each string; 0 means 1024.
	MaxString int
	// Language decides how a null pointer reads.
	Language types.Language

	Raw           bool // Leave out summaries and container views.
	StaticTypes   bool // Do not look for the dynamic types of C++ objects.
	ShowTypes     bool // Of children too.
	ShowLocations bool
	Flat          bool // One line for each leaf, under its whole path.

	// terse says that no pointer will be followed.
	terse bool
}

func (o Options) withDefaults() Options {
	o.Depth = cmp.Or(o.Depth, 20)
	o.MaxChildren = cmp.Or(o.MaxChildren, 256)
	o.MaxString = min(cmp.Or(o.MaxString, 1024), maxText)
	return o
}

// A Formatter holds the user's rules, and what it has learnt about types.
type Formatter struct {
	program *program.Program
	rules   []*Rule
	records map[*types.Record]recordFormat
	// languages holds each language's way to recognize its records, beyond the container models.
	languages map[types.Language]func(*types.Record) inspector
	// nesting counts summaries in progress, which may refer to each other.
	nesting int
	// depth counts the inspections in progress, and targets what the outermost has followed.
	depth, targets int
}

// New returns a formatter that names code and finds dynamic types in p, which may be nil.
func New(p *program.Program) *Formatter {
	return &Formatter{
		program: p,
		records: map[*types.Record]recordFormat{},
		languages: map[types.Language]func(*types.Record) inspector{
			types.LangCXX:  cxxInspector,
			types.LangRust: rustInspector,
			types.LangGo:   goInspector,
		},
	}
}

// interrupted says whether the user has asked for the work to end.
func (f *Formatter) interrupted() error {
	if f.program == nil {
		return nil
	}
	return f.program.Interrupted()
}

// An inspector fills in the view of a record that its language gives a meaning.
type inspector func(f *Formatter, view *View, opts *Options)

// recordFormat is how a record type is shown. With neither field set, it is by its members.
type recordFormat struct {
	model   *container.Model
	inspect inspector
}

const maxCachedRecords = 1 << 14

func (f *Formatter) recordFormat(r *types.Record) recordFormat {
	format, ok := f.records[r]
	if ok || r.Body() == nil {
		return format
	}
	if format.model = container.Of(r); format.model == nil && f.languages[r.Language] != nil {
		format.inspect = f.languages[r.Language](r)
	}
	if len(f.records) >= maxCachedRecords {
		clear(f.records)
	}
	f.records[r] = format
	return format
}
