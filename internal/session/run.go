package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/fault"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// ErrInHit is the error for resuming from a breakpoint's own commands or callback.
var ErrInHit = errors.New("the program cannot be resumed or ended from inside a breakpoint's commands")

// selection is the thread and frame that commands apply to.
type selection struct {
	thread     *process.Thread
	frameIndex int
}

// Process returns the process, or nil. After it has ended there is none.
func (s *Session) Process() *process.Process { return s.process }

// PID returns the id of the process or, if that has ended, of the last one.
func (s *Session) PID() int {
	if s.process != nil {
		return s.process.Target().Info().PID
	}
	return s.pid
}

// Thread returns the selected thread.
func (s *Session) Thread() (*process.Thread, error) {
	if s.thread == nil {
		return nil, ErrNoProcess
	}
	return s.thread, nil
}

// Frame returns the selected frame.
func (s *Session) Frame() (*process.Frame, error) {
	if s.thread == nil {
		return nil, ErrNoProcess
	}
	return s.thread.Frame(s.frameIndex)
}

// ThreadByIndex finds a live thread by its number.
func (s *Session) ThreadByIndex(index int) (*process.Thread, error) {
	if s.process == nil {
		return nil, ErrNoProcess
	}
	threads, err := s.process.Threads()
	if i := slices.IndexFunc(threads, func(t *process.Thread) bool { return t.Index == index }); i >= 0 {
		return threads[i], nil
	}
	return nil, errors.Join(err, fmt.Errorf("there is no thread #%d; 'thread list' shows them", index))
}

// SelectThread selects a thread, at its innermost frame.
func (s *Session) SelectThread(t *process.Thread) { s.selection = selection{thread: t} }

// SelectFrame selects a frame, and its thread.
func (s *Session) SelectFrame(f *process.Frame) { s.selection = selection{f.Thread, f.Index} }

func (s *Session) selectStop(stop *process.Stop) {
	if stop != nil && stop.Thread != nil {
		s.moment++
		s.SelectThread(stop.Thread)
	}
}

// settle takes note of where the process is after it has run.
func (s *Session) settle(stop *process.Stop) {
	s.pipes.flush()
	switch {
	case s.process == nil || s.hits > 0:
	case s.process.Ended():
		ending := s.process.Stop()
		if err := s.release(); err != nil {
			s.warn("%v", err)
		}
		s.ending = ending
	default:
		s.selectStop(stop)
	}
}

// resume runs one plan from the selected frame.
func (s *Session) resume(ctx context.Context, plan func(*process.Frame) (*process.Stop, error)) (*process.Stop, error) {
	if s.hits > 0 {
		return nil, ErrInHit
	}
	frame, err := s.Frame()
	if err != nil {
		s.settle(nil)
		return nil, err
	}
	s.running()
	// Even after a bug, the session has to learn where the process is.
	stop, err := fault.Get(func() (*process.Stop, error) {
		stop, err := plan(frame)
		for err == nil && stop.Reason == process.Exec && !s.settings.StopOnExec {
			stop, err = s.process.Continue(ctx)
		}
		return stop, err
	})
	s.settle(stop)
	return stop, err
}

// Continue runs the program until it stops or ends.
func (s *Session) Continue(ctx context.Context) (*process.Stop, error) {
	return s.resume(ctx, func(*process.Frame) (*process.Stop, error) { return s.process.Continue(ctx) })
}

// StepKind is a way to step.
type StepKind uint8

// The kinds of step.
const (
	StepIn StepKind = iota
	StepOver
	StepOut // Of the selected frame; the others start from the innermost.
	StepInstruction
	StepOverInstruction
)

// Step steps the selected thread count times, or until something else stops the program.
func (s *Session) Step(ctx context.Context, kind StepKind, count int) (*process.Stop, error) {
	for {
		stop, err := s.resume(ctx, func(f *process.Frame) (*process.Stop, error) {
			switch kind {
			case StepIn:
				return f.Thread.StepIn(ctx)
			case StepOver:
				return f.Thread.StepOver(ctx)
			case StepOut:
				return f.StepOut(ctx)
			}
			return f.Thread.StepInstruction(ctx, kind == StepOverInstruction)
		})
		if count--; err != nil || count <= 0 || stop.Reason < process.SteppedIn || stop.Reason > process.SteppedOverInstruction {
			return stop, err
		}
	}
}

// StepInto steps into each call on the line, and out again of those that are not the one wanted.
func (s *Session) StepInto(ctx context.Context, name string) (*process.Stop, error) {
	t, err := s.Thread()
	if err != nil {
		return nil, err
	}
	frame, err := t.Frame(0)
	if err != nil {
		return nil, err
	}
	start := frame.Scope
	for {
		stop, err := s.Step(ctx, StepIn, 1)
		if err != nil || stop.Reason != process.SteppedIn {
			return stop, err
		}
		frames, _ := t.Frames(2)
		if len(frames) < 2 || !frames[1].Scope.Same(start) || frames[1].Scope.Position.Line != start.Position.Line ||
			strings.Contains(frames[0].Scope.Name(), name) {
			return stop, nil
		}
		if stop, err = s.Step(ctx, StepOut, 1); err != nil || stop.Reason != process.SteppedOut {
			return stop, err
		}
		if frame, err := t.Frame(0); err != nil || frame.Scope.Position.Line != start.Position.Line {
			// The user asked for no finish, so the result of the line's last call is no news.
			stop.Reason, stop.Returned = process.SteppedIn, value.Value{}
			return stop, err
		}
	}
}

// Jump makes addr the selected thread's next instruction.
func (s *Session) Jump(addr uint64) error {
	if s.thread == nil {
		return ErrNoProcess
	}
	s.frameIndex, s.moment = 0, s.moment+1
	return s.thread.Jump(addr)
}

// Return pops the selected frame. If result is not empty, it is the expression whose value is returned.
func (s *Session) Return(ctx context.Context, result string) error {
	frame, err := s.Frame()
	if err != nil {
		return err
	}
	var data []byte
	if result != "" {
		var resultType types.Type
		if f := frame.Scope.Function; f != nil && f.Type() != nil {
			if resultType = f.Type().Result; types.IsVoid(resultType) {
				return fmt.Errorf("%s returns nothing", f.Name)
			}
		}
		if data, err = s.evaluateAs(ctx, result, resultType); err != nil {
			return err
		}
		if frame, err = s.Frame(); err != nil {
			return err
		}
	}
	if err := frame.Return(data); err != nil {
		return err
	}
	s.frameIndex, s.moment = 0, s.moment+1
	return nil
}

// AbandonCall takes the selected thread out of the expression that it stopped in.
func (s *Session) AbandonCall() error {
	if s.thread == nil {
		return ErrNoProcess
	}
	s.frameIndex, s.moment = 0, s.moment+1
	return s.thread.AbandonCall()
}
