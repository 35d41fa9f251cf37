// Package session is what every front end drives: a program, its settings and
// breakpoints, which outlive a run, and a process if there is one. It returns
// data, never text for a screen.
//
// Calls block until the program has stopped, and cancelling the context
// interrupts it. A Session belongs to one goroutine at a time, on which its
// hooks are called too.
package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/dbg/dbg/expr"
	"github.com/dbg/dbg/formatters"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/fault"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// The errors for a request that comes too early.
var (
	ErrNoProgram = errors.New("no program is loaded; load one with 'target create PROGRAM'")
	ErrNoProcess = expr.ErrNoProcess
)

// Config ties a session to its front end. The zero value is usable.
type Config struct {
	// Server is the command that runs "dbg server", for attaching from a separate process.
	Server []string
	// LockedThread promises that one goroutine, locked to its thread, makes
	// every call. That thread then traces launched programs itself, which is faster.
	LockedThread bool
	// Output takes what a remote stub relays of the program's output. It may
	// be written from another goroutine.
	Output io.Writer

	// Running is called just before the program runs, also for an expression.
	Running func()
	// Notify is told of what happens without a stop.
	Notify func(Event)
	// RunCommands runs the commands of a breakpoint or watchpoint at a hit. It cannot resume or step itself.
	RunCommands func(ctx context.Context, commands []string) Verdict
}

// A Verdict is what a hit's commands want of the program.
type Verdict uint8

// The verdicts.
const (
	AsSet Verdict = iota // Whatever the breakpoint's options say.
	GoOn
	Stay
)

// EventKind says what an Event is about.
type EventKind uint8

// The kinds of event.
const (
	Notice            EventKind = iota // Such as a signal that passed.
	Warning                            // Text has no "warning:" in front.
	LogMessage                         // A line from a logpoint.
	BreakpointChanged                  // Added locations have come, or some have gone.
	ModuleLoaded
	ModuleUnloaded
	Indexing
)

// An Event is something that a front end may want to show.
type Event struct {
	Kind       EventKind
	Text       string
	Breakpoint *Breakpoint
	Added      int
	Module     *program.Module
	Progress   program.Progress
}

// Session is one debugging session.
type Session struct {
	config   Config
	settings Settings
	// control is what the process reads of the settings, with the signal table.
	control process.Settings

	program   *program.Program
	formatter *formatters.Formatter
	evaluator *expr.Evaluator
	// path is the program to launch, which an exec does not change. It was read at loaded.
	path    string
	loaded  time.Time
	sources map[string]*Source

	breakpoints                    []*Breakpoint
	watchpoints                    []*Watchpoint
	lastBreakpoint, lastWatchpoint int

	process   *process.Process
	pid       int
	packetLog io.Writer
	pipes     *pipes
	selection
	// ending is how the last process ended, if it did by itself.
	ending      *process.Stop
	lastAddress *uint64
	moment      uint64
	// hits counts the breakpoint hits whose callbacks or commands are running.
	hits int
}

// New returns a session with no program.
func New(config Config) *Session {
	s := &Session{config: config, settings: defaultSettings(), sources: map[string]*Source{}}
	s.program = program.New(program.Options{})
	s.formatter = formatters.New(s.program)
	s.evaluator = expr.New(s.program)
	s.evaluator.Provide(s.convenience)
	s.applySettings()
	return s
}

// Close ends the session. A launched program is killed, and an attached one let go.
func (s *Session) Close() error {
	return errors.Join(s.release(), s.program.Close())
}

func (s *Session) notify(e Event) {
	if s.config.Notify != nil {
		s.config.Notify(e)
	}
}

func (s *Session) warn(format string, args ...any) {
	s.notify(Event{Kind: Warning, Text: fmt.Sprintf(format, args...)})
}

// guard runs work that the process has called for, perhaps while the program runs. A bug in it
// becomes a warning, so that run control is not left half-way. It reports whether there was none.
func (s *Session) guard(work func()) bool {
	bug := fault.Guard(func() error { work(); return nil })
	if bug != nil {
		s.warn("%v", bug)
	}
	return bug == nil
}

func (s *Session) running() {
	if s.config.Running != nil {
		s.config.Running()
	}
}

func (s *Session) checkSettings(changed *Settings) error {
	return expr.CheckFeatures(s.CPU(), changed.JITFeatures)
}

func (s *Session) applySettings() {
	set := &s.settings
	s.control.Sysroot, s.control.SearchPaths = set.Sysroot, set.ExecSearchPaths
	s.control.FollowChild = set.FollowFork == "child"
	s.control.Scratch = program.Range{Low: set.JITScratch.Start, High: set.JITScratch.Start + set.JITScratch.Size}
	s.control.StepAvoid, s.control.StepIntoNoDebug = set.StepAvoid, !set.StepAvoidNoDebug
	s.control.StepAlone, s.control.TrapConditions = set.StepAlone, !set.InjectConditions
	s.program.SetOptions(program.Options{
		DebugDirs: set.DebugFilePaths,
		SourceMap: set.SourceMap,
		Progress:  func(p program.Progress) { s.notify(Event{Kind: Indexing, Progress: p}) },
		Warn:      func(text string) { s.warn("%s", text) },
	})
}

// Load makes the file at path the program, in place of any other. A bare name
// that is not in the working folder is searched for in PATH. Breakpoints are kept.
func (s *Session) Load(ctx context.Context, path string) (*program.Module, error) {
	if s.process != nil && s.program.Main() != nil {
		return nil, errors.New("a process is still under control; kill it or detach from it first")
	}
	if _, err := os.Stat(path); err != nil && !strings.ContainsRune(path, filepath.Separator) {
		if found, err := exec.LookPath(path); err == nil {
			path = found
		}
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// The new file is read before the old is dropped, so that a bad one costs nothing.
	trial := program.New(program.Options{})
	_, err = trial.Add(path, 0)
	if trial.Close(); err != nil {
		return nil, err
	}
	if s.process == nil {
		s.dropModules()
	}
	main, err := s.program.Add(absolute, 0)
	if err != nil {
		return nil, err
	}
	if s.process != nil { // A stub need not say what it runs, so the user may connect first.
		if err := s.process.PlaceProgram(ctx); err != nil {
			s.program.Remove(main)
			return nil, err
		}
	}
	s.path, s.loaded = absolute, time.Now()
	return main, s.resolveBreakpoints(ctx)
}

// Unload forgets the program, and ends its process as Close does.
func (s *Session) Unload(ctx context.Context) error {
	if s.hits > 0 {
		return ErrInHit
	}
	err := s.release()
	s.dropModules()
	s.path = ""
	return errors.Join(err, s.resolveBreakpoints(ctx))
}

func (s *Session) dropModules() {
	for modules := s.program.Modules(); len(modules) > 0; modules = s.program.Modules() {
		s.program.Remove(modules[len(modules)-1])
	}
	for _, b := range s.breakpoints {
		b.forgetFile()
	}
	for _, w := range s.watchpoints {
		s.notify(Event{Text: fmt.Sprintf("Watchpoint %d deleted: the program has changed.", w.ID)})
	}
	s.watchpoints = nil
	clear(s.sources)
}

// Program returns the modules. It is the same for the whole session; its Main is nil if none is loaded.
func (s *Session) Program() *program.Program { return s.program }

// Formatter returns the formatter, which holds the user's summaries and formats.
func (s *Session) Formatter() *formatters.Formatter { return s.formatter }

// Signals returns the table that says how each signal is handled.
func (s *Session) Signals() *process.Signals { return &s.control.Signals }

// LogPackets traces the protocol to w; nil turns that off.
func (s *Session) LogPackets(w io.Writer) { s.packetLog = w }

// CPU returns the CPU of the process or, failing that, of the program; or nil.
func (s *Session) CPU() *arch.CPU {
	if s.process != nil {
		return s.process.CPU()
	}
	if main := s.program.Main(); main != nil {
		return arch.ByMachine(main.Machine)
	}
	return nil
}

// Memory returns the memory of the process or, with none, the program as its files have it.
func (s *Session) Memory() value.Memory { return s.evaluator.Memory() }
