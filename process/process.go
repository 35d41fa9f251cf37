// Package process is a program under control: its threads and stops, stacks
// and variables, breakpoints and watchpoints, stepping, and calls into it. It
// drives one target, a remote stub or a core file, and knows no source language.
//
// It is the layer under dbg's session, and speaks in dbg's internal types;
// programs that drive a debugger use the root package.
//
// Every call blocks, and returns with all threads stopped; cancelling the
// context of one that runs the program interrupts it. Frames describe one stop:
// they outlive a call into the program, but nothing else that resumes it.
// A Process, and all that it hands out, belongs to one goroutine at a time.
package process

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/target"
)

var (
	errEnded = errors.New("the process has ended")
	errCore  = errors.New("a core file cannot run or be changed")
)

// Settings are the choices that outlive a run. A Process reads them when it
// needs them, so they may be changed at any stop. The zero value is the default.
type Settings struct {
	// Sysroot and SearchPaths say where the target's libraries are on this machine.
	Sysroot     string
	SearchPaths []string
	// FollowChild stays with the child of a fork, and lets the parent go.
	FollowChild bool
	// Scratch is RAM that compiled code may use where nothing can be allocated.
	Scratch program.Range
	// StepAvoid matches the qualified names of the functions that StepIn passes
	// through. If it covers std::, it covers all of a standard library's headers.
	StepAvoid *regexp.Regexp
	// StepIntoNoDebug has StepIn stop in functions that have no lines.
	StepIntoNoDebug bool
	// StepAlone holds the other threads back during a step, for as long as patience lasts.
	StepAlone bool
	// TrapConditions evaluates every condition in the debugger.
	TrapConditions bool
	Signals        Signals
}

// Config ties a Process to its owner. Any field may be nil.
type Config struct {
	Settings *Settings
	// ModulesChanged is called, also from New, when modules have been loaded
	// at their addresses or removed from the program. It may add and remove
	// breakpoints. Those in the unloaded modules have been removed already.
	ModulesChanged func(ctx context.Context, p *Process, loaded, unloaded []*program.Module)
	// Notify is given a line of text on each event that causes no stop.
	Notify func(text string)
}

// A Process is a stopped program.
type Process struct {
	target   target.Target
	program  *program.Program
	cpu      *arch.CPU
	config   Config
	settings *Settings
	// registers maps a DWARF number to an index of the target's, or to -1.
	registers []int
	features  []string

	stop  *Stop
	ended bool
	// epoch counts resumes and writes; what was read in an earlier one is stale.
	epoch uint64

	threads threadList
	// backlog holds events that came at a bad time, to be reported later.
	backlog []event
	// passing is the version of the signal table that the target has, plus one.
	passing uint64
	// callers are the threads whose calls are being run, innermost last. An outer one waits its turn.
	callers []*Thread
	// judging counts the conditions that are being evaluated.
	judging int

	watchpoints []*Watchpoint
	tracer      tracer

	execs int
	image
}

// An image is the state that an exec does away with.
type image struct {
	sites  map[uint64]*site
	loader loader
	hasGo  bool
	heaps  heaps
	probes probes
	// exits are the functions through which control leaves a frame without returning.
	exits exitTable
	// indirect maps the resolvers of IFUNCs to their answers.
	indirect map[uint64]uint64
	// returnTrap is where calls return, and syscallAt a system call instruction to borrow.
	returnTrap, syscallAt uint64
}

func newImage() image {
	return image{sites: map[uint64]*site{}, indirect: map[uint64]uint64{}, probes: probes{compiled: map[uint32]*injection{}}}
}

// New takes charge of a target, and brings the program's modules to their load
// addresses. If the program is empty, the target's executable is added to it.
// On failure the target is closed.
func New(ctx context.Context, t target.Target, prog *program.Program, config Config) (*Process, error) {
	p := &Process{target: t, program: prog, config: config, settings: config.Settings, image: newImage()}
	if p.settings == nil {
		p.settings = new(Settings)
	}
	if err := p.start(ctx); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Process) start(ctx context.Context) error {
	info := p.target.Info()
	if p.cpu = arch.ByName(string(info.CPU)); p.cpu == nil {
		return fmt.Errorf("the target's CPU, %q, is not supported", info.CPU)
	}
	p.mapRegisters()
	first := p.target.FirstStop()
	if first.Ended() {
		return errEnded
	}
	t := p.thread(first.Thread)
	p.stop = &Stop{Reason: Interrupted, Thread: t}
	if first.Reason == target.Signaled && !p.target.Info().Core && !p.settings.Signals.Policy(first.Signal).Stop {
		t.queueSignal(first.Signal)
	} else if first.Reason == target.Signaled {
		p.stop = t.signalStop(t.signalInfo(first.Signal))
	}
	for _, warning := range info.Warnings {
		p.notify("warning: %s", warning)
	}
	return p.loadImage(ctx)
}

// Target returns the target, for what needs no run control: its description,
// its auxiliary vector, its memory map and its own commands.
func (p *Process) Target() target.Target { return p.target }

// Program returns the modules of the process.
func (p *Process) Program() *program.Program { return p.program }

// CPU returns the CPU that the process runs on.
func (p *Process) CPU() *arch.CPU { return p.cpu }

// Stop tells why the process last stopped.
func (p *Process) Stop() *Stop { return p.stop }

// Ended reports whether the process has exited, or is no longer under control.
func (p *Process) Ended() bool { return p.ended }

// Execs counts the times that the program has been replaced. Memory that was
// allocated under an earlier count is gone.
func (p *Process) Execs() int { return p.execs }

// ReadMemory fills buf, or reports how many bytes it got and why it stopped.
// It shows the program's own bytes where the debugger has patched them.
func (p *Process) ReadMemory(buf []byte, addr uint64) (int, error) {
	if p.ended {
		return 0, errEnded
	}
	n, err := p.target.ReadMemory(buf, addr)
	p.probes.hidePatches(buf[:n], addr)
	return n, err
}

// WriteMemory stores buf, in read-only text too.
func (p *Process) WriteMemory(buf []byte, addr uint64) error {
	if err := p.checkLive(); err != nil {
		return err
	}
	if !p.heaps.holds(addr) {
		p.epoch++
		if m := p.program.ModuleAt(addr); p.probes.text != nil && m != nil && p.mayBeCode(addr) {
			if err := p.dropProbes(); err != nil {
				return err
			}
		}
	}
	return p.write(buf, addr)
}

// checkLive says why the process cannot run or be changed.
func (p *Process) checkLive() error {
	switch {
	case p.ended:
		return errEnded
	case p.target.Info().Core:
		return errCore
	}
	return nil
}

// Kill ends the process.
func (p *Process) Kill() error {
	if err := p.checkLive(); err != nil {
		return err
	}
	p.ended = true
	p.stop = &Stop{Reason: Killed, Signal: target.SignalInfo{Signal: target.SIGKILL}}
	return p.target.Kill()
}

// Detach lets the process run on by itself. Calls that are still in progress
// are abandoned, and signals that were held back are delivered.
func (p *Process) Detach() error {
	if err := p.checkLive(); err != nil {
		return err
	}
	var failure error
	for _, t := range slices.Collect(maps.Values(p.threads.byID)) {
		for t.inCall() && t.checkLive() == nil {
			if t.leaveCallee(t.calls[len(t.calls)-1]) == nil {
				_, err := t.leaveCall(false)
				failure = errors.Join(failure, err)
			}
		}
	}
	failure = errors.Join(failure, p.settleAll(), p.dropProbes())
	for _, e := range p.backlog {
		if e.Reason == target.Signaled {
			e.thread.queueSignal(e.Signal)
		}
	}
	signals := map[target.ThreadID][]target.Signal{}
	for _, t := range p.threads.byID {
		for signal := t.takeSignal(); signal != 0; signal = t.takeSignal() {
			signals[t.ID] = append(signals[t.ID], signal)
		}
	}
	p.ended = true
	return errors.Join(failure, p.target.Detach(signals))
}

// Close frees the target, and removes the libraries from the program. A process
// still under control is killed if it was launched, and let go otherwise.
func (p *Process) Close() error {
	var err error
	if p.checkLive() == nil && p.target.Info().Attached {
		err = p.Detach()
	}
	p.ended = true
	p.dropLibraries()
	return errors.Join(err, p.target.Close())
}

func (p *Process) notify(format string, args ...any) {
	if p.config.Notify != nil {
		p.config.Notify(fmt.Sprintf(format, args...))
	}
}
