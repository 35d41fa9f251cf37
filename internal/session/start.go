package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/dbg/dbg/gdbremote"
	"github.com/dbg/dbg/gdbremote/stub"
	"github.com/dbg/dbg/internal/core"
	"github.com/dbg/dbg/internal/fault"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/target"
	"github.com/dbg/dbg/internal/textio"
	"github.com/dbg/dbg/process"
)

// LaunchOptions adjust one launch. What is left zero comes from the settings.
type LaunchOptions struct {
	// Args, if not nil, also become target.run-args.
	Args []string
	Env  []string // Added to target.env-vars.
	Dir  string

	// Stdin, Stdout and Stderr are what the program gets where no path is set; nil is /dev/null.
	Stdin, Stdout, Stderr *os.File
	// Terminal is the one of those that becomes its controlling terminal, if any.
	Terminal *os.File
	Redirections
	NoStdio bool
	// Streams, where they are set, take the place of the three files.
	Streams Streams

	DisableASLR *bool
}

// Redirections put files in the place of the standard streams.
type Redirections struct {
	Input, Output, Error Redirection
	// ErrorToOutput sends standard error where standard output would go without Output.
	ErrorToOutput bool
}

// A Redirection is a file, or none if Path is empty.
type Redirection struct {
	Path   string
	Append bool
}

// Launch starts the program, and leaves it stopped at its first instruction.
// A process that is under control is ended first, as by Close.
func (s *Session) Launch(ctx context.Context, opts LaunchOptions) error {
	if s.path == "" {
		return ErrNoProgram
	}
	if s.hits > 0 {
		return ErrInHit
	}
	if opts.Args != nil {
		s.settings.RunArgs = opts.Args
	}
	spec := stub.Program{
		Path: s.path, Args: s.settings.RunArgs, Env: s.environment(opts.Env),
		Dir:          cmp.Or(opts.Dir, s.settings.WorkingDir),
		Randomize:    !*cmp.Or(opts.DisableASLR, &s.settings.DisableASLR),
		CallerThread: s.config.LockedThread,
	}
	relay := new(pipes)
	ends, pipeErr := relay.connect(opts.Streams, &opts)
	opened, err := s.openStdio(&spec, opts)
	for _, file := range append(opened, ends...) {
		defer file.Close()
	}
	if err = cmp.Or(pipeErr, err); err == nil {
		err = s.prepare(ctx)
	}
	if err == nil {
		var t target.Target
		t, err = gdbremote.Launch(ctx, spec, s.remoteOptions())
		err = s.adopt(ctx, t, err)
	}
	if err != nil {
		relay.close()
		return err
	}
	s.pipes = relay
	return nil
}

func (s *Session) environment(extra []string) []string {
	env := Environment{}
	if s.settings.InheritEnv {
		env = Environment(os.Environ()).Without(s.settings.UnsetEnvVars...)
	}
	return env.With(s.settings.EnvVars...).With(extra...)
}

// openStdio fills in the program's standard files, and returns those that it opened.
func (s *Session) openStdio(spec *stub.Program, opts LaunchOptions) (opened []*os.File, err error) {
	if !opts.NoStdio && !s.settings.DisableStdio {
		spec.Stdin, spec.Stdout, spec.Stderr = opts.Stdin, opts.Stdout, opts.Stderr
	}
	if opts.ErrorToOutput {
		spec.Stderr = spec.Stdout
	}
	output := cmp.Or(opts.Output, Redirection{Path: s.settings.OutputPath})
	for _, stream := range []struct {
		file **os.File
		Redirection
	}{
		{&spec.Stdin, cmp.Or(opts.Input, Redirection{Path: s.settings.InputPath})},
		{&spec.Stdout, output},
		{&spec.Stderr, cmp.Or(opts.Error, Redirection{Path: s.settings.ErrorPath})},
	} {
		flag := os.O_WRONLY | os.O_CREATE | os.O_TRUNC
		switch {
		case stream.Path == "":
			continue
		case stream.file == &spec.Stderr && stream.Path == output.Path:
			spec.Stderr = spec.Stdout // One offset, so that neither overwrites the other.
			continue
		case stream.file == &spec.Stdin:
			flag = os.O_RDONLY
		case stream.Append:
			flag = os.O_WRONLY | os.O_CREATE | os.O_APPEND
		}
		if *stream.file, err = os.OpenFile(stream.Path, flag, 0o666); err != nil {
			return opened, textio.FileError("redirect to", stream.Path, err)
		}
		opened = append(opened, *stream.file)
	}
	if t := opts.Terminal; t == spec.Stdin || t == spec.Stdout || t == spec.Stderr {
		spec.Terminal = t
	}
	return opened, nil
}

// prepare ends the last process, and reads the program again if it was rebuilt or replaced by an exec.
func (s *Session) prepare(ctx context.Context) error {
	if err := s.release(); err != nil {
		s.warn("%v", err)
	}
	main := s.program.Main()
	switch {
	case s.path == "":
		s.dropModules() // They came from the last process.
	case main == nil || main.Path != s.path || main.Changed():
		if main != nil && main.Path == s.path {
			s.notify(Event{Text: fmt.Sprintf("'%s' has changed; reading it again.", s.path)})
		}
		_, err := s.Load(ctx, s.path)
		return err
	}
	return nil
}

func (s *Session) remoteOptions() gdbremote.Options {
	opts := gdbremote.Options{Output: s.config.Output, Server: s.config.Server, Log: func() io.Writer { return s.packetLog }}
	if cpu := s.CPU(); cpu != nil {
		opts.CPU = target.CPU(cpu.Name)
	}
	return opts
}

// Attach stops a local process and takes control of it.
func (s *Session) Attach(ctx context.Context, pid int) error {
	if err := s.checkIdle(ctx); err != nil {
		return err
	}
	t, err := gdbremote.Attach(ctx, pid, s.remoteOptions())
	if err == nil && s.path != "" && !runsFile(pid, s.path) {
		s.warn("process %d does not run '%s'; using its own program", pid, s.path)
		s.dropModules()
		s.path = ""
	}
	return s.adopt(ctx, t, err)
}

// runsFile reports whether a process may be running the file, or a copy of it with symbols.
func runsFile(pid int, path string) bool {
	p := program.New(program.Options{})
	defer p.Close()
	own, err1 := p.Add(filepath.Join("/proc", strconv.Itoa(pid), "exe"), 0)
	given, err2 := p.Add(path, 0)
	return err1 != nil || err2 != nil || string(own.BuildID) == string(given.BuildID)
}

// Connect takes control of the program behind a stub, at an address as gdbremote.Dial takes it.
func (s *Session) Connect(ctx context.Context, address string) error {
	if err := s.checkIdle(ctx); err != nil {
		return err
	}
	t, err := gdbremote.Dial(ctx, address, s.remoteOptions())
	return s.adopt(ctx, t, err)
}

// OpenCore makes a core file the process.
func (s *Session) OpenCore(ctx context.Context, path string) error {
	if err := s.checkIdle(ctx); err != nil {
		return err
	}
	t, err := core.Open(path, s.path, s.settings.Sysroot)
	return s.adopt(ctx, t, err)
}

func (s *Session) checkIdle(ctx context.Context) error {
	if s.process != nil && !s.process.Target().Info().Core {
		return fmt.Errorf("process %d is still under control; kill it or detach from it first", s.PID())
	}
	return s.prepare(ctx)
}

// adopt makes a new target the session's process. It takes the error of making the target.
func (s *Session) adopt(ctx context.Context, t target.Target, err error) error {
	if err != nil {
		return err
	}
	for _, b := range s.breakpoints {
		b.resetHits()
	}
	p, err := process.New(ctx, t, s.program, process.Config{
		Settings:       &s.control,
		ModulesChanged: s.onModulesChanged,
		Notify: func(text string) {
			if warning, ok := strings.CutPrefix(text, "warning: "); ok {
				s.warn("%s", warning)
			} else {
				s.notify(Event{Text: text})
			}
		},
	})
	if err != nil {
		s.forgetProcess()
		return err
	}
	s.setProcess(p)
	s.selectStop(p.Stop())
	if main := s.program.Main(); main != nil && s.path == "" && t.Info().Local {
		s.path, s.loaded = main.Path, time.Now()
	}
	s.rearmWatchpoints()
	return nil
}

func (s *Session) setProcess(p *process.Process) {
	if p != s.process {
		s.process = p
		s.evaluator.SetProcess(p)
	}
	if p != nil {
		s.pid = p.Target().Info().PID
	}
}

func (s *Session) onModulesChanged(ctx context.Context, p *process.Process, loaded, unloaded []*program.Module) {
	s.setProcess(p)
	for _, m := range unloaded {
		s.notify(Event{Kind: ModuleUnloaded, Module: m})
	}
	for _, m := range loaded {
		s.notify(Event{Kind: ModuleLoaded, Module: m})
	}
	if err := fault.Guard(func() error { return s.resolveBreakpoints(ctx) }); err != nil {
		s.warn("some breakpoints are not set: %v", err)
	}
}

// Kill ends the process.
func (s *Session) Kill() error { return s.end((*process.Process).Kill) }

// Detach lets the process run on by itself.
func (s *Session) Detach() error {
	return s.end(func(p *process.Process) error {
		s.pipes = nil // The relays go on until it ends: a closed pipe would kill it.
		return p.Detach()
	})
}

func (s *Session) end(how func(*process.Process) error) error {
	switch {
	case s.process == nil:
		return ErrNoProcess
	case s.hits > 0:
		return ErrInHit
	case s.process.Target().Info().Core:
		return s.release()
	}
	return errors.Join(how(s.process), s.release())
}

// release closes the process, if there is one.
func (s *Session) release() error {
	if s.process == nil {
		return nil
	}
	s.pid, s.ending = s.PID(), nil
	err := s.process.Close()
	s.pipes.close()
	s.pipes = nil
	s.forgetProcess()
	return err
}

func (s *Session) forgetProcess() {
	s.moment++
	s.setProcess(nil)
	s.selection = selection{}
	for _, b := range s.breakpoints {
		b.forgetProcess(s.program.Main())
	}
	s.dropLocalWatchpoints()
}
