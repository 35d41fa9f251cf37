package expr

import (
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/compiler"
	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/ir"
)

// Code whose address the program may keep, such as a lambda that it is given, stays for the run.
// It is placed apart from the rest of its text, and serves every later text that has the same.

// callbacks is such code, with the addresses of the symbols that texts use.
type callbacks struct {
	*image
	addrs []uint64
}

// A callbacksKey identifies the code that a module compiles to.
type callbacksKey struct {
	module      [sha256.Size]byte
	features    string
	definitions int
	inlines     bool
}

// escaping lists the functions and static objects of m whose addresses may outlive its run.
func escaping(m *ir.Module) (symbols []*ir.Symbol) {
	for _, s := range m.Symbols {
		defined := s.Linkage == ir.Private || s.Linkage == ir.Exported
		if defined && s.Name != plugin.EntryName && (s.Func != nil || !s.Data.ReadOnly || len(s.Data.Relocs) > 0) && isRetained(m, s, nil) {
			symbols = append(symbols, s)
		}
	}
	return symbols
}

// placeCallbacks makes external what escapes from m. It reports false, and leaves m alone,
// if that has variables of its own or uses the frame's: then it belongs to this one text.
func (x *execution) placeCallbacks(m *ir.Module) (bool, error) {
	part, shared := m.Clone(), escaping(m)
	exported := make([]*ir.Symbol, len(shared))
	part.Lookup(plugin.EntryName).Linkage = ir.Private
	for i, s := range shared {
		exported[i] = part.Lookup(s.Name)
		exported[i].Linkage = ir.Exported
	}
	part.RemoveUnused()
	if err := x.followThreads(part); err != nil {
		return false, err
	}
	b := x.binder
	b.borrows = false
	if slices.ContainsFunc(part.Symbols, b.isTransient) {
		return false, nil
	}
	key := callbacksKey{fingerprint(part), strings.Join(x.opts.Features, " "), len(x.definitions.all), !x.opts.StopAtBreakpoints}
	placed, ok := x.callbacks[key]
	if !ok || !b.bindsAlike(placed.image) {
		im, err := b.build(part, x.opts, compiler.Options{KeepFrames: true, Exceptions: x.hasUnwinder()})
		if err != nil {
			return false, err
		}
		if err := b.link(im, b.addressInMemory); err != nil {
			x.free(x.ctx, im)
			return false, err
		}
		x.publish(im, "expression", "", nil)
		dropBodies(part)
		im.Data, placed = nil, callbacks{image: im}
		for _, s := range exported {
			placed.addrs = append(placed.addrs, s.Addr)
		}
		x.callbacks[key] = placed
	}
	for i, s := range shared {
		s.Linkage, s.Func, s.Data, s.Addr = ir.External, nil, nil, placed.addrs[i]
	}
	return true, nil
}

// isTransient reports whether s is a variable that another run of the same code would not share.
func (b *binder) isTransient(s *ir.Symbol) bool {
	if s.Linkage != ir.External || s.Addr != 0 {
		return s.Data != nil && !s.Data.ReadOnly
	}
	if _, threadLocal := b.threadLocalHome(s); threadLocal {
		return false // followThreads has replaced it
	}
	v, err := b.bind(s.Name)
	_, inMemory := v.Address()
	variable := b.names.referents[s.Name].variable
	return err != nil || !inMemory || variable != nil && !variable.Static
}

// fingerprint identifies m, whatever the numbers that a language has given its symbols.
func fingerprint(m *ir.Module) [sha256.Size]byte {
	m = m.Clone()
	for i, s := range m.Symbols {
		if s.Linkage != ir.External {
			s.Name = strconv.Itoa(i)
		}
	}
	return sha256.Sum256([]byte(m.String()))
}

// bindsAlike reports whether the imports of a linked image are still where they were.
func (b *binder) bindsAlike(im *image) bool {
	return !slices.ContainsFunc(im.imports, func(s *ir.Symbol) bool {
		v, err := b.bind(s.Name)
		addr, inMemory := v.Address()
		return err != nil || !inMemory || addr != s.Addr
	})
}
