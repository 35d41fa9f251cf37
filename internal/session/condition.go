package session

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/dbg/dbg/expr"
	"github.com/dbg/dbg/internal/fault"
	"github.com/dbg/dbg/process"
)

// A sourceCondition is a condition's text with its code. The zero value is none.
type sourceCondition struct {
	text     string
	compiled *expr.Condition
}

func (s *Session) setCondition(c *sourceCondition, text string) {
	if text = strings.TrimSpace(text); text == c.text {
		return
	}
	c.release()
	if *c = (sourceCondition{text: text}); text != "" {
		c.compiled = s.evaluator.Condition(text, s.ExprOptions)
	}
}

// release frees what was compiled into the program.
func (c sourceCondition) release() {
	if c.compiled != nil {
		c.compiled.Release(context.Background())
	}
}

// A guardedCondition fails, and so stops the program, if evaluating it meets a bug.
type guardedCondition struct{ process.Condition }

func (c guardedCondition) Holds(ctx context.Context, f *process.Frame) (bool, error) {
	return fault.Get(func() (bool, error) { return c.Condition.Holds(ctx, f) })
}

// siteCondition is a breakpoint's condition at one location.
type siteCondition struct {
	*expr.Condition
	session  *Session
	location *Location
	// skipped is why the condition has no meaning here, though it has at another location.
	skipped error
}

// Holds never stops in a template instance for which the condition does not compile, if it does for another.
func (c *siteCondition) Holds(ctx context.Context, f *process.Frame) (bool, error) {
	if c.skipped != nil {
		return false, nil
	}
	holds, err := guardedCondition{c.Condition}.Holds(ctx, f)
	if _, rejected := errors.AsType[*expr.Error](err); !rejected || c.location.own.text != "" {
		return holds, err
	}
	if !slices.ContainsFunc(c.location.Breakpoint.Locations, func(other *Location) bool {
		return other != c.location && c.Check(ctx, c.session.program.ScopesAt(other.Site().Address)[0]) == nil
	}) {
		return false, err
	}
	c.skipped = err
	c.session.warn("breakpoint %s will not stop, as its condition does not compile in %s: %v", c.location, c.location.Site().Function, err)
	return false, nil
}

// ConditionErr says why the condition does not apply at this location, or returns nil.
func (l *Location) ConditionErr() error {
	if l.condition == nil {
		return nil
	}
	return l.condition.skipped
}

// injector returns what does a breakpoint's work inside the program, or nil if every arrival needs the debugger.
func (s *Session) injector(l *Location) process.Injector {
	b := l.Breakpoint
	opts := b.options
	p := expr.Probe{Condition: l.effectiveCondition().text, NeedsProgram: s.formatter.IsCustom}
	if parts := b.log; parts != nil && opts.Callback == nil && !opts.OneShot && len(opts.Commands) == 0 {
		for _, part := range parts {
			if part.expression != "" {
				p.Fields = append(p.Fields, part.expression)
			}
		}
		p.Log = (&logPrinter{session: s, breakpoint: b, parts: parts, format: s.FormatOptions()}).print
	}
	if p.Condition == "" && p.Log == nil && opts.Ignore == 0 && opts.Thread == (process.ThreadFilter{}) {
		return nil
	}
	return s.evaluator.Injector(p, s.ExprOptions)
}

// Placement returns nil if the location's condition and log message are evaluated in the program, and otherwise why not.
func (s *Session) Placement(ctx context.Context, l *Location) error {
	switch {
	case !s.settings.InjectConditions:
		return errors.New("target.inject-conditions is false")
	case s.process == nil:
		return l.point.Refusal()
	}
	return s.process.Placement(ctx, &l.point)
}
