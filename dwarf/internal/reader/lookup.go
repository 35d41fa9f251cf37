package reader

import (
	"cmp"
	"context"
	"debug/dwarf"
	"iter"
	"slices"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/dwarf/internal/index"
	"github.com/dbg/dbg/internal/debuginfo"
	"github.com/dbg/dbg/internal/names"
	"github.com/dbg/dbg/internal/types"
)

func splitScope(scope string) []string {
	if scope == "" {
		return nil
	}
	return names.Split(scope)
}

// A candidate is an entry that may be what a name means.
type candidate struct {
	entry    die.Entry
	kind     debuginfo.Want
	distance int // how far from the asker it is declared
	flaws    int // of the entry, among those that describe the same thing
}

// Distances, nearest first.
const (
	inOwnUnit = iota
	visible
	otherUnitsStatic
)

// A search picks the best entry for each distinct thing that has a name.
type search struct {
	file *File
	home *die.Unit // the asker's
	best []candidate
	slot map[searchKey]int
}

type searchKey struct {
	kind     debuginfo.Want
	identity string
}

// Lookup finds a name in a namespace or class, given by its qualified name. What
// the unit of from declares hides what others do; from may be nil, or of another file.
// The first lookup indexes the file, and the error is that of ctx.
func (f *File) Lookup(ctx context.Context, from *Scope, scope, name string, want debuginfo.Want) (Found, error) {
	x, err := f.indexed(ctx)
	if err != nil {
		return Found{}, err
	}
	s := search{file: f, slot: map[searchKey]int{}}
	if from != nil && from.call.file == f {
		s.home = from.home()
	}
	within := splitScope(scope)
	meanings := meaningsOf(name)
	for m := range x.Find(name, kindsOf(want)|index.Using, within, false) {
		e, have := m.Entry, f.types.name(m.Entry)
		if m.Kind == index.Using {
			e, have = imported(e), index.ImportedName(e)
		}
		if kind := meanings(e, have) & want; kind != 0 {
			s.offer(s.assess(e, m.Entry, kind), func() bool { return f.pathOf(m.Entry).matches(within, true, names.Same) })
		}
	}
	return s.result(), nil
}

// meaningsOf remembers what meaning says, since every unit repeats the same long template names.
func meaningsOf(name string) func(e die.Entry, have string) debuginfo.Want {
	known := map[string]debuginfo.Want{}
	return func(e die.Entry, have string) debuginfo.Want {
		if !isRecord(e.Tag()) || name == have {
			return meaning(e, name, have)
		}
		kind, ok := known[have]
		if !ok {
			kind = meaning(e, name, have)
			known[have] = kind
		}
		return kind
	}
}

// assess ranks an entry, which was reached through via.
func (s *search) assess(e, via die.Entry, kind debuginfo.Want) candidate {
	c := candidate{entry: e, kind: kind, distance: visible}
	object := kind == debuginfo.WantVariable || kind == debuginfo.WantFunction
	if slices.ContainsFunc(origins(via), func(o die.Entry) bool { return o.Unit == s.home }) {
		c.distance = inOwnUnit
	} else if object && !e.Inherited(dwarf.AttrExternal).Flag() || kind == debuginfo.WantEnumerator {
		c.distance = otherUnitsStatic
	}
	switch {
	case e.Has(dwarf.AttrDeclaration) && !e.Has(dwarf.AttrConstValue):
		c.flaws = 3
	case kind == debuginfo.WantVariable && !isDefined(e), kind == debuginfo.WantFunction && len(s.file.codeRanges(e)) == 0:
		c.flaws = 2
	case kind == debuginfo.WantFunction && e.Has(dwarf.AttrAbstractOrigin) && !s.file.function(e).Callable():
		c.flaws = 1
	}
	return c
}

// identity is equal for the entries that describe one thing.
func (s *search) identity(c candidate) string {
	e := c.entry
	switch {
	case c.kind == debuginfo.WantTemplate:
		return s.file.types.name(e)
	case c.kind != debuginfo.WantVariable && c.kind != debuginfo.WantFunction:
		return ""
	}
	external := e.Inherited(dwarf.AttrExternal).Flag()
	id := ""
	if c.kind == debuginfo.WantFunction && languageOf(e.Declaration()) != types.LangC {
		if id = e.Declaration().LinkageName(); id == "" && (!external || s.file.function(e).Class() != nil) {
			id = e.Name() + s.file.function(e).Type().Signature()
		}
	}
	if !external {
		id += [...]string{" here", "", " elsewhere"}[c.distance]
	}
	return id
}

// offer keeps a candidate if it is the best for its thing so far and inScope, which is costly, agrees.
func (s *search) offer(c candidate, inScope func() bool) {
	key := searchKey{c.kind, s.identity(c)}
	i, seen := s.slot[key]
	if !seen {
		if inScope() {
			s.slot[key] = len(s.best)
			s.best = append(s.best, c)
		}
		return
	}
	old := &s.best[i]
	better := cmp.Or(c.flaws-old.flaws, c.distance-old.distance) < 0
	if (better || c.distance < old.distance) && inScope() {
		if old.distance = min(old.distance, c.distance); better {
			old.entry, old.flaws = c.entry, c.flaws
		}
	}
}

func (s *search) result() (found Found) {
	// Variables, functions, enumerators and typedefs share a name space, so the nearest hides the rest.
	const ordinary = debuginfo.WantVariable | debuginfo.WantFunction | debuginfo.WantEnumerator | debuginfo.WantTypedef
	slices.SortStableFunc(s.best, func(a, b candidate) int {
		return cmp.Or(a.distance-b.distance, int(a.kind)-int(b.kind), a.flaws-b.flaws)
	})
	var first candidate
	for _, c := range s.best {
		switch {
		case c.kind&ordinary == 0:
		case first.kind == 0:
			first, found.Private = c, c.distance == otherUnitsStatic || c.distance == visible && c.kind == debuginfo.WantTypedef
		case c.kind != debuginfo.WantFunction || first.kind != debuginfo.WantFunction, languageOf(c.entry.Declaration()) == types.LangC,
			c.distance == otherUnitsStatic && first.distance != otherUnitsStatic:
			continue
		}
		s.file.add(&found, c.entry, c.kind)
	}
	return found
}

// Search finds everything whose qualified name ends in name, one Found for each.
// Of the types that units repeat, it gives one for each name and size.
func (f *File) Search(ctx context.Context, name string, want debuginfo.Want) (all []Found, err error) {
	x, err := f.indexed(ctx)
	if err != nil {
		return nil, err
	}
	p := parsePattern(name)
	kinds := kindsOf(want) &^ (index.TagDecl | index.Abstract | index.Prototype)
	if want&debuginfo.WantTag != 0 {
		kinds |= index.LocalTag
	}
	type key struct {
		kind      debuginfo.Want
		name      string
		scope     uint32
		signature uint64
	}
	seen := map[key]bool{}
	meanings := meaningsOf(p.name)
	for m := range x.Find(p.name, kinds, p.scope, !p.rooted) {
		have := f.types.name(m.Entry)
		k := key{kind: meanings(m.Entry, have) & want, name: have, scope: m.Scope}
		switch k.kind {
		case debuginfo.WantFunction:
			ranges := f.codeRanges(m.Entry)
			if len(ranges) == 0 || !f.matchesFunction(p, m.Entry) {
				continue
			}
			k.signature = uint64(ranges[0].Low)
		case debuginfo.WantVariable:
			if m.Has(dwarf.AttrDeclaration) && !m.Has(dwarf.AttrConstValue) {
				continue
			}
			if m.Has(dwarf.AttrLocation) && !m.Inherited(dwarf.AttrExternal).Flag() {
				k.signature = m.Declaration().Unit.Skeleton().Offset + 2
			} else if m.Kind == index.Variable {
				k.signature = 1
			}
		default:
			k.signature = uint64(byteSize(m.Entry))
		}
		if k.kind != 0 && !seen[k] && (k.kind == debuginfo.WantFunction || f.pathOf(m.Entry).matches(p.scope, p.rooted, names.Same)) {
			seen[k] = true
			var found Found
			f.add(&found, m.Entry, k.kind)
			all = append(all, found)
		}
	}
	return all, nil
}

// Knows reports whether the scope's own unit may declare a name, in any namespace. It indexes only that unit.
func (s *Scope) Knows(name string, want debuginfo.Want) bool {
	for range s.ownIndex().Find(name, kindsOf(want)|index.Using, nil, true) {
		return true
	}
	return false
}

func (s *Scope) ownIndex() *index.Index {
	u := s.call.file.unit(s.home())
	if u.index == nil {
		u.index = index.Of(withImports(u.die.Full())...)
	}
	return u.index
}

// withImports lists a unit and the partial units that it draws on.
func withImports(u *die.Unit) []*die.Unit {
	units, seen := []*die.Unit{u}, map[*die.Unit]bool{u: true}
	for i := 0; i < len(units); i++ {
		for e := range units[i].Root().Children() {
			if e.Tag() != dwarf.TagImportedUnit {
				break
			}
			if root := e.Attr(dwarf.AttrImport).Entry(); root.Valid() && !seen[root.Unit] {
				units, seen[root.Unit] = append(units, root.Unit), true
			}
		}
	}
	return units
}

// Directives lists the namespaces that using-directives in the scope's unit make visible in a namespace.
// Those in the scope's own blocks count for the global one.
func (s *Scope) Directives(namespace string) (list []string) {
	if s.Function.Language != types.LangCXX {
		return nil
	}
	f := s.call.file
	add := func(e die.Entry) {
		target := f.pathTo(imported(e.Attr(dwarf.AttrImport).Entry()), 0)
		if target != nil && !target.transparent && !slices.Contains(list, target.text) {
			list = append(list, target.text)
		}
	}
	for _, b := range s.blocks() {
		for _, e := range b.declared {
			if e.Tag() == dwarf.TagImportedModule && namespace == "" {
				add(e)
			}
		}
	}
	within := splitScope(namespace)
	for m := range s.ownIndex().Find("", index.Directive, within, false) {
		if f.pathOf(m.Entry).matches(within, true, names.Same) {
			add(m.Entry)
		}
	}
	return list
}

// Names yields, in no order and with repeats, the names in a namespace, without template arguments.
// They are valid only until the next is yielded.
func (f *File) Names(ctx context.Context, scope string, want debuginfo.Want) iter.Seq[string] {
	return func(yield func(string) bool) {
		x, err := f.indexed(ctx)
		if err != nil {
			return
		}
		for m := range x.Distinct(kindsOf(want), splitScope(scope)) {
			if !yield(names.Base(m.Name())) {
				return
			}
		}
	}
}

// HasNamespaces reports whether the file has any, and so whether names may be qualified.
func (f *File) HasNamespaces(ctx context.Context) bool {
	x, err := f.indexed(ctx)
	if err != nil {
		return false
	}
	for m := range x.All(index.Namespace | index.Function) {
		if m.Kind == index.Namespace || languageOf(m.Entry) == types.LangCXX {
			return true
		}
	}
	return false
}
