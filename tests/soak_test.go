package tests

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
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
	programs := buildSoakPrograms(t)
	for seed := range *soakRuns {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { soak(t, uint64(seed), programs.start(t, seed)) })
	}
}

// soakPrograms is the folder of the builds of testdata/soak/soak.c.
type soakPrograms string

var soakLevels = []string{"-O0", "-O2"}

func buildSoakPrograms(t *testing.T) soakPrograms {
	dir := t.TempDir()
	testenv.Run(t, "", "gcc", "-g", "-DPLUGIN", "-shared", "-fPIC", "testdata/soak/soak.c", "-o", filepath.Join(dir, "plugin.so"))
	for _, level := range soakLevels {
		testenv.Run(t, "", "gcc", "-g", level, "-pthread", "testdata/soak/soak.c", "-o", filepath.Join(dir, "soak"+level))
	}
	return soakPrograms(dir)
}

// A victim is a running program that checks itself until its input ends.
type victim struct {
	*exec.Cmd
	input      io.Closer
	complaints strings.Builder
}

func (dir soakPrograms) start(t *testing.T, seed int) *victim {
	return startVictim(t, filepath.Join(string(dir), "soak"+soakLevels[seed%2]), filepath.Join(string(dir), "plugin.so"))
}

// startVictim returns when the program has written a line.
func startVictim(t *testing.T, exe string, args ...string) *victim {
	v := &victim{Cmd: exec.CommandContext(t.Context(), exe, args...)}
	v.Stderr = &v.complaints
	v.input, _ = v.StdinPipe()
	output, _ := v.StdoutPipe()
	if err := v.Start(); err != nil {
		t.Fatal(err)
	}
	bufio.NewReader(output).ReadString('\n')
	return v
}

func (v *victim) finish(t *testing.T) {
	t.Helper()
	v.input.Close()
	// The limit only turns a hang into a failure.
	defer time.AfterFunc(time.Minute, func() { v.Process.Kill() }).Stop()
	if err := v.Wait(); err != nil {
		t.Errorf("the program ended with %v\n%s", err, v.complaints.String())
	}
}

type soaker struct {
	*dbg.Session
	ctx    context.Context
	random *rand.Rand
	// undo holds a way to remove each breakpoint and watchpoint.
	undo    []func() error
	badLine error // from a logpoint
}

func soak(t *testing.T, seed uint64, v *victim) {
	// The limit only turns a hang into a failure.
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	session, err := dbg.New(v.Path, dbg.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s := &soaker{Session: session, ctx: ctx, random: rand.New(rand.NewPCG(seed, 0))}
	actions := []struct {
		name string
		run  func() error
	}{
		{"break", s.breakSomewhere}, {"break", s.breakSomewhere}, {"probe", s.probe}, {"log", s.log},
		{"watch", s.watch}, {"remove", s.remove},
		{"resume", s.resume}, {"resume", s.resume}, {"resume", s.resume},
		{"step", s.step}, {"step", s.step}, {"call", s.call}, {"call", s.call}, {"cut a call short", s.cutCall}, {"reattach", s.reattach},
	}
	// Every third run dwells on a few actions, whose rare sequences an even mix would hardly reach.
	if seed%3 == 2 {
		s.random.Shuffle(len(actions), func(i, j int) { actions[i], actions[j] = actions[j], actions[i] })
		actions = append(actions, slices.Repeat(actions[:4], 10)...)
	}
	err = s.Attach(ctx, v.Process.Pid)
	for i := 0; i < 80 && err == nil; i++ {
		action := actions[s.random.IntN(len(actions))]
		t.Log(action.name)
		err = action.run()
	}
	if err = errors.Join(err, s.badLine, s.Close()); err != nil {
		t.Error(err)
	}
	v.finish(t)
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

// probe sets a condition that never holds, so that it is soon compiled into the program.
func (s *soaker) probe() error {
	where := pick(s, "blend", "round_of", "on_message", "on_tick", "plugin_twice", fmt.Sprint("soak.c:", 39+s.random.IntN(8)))
	b, err := s.Break(s.ctx, where, dbg.BreakOptions{Condition: pick(s, "sent < 0", "blend(sent, 0) < 0"),
		OnHit: func(*dbg.Stop) bool { s.badLine = errors.New("a false condition has held"); return true }})
	if err == nil {
		s.undo = append(s.undo, b.Delete)
	}
	return err
}

func (s *soaker) log() error {
	b, err := s.Break(s.ctx, "round_of", dbg.BreakOptions{Log: "{n} {rounds[id]}", OnLog: func(line string) {
		if n, counted, _ := strings.Cut(line, " "); n != counted {
			s.badLine = fmt.Errorf("a logpoint printed %q", line)
		}
	}})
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
		err = fmt.Errorf("unexpected stop %+v", *stop)
		frames, _ := s.Frames()
		for _, f := range frames {
			err = fmt.Errorf("%w\n%#x %s`%s", err, f.PC, f.Module, f.Function)
		}
		return err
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
	step := pick(s, s.StepIn, s.StepOver, s.StepOut, s.StepInstruction)
	if frames, _ := s.Frames(); len(frames) == 1 { // A thread that is just starting has no caller to step out to.
		step = s.StepInstruction
	}
	return s.briefly(step)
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

// cutCall interrupts a loop that nearly always holds the program's lock.
func (s *soaker) cutCall() error {
	if err := s.selectAnyThread(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(s.ctx, time.Duration(s.random.IntN(20_000))*time.Microsecond)
	defer cancel()
	if _, err := s.Eval(ctx, "for (;;) with_lock(20000);"); ctx.Err() == nil {
		return fmt.Errorf("an endless loop gave %v", err)
	}
	return nil
}

func (s *soaker) reattach() error {
	if err := s.Detach(); err != nil {
		return err
	}
	return s.Attach(s.ctx, s.PID())
}
