package dbg_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/dbg/dbg"
	"github.com/dbg/dbg/internal/testenv"
)

const ledger = `
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct entry { const char *who; double amount; struct entry *next; };
int posted;
volatile int released;

int post(struct entry *e) {
  posted++; // POST
  { int inner = 1; posted += inner - 1; }
  return posted * 10;
}

int main(int argc, char **argv) {
  if (argc > 1) {
    puts("waiting");
    fflush(stdout);
    while (!released) usleep(1000);
    return 9;
  }
  int rounds = 0, cells[3] = {4, 5, 6};
  scanf("%d", &rounds);
  struct entry last = {"bo", 2.5, 0}, first = {getenv("WHO"), 1.25, &last};
  for (int i = 0; i < rounds; i++) post(&first);
  printf("posted %d\n", posted);
  return posted;
}
`

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func open(t *testing.T, exe string) *dbg.Session {
	s := must(dbg.New(exe, dbg.Options{}))
	t.Cleanup(func() { s.Close() })
	return s
}

func TestInspect(t *testing.T) {
	ctx, s := t.Context(), open(t, testenv.Build(t, "gcc -g", "ledger.c", ledger))
	line := testenv.Line(t, ledger, "POST")
	b := must(s.Break(ctx, fmt.Sprint("ledger.c:", line), dbg.BreakOptions{Condition: "posted == 2"}))
	var out strings.Builder
	stop := must(s.Run(ctx, dbg.LaunchOptions{Env: []string{"WHO=al"}, Stdin: strings.NewReader("5"), Stdout: &out}))
	want(t, "reason", stop.Reason, dbg.AtBreakpoint)
	want(t, "breakpoint", stop.Breakpoints[0], b.ID())

	e := must(s.Eval(ctx, "e"))
	want(t, "type", e.Type(), "entry *")
	want(t, "who", must(e.Field("who").Text()), "al")
	want(t, "amount", must(e.Field("next").Deref().Field("amount").Float()), 2.5)
	if _, err := e.Field("nothing").Field("more").Int(); err == nil || !strings.Contains(err.Error(), "nothing") {
		t.Errorf("a missing member gave %v", err)
	}
	if _, err := s.Eval(ctx, "*e->next->next"); err == nil {
		t.Error("a null pointer was followed")
	}
	before := must(s.Eval(ctx, "posted"))

	frames := must(s.Frames())
	want(t, "frames", fmt.Sprint(frames[0].Function, ":", frames[0].Line, " ", frames[1].Function), fmt.Sprint("post:", line, " main"))
	want(t, "in scope", len(must(frames[0].Variables())), 1)
	want(t, "all", len(must(frames[0].AllVariables())), 2)
	cells := must(frames[1].Eval(ctx, "cells"))
	want(t, "cells", fmt.Sprint(slices.Collect(cells.Children())), "[4 5 6]")
	want(t, "cells[2]", must(cells.Index(2).Int()), 6)

	want(t, "returned", must(must(s.StepOut(ctx)).Returned.Int()), 30)
	want(t, "the earlier value", must(before.Int()), 2)
	if _, err := frames[1].Variables(); !errors.Is(err, dbg.ErrStale) {
		t.Errorf("an old frame gave %v", err)
	}
	w := must(s.Watch(ctx, "posted", dbg.WatchOptions{}))
	stop = must(s.Resume(ctx))
	want(t, "watch", fmt.Sprint(stop.Watchpoint, stop.Old, stop.New), fmt.Sprint(w.ID(), 3, 4))
	want(t, "delete", w.Delete(), nil)
	want(t, "exit code", must(s.Resume(ctx)).ExitCode, 5)
	want(t, "output", out.String(), "posted 5\n")

	want(t, "close", s.Close(), nil)
	if _, err := e.Field("who").Text(); !errors.Is(err, dbg.ErrClosed) {
		t.Errorf("a value after Close gave %v", err)
	}
}

func TestAttachAndInterrupt(t *testing.T) {
	cmd := exec.Command(testenv.Build(t, "gcc -g", "ledger.c", ledger), "wait")
	out := must(cmd.StdoutPipe())
	want(t, "start", cmd.Start(), nil)
	defer cmd.Process.Kill()
	must(bufio.NewReader(out).ReadString('\n'))

	s := open(t, "")
	want(t, "attach", s.Attach(t.Context(), cmd.Process.Pid), nil)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	want(t, "reason", must(s.Resume(ctx)).Reason, dbg.Interrupted)
	must(s.Eval(t.Context(), "released = 1"))
	want(t, "close", s.Close(), nil)
	cmd.Wait()
	want(t, "exit code", cmd.ProcessState.ExitCode(), 9)
}

// Sessions run at once, beside children of the test's own, and leave nothing behind.
func TestSessionsAreIndependent(t *testing.T) {
	exe := testenv.Build(t, "gcc -g", "ledger.c", ledger)
	goroutines, files := runtime.NumGoroutine(), len(must(os.ReadDir("/proc/self/fd")))
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() {
			for range 20 {
				want(t, "own child", fmt.Sprint(exec.Command("sh", "-c", "exit 3").Run()), "exit status 3")
			}
		})
		group.Go(func() {
			ctx, s := t.Context(), must(dbg.New(exe, dbg.Options{}))
			var logged []string
			must(s.Break(ctx, "post", dbg.BreakOptions{Log: "n={posted}", OnLog: func(m string) { logged = append(logged, m) }}))
			must(s.Break(ctx, "post", dbg.BreakOptions{OnHit: func(*dbg.Stop) bool {
				return must(must(s.Eval(ctx, "posted")).Int()) == int64(i+1)
			}}))
			must(s.Run(ctx, dbg.LaunchOptions{Stdin: strings.NewReader("9"), Stdout: new(strings.Builder)}))
			want(t, "call", must(must(s.Eval(ctx, "post(e)")).Int()), int64(10*(i+2)))
			want(t, "log", strings.Join(logged[:2], " "), "n=0 n=1")
			want(t, "close", s.Close(), nil)
			want(t, "the process", syscall.Kill(s.PID(), 0), error(syscall.ESRCH))
		})
	}
	group.Wait()
	want(t, "open files", len(must(os.ReadDir("/proc/self/fd"))), files)
	for runtime.NumGoroutine() > goroutines { // The test's own timeout bounds this.
		runtime.Gosched()
	}
}

func TestPanicInACallbackFailsOnlyItsCall(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), must(dbg.New(testenv.Build(t, "gcc -g", "ledger.c", ledger), dbg.Options{}))
	defer s.Close()
	b := must(s.Break(ctx, "post", dbg.BreakOptions{OnHit: func(*dbg.Stop) bool {
		want(t, "closing in a hit fails", s.Close() != nil, true)
		panic("oops")
	}}))
	if _, err := s.Run(ctx, dbg.LaunchOptions{Stdin: strings.NewReader("3")}); err == nil || !strings.Contains(err.Error(), "OnHit panicked: oops") {
		t.Fatalf("got %v", err)
	}
	want(t, "the function", must(s.Frames())[0].Function, "post")
	want(t, "deleting", b.Delete(), nil)
	want(t, "the exit code", must(s.Resume(ctx)).ExitCode, 3)
	_, err := s.Threads()
	want(t, "the error after the end", err, dbg.ErrNoProcess)
}
