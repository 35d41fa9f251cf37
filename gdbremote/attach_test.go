package gdbremote

import (
	"context"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dbg/dbg/gdbremote/stub"
	"github.com/dbg/dbg/internal/target"
)

// running starts the program. finish lets it end, and checks that it ends well.
func running(t *testing.T, mode string) (p program, pid int, finish func()) {
	p = build(t, "gcc")
	cmd := exec.Command(p.path, mode)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // gdbserver 13 interrupts only a group's leader.
	cmd.Stderr = os.Stderr
	input, output := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	check(cmd.Start())
	t.Cleanup(func() { cmd.Process.Kill() })
	must(io.ReadFull(output, make([]byte, 1)))
	return p, cmd.Process.Pid, func() {
		t.Helper()
		input.Close()
		defer time.AfterFunc(20*time.Second, func() { cmd.Process.Kill() }).Stop()
		if cmd.Wait(); cmd.ProcessState.ExitCode() != 42 {
			t.Errorf("the program ended with %v", cmd.ProcessState)
		}
	}
}

func attachBy(command string) func(testing.TB, int) (target.Target, error) {
	return func(t testing.TB, pid int) (target.Target, error) {
		return Dial(t.Context(), "| exec "+strings.Replace(command, "PID", strconv.Itoa(pid), 1), options(t))
	}
}

var attachers = map[string]func(testing.TB, int) (target.Target, error){
	"in-process":  func(t testing.TB, pid int) (target.Target, error) { return Attach(t.Context(), pid, Options{}) },
	"child":       func(t testing.TB, pid int) (target.Target, error) { return Attach(t.Context(), pid, options(t)) },
	"gdbserver":   attachBy("gdbserver --once --attach - PID"),
	"lldb-server": attachBy("lldb-server-19 gdbserver --fd 3 --attach PID 3<&0 </dev/null >&2"),
}

func TestAttachAndDetach(t *testing.T) {
	for name, attach := range attachers {
		t.Run(name, func(t *testing.T) {
			defer failOnPanic(t)
			p, pid, finish := running(t, "serve")
			for round := range 4 {
				s := &session{must(attach(t, pid)), p, t}
				if info, threads := s.Info(), must(s.Threads()); !info.Attached || info.PID != pid || len(threads) != 4 || int(threads[0].ID) != pid {
					t.Fatalf("%+v with threads %v", info, threads)
				}
				s.runTo("hit")
				check(s.InsertWatchpoint(target.Watchpoint{Addr: p.symbols["done"], Size: 8}))
				for range 10 {
					s.expect(everyone, target.Breakpoint)
				}
				if round%2 == 0 {
					check(s.Detach(nil))
				}
				check(s.Close())
			}
			finish()
		})
	}
}

// The connection is cut, as by the debugger's death, with the program patched,
// trapped, watched and in the middle of a call.
func TestStubCleansUpAfterItsClient(t *testing.T) {
	for _, state := range []string{"stopped", "running"} {
		t.Run(state, func(t *testing.T) {
			defer failOnPanic(t)
			p, pid, finish := running(t, "serve")
			s := &session{must(Attach(t.Context(), pid, options(t))), p, t}
			id := s.runTo("hit")
			check(s.WriteMemory([]byte{0x0f, 0x0b}, p.symbols["hit"])) // ud2
			check(s.InsertWatchpoint(target.Watchpoint{Addr: p.symbols["done"], Size: 8}))
			spin := must(s.Allocate(0, 4096, target.Read|target.Execute))
			check(s.WriteMemory([]byte{0xeb, 0xfe}, spin)) // jmp .
			s.symbols["spin"] = spin
			s.beginCall(id, "spin", 0)
			conn := s.Target.(*client).link.(*streamLink).conn.(*commandConn).Conn
			if state == "running" {
				time.AfterFunc(50*time.Millisecond, func() { conn.Close() })
				if stop, err := s.Resume(context.Background(), only(target.Action{Thread: id})); err == nil {
					t.Fatalf("stopped with %+v", stop)
				}
			}
			conn.Close()
			s.Close()
			finish()
		})
	}
}

// A thread stands on an island: a jump that was put in the middle of an instruction.
func TestStubMovesThreadsOutOfPatches(t *testing.T) {
	defer failOnPanic(t)
	p, pid, finish := running(t, "serve")
	s := &session{must(Attach(t.Context(), pid, options(t))), p, t}
	id, hit := s.runTo("hit"), p.symbols["hit"]
	check(s.WriteMemory([]byte{0xeb, 0x00, 0xe9, 0xf9, 0xff, 0xff, 0xff}, hit)) // jmp 1f; 1: jmp hit
	s.set(id, "pc", hit+2)
	check(s.Close())
	finish()
}

// The attach mostly finds the first thread in the middle of a fork.
func TestCallAtAnAttachThatMeetsAFork(t *testing.T) {
	defer failOnPanic(t)
	p, pid, finish := running(t, "forks")
	for range 40 {
		s := &session{must(Attach(t.Context(), pid, Options{})), p, t}
		if got := s.call(target.ThreadID(pid), "clobber", 4); got != 10 {
			t.Errorf("clobber(4) = %d", got)
		}
		check(s.Detach(nil))
		time.Sleep(time.Millisecond)
	}
	finish()
}

func TestAttachErrors(t *testing.T) {
	_, pid, finish := running(t, "serve")
	first := must(Attach(t.Context(), pid, options(t)))
	for pid, want := range map[int]string{pid: "already being debugged", 1 << 30: "no such process"} {
		if _, err := Attach(t.Context(), pid, options(t)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Attach(%d) = %v, want %q", pid, err, want)
		}
	}
	first.Close()
	finish()
}

func TestLaunchLeavesOtherChildrenAlone(t *testing.T) {
	defer failOnPanic(t)
	var others []*exec.Cmd
	for range 8 {
		others = append(others, exec.Command("true"))
		check(others[len(others)-1].Start())
	}
	s := start(t, inProcess, "hits")
	s.expectExit(everyone, 0)
	for _, cmd := range others {
		check(cmd.Wait())
	}
}

func TestLaunchSettings(t *testing.T) {
	defer failOnPanic(t)
	signal.Ignore(syscall.SIGHUP)
	defer signal.Reset(syscall.SIGHUP)
	output, input, _ := os.Pipe()
	s := &session{t: t, Target: must(Launch(t.Context(), stub.Program{Path: "/bin/sh", Dir: "/usr", Env: []string{"A=b c"}, Stdout: input,
		Args: []string{"-c", `echo "$A $1 $PWD"; exec /bin/grep -h -e SigIgn -e ^0 /proc/self/status /proc/self/personality`, "sh", "$x"}}, Options{}))}
	defer s.Close()
	input.Close()
	s.expect(everyone, target.Exec)
	s.expectExit(everyone, 0)
	if got, want := string(must(io.ReadAll(output))), "b c $x /usr\nSigIgn:\t0000000000000000\n00040000\n"; got != want {
		t.Errorf("output %q, want %q", got, want)
	}
}

func TestCloseKillsALaunchedProgram(t *testing.T) {
	onEach(t, nativeStubs, "hits", func(t *testing.T, s *session) {
		s.runTo("hit")
		check(s.Close())
		if err := syscall.Kill(s.Info().PID, 0); err != syscall.ESRCH {
			t.Errorf("the program is still there: %v", err)
		}
	})
}
