// Package reader joins the decoders of the other packages here into the answers
// that package dwarf gives, and documents: a File, with its functions, scopes and variables.
package reader

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/dbg/dbg/dwarf/internal/cfi"
	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/dwarf/internal/index"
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

	searched bool
	separate *object.File // the debug file of a stripped file
	data     *die.File    // nil without DWARF

	mu       sync.Mutex // guards what the indexing goroutines reach: the fields down to warned
	extra    []*object.File
	pending  []string
	warned   map[string]bool
	splitPkg func() *die.File

	dynamic, static *object.SymbolTable
	frames          []*cfi.Table
	index           *index.Index
	addresses       addressMap
	firstProducer   *string

	units     map[*die.Unit]*unit
	functions map[die.Entry]*Function
	variables map[die.Entry]*Variable
	paths     map[die.Entry]*scopePath
	types     typeReader
}

// Open maps an ELF file and reads its headers.
func Open(name string, config *Config) (*File, error) {
	f, err := object.Open(name)
	if err != nil {
		return nil, err
	}
	return newFile(f, config), nil
}

// OpenImage reads an ELF image that is held in memory.
func OpenImage(name string, image []byte, config *Config) (*File, error) {
	f, err := object.Parse(name, image)
	if err != nil {
		return nil, err
	}
	return newFile(f, config), nil
}

func newFile(obj *object.File, config *Config) *File {
	if config == nil {
		config = &Config{}
	}
	f := &File{
		config: config, elf: obj, dynamic: obj.Symbols(elf.SHT_DYNSYM), static: obj.Symbols(elf.SHT_SYMTAB),
		warned: map[string]bool{}, units: map[*die.Unit]*unit{}, paths: map[die.Entry]*scopePath{},
		functions: map[die.Entry]*Function{}, variables: map[die.Entry]*Variable{},
	}
	f.types = newTypeReader(f)
	return f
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
func (f *File) Changed() bool {
	was := f.elf.Info
	if was == nil {
		return false
	}
	now, err := os.Stat(f.elf.Path)
	return err != nil || !os.SameFile(was, now) || now.Size() != was.Size() || !now.ModTime().Equal(was.ModTime())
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
	return f.data.Path
}

// SearchAgain makes a file with no debug information look for it anew.
func (f *File) SearchAgain() {
	if f.data == nil {
		f.searched, f.frames = false, nil
	}
}

// warn may be called from any goroutine. The owner's passes the text on, in flushWarnings.
func (f *File) warn(text string) {
	const maxWarnings = 5
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.warned[text] && len(f.warned) < maxWarnings {
		f.warned[text] = true
		f.pending = append(f.pending, text)
	}
}

func (f *File) flushWarnings() {
	f.mu.Lock()
	pending := f.pending
	f.pending = nil
	f.mu.Unlock()
	for _, text := range pending {
		if f.config.Warn != nil {
			f.config.Warn(text)
		}
	}
}

func (f *File) context() context.Context {
	if f.config.Context == nil {
		return context.Background()
	}
	return f.config.Context()
}

func (f *File) keep(obj *object.File) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.extra = append(f.extra, obj)
}

func (f *File) locator() *object.Locator {
	l := &object.Locator{Dirs: append(slices.Clone(f.config.DebugDirs), "/usr/lib/debug"), Warn: f.warn}
	if servers := f.config.Debuginfod; len(servers) > 0 {
		l.Fetch = func(id []byte) string {
			name, err := object.Download(f.context(), servers, id)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				f.warn(fmt.Sprintf("cannot download the debug information of %s: %v", f.elf.Path, err))
			}
			return name
		}
	}
	return l
}

// debug finds the DWARF, or returns nil. It reads only headers.
func (f *File) debug() *die.File {
	if f.searched {
		return f.data
	}
	f.searched = true
	defer f.flushWarnings()
	locator, holder := f.locator(), f.elf
	if holder.Section(".debug_info") == nil {
		if holder = locator.Separate(f.elf); holder == nil {
			return nil
		}
		f.keep(holder)
		if f.separate = holder; f.static == nil {
			f.static = holder.Symbols(elf.SHT_SYMTAB)
		}
		if holder.Section(".debug_info") == nil {
			return nil
		}
	}
	f.data = die.NewFile(holder, false, f.warn)
	f.data.FindSplit = f.findSplit
	if shared := locator.Supplement(holder); shared != nil {
		f.keep(shared)
		f.data.Supplement = die.NewFile(shared, false, f.warn)
	}
	f.splitPkg = sync.OnceValue(func() *die.File {
		obj := f.locator().Package(f.elf)
		if obj == nil {
			return nil
		}
		f.keep(obj)
		return die.NewFile(obj, true, f.warn)
	})
	return f.data
}

func (f *File) findSplit(skeleton *die.Unit) *die.Unit {
	if pkg := f.splitPkg(); pkg != nil {
		if u := pkg.SplitUnit(skeleton.ID()); u != nil {
			return u
		}
	}
	name, problem := skeleton.SplitName(), "cannot find"
	for _, candidate := range f.locator().SplitPaths(f.elf, compDir(skeleton), name) {
		obj, err := object.Open(candidate)
		if err != nil {
			continue
		}
		if u := die.NewFile(obj, true, f.warn).SplitUnit(skeleton.ID()); u != nil {
			f.keep(obj)
			return u
		}
		obj.Close()
		problem = "found only another build of"
	}
	f.warn(fmt.Sprintf("%s %s, which holds part of the debug information of %s", problem, name, f.elf.Path))
	return nil
}

// indexed builds the name index on first use. It is empty if there is no DWARF.
func (f *File) indexed(ctx context.Context) (*index.Index, error) {
	if f.index != nil {
		return f.index, nil
	}
	if f.debug() == nil {
		return &index.Index{}, nil
	}
	defer f.flushWarnings()
	var err error
	f.index, err = index.Build(ctx, f.data, func(done, total int64) {
		if f.config.Progress != nil {
			f.config.Progress(f, done, total)
		}
	})
	clear(f.paths) // They may not have known which namespaces are inline.
	return f.index, err
}
