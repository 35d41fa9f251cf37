package session

import (
	"context"
	"errors"

	"github.com/dbg/dbg/expr"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// injector returns what does a breakpoint's work inside the program, or nil if every arrival needs the debugger.
func (s *Session) injector(b *Breakpoint) process.Injector {
	opts := b.options
	p := expr.Probe{Condition: opts.Condition}
	if parts := b.log; parts != nil && opts.Callback == nil && !opts.OneShot && len(opts.Commands) == 0 {
		for _, part := range parts {
			if part.expression != "" {
				p.Fields = append(p.Fields, part.expression)
			}
		}
		format := s.FormatOptions()
		var line []byte
		p.Log = func(values []value.Value) {
			line = line[:0]
			for _, part := range parts {
				if line = append(line, part.text...); part.expression != "" {
					line, values = s.formatter.AppendInline(line, values[0], format), values[1:]
				}
			}
			s.notify(Event{Kind: LogMessage, Breakpoint: b, Text: string(line)})
		}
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
