package tests

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dbg/dbg"
	"github.com/dbg/dbg/internal/testenv"
)

var soakRuns = flag.Int("soak", 4, "how many seeded runs TestSoak makes")

// TestSoak does a random mix of things to a busy program that checks itself.
func TestSoak(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	plugin := filepath.Join(dir, "plugin.so")
	testenv.Run(t, "", "gcc", "-g", "-DPLUGIN", "-shared", "-fPIC", "testdata/soak/soak.c", "-o", plugin)
	levels := []string{"-O0", "-O2"}
	for _, level := range levels {
		testenv.Run(t, "", "gcc", "-g", level, "-pthread", "testdata/soak/soak.c", "-o", filepath.Join(dir, "soak"+level))
	}
	for seed := range *soakRuns {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { soak(t, uint64(seed), filepath.Join(dir, "soak"+levels[seed%2]), plugin) })
	}
}

type soaker struct {
	*dbg.Session
	ctx    context.Context
	random *rand.Rand
	// undo holds a way to remove each breakpoint and watchpoint.
	undo []func() error
}

func soak(t *testing.T, seed uint64, exe, plugin string) {
	// The limit only turns a hang into a failure.
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, exe, plugin)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	bufio.NewReader(output).ReadString('\n')

	session, err := dbg.New(exe, dbg.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s := &soaker{Session: session, ctx: ctx, random: rand.New(rand.NewPCG(seed, 0))}
	actions := []struct {
		name string
		run  func() error
	}{
		{"break", s.breakSomewhere}, {"break", s.breakSomewhere}, {"watch", s.watch}, {"remove", s.remove},
		{"resume", s.resume}, {"resume", s.resume}, {"resume", s.resume},
		{"step", s.step}, {"step", s.step}, {"call", s.call}, {"call", s.call}, {"reattach", s.reattach},
	}
	err = s.Attach(ctx, cmd.Process.Pid)
	for i := 0; i < 60 && err == nil; i++ {
		action := actions[s.random.IntN(len(actions))]
		t.Log(action.name)
		err = action.run()
	}
	err = errors.Join(err, s.Close(), input.Close())
	if err = errors.Join(err, cmd.Wait()); err != nil {
		t.Fatalf("%v\n%s", err, complaints.String())
	}
}

func pick[T any](s *soaker, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *soaker) breakSomewhere() error {
	where := pick(s, [2]string{"blend", ""}, [2]string{"blend", "a == -1"}, [2]string{"round_of", "id == 7"},
		[2]string{"round_of", "blend(id, 1) == 29"}, [2]string{"plugin_twice", ""}, [2]string{"plugin_twice", "n % 3 == 0"},
		[2]string{"on_message", ""}, [2]string{"on_tick", "ticks % 9 == 0"})
	b, err := s.Break(s.ctx, where[0], dbg.BreakOptions{Condition: where[1]})
	if err == nil {
		s.undo = append(s.undo, b.Delete)
	}
	return err
}

func (s *soaker) watch() error {
	if len(s.undo) >= 4 { // More might not fit the debug registers.
		return s.remove()
	}
	w, err := s.Watch(s.ctx, fmt.Sprintf("rounds[%d]", s.random.IntN(64)), dbg.WatchOptions{})
	if err == nil {
		s.undo = append(s.undo, w.Delete)
	}
	return err
}

func (s *soaker) remove() (err error) {
	for _, undo := range s.undo {
		err = errors.Join(err, undo())
	}
	s.undo = nil
	return err
}

// briefly runs the program until it stops, or interrupts it.
func (s *soaker) briefly(run func(context.Context) (*dbg.Stop, error)) error {
	ctx, cancel := context.WithTimeout(s.ctx, time.Duration(s.random.IntN(20_000))*time.Microsecond)
	defer cancel()
	stop, err := run(ctx)
	switch {
	case err != nil:
		return err
	case stop.Thread == nil || stop.Reason == dbg.Signaled && stop.Signal != sigRTMin:
		return fmt.Errorf("unexpected stop %+v", *stop)
	case stop.Reason == dbg.AtWatchpoint:
		old, _ := stop.Old.Int()
		if now, _ := stop.New.Int(); now != old+1 {
			return fmt.Errorf("a counter went from %d to %d", old, now)
		}
	}
	_, err = s.Frames()
	return errors.Join(err, stop.ConditionErr)
}

const sigRTMin = 34

func (s *soaker) resume() error { return s.briefly(s.Resume) }

func (s *soaker) selectAnyThread() error {
	threads, err := s.Threads()
	if err != nil || s.random.IntN(2) == 0 {
		return err
	}
	return pick(s, threads...).Select()
}

func (s *soaker) step() error {
	if err := s.selectAnyThread(); err != nil {
		return err
	}
	return s.briefly(pick(s, s.StepIn, s.StepOver, s.StepOut, s.StepInstruction))
}

func (s *soaker) call() error {
	if err := s.selectAnyThread(); err != nil {
		return err
	}
	n := s.random.Int64N(1000)
	v, err := s.Eval(s.ctx, fmt.Sprintf("long t = 0; for (int k = 0; k < 10; k++) t += blend(%d, k); t", n))
	if got, _ := v.Int(); err == nil && got != 30*n+90 {
		err = fmt.Errorf("the calls gave %d, want %d", got, 30*n+90)
	}
	return err
}

func (s *soaker) reattach() error {
	if err := s.Detach(); err != nil {
		return err
	}
	return s.Attach(s.ctx, s.PID())
}
