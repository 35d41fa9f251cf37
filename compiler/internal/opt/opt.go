// Package opt holds the machine-independent passes over IR, and the table that orders them.
//
// Every pass takes valid IR with no unreachable blocks, leaves it so, and reports
// truthfully whether it changed anything: analyses are kept until one has.
// Run may be called concurrently on different modules.
package opt

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/dbg/dbg/internal/ir"
)

// Config tells the optimizer about the target, and how to run.
type Config struct {
	// VectorBytes is the size of a vector register; 0 turns the vectorizer off.
	VectorBytes int
	// Legal reports whether the target has a vector operation. Nil accepts all.
	Legal func(VectorOp) bool
	// Bisect, if not nil, limits and records the optional passes.
	Bisect *Bisect
	// Verify checks the IR at the start and after each pass, as does DBG_VERIFY_IR=1 in the environment.
	Verify bool
}

// A VectorOp is an instruction that the vectorizer would like to emit.
// It takes loads, stores, splats and phis for granted.
type VectorOp struct {
	Op   ir.Op
	Type ir.Type // of the result
	From ir.Type // of the operands of a cast or comparison; otherwise Type
}

// Bisect finds a miscompiling pass by running only the first Limit optional ones.
type Bisect struct {
	Limit int
	Log   []Step // every optional pass, in order
}

// A Step is one optional pass over one function.
type Step struct {
	Pass, Func string
	Ran        bool
}

// admit records an optional pass and reports whether it may run.
func (b *Bisect) admit(pass, fn string) bool {
	if b == nil {
		return true
	}
	ran := len(b.Log) < b.Limit
	b.Log = append(b.Log, Step{pass, fn, ran})
	return ran
}

// Run optimizes m in place. Afterwards it has no hints, unreachable blocks or Available bodies.
func Run(ctx context.Context, m *ir.Module, config Config) error {
	if config.Verify = config.Verify || verifyAlways(); config.Verify {
		if err := ir.Verify(m); err != nil {
			return err
		}
	}
	u := newUnit(ctx, m, config)
	m.RemoveUnused()
	for _, f := range u.calleesFirst() {
		if err := f.run(early); err != nil {
			return err
		}
		f.cost, f.inlinable = inlineCost(f.Func)
		f.size = countInstrs(f.Func)
	}
	dropAvailableBodies(m)
	m.RemoveUnused()
	for _, body := range m.Funcs() {
		f := u.funcs[body.Sym]
		f.keepForLinking()
		if err := f.run(late); err != nil {
			return err
		}
	}
	return nil
}

var verifyAlways = sync.OnceValue(func() bool { return os.Getenv("DBG_VERIFY_IR") != "" })

// A unit is a module on its way through the optimizer.
type unit struct {
	Config
	ctx     context.Context
	module  *ir.Module
	funcs   map[*ir.Symbol]*function
	scratch scratch

	room int // how many more instructions inlining may add
}

func newUnit(ctx context.Context, m *ir.Module, config Config) *unit {
	u := &unit{Config: config, ctx: ctx, module: m, funcs: map[*ir.Symbol]*function{}, room: moduleGrowth}
	for _, body := range m.Funcs() {
		body.RemoveUnreachable()
		u.funcs[body.Sym] = &function{Func: body, unit: u}
		u.room += body.NumValues()
	}
	return u
}

// A function is a body with the analyses that are still true of it.
type function struct {
	*ir.Func
	unit *unit

	mentions  int  // of its symbol in the module, before inlining
	inlinable bool // known once the early passes are done
	cost      int  // of inlining it
	size      int  // in instructions, then
	phiCost   int  // spent by promotion so far
	tangled   bool // its dominance frontiers are too large to work with

	idle    []*pass // passes that found nothing to do since the last change
	dom     *ir.DomTree
	loops   *ir.Loops
	aliases *aliases
}

func (f *function) domTree() *ir.DomTree {
	if f.dom == nil {
		f.dom = ir.NewDomTree(f.Func)
	}
	return f.dom
}

func (f *function) loopNest() *ir.Loops {
	if f.loops == nil {
		f.loops = ir.FindLoops(f.domTree())
	}
	return f.loops
}

func (f *function) aliasing() *aliases {
	if f.aliases == nil {
		f.aliases = findEscapes(f)
	}
	return f.aliases
}

// edgesChanged forgets what depends on the control-flow graph.
func (f *function) edgesChanged() { f.dom, f.loops = nil, nil }

func (f *function) run(stages []stage) error {
	var err error
	some := func(passes []*pass) (changed bool) {
		for i := 0; i < len(passes) && err == nil; i++ {
			var did bool
			did, err = f.apply(passes[i])
			changed = changed || did
		}
		return changed
	}
	for _, s := range stages {
		again := s.leading == nil || some(s.leading)
		for round := 1; again; round++ {
			some(s.passes)
			again = round < maxRounds && some(s.reshaping)
		}
	}
	return err
}

// maxShapedSize is the size of function beyond which the loop passes, which multiply it, are left out.
const maxShapedSize = 200_000

func (f *function) hasLoopsToShape() bool {
	return len(f.Blocks) > 1 && f.size <= maxShapedSize && !f.tangled && len(f.loopNest().All) > 0
}

func (f *function) apply(p *pass) (changed bool, err error) {
	if slices.Contains(f.idle, p) || p.loops && !f.hasLoopsToShape() {
		return false, nil
	}
	if ctx := f.unit.ctx; ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	if !p.required && !f.unit.Bisect.admit(p.name, f.Sym.Name) {
		return false, nil
	}
	if changed = p.run(f); changed {
		f.idle, f.aliases = f.idle[:0], nil
		if !p.keepsEdges {
			f.edgesChanged()
		}
	} else {
		f.idle = append(f.idle, p)
	}
	if f.unit.Verify {
		if err := f.Verify(); err != nil {
			return changed, fmt.Errorf("after the pass %q: %w", p.name, err)
		}
	}
	return changed, nil
}
