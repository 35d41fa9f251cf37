// Package command is dbg's command language: the table of commands with their
// syntax, help and completion, and their output as text or as JSON.
//
// A command asks the session for data and returns a result, which can print
// itself and whose fields are its JSON form. No control character from a program
// reaches the output raw, and a panic ends only the command that caused it.
// An Interpreter belongs to one goroutine, but for Interrupt and Flush.
package command

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/fault"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/textio"
	"github.com/dbg/dbg/process"
)

// A Console is the user at a terminal.
type Console interface {
	// ReadLines edits lines until one is a terminator. complete is as Interpreter.Complete.
	ReadLines(terminators []string, complete func(line string) (int, []string)) ([]string, error)
	Confirm(question string) bool
	// ProgramTerminal returns the terminal for a program that is about to be launched.
	ProgramTerminal() (*os.File, error)
	// RelayKeys gives the keyboard to that program, until the console next needs it.
	RelayKeys()
	// Listen is for a program that has another terminal. Until the console next needs
	// the keyboard, heard is told of each line that is typed ahead, on another goroutine.
	Listen(heard func(line string))
	// Remember adds a line to the history.
	Remember(line string)
	// Lend runs f, which hands the terminal to another program.
	Lend(f func())
	// Progress shows a line that the next output replaces. Empty text removes it.
	Progress(text string)
}

// Options set up an Interpreter.
type Options struct {
	Stdout, Stderr io.Writer
	JSON           bool
	Color          bool
	// Console is nil if there is no terminal.
	Console Console
	// ProgramOutput, if set, takes what a launched or remote program writes to "stdout" and "stderr",
	// from any goroutine. Otherwise that goes to the console, to JSON events, or to dbg's own streams.
	ProgramOutput func(stream, text string)
	// Session configures the session. The interpreter supplies Output, Running and RunCommands,
	// and shows the events itself unless Notify is set.
	Session session.Config
}

// An Interpreter runs commands against a session of its own.
type Interpreter struct {
	session   *session.Session
	table     *command
	console   Console
	sink      *sink
	out       *printer
	json      bool
	color     bool // allowed by the terminal; a setting may still turn it off
	output    programOutput
	scripting Scripting

	script       *script // where the running command came from; nil at the prompt
	depth        int     // how many commands are running, one inside the other
	nesting      nesting
	hooksRunning int // breakpoint commands and stop hooks among them
	cancel       atomic.Pointer[context.CancelFunc]
	interrupted  atomic.Bool // since a script last looked
	running      runState
	onConsole    *process.Process // the process that was launched on the console's terminal

	typed      bool // the outermost command came from the prompt
	history    []string
	repeat     string // what an empty line at the prompt runs
	quitting   bool
	exitStatus int

	stops       int // counts the stops that have been shown
	hooks       stopHooks
	listing     listing
	warned      map[string]bool
	lastMemory  *memoryRequest
	lastLetters gdbFormat
	packetLog   io.Closer
	logging     gdbLogging
	loops       loops
	// newestIsWatchpoint says which kind gdb's commands mean when they name none.
	newestIsWatchpoint bool
	// redirections came with the program's arguments.
	redirections session.Redirections
}

// New returns an interpreter with a new session.
func New(opts Options) *Interpreter {
	in := &Interpreter{
		table: newTable(), console: opts.Console, sink: newSink(opts.Stdout, opts.Stderr),
		json: opts.JSON, color: opts.Color, warned: map[string]bool{},
	}
	in.out = &printer{sink: in.sink, color: opts.Color}
	in.running.resumed, in.running.table = make(chan struct{}, 1), sync.OnceValue(newTable)
	in.output = in.newProgramOutput(opts.ProgramOutput)
	config := opts.Session
	config.Output, config.Running, config.RunCommands = in.output.stream("stdout"), in.programResumed, in.runHitCommands
	if config.Notify == nil {
		config.Notify = in.showEvent
	}
	in.session = session.New(config)
	return in
}

// Session returns the session that the commands drive.
func (in *Interpreter) Session() *session.Session { return in.session }

// Close ends the session: a launched program is killed, and an attached one let go.
func (in *Interpreter) Close() error {
	err := fault.Guard(in.session.Close)
	in.stopPacketLog()
	in.Flush()
	in.sink.logTo(nil, false)
	return err
}

// Quote spells words so that a command reads them back unchanged.
func Quote(words ...string) string { return cmdline.Join(words...) }

// Flush writes out what is buffered. Output is otherwise held back for a moment, to save writes.
func (in *Interpreter) Flush() { in.sink.flush() }

// Prompt returns the text that goes in front of a command.
func (in *Interpreter) Prompt() string { return textio.OneLine(in.session.Settings().Prompt) }

// Quitting reports whether a command has asked dbg to exit.
func (in *Interpreter) Quitting() bool { return in.quitting }

// ExitStatus returns the status that "quit" was given, or 0.
func (in *Interpreter) ExitStatus() int { return in.exitStatus }

// Interrupt cancels the running command, which stops the program if that is running.
func (in *Interpreter) Interrupt() {
	in.interrupted.Store(true)
	if cancel := in.cancel.Load(); cancel != nil {
		(*cancel)()
	}
}

// interruptible returns the context that Interrupt cancels, until done is called.
func (in *Interpreter) interruptible(parent context.Context) (ctx context.Context, done func()) {
	ctx, cancel := context.WithCancel(parent)
	outer := in.cancel.Swap(&cancel)
	return ctx, func() {
		in.cancel.Store(outer)
		cancel()
	}
}

// Echo shows a command that was not typed, behind the prompt.
func (in *Interpreter) Echo(line string) {
	if line = strings.TrimSpace(line); line != "" && !in.json {
		in.out.name(in.session.Settings().Prompt)
		in.out.line(line)
		in.out.commit()
	}
}

// Execute runs one line, shows its outcome, and reports whether it succeeded.
func (in *Interpreter) Execute(ctx context.Context, line string) bool {
	return in.execute(ctx, line, true) == nil
}

// Capture runs one line, and returns its text and its error rather than showing them.
func (in *Interpreter) Capture(ctx context.Context, line string) (string, error) {
	out, json, script, typed := in.out, in.json, in.script, in.typed
	defer func() { in.out, in.json, in.script, in.typed = out, json, script, typed }()
	in.out, in.json, in.script, in.typed = &printer{}, false, nil, false
	err := in.execute(ctx, line, false)
	return string(in.out.buf), err
}

func (in *Interpreter) execute(ctx context.Context, line string, showError bool) (err error) {
	if line = cmdline.Tidy(line); line == "" || line[0] == '#' {
		return nil
	}
	// An interrupt during a hook is meant for the command that let the program run.
	if in.hooksRunning == 0 {
		var done func()
		ctx, done = in.interruptible(ctx)
		defer done()
	}
	defer in.session.Program().CancelWith(ctx)()
	depth := in.depth
	if depth == 0 {
		in.interrupted.Store(false)
	}
	// Values are read as they are printed, so that is guarded too.
	bug := fault.Guard(func() error {
		in.depth++
		r, path, failure := in.dispatch(ctx, line)
		in.depth = depth
		if err = failure; !showError {
			failure = nil
		}
		in.report(line, path, r, failure)
		if showsValues(r) && err == nil && !in.json && ctx.Err() != nil {
			if err = ctx.Err(); showError {
				in.report(line, path, nil, err)
			}
		}
		return nil
	})
	if bug == nil {
		return err
	}
	in.depth, in.out.buf = depth, in.out.buf[:bytes.LastIndexByte(in.out.buf, '\n')+1]
	if showError {
		in.report(line, "", nil, bug)
	}
	return bug
}

// dispatch runs one line, and returns its outcome with the full name of the command that gave it.
func (in *Interpreter) dispatch(ctx context.Context, line string) (r result, path string, err error) {
	defer in.nesting.leave()
	if err := in.nesting.enter(); err != nil {
		return nil, "", err
	}
	cmd, rest, suffix, err := in.table.resolve(line)
	if err != nil {
		return nil, "", err
	}
	if suffix != "" && !cmd.takesSuffix {
		return nil, cmd.path, fmt.Errorf("'%s' takes no format after a slash", cmd.path)
	}
	if cmd.run == nil {
		return cmd.help(), cmd.path, nil
	}
	c := &call{ctx: ctx, in: in, session: in.session, command: cmd, path: cmd.path, suffix: suffix}
	if err := c.parse(rest); err != nil {
		return nil, cmd.path, err
	}
	r, err = cmd.run(c)
	return r, c.path, err
}
