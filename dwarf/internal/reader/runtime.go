package reader

import (
	"debug/dwarf"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/dwarf/internal/op"
	"github.com/dbg/dbg/internal/types"
)

// DescribedType returns the type whose Go descriptor or Rust vtable is at addr, or nil.
func (f *File) DescribedType(addr Addr) types.Type {
	r := &f.types
	if r.runtime == nil && f.debug() != nil {
		r.runtime = map[Addr]die.Entry{}
		first, _ := f.Symbol("runtime.types")
		for u := range f.compileUnits() {
			switch root := u.die.Full().Root(); languageOf(root) {
			case types.LangGo:
				r.addDescriptors(root, first.Address)
			case types.LangRust:
				r.addVtables(root)
			}
		}
	}
	if e := r.runtime[addr]; e.Valid() {
		return r.read(e)
	}
	return nil
}

func (r *typeReader) addDescriptors(root die.Entry, first Addr) {
	const attrGoRuntimeType = 0x2904
	for e := range root.Children() {
		// Newer linkers give an offset, and older ones an address.
		if at := Addr(e.Attr(attrGoRuntimeType).Uint()); at >= first {
			r.runtime[at] = e
		} else if at != 0 {
			r.runtime[first+at] = e
		}
	}
}

func (r *typeReader) addVtables(root die.Entry) {
	for e := range root.Children() {
		if e.Tag() != dwarf.TagVariable || !strings.HasSuffix(e.Name(), "::{vtable}") {
			continue
		}
		expr, _ := e.Attr(dwarf.AttrLocation).Block()
		at, ok := op.Address(expr, root.Unit.Address)
		owner := e.Attr(dwarf.AttrType).Entry().Attr(dwarf.AttrContainingType).Entry()
		// The optimizer merges equal vtables, which then stand for no one type.
		if other, taken := r.runtime[Addr(at)]; taken && (!other.Valid() || r.read(other).String() != r.read(owner).String()) {
			owner = die.Entry{}
		}
		if ok {
			r.runtime[Addr(at)] = owner
		}
	}
}
