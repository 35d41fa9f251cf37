// Package reader joins the decoders of the other packages here into the answers
// that package dwarf gives, and documents: a File, with its functions, scopes and variables.
package reader

import (
	"cmp"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/dbg/dbg/dwarf/internal/cfi"
	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/dwarf/internal/index"
	"github.com/dbg/dbg/dwarf/internal/line"
	"github.com/dbg/dbg/dwarf/internal/object"
	"github.com/dbg/dbg/internal/debuginfo"
	"github.com/dbg/dbg/internal/types"
)

type (
	Addr     = debuginfo.Addr
	Range    = debuginfo.Range
	Position = types.Position
)

// Config is how a File finds things outside itself. It is read when needed, so
// it may change after Open. Any field may be left zero.
type Config struct {
	// DebugDirs are searched for debug files, before /usr/lib/debug.
	DebugDirs []string
	// Debuginfod lists servers to ask for debug files that are not found.
	Debuginfod []string
	// Progress is told how many bytes are indexed, if that takes long. The last call has done == total.
	Progress func(f *File, done, total int64)
	// Context returns what cancels long work that a call with no context starts:
	// a download, or the indexing that completes a record.
	Context func() context.Context
	// Warn is told, once each, of missing and damaged debug information.
	Warn func(string)
	// Define finds the definition of a record that a file only declares.
	Define func(f *File, declared *types.Record) *types.Record
}

// A File is an ELF file with its debug information.
type File struct {
	config *Config
	elf    *object.File
	closed bool

	warnings warnings
	types    typeReader
	contents

	mu    sync.Mutex // guards extra, which the indexing goroutines add to
	extra []*object.File
}

// contents is what has been read of a file and its debug files.
type contents struct {
	searched bool
	separate *object.File // the debug file of a stripped file
	data     *die.File    // nil without DWARF
	splitPkg func() *die.File

	dynamic, static *object.SymbolTable
	frames          []*cfi.Table
	index           *index.Index
	addresses       addressMap
	firstProducer   *string
	lineBytes       uint64 // of the line programs that were run

	units     map[*die.Unit]*unit
	tables    map[lineKey]line.Table
	functions map[die.Entry]*Function
	variables map[die.Entry]*Variable
	paths     map[die.Entry]*scopePath
}

// Open maps an ELF file and reads its headers.
func Open(name string, config *Config) (*File, error) {
	return newFile(config, func(warn func(string)) (*object.File, error) { return object.Open(name, warn) })
}

// OpenImage reads an ELF image that is held in memory.
func OpenImage(name string, image []byte, config *Config) (*File, error) {
	return newFile(config, func(warn func(string)) (*object.File, error) { return object.Parse(name, image, warn) })
}

func newFile(config *Config, open func(warn func(string)) (*object.File, error)) (f *File, err error) {
	f = &File{config: cmp.Or(config, &Config{})}
	if f.elf, err = open(f.warnings.add); err != nil {
		return nil, err
	}
	f.warnings.deliverTo(f.config)
	f.types = newTypeReader(f)
	f.forget()
	return f, nil
}

// forget drops all that was read, but for types, which are whole without the file.
func (f *File) forget() {
	f.contents = contents{
		units: map[*die.Unit]*unit{}, tables: map[lineKey]line.Table{}, paths: map[die.Entry]*scopePath{},
		functions: map[die.Entry]*Function{}, variables: map[die.Entry]*Variable{},
	}
	if f.searched = f.elf.Abandoned(); !f.searched {
		f.dynamic, f.static = f.elf.Symbols(elf.SHT_DYNSYM), f.elf.Symbols(elf.SHT_SYMTAB)
	}
}

// Close unmaps the file and its debug files. Afterwards only the strings and
// types that came from it may be used, and records not yet read are incomplete.
func (f *File) Close() error {
	f.closed = true
	err := f.elf.Close()
	for _, obj := range f.extra {
		err = errors.Join(err, obj.Close())
	}
	f.extra = nil
	return err
}

// Header returns the ELF header.
func (f *File) Header() elf.FileHeader { return f.elf.FileHeader }

// Segments lists the program headers.
func (f *File) Segments() []elf.ProgHeader { return slices.Clone(f.elf.Segments) }

// Sections lists the section headers.
func (f *File) Sections() []elf.SectionHeader {
	headers := make([]elf.SectionHeader, len(f.elf.Sections))
	for i, s := range f.elf.Sections {
		headers[i] = s.SectionHeader
	}
	return headers
}

// BuildID returns the GNU build ID, or nil.
func (f *File) BuildID() []byte { return f.elf.BuildID() }

// Interpreter returns the path of the dynamic linker that the file asks for, or "".
func (f *File) Interpreter() string { return f.elf.Interpreter() }

// Changed reports whether the file's path no longer leads to what was opened.
func (f *File) Changed() bool { return f.elf.Changed() }

// DropOverwritten checks that neither the file nor its debug files were written
// to in place. If one was, it warns, gives up what came from it, and reports true.
func (f *File) DropOverwritten() bool {
	all := append([]*object.File{f.elf}, f.extra...)
	i := slices.IndexFunc(all, (*object.File).Overwritten)
	if i < 0 {
		return false
	}
	f.warnings.reset()
	f.warnings.add(fmt.Sprintf("%s was truncated or overwritten while in use, so what was read from it is dropped", all[i].Path))
	// Debug files refer to each other, so they go together, and are then looked for anew.
	for _, obj := range all[min(i, 1):] {
		obj.Abandon()
	}
	f.forget()
	return true
}

// ReadInitial fills p with what a segment holds from addr on, once loaded with
// a bias, and returns how many bytes that segment has there.
func (f *File) ReadInitial(p []byte, addr Addr, bias uint64) int {
	return f.elf.ReadInitial(p, uint64(addr), bias)
}

// DebugPath names the file that holds the DWARF; it is empty if there is none.
func (f *File) DebugPath() string {
	if f.debug() == nil {
		return ""
	}
	return f.data.Object.Path
}

// SearchAgain makes a file with no debug information look for it anew.
func (f *File) SearchAgain() {
	if f.data == nil {
		f.searched, f.frames = false, nil
	}
}

func (f *File) context() context.Context {
	if f.config.Context == nil {
		return context.Background()
	}
	return f.config.Context()
}

// indexed builds the name index on first use. It is empty if there is no DWARF.
func (f *File) indexed(ctx context.Context) (*index.Index, error) {
	if f.index != nil {
		return f.index, nil
	}
	if f.debug() == nil {
		return &index.Index{}, nil
	}
	defer f.warnings.hold()()
	var err error
	f.index, err = index.Build(ctx, f.data, func(done, total int64) {
		if f.config.Progress != nil {
			f.config.Progress(f, done, total)
		}
	})
	clear(f.paths) // They may not have known which namespaces are inline.
	return f.index, err
}
