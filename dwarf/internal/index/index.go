// Package index finds the entries of a file's units by name.
//
// An index holds hashes and offsets only, in slices that the collector skips,
// so a match is a candidate that the caller must check. Lookups scan the hashes:
// that takes a millisecond for millions, and spares sorting them. Units are
// indexed in parallel; a finished Index is never changed.
package index

import (
	"hash/maphash"
	"iter"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/internal/names"
)

// Kind is a set of the kinds of entry that are indexed.
type Kind uint16

// The kinds of entry.
const (
	Function     Kind = 1 << iota // with code
	Abstract                      // a function's definition with no code; its unit may hold inlined calls
	Prototype                     // the declaration of a function that is no member
	Variable                      // with a location or a value
	VariableDecl                  // with neither
	Tag                           // the definition of a struct, class, union or enum
	TagDecl
	LocalTag // one defined in a function
	Typedef  // or a base type
	Enumerator
	Namespace
	Using     // a using-declaration or a namespace alias
	Directive // a using-directive; its name is ""
)

// An Index covers a file's units, with the split units and the supplementary file.
type Index struct {
	units  []*unitIndex
	inline map[uint32]bool // hashes of the names of inline namespaces
}

type unitIndex struct {
	unit    *die.Unit
	hashes  []uint32
	records []record
	inline  []uint32
}

type record struct {
	offset uint32
	scope  uint32 // the hash of the nearest enclosing name, or one of the constants below
	kind   Kind
}

const (
	globalScope  = 0
	unknownScope = 1
)

var seed = maphash.MakeSeed()

func hash(name string) uint32 { return uint32(maphash.String(seed, names.Base(name))) | 2 }

// A Match is a candidate.
type Match struct {
	die.Entry
	Kind  Kind
	Scope uint32 // the same for entries in the same scope, and seldom for others
}

// Find yields the entries of some kinds that may have a name, template arguments apart.
// They may be in scope, which lists enclosing names. If anywhere is set, more names may precede those.
func (x *Index) Find(name string, kinds Kind, scope []string, anywhere bool) iter.Seq[Match] {
	want, parent := hash(name), uint32(globalScope)
	for _, s := range scope {
		if parent = hash(s); x.inline[parent] || s == names.Anonymous {
			parent = unknownScope
		}
	}
	if anywhere && len(scope) == 0 {
		parent = unknownScope
	}
	return func(yield func(Match) bool) {
		for _, u := range x.units {
			for i, h := range u.hashes {
				if h != want {
					continue
				}
				r := u.records[i]
				if r.kind&kinds != 0 && (r.scope == parent || r.scope == unknownScope || parent == unknownScope || x.inline[r.scope]) &&
					!yield(Match{u.unit.EntryAt(uint64(r.offset)), r.kind, r.scope}) {
					return
				}
			}
		}
	}
}

// IsInline reports whether some unit has an inline namespace of this name.
// dwz leaves that attribute out when it copies a namespace to a partial unit.
func (x *Index) IsInline(name string) bool { return x != nil && x.inline[hash(name)] }

// All yields the entries of some kinds.
func (x *Index) All(kinds Kind) iter.Seq[Match] {
	return x.filter(func(_ uint32, r record) bool { return r.kind&kinds != 0 })
}

// Distinct yields one entry for each name that entries of some kinds have in a scope, given as for Find.
func (x *Index) Distinct(kinds Kind, scope []string) iter.Seq[Match] {
	parent := uint32(globalScope)
	if len(scope) > 0 {
		parent = hash(scope[len(scope)-1])
	}
	seen := map[uint32]bool{}
	return x.filter(func(h uint32, r record) bool {
		if r.kind&kinds == 0 || r.scope != parent && r.scope != unknownScope || seen[h] {
			return false
		}
		seen[h] = true
		return true
	})
}

func (x *Index) filter(keep func(hash uint32, r record) bool) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		for _, u := range x.units {
			for i, r := range u.records {
				if keep(u.hashes[i], r) && !yield(Match{u.unit.EntryAt(uint64(r.offset)), r.kind, r.scope}) {
					return
				}
			}
		}
	}
}
