package expr

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dbg/dbg/gdbremote"
	"github.com/dbg/dbg/gdbremote/stub"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/target"
	"github.com/dbg/dbg/process"
)

// A subject is a program under test, stopped in the caller of its function stop.
type subject struct {
	*Evaluator
	t     testing.TB
	frame *process.Frame
}

// compilerFor returns the command that builds programs for a CPU, and the one that runs them.
func compilerFor(cpu *arch.CPU) (cc string, emulator []string) {
	if cpu == arch.X86_64 {
		return "gcc", nil
	}
	return cpu.Name + "-linux-gnu-gcc -static", []string{"qemu-" + cpu.Name}
}

func open(t testing.TB, path string) *subject {
	p := program.New(program.Options{})
	t.Cleanup(func() { p.Close() })
	if _, err := p.Add(path, 0); err != nil {
		t.Fatal(err)
	}
	return &subject{Evaluator: New(p), t: t}
}

func start(t testing.TB, path string) *subject {
	s := open(t, path)
	s.launch()
	return s
}

func (s *subject) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// launch starts a new run.
func (s *subject) launch() {
	ctx := s.t.Context()
	if s.process != nil {
		s.must(s.process.Close())
		s.SetProcess(nil)
	}
	p, err := process.New(ctx, s.connect(), s.program, process.Config{Settings: &process.Settings{}})
	s.must(err)
	s.t.Cleanup(func() { p.Close() })
	s.SetProcess(p)
	sites, err := s.program.Main().FunctionSites(ctx, "stop", true)
	s.must(err)
	s.must(p.AddBreakpoint(ctx, &process.Breakpoint{Site: sites[0]}))
	stop, err := p.Continue(ctx)
	s.must(err)
	s.frame, err = stop.Thread.Frame(1)
	s.must(err)
}

func (s *subject) connect() target.Target {
	ctx, path := s.t.Context(), s.program.Main().Path
	_, emulator := compilerFor(s.cpu())
	if emulator == nil {
		t, err := gdbremote.Launch(ctx, stub.Program{Path: path}, gdbremote.Options{})
		s.must(err)
		return t
	}
	socket := filepath.Join(s.t.TempDir(), "s")
	qemu := exec.CommandContext(ctx, emulator[0], "-g", socket, path)
	s.must(qemu.Start())
	s.t.Cleanup(func() { qemu.Wait() })
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(socket); err == nil {
			break
		}
	}
	t, err := gdbremote.Dial(ctx, "unix:"+socket, gdbremote.Options{})
	s.must(err)
	return t
}

// show evaluates an integer expression, and returns its value or "error: " and its error.
func (s *subject) show(text string, engine Engine) string {
	v, err := s.Evaluate(s.t.Context(), s.frame, text, Options{Engine: engine, Timeout: time.Minute})
	if err == nil && v.Type == nil {
		return ""
	}
	var n int64
	if err == nil {
		n, err = v.Int()
	}
	if err != nil {
		return "error: " + err.Error()
	}
	return fmt.Sprint(n)
}

// expect checks a value or, if want starts with "error: ", a part of an error.
func (s *subject) expect(text, want string, engine Engine) {
	s.t.Helper()
	got := s.show(text, engine)
	part, wantsError := strings.CutPrefix(want, "error: ")
	if got != want && !(wantsError && strings.HasPrefix(got, "error: ") && strings.Contains(got, part)) {
		s.t.Errorf("engine %d: %s\n got %s\nwant %s", engine, text, got, want)
	}
}

func (s *subject) define(text string) {
	s.t.Helper()
	s.must(s.Define(s.t.Context(), s.frame, Source{Text: text}, Options{}))
}
