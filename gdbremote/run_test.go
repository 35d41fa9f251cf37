package gdbremote

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dbg/dbg/internal/target"
)

const sigUSR1, sigALRM = target.Signal(10), target.Signal(14)

func TestEssentials(t *testing.T) {
	onEach(t, allStubs, "basic", func(t *testing.T, s *session) {
		abi, hit := conventions[s.Info().CPU], s.symbols["hit"]
		if got := s.Info().Executable; got != s.path {
			t.Errorf("executable %q, want %q", got, s.path)
		}
		code, hidden := make([]byte, 4), make([]byte, 4)
		must(s.ReadMemory(code, hit))
		id := s.runTo("hit")
		if must(s.ReadMemory(hidden, hit)); !bytes.Equal(code, hidden) {
			t.Errorf("a read shows the breakpoint: %x, want %x", hidden, code)
		}
		if threads := must(s.Threads()); len(threads) != 1 || threads[0].ID != id {
			t.Errorf("threads %v, want %d", threads, id)
		}
		if !slices.ContainsFunc(must(s.Libraries()), func(l target.Library) bool { return strings.HasSuffix(l.Path, "/libc.so.6") && l.Bias != 0 }) {
			t.Errorf("no libc in %v", must(s.Libraries()))
		}

		text := make([]byte, 9)
		check(s.WriteMemory([]byte("}*"), s.symbols["banner"]+2))
		if must(s.ReadMemory(text, s.symbols["banner"])); string(text) != "a#}*c}d*e" {
			t.Errorf("banner = %q", text)
		}
		var bad *target.MemoryError
		if n, err := s.ReadMemory(make([]byte, 1<<20), s.symbols["banner"]); s.Info().Stub != qemuUser && (!errors.As(err, &bad) || bad.Addr != s.symbols["banner"]+uint64(n) || bad.Addr%4096 != 0) {
			t.Errorf("reading past a mapping = %d, %v", n, err)
		}
		if err := s.WriteMemory(text, 16); !errors.As(err, &bad) {
			t.Errorf("writing to address 16 = %v", err)
		}

		// The thread moves off the breakpoint, even after a call, and hits it again.
		if got := s.call(id, "clobber", 4); got != 10 {
			t.Errorf("clobber(4) = %d", got)
		}
		if s.expect(everyone, target.Breakpoint); s.get(id, abi.argument) != 2 {
			t.Errorf("second hit has argument %d", s.get(id, abi.argument))
		}
		status := 3 + 16
		if s.Info().Stub != valgrind { // It goes on in translated code that has read the register.
			s.set(id, abi.argument, 30)
			status = 31 + 16
		}
		if stop := s.expect(with(target.Action{Thread: id, Step: true}), target.Stepped); stop.PC == hit {
			t.Error("the step did not move")
		}
		s.runTo("scale")
		if got := math.Float64frombits(s.get(id, abi.float)); got != 4 {
			t.Errorf("%s = %v", abi.float, got)
		}
		s.set(id, abi.float, math.Float64bits(8))
		s.call(id, "clobber", 1000)
		s.expectExit(everyone, status)
	})
}

func TestRangeStepping(t *testing.T) {
	onEach(t, nativeStubs, "basic", func(t *testing.T, s *session) {
		id, start := s.runTo("main"), s.symbols["main"]
		for pc := start; pc-start < 24; {
			pc = s.expect(with(target.Action{Thread: id, Step: true, Start: start, End: start + 24}), target.Stepped).PC
			if pc == start || s.Info().Stub != lldbServer && pc-start < 24 || pc-start > 40 {
				t.Fatalf("stopped at main+%d", pc-start)
			}
		}
	})
}

func TestSimultaneousHits(t *testing.T) {
	onEach(t, append(nativeStubs, vgdb), "hits", func(t *testing.T, s *session) {
		check(s.InsertBreakpoint(s.symbols["hit"]))
		next := map[target.ThreadID]uint64{}
		for range 200 {
			id := s.expect(everyone, target.Breakpoint).Thread
			if got := s.get(id, "rdi"); got != next[id] {
				t.Fatalf("thread %d reports hit %d, want %d", id, got, next[id])
			}
			next[id]++
		}
		s.expectExit(everyone, 0)
	})
}

func TestHitsOfARemovedBreakpointAreDropped(t *testing.T) {
	onEach(t, nativeStubs, "spinners", func(t *testing.T, s *session) {
		for range 30 {
			s.runTo("hit")
			check(s.RemoveBreakpoint(s.symbols["hit"]))
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Millisecond)
			if stop := must(s.Resume(ctx, everyone)); stop.Reason != target.Interrupted {
				t.Fatalf("%+v", stop)
			}
			cancel()
		}
	})
}

func TestHitsUnderAFastTimer(t *testing.T) {
	onEach(t, ownStubs, "timer", func(t *testing.T, s *session) {
		check(s.PassSignals([]target.Signal{sigALRM}))
		check(s.InsertBreakpoint(s.symbols["hit"]))
		for i := range uint64(50) {
			id := s.expect(everyone, target.Breakpoint).Thread
			if got := s.get(id, "rdi"); got != i {
				t.Fatalf("hit %d, want %d", got, i)
			}
			time.Sleep(300 * time.Microsecond)
			if pc := s.expect(with(target.Action{Thread: id, Step: true}), target.Stepped).PC; pc-s.symbols["hit"] > 8 {
				t.Fatalf("a step went to %#x", pc)
			}
		}
		if s.load(s, "received") == 0 {
			t.Error("no signal was delivered")
		}
		s.expectExit(everyone, 0)
	})
}

func TestWatchpointsOnNewThreads(t *testing.T) {
	onEach(t, nativeStubs, "watch", func(t *testing.T, s *session) {
		s.runTo("ready")
		w := target.Watchpoint{Addr: s.symbols["counter"], Size: 8}
		check(s.InsertWatchpoint(w))
		for range 15 {
			if stop := s.expect(everyone, target.Watched); stop.Addr != w.Addr {
				t.Fatalf("watched %#x, want %#x", stop.Addr, w.Addr)
			}
		}
		s.expectExit(everyone, 15)
	})
}

func TestUnalignedWatchpoint(t *testing.T) {
	onEach(t, append(nativeStubs, vgdb), "bytes", func(t *testing.T, s *session) {
		s.runTo("ready")
		if err := s.InsertWatchpoint(target.Watchpoint{Addr: s.symbols["bytes"], Size: 64}); err == nil && s.Info().Stub != valgrind {
			t.Error("64 bytes fit the debug registers")
		}
		check(s.RemoveWatchpoint(target.Watchpoint{Addr: s.symbols["bytes"], Size: 64}))
		check(s.InsertWatchpoint(target.Watchpoint{Addr: s.symbols["bytes"] + 3, Size: 7}))
		s.expect(everyone, target.Watched)
		s.expect(everyone, target.Watched)
		s.expectExit(everyone, 0)
	})
}

func TestSignalSurvivesACall(t *testing.T) {
	onEach(t, nativeStubs, "signal", func(t *testing.T, s *session) {
		stop := s.expect(everyone, target.Signaled)
		if info := must(s.SignalInfo(stop.Thread)); stop.Signal != sigUSR1 || info.Signal != sigUSR1 || info.PID != s.Info().PID {
			t.Errorf("%+v with %+v", stop, info)
		}
		s.call(stop.Thread, "hit", 1)
		want := 1
		if s.Info().Stub == ownStub { // It keeps the signal's value too.
			want = 7
		}
		s.expectExit(with(target.Action{Thread: stop.Thread, Signal: sigUSR1}), want)
	})
}

func TestFault(t *testing.T) {
	onEach(t, append(nativeStubs, qemuAMD64, qemuARM64, qemuRISCV64), "fault", func(t *testing.T, s *session) {
		stop := s.expect(everyone, target.Signaled)
		if info, err := s.SignalInfo(stop.Thread); stop.Signal != target.SIGSEGV || s.Info().Stub != qemuUser && info.Addr != 16 {
			t.Errorf("%+v with %+v, %v", stop, info, err)
		}
		if stop := s.expect(with(target.Action{Thread: stop.Thread, Signal: stop.Signal}), target.Killed); stop.Signal != target.SIGSEGV {
			t.Errorf("killed by %d", stop.Signal)
		}
	})
}

func TestProgramsOwnTrap(t *testing.T) {
	onEach(t, nativeStubs, "trap", func(t *testing.T, s *session) {
		if stop := s.expect(everyone, target.Signaled); stop.Signal != target.SIGTRAP {
			t.Errorf("signal %d", stop.Signal)
		}
		s.expectExit(everyone, 6)
	})
}

func TestInterrupt(t *testing.T) {
	onEach(t, allStubs, "spin", func(t *testing.T, s *session) {
		s.runTo("ready")
		for range 3 {
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
			if stop := must(s.Resume(ctx, everyone)); stop.Reason != target.Interrupted {
				t.Fatalf("%+v", stop)
			}
			cancel()
		}
		check(s.WriteMemory(word(1), s.symbols["done"]))
		s.expectExit(everyone, 9)
	})
}

func TestLiveMemory(t *testing.T) {
	onEach(t, ownStubs, "spin", func(t *testing.T, s *session) {
		live := s.Live()
		go func() {
			for s.load(live, "counter") < 1000 {
				time.Sleep(time.Millisecond)
			}
			check(live.WriteMemory(word(1), s.symbols["done"]))
		}()
		s.expectExit(everyone, 9)
	})
}

func TestCallOnABlockedThread(t *testing.T) {
	onEach(t, nativeStubs, "blocked", func(t *testing.T, s *session) {
		s.runTo("ready")
		s.PrefetchRegisters()
		if got := s.call(must(s.Threads())[1].ID, "hit", 6); got != 7 {
			t.Errorf("hit(6) = %d", got)
		}
		s.expectExit(everyone, 1)
	})
}

func TestLoneThreadExits(t *testing.T) {
	onEach(t, []stubKind{inProcess, ownServer, gdbStub}, "leave", func(t *testing.T, s *session) {
		s.expect(only(target.Action{Thread: s.runTo("ready")}), target.ThreadsGone)
		s.expectExit(everyone, 3)
	})
}

func TestFork(t *testing.T) {
	for _, mode := range []string{"fork", "vfork"} {
		t.Run(mode+"/parent", func(t *testing.T) {
			onEach(t, nativeStubs, mode, func(t *testing.T, s *session) {
				if got := s.get(s.runTo("hit"), "rdi"); got != 21 {
					t.Errorf("the child ended with %d", got)
				}
				s.expectExit(everyone, 22)
			})
		})
		t.Run(mode+"/child", func(t *testing.T) {
			onEach(t, nativeStubs, mode, func(t *testing.T, s *session) {
				parent := s.Info().PID
				check(s.InsertBreakpoint(s.symbols["hit"]))
				s.expect(target.Resume{Others: true, FollowChild: true}, target.Fork)
				if id := s.expect(everyone, target.Breakpoint).Thread; s.get(id, "rdi") != 20 || s.Info().PID == parent {
					t.Errorf("hit(%d) in process %d", s.get(id, "rdi"), s.Info().PID)
				}
				s.expectExit(everyone, 21)
			})
		})
	}
}

func TestExec(t *testing.T) {
	test := func(t *testing.T, s *session) {
		check(s.InsertBreakpoint(s.symbols["hit"]))
		id := s.expect(everyone, target.Exec).Thread
		if threads := must(s.Threads()); len(threads) != 1 || s.Info().Executable != s.path {
			t.Errorf("after exec: %v, %+v", threads, s.Info())
		}
		if s.Info().Stub == ownStub {
			must(s.Allocate(0, 4096, target.Read))
		}
		if s.get(s.runTo("hit"), "rdi") != 10 || int(id) != s.Info().PID {
			t.Errorf("thread %d of %d", id, s.Info().PID)
		}
		s.expectExit(everyone, 11)
	}
	t.Run("leader", func(t *testing.T) { onEach(t, nativeStubs, "replace", test) })
	t.Run("thread", func(t *testing.T) { onEach(t, append(ownStubs, gdbStub), "exec", test) })
}

func TestAllocate(t *testing.T) {
	onEach(t, []stubKind{inProcess, ownServer}, "status", func(t *testing.T, s *session) {
		id := s.runTo("hit")
		code := must(s.Allocate(0, 4096, target.Read|target.Execute))
		check(s.WriteMemory([]byte{0x48, 0x8d, 0x04, 0x3f, 0xc3}, code)) // lea (%rdi,%rdi), %rax; ret
		mapped := func() bool {
			return slices.ContainsFunc(must(s.Regions()), func(r target.Region) bool { return r.Start <= code && code < r.End && r.Perm&target.Execute != 0 })
		}
		s.symbols["twice"] = code
		if got := s.call(id, "twice", 21); got != 42 || !mapped() {
			t.Errorf("twice(21) = %d; mapped: %v", got, mapped())
		}
		if check(s.Free(code)); mapped() {
			t.Error("still mapped")
		}
		s.expectExit(everyone, 11)
	})
}

func TestKilledFromOutside(t *testing.T) {
	onEach(t, append(ownStubs, lldbStub), "hits", func(t *testing.T, s *session) {
		s.runTo("hit")
		check(syscall.Kill(s.Info().PID, syscall.SIGKILL))
		time.Sleep(100 * time.Millisecond)
		if stop := s.expect(everyone, target.Killed); stop.Signal != target.SIGKILL {
			t.Errorf("%+v", stop)
		}
	})
}

func TestFetchFile(t *testing.T) {
	onEach(t, []stubKind{ownServer, gdbStub, lldbStub}, "status", func(t *testing.T, s *session) {
		cache := t.TempDir()
		t.Setenv("XDG_CACHE_HOME", cache)
		if got := must(s.LocalFile(t.Context(), s.path)); got != s.path {
			t.Errorf("a file with the same build-id was fetched to %s", got)
		}
		want, path := slices.Concat([]byte("\x7fELF"), must(os.ReadFile("testdata/program.c"))), filepath.Join(t.TempDir(), "no build-id")
		check(os.WriteFile(path, want, 0o600))
		got := must(s.LocalFile(t.Context(), path))
		if !strings.HasPrefix(got, cache) || !bytes.Equal(must(os.ReadFile(got)), want) {
			t.Errorf("fetched to %s, or with other contents", got)
		}
		if _, err := s.LocalFile(t.Context(), "/no/such/file"); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("a missing file gives %v", err)
		}
	})
}

func TestMonitor(t *testing.T) {
	onEach(t, []stubKind{gdbStub, vgdb}, "status", func(t *testing.T, s *session) {
		if got := must(s.Monitor(t.Context(), "help")); !strings.Contains(got, "monitor commands") {
			t.Errorf("help = %q", got)
		}
		s.expectExit(everyone, 11)
	})
}
