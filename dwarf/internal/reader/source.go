package reader

import (
	"bytes"
	"debug/dwarf"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/debuginfo"
)

// compileUnits yields the units that may have code.
func (f *File) compileUnits() iter.Seq[*unit] {
	return func(yield func(*unit) bool) {
		if f.debug() == nil {
			return
		}
		for u := range f.data.Units() {
			if !u.IsType() && u.Root().Tag() != dwarf.TagPartialUnit && !yield(f.unit(u)) {
				return
			}
		}
	}
}

// Sources lists, sorted, the paths of all the source files that the line tables name.
func (f *File) Sources() []string {
	seen := map[string]bool{}
	for u := range f.compileUnits() {
		for n := range u.lineProgram().FileCount() {
			seen[u.program.File(uint64(n))] = true
		}
	}
	delete(seen, "")
	return slices.Sorted(maps.Keys(seen))
}

// FindSources lists, sorted, the paths of the source files that are, or end in, file.
func (f *File) FindSources(file string) []string {
	seen := map[string]bool{}
	for u, numbers := range f.unitsUsing(file) {
		for _, n := range numbers {
			seen[u.program.File(uint64(n))] = true
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

// unitsUsing yields the units whose line tables name a file, with the numbers that they give it.
func (f *File) unitsUsing(file string) iter.Seq2[*unit, []uint32] {
	file = path.Clean(file)
	base := path.Base(file)
	return func(yield func(*unit, []uint32) bool) {
		if !f.mentionsSource(base) {
			return
		}
		for u := range f.compileUnits() {
			numbers := slices.DeleteFunc(u.lineProgram().Named(base), func(n uint32) bool { return !sameSource(u.program.File(uint64(n)), file) })
			if len(numbers) > 0 && !yield(u, numbers) {
				return
			}
		}
	}
}

// sameSource compares whole elements. A recorded path may be relative, and so shorter than the user's.
func sameSource(recorded, asked string) bool {
	for strings.HasPrefix(asked, "../") {
		asked = asked[len("../"):]
	}
	return recorded == asked || strings.HasSuffix(recorded, "/"+asked) ||
		!path.IsAbs(recorded) && path.IsAbs(asked) && strings.HasSuffix(asked, "/"+strings.TrimLeft(recorded, "./"))
}

// sameFile compares recorded paths. After link-time optimization one may be relative, and the other whole.
func sameFile(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	return a == b || b != "" && !path.IsAbs(b) && strings.HasSuffix(a, b) && a[len(a)-len(b)-1] == '/'
}

// mentionsSource spares inflating the units of a library that has no such file.
// DWARF 5 keeps the names of files in a small section of their own.
func (f *File) mentionsSource(base string) bool {
	if f.debug() == nil {
		return false
	}
	if f.SearchCost() != debuginfo.Inflating || f.data.LineStr == nil {
		return true
	}
	return bytes.Contains(f.data.LineStr.All(), []byte(base+"\x00")) || f.hasString(base+"\x00")
}

// SourceMD5 returns the checksum that a source file had when it was compiled, if a line table records it.
func (f *File) SourceMD5(recorded string) (sum [16]byte, ok bool) {
	for u, numbers := range f.unitsUsing(recorded) {
		for _, n := range numbers {
			if u.program.File(uint64(n)) == recorded {
				return u.program.MD5(n)
			}
		}
	}
	return sum, false
}
