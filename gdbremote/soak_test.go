package gdbremote

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/dbg/dbg/internal/target"
)

var (
	soakRuns = flag.Uint64("soak", 2, "seeds for TestSoak")
	soakStub = flag.String("soak-stub", "child", "the stub for TestSoak: in-process, child, gdbserver or lldb-server")
)

// TestSoak does random things to a program that makes threads, children and
// signals, and that checks its own results and that it lost no signal.
func TestSoak(t *testing.T) {
	for seed := range *soakRuns {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			defer failOnPanic(t)
			if strings.HasSuffix(*soakStub, "server") {
				t.Setenv("PLAIN_SIGNALS", "1")
			}
			random := rand.New(rand.NewPCG(seed, 0))
			p, pid, finish := running(t, "churn")
			for range 4 {
				soak(&session{must(attachers[*soakStub](t, pid)), p, t}, random)
			}
			finish()
		})
	}
}

func soak(s *session, random *rand.Rand) {
	defer s.Close()
	const realTime = target.Signal(34)
	check(s.PassSignals([]target.Signal{sigALRM, realTime}[:1+random.IntN(2)]))
	stop, watch := s.FirstStop(), target.Watchpoint{Addr: s.symbols["counter"], Size: 8}
	for range 100 {
		action := target.Action{Thread: stop.Thread, Signal: stop.Signal}
		switch random.IntN(8) {
		case 0:
			check(s.InsertBreakpoint(s.symbols["hit"]))
		case 1:
			check(s.RemoveBreakpoint(s.symbols["hit"]))
		case 2:
			check(s.RemoveWatchpoint(watch))
			check(s.InsertWatchpoint(watch))
		case 3:
			check(s.RemoveWatchpoint(watch))
		case 4, 5:
			action.Step = true
		case 6:
			threads := must(s.Threads())
			id := threads[random.IntN(len(threads))].ID
			saved := s.beginCall(id, "clobber", 4)
			for inner := (target.Stop{}); inner.PC != s.symbols["landing"] || inner.Reason != target.Breakpoint; {
				inner = s.run(only(target.Action{Thread: id, Signal: inner.Signal}))
			}
			if got := s.get(id, "rax"); got != 10 {
				s.t.Fatalf("clobber(4) = %d", got)
			}
			check(saved.Restore())
		}
		ctx, cancel := context.WithTimeout(s.t.Context(), time.Duration(random.IntN(2000))*time.Microsecond)
		stop = must(s.Resume(ctx, with(action)))
		if cancel(); stop.Ended() || stop.Reason == target.Signaled && stop.Signal != realTime && stop.Signal != sigALRM {
			s.t.Fatalf("%+v", stop)
		}
	}
	if random.IntN(2) == 0 || s.Info().Stub != ownStub { // Only ours knows what is due without being told.
		check(s.Detach(due(stop)))
	}
}

// due returns the signal of a stop, as Detach takes it.
func due(stop target.Stop) map[target.ThreadID][]target.Signal {
	if stop.Signal == 0 {
		return nil
	}
	return map[target.ThreadID][]target.Signal{stop.Thread: {stop.Signal}}
}
