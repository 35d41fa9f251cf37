package expr

import (
	"context"
	"errors"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// A repeated is a text that runs many times, and is compiled once for each place.
type repeated struct {
	*Evaluator
	text    string
	mode    plugin.Mode
	options func() Options

	sites map[site]*compiled
	state state // in which the sites were compiled
}

// A site identifies a place. Only the scopes that debug information describes can be compared.
type site struct {
	pc    uint64
	scope *program.Scope
}

func siteOf(where *program.Scope) site {
	if where.Function == nil {
		return site{pc: where.PC}
	}
	return site{scope: where}
}

// A state changes whenever a name may have changed its meaning.
type state struct {
	generation                     uint64
	run, definitions, declarations int
}

// evaluate runs the text in a frame.
func (r *repeated) evaluate(ctx context.Context, frame *process.Frame) (value.Value, error) {
	at, opts := r.at(frame), r.options()
	opts.StopAtBreakpoints, opts.StayOnError, opts.Bisect = false, false, nil
	if r.state != r.currentState() {
		r.release(ctx)
	}
	c := r.sites[siteOf(at.where)]
	// While the text is in a call on one thread, another may arrive. That needs code linked for its own frame.
	if reentered := c != nil && c.running; c == nil || reentered {
		var err error
		if c, err = r.compile(ctx, at, Source{Text: r.text}, r.mode, opts); err != nil {
			return value.Value{}, err
		}
		if reentered || c.scope.transient || len(c.scope.declared) > 0 {
			defer c.release(ctx)
		} else {
			r.keep(at.where, c)
		}
	}
	return c.execute(ctx, frame, opts)
}

func (r *repeated) currentState() state {
	return state{r.program.Generation(), r.run, len(r.definitions.all), r.declarations}
}

func (r *repeated) keep(where *program.Scope, c *compiled) {
	if r.sites == nil {
		r.sites = map[site]*compiled{}
	}
	r.sites[siteOf(where)], r.state = c, r.currentState()
}

func (r *repeated) release(ctx context.Context) {
	for _, c := range r.sites {
		c.release(ctx)
	}
	r.sites = nil
}

// A Condition is the condition of a breakpoint or watchpoint, at any number of sites.
type Condition struct{ repeated repeated }

// Condition returns a condition that is compiled for each site when it is first reached.
func (e *Evaluator) Condition(text string, options func() Options) *Condition {
	return &Condition{repeated{Evaluator: e, text: text, mode: plugin.Condition, options: options}}
}

// Check reports why the condition does not compile at a site, or returns nil.
func (c *Condition) Check(ctx context.Context, where *program.Scope) error {
	r := &c.repeated
	code, err := r.compile(ctx, place{where: where}, Source{Text: r.text}, r.mode, r.options())
	if err != nil && code != nil && code.scope.transient {
		return nil // it needs the size of an array, which only a frame has
	}
	return err
}

// Holds evaluates the condition in a frame.
func (c *Condition) Holds(ctx context.Context, frame *process.Frame) (bool, error) {
	v, err := c.repeated.evaluate(ctx, frame)
	if err != nil {
		return false, err
	}
	if v.Type == nil {
		return false, errors.New("the condition has no value")
	}
	var truth [1]byte
	err = v.ReadAt(truth[:], 0)
	return truth[0] != 0, err
}

// Release frees the code that the condition has in the program. It can still be used.
func (c *Condition) Release(ctx context.Context) { c.repeated.release(ctx) }
