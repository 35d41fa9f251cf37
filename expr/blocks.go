package expr

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"weak"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/container"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// A block is memory in the program that outlives its expression: a $ variable,
// or a result with a destructor. It is freed once neither side can reach it.
type block struct {
	addr  uint64
	bytes int64 // with what the object owns, as far as that is known
	// shared is set once the program may hold an address in the block. Then it stays.
	shared bool
	lease  weak.Pointer[lease]

	object types.Type    // what must be destroyed first, or nil
	madeAt *process.Stop // the object was
}

// A lease is the process, as the memory of the values that lie in a block.
// Values travel to the history, to scripts and to editors, and give no notice
// when they are dropped. So the garbage collector tells when the last is gone.
type lease struct {
	*process.Process
	*block
}

// Blocks are swept after this many new ones, or this many bytes.
const (
	sweepCount = 1000
	sweepBytes = 16 << 20
)

// blocks lists those of the process that may yet be freed.
type blocks struct {
	all      []*block
	newCount int
	newBytes int64
	overdue  bool // the last sweep found objects that it could not destroy then
}

func (e *Evaluator) newLease(b *block) *lease {
	l := &lease{e.process, b}
	b.lease = weak.Make(l)
	e.blocks.all = append(e.blocks.all, b)
	e.blocks.newCount++
	e.blocks.newBytes += b.bytes
	return l
}

// keepObject returns the result that was constructed at addr.
func (x *execution) keepObject(addr uint64) value.Value {
	result := x.code.unit.Result
	b := &block{addr: addr, madeAt: x.process.Stop()}
	if b.bytes = result.Size(); result.Owned {
		b.object = result.Type
		b.bytes += x.ownedBytes(value.InMemory(x.process, result.Type, addr), 0)
	}
	return value.InMemory(x.newLease(b), result.Type, addr)
}

// ownedBytes adds up the elements of the containers in v, though not what those own in turn.
func (x *execution) ownedBytes(v value.Value, depth int) (bytes int64) {
	const maxDepth = 4
	if model := container.Of(v.Type); model != nil && model.Size != nil {
		length, err := x.apply(context.WithoutCancel(x.ctx), nil, "$.size()", v)
		if err != nil {
			return 0
		}
		n, _ := length.Int()
		size, _ := types.Sizeof(model.Elem)
		return min(max(n, 0), value.MaxBytes) * min(size, value.MaxBytes)
	}
	if r := types.As[*types.Record](v.Type); r != nil && r.Tag != types.Union && ownsResources(r) && depth < maxDepth {
		for _, f := range r.Body().Fields {
			bytes += x.ownedBytes(v.Field(f), depth+1)
		}
	}
	return bytes
}

// apply evaluates a C++ text of the engine's own, in which $ stands for v.
func (e *Evaluator) apply(ctx context.Context, frame *process.Frame, text string, v value.Value) (value.Value, error) {
	saved := e.history
	defer func() { e.history = saved }()
	e.history = history{results: []result{{Value: v.Named("$0"), run: e.run}}}
	opts := Options{Language: "c++", Timeout: helperTimeout}
	if frame == nil {
		opts.Engine = Interpreter
	}
	c, err := e.compile(ctx, e.at(frame), Source{Text: text}, plugin.Expression, opts)
	if err != nil {
		return value.Value{}, err
	}
	defer c.release(ctx)
	return c.execute(ctx, frame, opts)
}

// sweep frees the blocks that are out of reach, if enough are new. Destructors
// run only if mayDestroy is set, which says that the user has just had the
// program construct an object: at another time, it may be inside its allocator.
func (e *Evaluator) sweep(ctx context.Context, frame *process.Frame, mayDestroy bool) {
	due := e.blocks.newCount >= sweepCount || e.blocks.newBytes >= sweepBytes || e.blocks.overdue && mayDestroy
	if !due || e.canRun(frame) != nil {
		return
	}
	e.blocks.newCount, e.blocks.newBytes, e.blocks.overdue = 0, 0, false
	runtime.GC()
	e.blocks.all = slices.DeleteFunc(e.blocks.all, func(b *block) bool {
		switch {
		case b.shared:
			return true
		case b.lease.Value() != nil:
			return false
		case b.object == nil:
		case !mayDestroy || ctx.Err() != nil:
			e.blocks.overdue = true
			return false
		case b.madeAt != e.process.Stop() && !isSelfContained(b.object, 0):
			return true // what its destructor uses may be gone
		default:
			_, err := e.apply(context.WithoutCancel(ctx), frame, "typedef decltype($) T; $.~T()", value.InMemory(e.process, b.object, b.addr))
			if _, rejected := errors.AsType[*Error](err); err != nil {
				mayDestroy = rejected // after a fault or a timeout, run no more
				return true
			}
		}
		e.process.Free(b.addr)
		return true
	})
}

// selfContained lists the library's templates whose destructors only destroy elements and free memory.
var selfContained = []string{
	"basic_string", "vector", "deque", "list", "forward_list", "array", "pair", "tuple", "optional", "variant",
	"set", "multiset", "map", "multimap", "unordered_set", "unordered_multiset", "unordered_map", "unordered_multimap",
	"unique_ptr", "default_delete",
}

// isSelfContained reports whether destroying an object of type t touches nothing but what it owns.
func isSelfContained(t types.Type, depth int) bool {
	const maxDepth = 8
	if array := types.As[*types.Array](t); array != nil {
		return depth < maxDepth && isSelfContained(array.Elem, depth+1)
	}
	r := types.As[*types.Record](t)
	switch {
	case r == nil:
		return true
	case container.IsStd(r, "allocator"), container.IsStd(r, "char_traits"): // often only declared
		return true
	case r.Body() == nil || r.Body().Dynamic || depth > maxDepth:
		return false
	}
	body := r.Body()
	inner := func(t types.Type) bool { return isSelfContained(t, depth+1) }
	if slices.ContainsFunc(selfContained, func(name string) bool { return container.IsStd(r, name) }) {
		return !slices.ContainsFunc(body.TemplateArgs, func(a types.TemplateArg) bool { return !inner(a.Type) || isUsersPolicy(a) })
	}
	return !slices.ContainsFunc(body.Methods, func(m types.Method) bool { return m.Name == "~"+r.TemplateName() && !m.Artificial && !m.Defaulted }) &&
		!slices.ContainsFunc(body.Bases, func(b types.Base) bool { return !inner(b.Type) }) &&
		!slices.ContainsFunc(body.Fields, func(f types.Field) bool { return !inner(f.Type) })
}

// isUsersPolicy reports whether a is an allocator or a deleter other than the default, and so may do anything.
func isUsersPolicy(a types.TemplateArg) bool {
	r := types.As[*types.Record](a.Type)
	return (strings.HasPrefix(a.Name, "_Alloc") || a.Name == "_Dp") &&
		(r == nil || !container.IsStd(r, "allocator") && !container.IsStd(r, "default_delete"))
}
