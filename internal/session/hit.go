package session

import (
	"context"
	"errors"

	"github.com/dbg/dbg/process"
)

// reaction is what breakpoints and watchpoints share: their options and their count of hits.
type reaction struct {
	options   StopOptions
	trigger   process.Trigger
	log       []logPart
	condition sourceCondition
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
