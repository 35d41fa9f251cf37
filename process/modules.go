package process

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/target"
)

// maxCopies bounds the loads of one file. glibc has 16 namespaces, but a path may be used again for another file.
const maxCopies = 256

// loader is what is known of the dynamic linker's work.
type loader struct {
	auxv target.Auxv // nil on bare metal
	// The kernel maps these two, so they are known before the linker's list is.
	interpreter, vdso *program.Module
	libraries         []library
	// rendezvous is the function that the linker calls around each change.
	rendezvous uint64
}

type library struct {
	target.Library
	module *program.Module // nil if its file was not found
}

// PlaceProgram takes up an executable that was added to the program after the process began with none.
func (p *Process) PlaceProgram(ctx context.Context) error { return p.loadImage(ctx) }

// loadImage places the executable, and finds what has been loaded with it.
func (p *Process) loadImage(ctx context.Context) error {
	auxv, err := p.target.Auxv()
	if err != nil && !errors.Is(err, target.ErrUnsupported) {
		return err
	}
	if len(auxv) > 0 {
		p.loader.auxv = auxv
	}
	main, err := p.placeExecutable(ctx)
	if err != nil {
		return err
	}
	var loaded []*program.Module
	if main != nil {
		loaded, p.hasGo = append(loaded, main), hasGoRuntime(main)
		if base := auxv[target.AtBase]; base != 0 && main.Interpreter != "" {
			if p.loader.interpreter = p.addLibrary(ctx, target.Library{Path: main.Interpreter, Bias: base}); p.loader.interpreter != nil {
				loaded = append(loaded, p.loader.interpreter)
			}
		}
		if p.loader.vdso = p.addVDSO(auxv[target.AtVdso]); p.loader.vdso != nil {
			loaded = append(loaded, p.loader.vdso)
		}
		p.watchLoader(loaded)
	}
	return p.syncLibraries(ctx, loaded)
}

func (p *Process) placeExecutable(ctx context.Context) (*program.Module, error) {
	main := p.program.Main()
	if name := p.target.Info().Executable; main == nil && name != "" {
		if main = p.addLibrary(ctx, target.Library{Path: name}); main == nil {
			return nil, nil
		}
	}
	if main == nil {
		return nil, nil
	}
	if main.Machine != p.cpu.Machine {
		return nil, fmt.Errorf("%s is a program for %s, but the target's CPU is %s", main.Name, machineName(main.Machine), p.cpu)
	}
	if entry, ok := p.loader.auxv[target.AtEntry]; ok {
		bias := entry - (main.Entry() - main.Bias())
		misfit := !main.Relocatable && bias != 0 || bias%pageSize != 0
		if misfit {
			bias = p.biasFromHeaders(main)
		}
		p.program.Relocate(main, bias)
		warned := slices.ContainsFunc(p.target.Info().Warnings, func(w string) bool { return strings.Contains(w, "another build") })
		if (misfit || p.isOtherBuild(main)) && !warned {
			p.notify("warning: %s does not match the target, which has another build or another program, so names and values may be wrong", main.Path)
		}
	}
	return main, nil
}

// biasFromHeaders places a file that is another build of the program, as far as can be done.
func (p *Process) biasFromHeaders(m *program.Module) uint64 {
	if !m.Relocatable {
		return 0
	}
	return p.loader.auxv[target.AtPhdr] &^ (pageSize - 1)
}

// watchLoader sets the trap that tells of libraries. A static program has one too, if it can call dlopen.
func (p *Process) watchLoader(modules []*program.Module) {
	if p.checkLive() != nil {
		return
	}
	for _, m := range slices.Backward(modules) {
		if sym, ok := m.Symbol("_dl_debug_state"); ok {
			if err := p.hold(sym.Address); err != nil {
				p.notify("warning: libraries that are loaded later will go unnoticed: %v", err)
				return
			}
			p.loader.rendezvous = sym.Address
			return
		}
	}
}

func (p *Process) addVDSO(base uint64) *program.Module {
	const sectionTable, sectionCount, sectionSize, largest = 0x28, 0x3c, 64, 1 << 20 // in an ELF header
	if base == 0 {
		return nil
	}
	table, _ := p.readWord(base + sectionTable)
	count, err := p.readUint(base+sectionCount, 2)
	if err != nil || table > largest {
		return nil
	}
	image := make([]byte, table+count*sectionSize)
	if _, err := p.ReadMemory(image, base); err != nil {
		return nil
	}
	m, err := p.program.AddImage("[vdso]", image, base)
	if err != nil {
		return nil
	}
	return m
}

// onLoaderEvent reads the list of libraries again, with t as the thread for any calls that follow from it.
func (p *Process) onLoaderEvent(ctx context.Context, t *Thread) error {
	defer p.pose(&Stop{Reason: Interrupted, Thread: t})()
	// A Ctrl-C here would leave breakpoints unresolved for good.
	return p.syncLibraries(context.WithoutCancel(ctx), nil)
}

// syncLibraries compares the linker's list with the last one, and announces the changes along with loaded.
func (p *Process) syncLibraries(ctx context.Context, loaded []*program.Module) error {
	var listed []target.Library
	if !p.isBareMetal() {
		var err error
		if listed, err = p.target.Libraries(); errors.Is(err, target.ErrLost) {
			return err
		} else if err != nil && !errors.Is(err, target.ErrUnsupported) {
			p.notify("warning: the list of libraries may be incomplete: %v", err)
		}
	}
	known := make(map[target.Library]*program.Module, len(p.loader.libraries))
	for _, lib := range p.loader.libraries {
		known[lib.Library] = lib.module
	}
	present := make(map[target.Library]bool, len(listed))
	for _, lib := range listed {
		present[lib] = true
	}
	var unloaded []*program.Module
	for _, lib := range p.loader.libraries {
		if m := lib.module; m != nil && !present[lib.Library] && m != p.loader.interpreter && m != p.loader.vdso {
			p.unload(m)
			unloaded = append(unloaded, m)
		}
	}
	p.loader.libraries = make([]library, len(listed))
	copies := map[string]int{}
	for i, lib := range listed {
		m, ok := known[lib]
		path := filepath.Clean(lib.Path)
		if copies[path]++; !ok && copies[path] == maxCopies+1 {
			p.notify("warning: the list of libraries is damaged: it has %s more than %d times", lib.Path, maxCopies)
		}
		if !ok && copies[path] <= maxCopies {
			if m = p.program.ModuleAt(lib.Dynamic); m == nil && lib.Bias != p.loader.auxv[target.AtVdso] {
				if m = p.addLibrary(ctx, lib); m != nil {
					loaded = append(loaded, m)
				}
			}
		}
		p.loader.libraries[i] = library{lib, m}
	}
	if len(unloaded) > 0 {
		// Any probe may use what has gone.
		if err := p.dropProbes(); err != nil {
			return err
		}
	}
	if len(loaded)+len(unloaded) > 0 {
		p.epoch++
		if p.exits.armed != nil {
			p.armExits()
		}
		p.modulesChanged(ctx, loaded, unloaded)
	}
	return nil
}

func (p *Process) modulesChanged(ctx context.Context, loaded, unloaded []*program.Module) {
	if p.config.ModulesChanged != nil {
		p.config.ModulesChanged(ctx, p, loaded, unloaded)
	}
}

func (p *Process) unload(m *program.Module) {
	extent := m.Extent()
	p.dropSites(extent)
	for _, w := range p.watchpoints {
		if contains(extent, w.Addr) {
			p.expire(w, "its library was unloaded")
		}
	}
	for addr := range p.exits.armed {
		if contains(extent, addr) {
			delete(p.exits.armed, addr)
		}
	}
	for resolver := range p.indirect {
		if contains(extent, resolver) {
			delete(p.indirect, resolver)
		}
	}
	if contains(extent, p.syscallAt) {
		p.syscallAt = 0
	}
	p.program.Remove(m)
}

// addLibrary finds the file of one of the target's modules, and adds it to the program.
func (p *Process) addLibrary(ctx context.Context, lib target.Library) *program.Module {
	var candidates []string
	if root := p.settings.Sysroot; root != "" {
		candidates = append(candidates, filepath.Join(root, filepath.Clean("/"+lib.Path)))
	}
	for _, dir := range p.settings.SearchPaths {
		candidates = append(candidates, filepath.Join(dir, filepath.Base(lib.Path)))
	}
	failure := errors.New("there is no such file here")
	try := func(path string) *program.Module {
		m, err := p.program.Add(path, lib.Bias)
		if err == nil {
			if err = p.checkLibrary(m, lib); err == nil {
				return m
			}
			p.program.Remove(m)
		}
		if !errors.Is(err, os.ErrNotExist) {
			failure = err
		}
		return nil
	}
	for _, path := range candidates {
		if m := try(path); m != nil {
			return m
		}
	}
	path, err := p.target.LocalFile(ctx, lib.Path)
	if err != nil {
		if path = lib.Path; !errors.Is(err, target.ErrUnsupported) && !errors.Is(err, os.ErrNotExist) {
			failure = err
		}
	}
	if m := try(path); m != nil {
		m.Name = filepath.Base(strings.TrimSuffix(lib.Path, target.Deleted)) // the file may be a copy, or under /proc
		return m
	}
	p.notify("warning: no symbols for %s: %v; set target.sysroot or target.exec-search-paths", lib.Path, failure)
	return nil
}

// checkLibrary refuses a file that is not the one that the target has loaded.
func (p *Process) checkLibrary(m *program.Module, lib target.Library) error {
	if m.Machine != p.cpu.Machine {
		return fmt.Errorf("%s is for %s", m.Path, machineName(m.Machine))
	}
	dynamic, ok := m.Segment(elf.PT_DYNAMIC)
	if lib.Dynamic != 0 && ok && dynamic.Address != lib.Dynamic || lib.Bias != 0 && p.isOtherBuild(m) {
		return fmt.Errorf("%s is another build", m.Path)
	}
	return nil
}

// isOtherBuild reports whether the target's memory shows a build ID other than the file's.
func (p *Process) isOtherBuild(m *program.Module) bool {
	for _, s := range m.Sections() {
		if s.Name == ".note.gnu.build-id" && len(m.BuildID) > 0 {
			id := make([]byte, len(m.BuildID))
			_, err := p.ReadMemory(id, s.High-uint64(len(id)))
			return err == nil && !slices.Equal(id, m.BuildID)
		}
	}
	return false
}

// dropLibraries removes every module but the executable from the program, and returns them.
func (p *Process) dropLibraries() (dropped []*program.Module) {
	for _, lib := range append(p.loader.libraries, library{module: p.loader.interpreter}, library{module: p.loader.vdso}) {
		if m := lib.module; m != nil && m != p.program.Main() && !slices.Contains(dropped, m) {
			p.program.Remove(m)
			dropped = append(dropped, m)
		}
	}
	p.loader = loader{}
	return dropped
}

// followExec replaces the program, and stops.
func (p *Process) followExec(ctx context.Context, t *Thread) error {
	unloaded := p.dropLibraries()
	for _, m := range slices.Clone(p.program.Modules()) {
		p.program.Remove(m)
		unloaded = append(unloaded, m)
	}
	for _, w := range p.watchpoints {
		w.end("the program was replaced")
	}
	p.execs++
	p.image, p.watchpoints = newImage(), nil
	p.stop = &Stop{Reason: Exec, Thread: t}
	p.mapRegisters()
	p.modulesChanged(ctx, nil, unloaded)
	if err := p.loadImage(ctx); err != nil {
		return err
	}
	return halt{p.stop}
}

func machineName(m elf.Machine) string {
	if cpu := arch.ByMachine(m); cpu != nil {
		return cpu.Name
	}
	return m.String()
}
