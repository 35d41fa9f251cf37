package container

import "github.com/dbg/dbg/internal/types"

// object is a record under recognition. A member that is not found sets
// failed, so that a recognizer can be written without checks.
type object struct {
	record *types.Record
	failed bool
}

// place is a subobject.
type place struct {
	offset int64
	typ    types.Type
}

func (p place) word() Member { return word(p.offset) }

func (p place) member() Member {
	size, _ := types.Sizeof(p.typ)
	return Member{p.offset, min(max(size, 1), 8)}
}

func (o *object) whole() place { return place{typ: o.record} }

// search finds the shallowest subobject below from that match accepts. The
// name is empty for a base class.
func search(from place, match func(name string, p place) bool) (place, bool) {
	queue := []place{from}
	for i := 0; i < len(queue) && i < 512; i++ {
		r := types.As[*types.Record](queue[i].typ)
		if r == nil || r.Body() == nil {
			continue
		}
		for _, f := range r.Body().Fields {
			p := place{queue[i].offset + f.Offset, f.Type}
			if match(f.Name, p) {
				return p, true
			}
			queue = append(queue, p)
		}
		for _, b := range r.Body().Bases {
			if p := (place{queue[i].offset + b.Offset, b.Type}); b.Virtual {
				continue
			} else if match("", p) {
				return p, true
			} else {
				queue = append(queue, p)
			}
		}
	}
	return place{typ: types.Void}, false
}

func lookup(from place, names ...string) (place, bool) {
	for _, want := range names {
		if p, ok := search(from, func(name string, _ place) bool { return name == want }); ok {
			return p, true
		}
	}
	return place{typ: types.Void}, false
}

// within finds a member below from by the first of the names that it has.
func (o *object) within(from place, names ...string) place {
	p, ok := lookup(from, names...)
	o.failed = o.failed || !ok
	return p
}

func (o *object) find(names ...string) place { return o.within(o.whole(), names...) }

func (o *object) has(name string) bool {
	_, ok := lookup(o.whole(), name)
	return ok
}

// templateArg returns an argument of t or, as gcc leaves them out of some
// classes, of its first base.
func templateArg(t types.Type, i int) (types.TemplateArg, bool) {
	for range types.MaxDepth {
		r := types.As[*types.Record](t)
		if r == nil || r.Body() == nil {
			break
		}
		if args := r.Body().TemplateArgs; i < len(args) {
			return args[i], args[i].Type != nil
		} else if len(args) > 0 || len(r.Body().Bases) == 0 {
			break
		}
		t = r.Body().Bases[0].Type
	}
	return types.TemplateArg{Type: types.Void}, false
}

func (o *object) argOf(t types.Type, i int) types.TemplateArg {
	arg, ok := templateArg(t, i)
	if !ok {
		o.failed, arg.Type = true, types.Void
	}
	return arg
}

func (o *object) arg(i int) types.Type { return o.argOf(o.record, i).Type }

// argIs reports whether argument i is an instance of a template of the standard library.
func (o *object) argIs(i int, template string) bool {
	arg, _ := templateArg(o.record, i)
	r := types.As[*types.Record](arg.Type)
	return r != nil && r.TemplateName() == template && isStd(r.Scope)
}

func (o *object) pointee(p place) types.Type {
	if ptr := types.As[*types.Pointer](p.typ); ptr != nil {
		return ptr.Elem
	}
	o.failed = true
	return types.Void
}

func (o *object) sizeof(t types.Type) int64 {
	size, ok := types.Sizeof(t)
	o.failed = o.failed || !ok
	return size
}

// behind returns the offset of an element that follows a node's header.
func behind(header int64, elem types.Type) int64 {
	align := types.Alignof(elem)
	return (header + align - 1) / align * align
}

func (o *object) contiguous(kind Kind, elem types.Type, data, size Formula) *Model {
	return &Model{Kind: kind, Elem: elem, Size: size, Contiguous: true, At: add(data, mul(Subscript{}, o.sizeof(elem)))}
}
