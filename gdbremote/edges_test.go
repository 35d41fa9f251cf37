package gdbremote

import (
	"bytes"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/target"
)

// A string instruction takes many steps, and a system call may wait for another thread.
func TestBreakpointsOnSpecialInstructions(t *testing.T) {
	onEach(t, ownStubs, "special", func(t *testing.T, s *session) {
		s.runTo("repeated")
		s.runTo("blocking")
		s.expectExit(everyone, 3)
	})
}

func TestAStopDoesNotFailAWait(t *testing.T) {
	onEach(t, ownStubs, "epoll", func(t *testing.T, s *session) {
		s.runTo("landing")
		s.call(target.ThreadID(s.Info().PID), "hit", 1)
		s.expectExit(everyone, 1)
	})
}

func TestLeaderExitsFirst(t *testing.T) {
	test := func(t *testing.T, s *session) {
		id := s.runTo("hit")
		if threads := must(s.Threads()); len(threads) != 1 || s.call(id, "clobber", 2) != 5 || len(must(s.Libraries())) == 0 {
			t.Errorf("threads %v", threads)
		}
		s.expectExit(everyone, 42)
	}
	onEach(t, ownStubs, "orphan", test)
	t.Run("attached", func(t *testing.T) {
		defer failOnPanic(t)
		p, pid, finish := running(t, "orphan")
		s := &session{must(Attach(t.Context(), pid, options(t))), p, t}
		defer s.Close()
		finished := make(chan struct{})
		go func() { finish(); close(finished) }()
		test(t, s)
		<-finished
	})
}

func TestProcessExitsWhileOthersStepAndHit(t *testing.T) {
	onEach(t, ownStubs, "quit", func(t *testing.T, s *session) {
		stop := target.Stop{Thread: s.runTo("hit")}
		for i := 0; !stop.Ended(); i++ {
			stop = s.run(with(target.Action{Thread: stop.Thread, Step: i%2 == 0}))
		}
		if stop.Reason != target.Exited || stop.Status != 8 {
			t.Errorf("%+v", stop)
		}
	})
}

func TestProgramStopsItself(t *testing.T) {
	onEach(t, ownStubs, "stop", func(t *testing.T, s *session) {
		stop := s.expect(everyone, target.Signaled)
		if stop.Signal != target.SIGSTOP {
			t.Errorf("%+v", stop)
		}
		s.expectExit(with(target.Action{Thread: stop.Thread, Signal: stop.Signal}), 5)
	})
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) { f(p); return len(p), nil }

// An interrupt that comes with a fork must not leave the thread inside the
// system call, whose result would replace a register of the debugger's choosing.
func TestInterruptDuringFork(t *testing.T) {
	for _, moment := range []string{"fork", "vfork", "vforkdone"} {
		t.Run(moment, func(t *testing.T) {
			defer failOnPanic(t)
			s := start(t, inProcess, strings.TrimSuffix(moment, "done"))
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			s.Target.(*client).link.(*memoryLink).log = func() io.Writer {
				return writerFunc(func(line []byte) {
					if bytes.Contains(line, []byte("$T05"+moment+":")) {
						cancel()
					}
				})
			}
			stop := must(s.Resume(ctx, everyone))
			must(s.Allocate(0, 4096, target.Read))
			if got := s.call(stop.Thread, "clobber", 4); got != 10 {
				t.Errorf("clobber(4) = %d", got)
			}
			s.expectExit(everyone, 22)
		})
	}
}
