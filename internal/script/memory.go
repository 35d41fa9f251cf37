package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"runtime/metrics"
	"strings"
	"time"

	starlarkjson "go.starlark.net/lib/json"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
)

// maxMemory is how much a script may add to dbg's heap until it asks for more, and in any one step. It leaves
// room to be passed several times over, as when a dictionary grows its table, before that is noticed.
// A million of the program's values fit.
const maxMemory = 384 << 20

var errMemory = fmt.Errorf("one value of the script needs more than %d MiB of memory", maxMemory>>20)

// A memoryGuard ends a script that grows without bound. Starlark keeps
// no account of its own, so this looks at the heap between steps.
type memoryGuard struct {
	limit  int64
	looked time.Time
	seen   int64 // the heap's size then
	base   int64 // the part of it that is not the script's; 0 until the first look, which most callbacks are too brief for
}

// reset counts from now on.
func (g *memoryGuard) reset() { g.looked, g.base = time.Now(), 0 }

func (g *memoryGuard) isDue() bool { return time.Since(g.looked) >= time.Millisecond }

func (g *memoryGuard) look() {
	if g.looked, g.seen = time.Now(), heapSize(); g.base == 0 || g.base > g.seen {
		g.base = g.seen
	}
}

func (g *memoryGuard) watch(thread *starlark.Thread) {
	thread.SetLocal(memoryKey, g)
	thread.SetMaxExecutionSteps(1)
	thread.OnMaxSteps = func(thread *starlark.Thread) {
		if g.isDue() && g.exceeded() {
			thread.Cancel(fmt.Sprintf("the script needs more than %d MiB of memory; set_memory_limit(MIB) allows more", g.limit>>20))
		}
	}
}

func (g *memoryGuard) exceeded() bool {
	if g.look(); g.seen < g.base+g.limit*5/4 { // the margin keeps collections apart
		return false
	}
	runtime.GC()
	g.look()
	return g.seen > g.base+g.limit
}

// excuse is called when the debugger hands control to the script, with a result or with nil. A leap of
// the heap meanwhile, but for the result, is symbols or an index, which are not the script's memory.
func (g *memoryGuard) excuse(result starlark.Value) {
	const leap = 2 << 20
	if g.base == 0 || !g.isDue() {
		return
	}
	grown := heapSize() - g.seen
	switch result.(type) {
	case starlark.String, starlark.Bytes:
		grown -= int64(starlark.Len(result))
	}
	if grown > leap {
		g.base, g.seen = g.base+grown, g.seen+grown
	}
}

func (g *memoryGuard) setLimit(c *call) (starlark.Value, error) {
	var mebibytes uint32
	err := c.unpack("mebibytes", &mebibytes)
	if err == nil {
		g.limit = int64(max(mebibytes, 1)) << 20
	}
	return nil, err
}

func heapSize() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// elementSize is that of one slot of a list.
const elementSize = 16

// maxFactorBits keeps a product, which nothing can interrupt, to a fraction of a second.
const maxFactorBits = 1 << 22

// checkRepeat refuses a sequence * count that would pass the limit in one step.
func checkRepeat(sequence, count starlark.Value) error {
	n, err := starlark.AsInt32(count)
	if factor, isInt := count.(starlark.Int); isInt && err != nil && factor.BigInt().BitLen() > maxFactorBits {
		return fmt.Errorf("an integer of more than %d bits cannot be multiplied", maxFactorBits)
	}
	if err != nil || n < 2 {
		return nil
	}
	size := 0
	switch sequence.(type) {
	case starlark.String, starlark.Bytes:
		size = starlark.Len(sequence)
	case *starlark.List, starlark.Tuple:
		size = starlark.Len(sequence) * elementSize
	}
	if size > maxMemory/n {
		return errMemory
	}
	return nil
}

// boundedCollectors returns the built-in functions that store all the elements of a
// sequence, made to refuse one such as range(1 << 30) that would pass the limit in one step.
func boundedCollectors() starlark.StringDict {
	bounded := starlark.StringDict{}
	for _, name := range []string{"enumerate", "list", "reversed", "set", "sorted", "tuple", "zip"} {
		bounded[name] = checked(starlark.Universe[name], func(arg starlark.Value) error {
			if starlark.Len(arg) > maxMemory/(2*elementSize) {
				return errMemory
			}
			return nil
		})
	}
	return bounded
}

// boundedJSON returns the json module, with a decoder that refuses text nested deep enough to overflow the stack.
func boundedJSON() starlark.Value {
	members := maps.Clone(starlarkjson.Module.Members)
	members["decode"] = checked(members["decode"], func(arg starlark.Value) error {
		var nothing struct{}
		if text, ok := arg.(starlark.String); ok {
			if err, bad := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), &nothing)); bad && strings.Contains(err.Error(), "depth") {
				return fmt.Errorf("json.decode: %w", err)
			}
		}
		return nil
	})
	return &starlarkstruct.Module{Name: "json", Members: members}
}

// checked returns a built-in function that has its first argument checked.
func checked(f starlark.Value, check func(starlark.Value) error) starlark.Value {
	builtin := f.(*starlark.Builtin)
	return starlark.NewBuiltin(builtin.Name(), func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		if len(args) > 0 {
			if err := check(args[0]); err != nil {
				return nil, err
			}
		}
		return builtin.CallInternal(thread, args, kwargs)
	})
}
