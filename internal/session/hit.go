package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dbg/dbg/expr"
	"github.com/dbg/dbg/internal/fault"
	"github.com/dbg/dbg/process"
)

// reaction is what breakpoints and watchpoints share: their options and their count of hits.
type reaction struct {
	options   StopOptions
	trigger   process.Trigger
	log       []logPart
	condition sourceCondition
}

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

// Options returns the options, with what is left of the ignore count.
func (r *reaction) Options() StopOptions {
	opts := r.options
	opts.Ignore = r.trigger.Ignore
	return opts
}

// Hits counts the hits in the present run, ignored ones too.
func (r *reaction) Hits() int { return r.trigger.Hits }

// Ignore lets the next hits go by. Unlike a change of options, it leaves compiled code in place.
func (r *reaction) Ignore(hits int) { r.trigger.Ignore = hits }

func (s *Session) setOptions(r *reaction, opts StopOptions) error {
	log, err := parseLog(opts.Log)
	if err != nil {
		return err
	}
	if opts.Ignore < 0 {
		return errors.New("an ignore count cannot be negative")
	}
	s.setCondition(&r.condition, opts.Condition)
	opts.Condition = r.condition.text
	r.options, r.log = opts, log
	r.trigger.Ignore, r.trigger.Thread = opts.Ignore, opts.Thread
	r.trigger.GoesOn = opts.AutoContinue || log != nil
	return nil
}

// onHit does what the options ask for, and reports whether to stop. b is nil for a watchpoint.
func (s *Session) onHit(ctx context.Context, stop *process.Stop, r *reaction, b *Breakpoint, remove func() error) (stops bool) {
	selected := s.selection
	s.hits++
	s.pipes.flush()
	s.selectStop(stop)
	defer func() {
		s.hits--
		s.selection = selected
	}()

	if s.hits > maxNestedHits {
		s.warn("hits are nested more than %d deep; does a breakpoint's work reach the breakpoint again?", maxNestedHits)
		return true
	}
	return !s.guard(func() { stops = s.react(ctx, stop, r, b, remove) }) || stops
}

const maxNestedHits = 16

func (s *Session) react(ctx context.Context, stop *process.Stop, r *reaction, b *Breakpoint, remove func() error) bool {
	opts := r.options
	stops := !opts.AutoContinue && r.log == nil
	if r.log != nil {
		// Ctrl-C takes effect after the hit, rather than spoiling its line.
		s.notify(Event{Kind: LogMessage, Breakpoint: b, Text: s.logMessage(context.WithoutCancel(ctx), r.log)})
	}
	if opts.Callback != nil {
		wanted, err := opts.Callback(ctx, stop)
		if err != nil {
			s.warn("the callback failed: %v", err)
			return true
		}
		if !wanted {
			return false
		}
	}
	if opts.OneShot {
		if err := remove(); err != nil {
			s.warn("%v", err)
		}
	}
	if len(opts.Commands) > 0 && s.config.RunCommands != nil {
		if verdict := s.config.RunCommands(ctx, opts.Commands); verdict != AsSet {
			return verdict == Stay || ctx.Err() != nil
		}
	}
	return stops
}

// InHit reports whether a breakpoint's commands or callback are running.
func (s *Session) InHit() bool { return s.hits > 0 }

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

// A logPart is literal text, then an expression if that is not empty.
type logPart struct{ text, expression string }

// parseLog splits a logpoint's message. {{ and }} stand for braces.
func parseLog(message string) ([]logPart, error) {
	var parts []logPart
	var text strings.Builder
	for i := 0; i < len(message); i++ {
		switch c := message[i]; {
		case (c == '{' || c == '}') && i+1 < len(message) && message[i+1] == c:
			text.WriteByte(c)
			i++
		case c == '{':
			end := closingBrace(message, i)
			if end < 0 || strings.TrimSpace(message[i+1:end]) == "" {
				return nil, fmt.Errorf("the { at column %d of the log message needs an expression and a }; write {{ for a brace", i+1)
			}
			parts = append(parts, logPart{text.String(), message[i+1 : end]})
			text.Reset()
			i = end
		default:
			text.WriteByte(c)
		}
	}
	if text.Len() > 0 {
		parts = append(parts, logPart{text: text.String()})
	}
	return parts, nil
}

// closingBrace finds the brace that matches the one at open, passing over literals.
func closingBrace(text string, open int) int {
	depth, quote := 0, byte(0)
	for i := open; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == '\\':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

func (s *Session) logMessage(ctx context.Context, parts []logPart) string {
	var line []byte
	for _, part := range parts {
		if line = append(line, part.text...); part.expression == "" {
			continue
		}
		if v, err := s.Value(ctx, part.expression); err != nil {
			message, _, _ := strings.Cut(err.Error(), "\n") // a hit makes one line
			line = fmt.Appendf(line, "<error: %s>", message)
		} else {
			line = s.formatter.AppendInline(line, v, s.FormatOptions())
		}
	}
	return string(line)
}
