package gdbremote

import (
	"context"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/dbg/dbg/gdbremote/stub"
	"github.com/dbg/dbg/internal/target"
)

var scratch string // holds the built programs

// TestMain lets the test binary stand in for "dbg server --stdio".
func TestMain(m *testing.M) {
	if len(os.Args) > 3 && os.Args[1] == "--stdio" {
		os.Exit(serveStdio(os.Args[2], os.Args[3:]))
	}
	scratch, _ = os.MkdirTemp("", "gdbremote")
	defer os.RemoveAll(scratch)
	m.Run()
}

func serveStdio(how string, args []string) int {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	var server *stub.Server
	var err error
	if pid, _ := strconv.Atoi(args[0]); how == "--attach" {
		server, err = stub.Attach(pid)
	} else {
		server, err = stub.Launch(stub.Program{Path: args[0], Args: args[1:]})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		return 1
	}
	defer server.Close()
	server.Serve(context.Background(), struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stdout})
	return 0
}

// A program is testdata/program.c, built at fixed addresses.
type program struct {
	path    string
	symbols map[string]uint64
}

var programs sync.Map // by compiler

func build(t testing.TB, compiler string) program {
	t.Helper()
	if p, ok := programs.Load(compiler); ok {
		return p.(program)
	}
	p := program{path: filepath.Join(scratch, "program-"+compiler)}
	if out, err := exec.Command(compiler, "-O1", "-w", "-no-pie", "-pthread", "testdata/program.c", "-o", p.path).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", compiler, err, out)
	}
	p = readProgram(p.path)
	programs.Store(compiler, p)
	return p
}

func readProgram(path string) program {
	p, f := program{path, map[string]uint64{}}, must(elf.Open(path))
	defer f.Close()
	for _, s := range must(f.Symbols()) {
		p.symbols[s.Name] = s.Value
	}
	return p
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// check panics, which gives the line; the session turns that into a test failure.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

// A stubKind starts the program under one kind of stub.
type stubKind struct {
	name, compiler string
	start          func(t testing.TB, path, mode string, opts Options) (target.Target, error)
}

func viaCommand(format string) func(testing.TB, string, string, Options) (target.Target, error) {
	return func(t testing.TB, path, mode string, opts Options) (target.Target, error) {
		return Dial(t.Context(), "| "+fmt.Sprintf(format, path+" "+mode), opts)
	}
}

// viaSocket runs a stub that listens on the unix socket named by %s.
func viaSocket(format string) func(testing.TB, string, string, Options) (target.Target, error) {
	return func(t testing.TB, path, mode string, opts Options) (target.Target, error) {
		socket := filepath.Join(must(os.MkdirTemp(scratch, "")), "s")
		argv := append(strings.Fields(fmt.Sprintf(format, socket)), strings.Fields(path+" "+mode)...)
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir = scratch
		check(cmd.Start())
		t.Cleanup(func() { cmd.Process.Kill(); cmd.Wait() })
		for tries := 0; ; tries++ {
			tg, err := Dial(t.Context(), "unix:"+socket, opts)
			if err == nil || tries == 2000 || !strings.Contains(err.Error(), "connect: ") {
				return tg, err
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
}

var (
	inProcess = stubKind{"dbg", "gcc", func(t testing.TB, path, mode string, opts Options) (target.Target, error) {
		return Launch(t.Context(), stub.Program{Path: path, Args: []string{mode}}, opts)
	}}
	ownServer   = stubKind{"dbg-server", "gcc", viaCommand("exec " + os.Args[0] + " --stdio -- %s")}
	gdbStub     = stubKind{"gdbserver", "gcc", viaCommand("exec gdbserver --once --no-startup-with-shell - %s")}
	lldbStub    = stubKind{"lldb-server", "gcc", viaCommand("exec lldb-server-19 gdbserver --fd 3 unused -- %s 3<&0 </dev/null >&2")}
	vgdb        = stubKind{"valgrind", "gcc", viaCommand("valgrind -q --vgdb=yes --vgdb-error=0 %s >&2 & exec vgdb --wait=20 --pid=$!")}
	qemuAMD64   = stubKind{"qemu-x86_64", "gcc", viaSocket("qemu-x86_64 -g %s")}
	qemuARM64   = stubKind{"qemu-aarch64", "aarch64-linux-gnu-gcc", viaSocket("qemu-aarch64 -L /usr/aarch64-linux-gnu -g %s")}
	qemuRISCV64 = stubKind{"qemu-riscv64", "riscv64-linux-gnu-gcc", viaSocket("qemu-riscv64 -L /usr/riscv64-linux-gnu -g %s")}

	ownStubs    = []stubKind{inProcess, ownServer}
	nativeStubs = []stubKind{inProcess, ownServer, gdbStub, lldbStub}
	allStubs    = []stubKind{inProcess, ownServer, gdbStub, lldbStub, plainStub, vgdb, qemuAMD64, qemuARM64, qemuRISCV64}
)

// A session is a target under test.
type session struct {
	target.Target
	program
	t testing.TB
}

func options(t testing.TB) Options {
	opts := Options{Server: os.Args[:1]}
	if os.Getenv("DBG_TEST_PACKETS") != "" {
		opts.Log, opts.Output = t.Output, os.Stderr
	}
	return opts
}

func start(t testing.TB, kind stubKind, mode string) *session {
	t.Helper()
	p := build(t, kind.compiler)
	tg, err := kind.start(t, p.path, mode, options(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { tg.Close() })
	return &session{tg, p, t}
}

// onEach runs a test against the program in the given mode under each stub.
func onEach(t *testing.T, kinds []stubKind, mode string, test func(*testing.T, *session)) {
	for _, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			defer failOnPanic(t)
			test(t, start(t, kind, mode))
		})
	}
}

func failOnPanic(t *testing.T) {
	if failure := recover(); failure != nil {
		t.Fatalf("%v\n%s", failure, debug.Stack())
	}
}

var everyone = target.Resume{Others: true}

func only(a target.Action) target.Resume { return target.Resume{Actions: []target.Action{a}} }

func with(a target.Action) target.Resume {
	return target.Resume{Actions: []target.Action{a}, Others: true}
}

func (s *session) run(how target.Resume) target.Stop {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 30*time.Second)
	defer cancel()
	stop, err := s.Resume(ctx, how)
	if err != nil || ctx.Err() != nil {
		s.t.Fatalf("Resume = %+v, %v, %v", stop, err, ctx.Err())
	}
	return stop
}

func (s *session) expect(how target.Resume, want target.Reason) target.Stop {
	s.t.Helper()
	stop := s.run(how)
	if stop.Reason != want {
		s.t.Fatalf("stopped with %+v, want %v", stop, want)
	}
	return stop
}

func (s *session) expectExit(how target.Resume, status int) {
	s.t.Helper()
	if stop := s.expect(how, target.Exited); stop.Status != status {
		s.t.Fatalf("exit status %d, want %d", stop.Status, status)
	}
}

// runTo continues to a function, and leaves a breakpoint there.
func (s *session) runTo(function string) target.ThreadID {
	s.t.Helper()
	check(s.InsertBreakpoint(s.symbols[function]))
	stop := s.expect(everyone, target.Breakpoint)
	if stop.PC != s.symbols[function] {
		s.t.Fatalf("stopped at %#x, want %s at %#x", stop.PC, function, s.symbols[function])
	}
	return stop.Thread
}

func (s *session) index(name string) int {
	i, ok := s.Registers().Index(name)
	if !ok {
		panic("no register " + name)
	}
	return i
}

func (s *session) get(id target.ThreadID, name string) uint64 {
	return binary.LittleEndian.Uint64(must(s.ReadRegister(id, s.index(name))))
}

func (s *session) set(id target.ThreadID, name string, value uint64) {
	check(s.WriteRegister(id, s.index(name), word(value)))
}

func word(n uint64) []byte { return binary.LittleEndian.AppendUint64(nil, n) }

func (s *session) load(mem target.Memory, symbol string) uint64 {
	var b [8]byte
	must(mem.ReadMemory(b[:], s.symbols[symbol]))
	return binary.LittleEndian.Uint64(b[:])
}

// conventions names the registers of each CPU's calling convention.
var conventions = map[target.CPU]struct{ argument, result, link, float string }{
	target.AMD64:   {"rdi", "rax", "", "xmm0"},
	target.ARM64:   {"x0", "x0", "lr", "v0"},
	target.RISCV64: {"a0", "a0", "ra", "fa0"},
}

// beginCall makes a thread call a function and return to a breakpoint.
func (s *session) beginCall(id target.ThreadID, function string, argument uint64) target.Checkpoint {
	abi, back := conventions[s.Info().CPU], s.symbols["landing"]
	saved := must(s.SaveRegisters(id))
	sp := (s.get(id, "sp") - 256) &^ 15
	if abi.link == "" {
		sp -= 8
		check(s.WriteMemory(word(back), sp))
	} else {
		s.set(id, abi.link, back)
	}
	s.set(id, "sp", sp)
	s.set(id, "pc", s.symbols[function])
	s.set(id, abi.argument, argument)
	check(s.InsertBreakpoint(back))
	return saved
}

func (s *session) call(id target.ThreadID, function string, argument uint64) uint64 {
	s.t.Helper()
	saved := s.beginCall(id, function, argument)
	s.expect(only(target.Action{Thread: id}), target.Breakpoint)
	result := s.get(id, conventions[s.Info().CPU].result)
	check(saved.Restore())
	return result
}
