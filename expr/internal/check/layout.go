package check

import (
	"slices"

	"github.com/dbg/dbg/internal/types"
)

// isEmpty reports whether a class has no data, in its bases either.
func isEmpty(r *types.Record) bool {
	for part := range reachable(r, isAnonymous) {
		if len(part.Body().Fields) > 0 {
			return false
		}
	}
	return r.Body() != nil && r.Body().Size <= 1
}

// usedSize returns where the last member of a class ends, those of its bases included.
func usedSize(r *types.Record) (size int64) {
	body := r.Body()
	for path := range allBases(r) {
		virtual, offset := path.subobject()
		if base := recordOf(path.end()); virtual != "" || base == nil || base.Body() == nil {
			return body.Size
		}
		size = max(size, offset+endOfFields(recordOf(path.end()).Body()))
	}
	return min(max(size, endOfFields(body)), body.Size)
}

func endOfFields(body *types.Body) (end int64) {
	for _, f := range body.Fields {
		size, _ := types.Sizeof(f.Type)
		if f.BitSize != 0 {
			size = (f.BitOffset + f.BitSize + 7) / 8
		}
		end = max(end, f.Offset+size)
	}
	return end
}

// dataSize is where a derived class may put its own members: in a base's tail padding, unless that is plain old data.
func (c *Checker) dataSize(r *types.Record) (size int64) {
	if !c.anyPart(r, c.isMoreThanData) {
		return r.Body().Size
	}
	for _, b := range basesOf(r) {
		if base := recordOf(b.Type); !isEmpty(base) {
			size = max(size, b.Offset+c.dataSize(base))
		}
	}
	return max(size, endOfFields(r.Body()))
}

// isMoreThanData reports whether r itself has what a C++98 POD may not.
func (c *Checker) isMoreThanData(r *types.Record) bool {
	body := r.Body()
	special := func(f *function) bool {
		return isProvided(f) && (f.isConstructor() || f.name == "operator=" && copies(f))
	}
	return body.NonTrivial || len(body.Bases) > 0 || classOf(r) != nil && classOf(r).hidesData || c.hasDefaults(r) ||
		slices.ContainsFunc(body.Fields, func(f types.Field) bool { return f.Access != types.Public || referenceOf(f.Type) != nil }) ||
		slices.ContainsFunc(c.methodsWhere(r, func(string) bool { return true }), special)
}

// completeClass lays out a C++ class by the Itanium ABI.
func (c *Checker) completeClass(r *types.Record, members []types.Member, options types.LayoutOptions) {
	cl := classOf(r)
	var primary *types.Record
	for _, b := range cl.bases {
		if base := recordOf(b.Type); base.Body().Dynamic && primary == nil {
			primary = base
		}
	}
	dynamic := c.assignSlots(cl, primary)
	var vptr []types.Field
	switch {
	case primary != nil:
		options.Start = c.dataSize(primary)
	case dynamic:
		vptr = append(vptr, types.Field{Name: "_vptr", Type: voidPointer, Artificial: true})
		options.Start, options.Align = types.PointerSize, max(options.Align, types.PointerSize)
	}
	nonTrivial := dynamic
	for i, b := range cl.bases {
		base, align := recordOf(b.Type), types.Alignof(b.Type)
		if base != primary && !isEmpty(base) {
			cl.bases[i].Offset = (options.Start + align - 1) / align * align
			options.Start = cl.bases[i].Offset + c.dataSize(base)
		}
		options.Align, nonTrivial = max(options.Align, align), nonTrivial || isNonTrivial(base)
	}
	if len(members) > 0 && options.Start == 0 && slices.ContainsFunc(cl.bases, func(b types.Base) bool { return relatedTo(elementType(members[0].Type), b.Type) }) {
		options.Start = 1 // Two objects of one type may not share an address, though they are empty.
	}
	special := func(f *function) bool { return isProvided(f) && (f.isDestructor() || f.isConstructor() && copies(f)) }

	body := c.model.Layout(members, options)
	body.Size = max(body.Size, body.Align)
	body.Bases, body.Fields, body.Dynamic = cl.bases, append(vptr, body.Fields...), dynamic
	body.NonTrivial = nonTrivial || slices.ContainsFunc(cl.methods, special) ||
		slices.ContainsFunc(members, func(m types.Member) bool { return isNonTrivial(m.Type) })
	body.Decl.Line = c.nextSerial() // It tells unnamed classes apart.
	r.Define(body)
	for _, base := range cl.inherits {
		for _, g := range c.constructors(base, true) {
			if g.template == nil && !copies(g) && len(g.typ.Params) > 0 {
				f := &function{name: r.TemplateName(), class: r, typ: g.typ, explicit: g.explicit, defaults: g.defaults, home: g.home, inherited: g}
				cl.methods = mergeFunctions(cl.methods, []*function{f})
			}
		}
	}
}
