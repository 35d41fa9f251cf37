package reader

import (
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/dwarf/internal/object"
)

func (f *File) keep(obj *object.File) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.extra = append(f.extra, obj)
}

func (f *File) locator() *object.Locator {
	l := &object.Locator{Dirs: append(slices.Clone(f.config.DebugDirs), "/usr/lib/debug"), Warn: f.warnings.add}
	if servers := f.config.Debuginfod; len(servers) > 0 {
		l.Fetch = func(id []byte) string {
			name, err := object.Download(f.context(), servers, id)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				f.warnings.add(fmt.Sprintf("cannot download the debug information of %s: %v", f.elf.Path, err))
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
	locator, holder := f.locator(), f.elf
	if holder.Section(".debug_info") == nil {
		if holder = locator.Separate(f.elf); holder == nil {
			if f.static == nil {
				f.static = f.elf.MiniSymbols()
			}
			f.searched = f.context().Err() == nil // A download that was interrupted is tried again.
			return nil
		}
		f.keep(holder)
		if f.separate = holder; f.elf.Symbols(elf.SHT_SYMTAB) == nil {
			f.static = holder.Symbols(elf.SHT_SYMTAB)
		}
		if holder.Section(".debug_info") == nil {
			return nil
		}
	}
	f.data = die.NewFile(holder, false)
	f.data.FindSplit = f.findSplit
	if shared := locator.Supplement(holder); shared != nil {
		f.keep(shared)
		f.data.Supplement = die.NewFile(shared, false)
	}
	f.splitPkg = sync.OnceValue(func() *die.File {
		obj := f.locator().Package(f.elf)
		if obj == nil {
			return nil
		}
		f.keep(obj)
		return die.NewFile(obj, true)
	})
	return f.data
}

func (f *File) findSplit(skeleton *die.Unit) *die.Unit {
	if skeleton.File != f.data { // It was overwritten.
		return nil
	}
	if pkg := f.splitPkg(); pkg != nil {
		if u := pkg.SplitUnit(skeleton.ID()); u != nil {
			return u
		}
	}
	var found *die.Unit
	obj := f.locator().Split(f.elf, compDir(skeleton), skeleton.SplitName(), func(obj *object.File) bool {
		found = die.NewFile(obj, true).SplitUnit(skeleton.ID())
		return found != nil
	})
	if obj != nil {
		f.keep(obj)
	}
	return found
}
