// Package program is the set of modules that make up a program, at their load
// addresses, with every lookup across them. It works with no process: a module
// that is not loaded yet has a bias of zero.
//
// Every address here is a load address. Nothing is read before a lookup needs
// it, and damaged debug information gives errors or fewer answers, never a
// panic. A Program and all that it returns belong to one goroutine at a time.
package program

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dbg/dbg/dwarf"
	"github.com/dbg/dbg/internal/types"
)

// Options are the settings that modules are read under.
type Options struct {
	DebugDirs []string       // searched for separate debug files, before /usr/lib/debug
	SourceMap [][2]string    // prefix of a recorded source path, and its replacement
	Progress  func(Progress) // called during long indexing, from the goroutine that asked
	Warn      func(string)   // told once of debug information that is missing or damaged
}

// Progress reports on the indexing of one module. The last report has Done == Total.
type Progress struct {
	Module      string
	Done, Total int64
}

// A Program is a set of modules. The first file added is the executable.
type Program struct {
	options Options
	config  dwarf.Config
	ctx     context.Context // see CancelWith

	modules    []*Module
	files      []*Module // the modules that are not synthetic
	opened     map[*dwarf.File]*Module
	removed    map[string]*Module // by path, for a file that is loaded again
	generation uint64
	nextCheck  time.Time // see checkFiles
	caches
}

// caches hold answers that depend on which modules there are, and where.
type caches struct {
	scopes      map[uint64][]*Scope
	rows        map[uint64]*UnwindRow
	tailCalls   map[[2]uint64][]uint64
	names       map[nameKey]Found
	symbols     map[string]*Symbol
	classes     map[uint64]types.Type
	definitions map[*types.Record]*types.Record
	methods     map[any]*Function
}

// remember stores an answer in a cache, which it makes or empties as needed to bound its size.
func remember[K comparable, V any](cache *map[K]V, key K, answer V) V {
	const limit = 1 << 16
	if *cache == nil || len(*cache) >= limit {
		*cache = map[K]V{}
	}
	(*cache)[key] = answer
	return answer
}

// New returns an empty program. It asks the debuginfod servers in DEBUGINFOD_URLS for debug files that it cannot find.
func New(opts Options) *Program {
	p := &Program{ctx: context.Background(), opened: map[*dwarf.File]*Module{}, removed: map[string]*Module{}}
	p.config = dwarf.Config{
		Debuginfod: strings.Fields(os.Getenv("DEBUGINFOD_URLS")),
		Context:    func() context.Context { return p.ctx },
		Define:     p.define,
		Progress: func(f *dwarf.File, done, total int64) {
			if p.options.Progress != nil {
				p.options.Progress(Progress{p.opened[f].Name, done, total})
			}
		},
	}
	p.SetOptions(opts)
	return p
}

// SetOptions replaces the options. Debug files that are open stay so; missing ones are looked for again.
func (p *Program) SetOptions(opts Options) {
	if !slices.Equal(opts.DebugDirs, p.config.DebugDirs) {
		for f := range p.opened {
			f.SearchAgain()
		}
		p.changed()
	}
	p.options, p.config.DebugDirs, p.config.Warn = opts, slices.Clone(opts.DebugDirs), opts.Warn
}

// CancelWith lets ctx cancel, until the returned function is called, the long work that
// lookups with no context may start: a download, or the indexing that completes a type.
func (p *Program) CancelWith(ctx context.Context) (restore func()) {
	outer := p.ctx
	p.ctx = ctx
	p.checkFiles()
	return func() { p.ctx = outer }
}

// Interrupted returns why the context given to CancelWith has ended, or nil.
func (p *Program) Interrupted() error {
	if p.ctx.Err() == nil {
		return nil
	}
	return context.Cause(p.ctx)
}

// checkFiles notices the files that were overwritten under their mappings. It
// is called at every turn, and looks only so often that it takes 2% of the time.
func (p *Program) checkFiles() {
	const rest, longestRest = 50, time.Second
	if time.Until(p.nextCheck) > 0 {
		return
	}
	start := time.Now()
	for _, m := range p.files {
		if m.file.DropOverwritten() {
			p.changed()
		}
	}
	p.nextCheck = time.Now().Add(min(rest*time.Since(start), longestRest))
}

// Close unmaps every file. Of what was obtained from the program, only strings and types may be used afterwards.
func (p *Program) Close() (err error) {
	for f := range p.opened {
		err = errors.Join(err, f.Close())
	}
	clear(p.opened)
	clear(p.removed)
	p.modules, p.files = nil, nil
	p.changed()
	return err
}

func (p *Program) changed() {
	p.generation++
	p.caches = caches{}
}

// Generation changes whenever a module is added, removed or moved, which ends
// the life of cached lookups. Synthetic modules do not count.
func (p *Program) Generation() uint64 { return p.generation }

// Add reads the headers of an ELF file and adds it with the given load bias.
// A file that was removed earlier and has not changed is not read again.
func (p *Program) Add(path string, bias uint64) (*Module, error) {
	if m := p.removed[path]; m != nil && m.image == nil && !m.Changed() {
		return p.insert(m, bias), nil
	}
	f, err := dwarf.Open(path, &p.config)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	if kind := f.Header().Type; kind != elf.ET_EXEC && kind != elf.ET_DYN {
		what := map[elf.Type]string{elf.ET_REL: "an object file", elf.ET_CORE: "a core file"}[kind]
		if what == "" {
			what = "of an unknown ELF type"
		}
		return nil, errors.Join(fmt.Errorf("%s is %s, not a program or a shared library", path, what), f.Close())
	}
	return p.insert(p.newModule(path, f), bias), nil
}

// AddImage adds an ELF image copied from memory at address base, such as the vdso.
func (p *Program) AddImage(name string, image []byte, base uint64) (*Module, error) {
	m := p.removed[name]
	if m == nil || !slices.Equal(m.image, image) {
		f, err := dwarf.OpenImage(name, image, &p.config)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", name, err)
		}
		m = p.newModule(name, f)
		m.image = image
	}
	return p.insert(m, base-m.extent.Low), nil
}

func (p *Program) insert(m *Module, bias uint64) *Module {
	m.bias = bias
	delete(p.removed, m.Path)
	p.modules, p.files = append(p.modules, m), append(p.files, m)
	p.changed()
	return m
}

// Remove drops a module. Its file stays mapped, since values and types may still refer to it.
func (p *Program) Remove(m *Module) {
	without := func(list []*Module) []*Module {
		return slices.DeleteFunc(slices.Clone(list), func(other *Module) bool { return other == m })
	}
	if p.modules = without(p.modules); !m.Synthetic {
		p.files, p.removed[m.Path] = without(p.files), m
		p.changed()
	}
}

// Relocate gives a module a new load bias.
func (p *Program) Relocate(m *Module, bias uint64) {
	if m.bias != bias && !m.Synthetic {
		m.bias = bias
		p.changed()
	}
}

// Modules lists the modules in the order they were added. Later changes do not affect the list.
func (p *Program) Modules() []*Module { return slices.Clip(p.modules) }

// Main returns the executable, or nil.
func (p *Program) Main() *Module {
	if len(p.files) == 0 {
		return nil
	}
	return p.files[0]
}

// ModuleAt returns the module that covers addr, or nil.
func (p *Program) ModuleAt(addr uint64) *Module {
	p.checkFiles()
	for _, m := range p.files {
		if m.covers(addr) {
			return m
		}
	}
	// Memory for compiled code is reused, so the newest module is the one that counts.
	for _, m := range slices.Backward(p.modules) {
		if m.Synthetic && m.covers(addr) {
			return m
		}
	}
	return nil
}

// ReadMemory reads the initial contents of the modules, from their files.
func (p *Program) ReadMemory(buf []byte, addr uint64) (int, error) {
	for done := 0; done < len(buf); {
		at, n := addr+uint64(done), 0
		if m := p.ModuleAt(at); m != nil && !m.Synthetic {
			n = m.file.ReadInitial(buf[done:], m.linked(at), m.bias)
		}
		if n == 0 {
			return done, fmt.Errorf("cannot read memory at %#x: it is in none of the program's files", at)
		}
		done += n
	}
	return len(buf), nil
}
