package command

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/target"
	"github.com/dbg/dbg/process"
)

func processCommand() *command {
	return &command{name: "process", summary: "Start, stop and signal the program.", subcommands: []*command{
		{name: "launch", operands: "[ARGS...]", syntax: optionsFirst, run: launch, resumes: true, complete: completePath,
			summary: "Start the program.",
			details: "Arguments replace those of the last run. They are split as any command's are, and never pass through a shell.",
			options: []option{
				flag('s', "stop-at-entry", "Stop at the first instruction."),
				flag('m', "stop-at-user-entry", "Stop at the start of main."),
				textOption('E', "environment", "NAME=VALUE", "Add a variable to the environment. May be repeated."),
				textOption('w', "working-dir", "DIR", "Start in this folder."),
				textOption('i', "stdin", "PATH", "Read standard input from a file."),
				textOption('o', "stdout", "PATH", "Write standard output to a file."),
				textOption('e', "stderr", "PATH", "Write standard error to a file."),
				flag('n', "no-stdio", "Put all three standard streams on /dev/null."),
				boolOption('A', "disable-aslr", "Turn address randomization off. Default: true."),
				flag(0, "redirect", "Take unquoted < FILE, > FILE, >> FILE, 2> FILE, 2>&1 and &> FILE among the arguments as a shell would."),
				boolOption('X', "shell-expand-args", "Only false is accepted."),
			}},
		{name: "attach", run: attach, resumes: true, summary: "Take control of a running process.",
			options: []option{
				countOption('p', "pid", "The process ID."),
				textOption('n', "name", "NAME", "The name of its program."),
				flag('w', "waitfor", "Wait for a process of that name to start."),
				flag('i', "include-existing", "With --waitfor, take one that is already running too."),
				flag('c', "continue", "Let it go on at once."),
			}},
		{name: "connect", operands: "URL", run: connect, resumes: true,
			summary: "Connect to a stub at connect://HOST:PORT or unix-connect://PATH.",
			options: []option{choiceOption('p', "plugin", "The protocol. There is only one.", "gdb-remote")}},
		{name: "continue", operands: "[N]", run: resume, repeats: true, resumes: true,
			summary: "Let the program run until it stops or ends; with N, to the Nth hit of this breakpoint.",
			options: []option{
				countOption('i', "ignore-count", "Pass this many more hits of the breakpoint that it is stopped at."),
				textOption('b', "continue-to-bkpt", "ID", "Pass all breakpoints but this one. May be repeated."),
			}},
		{name: "detach", run: detach, resumes: true, summary: "Let the program run on without dbg."},
		{name: "kill", run: kill, resumes: true, summary: "End the program."},
		{name: "interrupt", run: interrupt, summary: "Stop the running program.",
			details: "At a terminal, type Ctrl-C. On a pipe, this command takes effect while the one before it is still waiting for a stop."},
		{name: "signal", operands: "SIGNAL", run: sendSignal, complete: completeSignal,
			summary: "Have the selected thread get a signal when it next runs."},
		{name: "handle", operands: "[SIGNAL...]", run: handleSignals, complete: completeSignal,
			summary: "Show or change what happens when the program gets a signal.",
			options: []option{
				boolOption('s', "stop", "Stop the program."),
				boolOption('p', "pass", "Deliver the signal when the program goes on."),
				boolOption('n', "notify", "Say that it came, even if the program does not stop."),
				flag('c', "clear", "Go back to the default."),
			}},
		{name: "save-core", operands: "[PATH]", run: saveCore, complete: completePath,
			summary: "Write a core file of an x86-64 program, by default as core.PID. The program can go on.",
			options: []option{choiceOption('s', "style", "What goes in: all the memory that can be read.", "full")}},
		{name: "status", run: status, summary: "Show where the program is stopped, and why."},
		{name: "plugin", summary: "Talk to the stub.", subcommands: []*command{
			{name: "packet", summary: "Send the stub a request.", subcommands: []*command{
				{name: "monitor", operands: "TEXT...", syntax: verbatim, run: monitor, summary: "Run one of the stub's own commands."},
			}},
		}},
	}}
}

func gdbRemoteCommand() *command {
	return &command{name: "gdb-remote", operands: "ADDRESS", syntax: verbatim, run: connect, resumes: true,
		summary: "Connect to a stub, such as gdbserver, qemu or 'dbg server'.",
		details: "The address is [HOST:]PORT, unix:PATH, or '| COMMAND' for a stub on a command's standard input and output.\n" +
			"    gdb-remote '| ssh box dbg server --stdio -- ./prog'"}
}

// mayEndProcess asks before a command gives up a process that cannot be had again.
func (c *call) mayEndProcess() bool {
	p := c.session.Process()
	if p == nil || p.Target().Info().Core || p.Target().Info().Attached {
		return true
	}
	return c.confirm(fmt.Sprintf("This kills process %d. Go on?", c.session.PID()))
}

func launch(c *call) (result, error) {
	if c.Bool("shell-expand-args", false) {
		return nil, errors.New("arguments never pass through a shell")
	}
	opts := session.LaunchOptions{
		Args: c.Words, Env: c.All("environment"), Dir: expandHome(c.Text("working-dir")),
		NoStdio: c.Has("no-stdio"), DisableASLR: c.optionalBool("disable-aslr"),
	}
	if err := c.redirect(&opts); err != nil {
		return nil, err
	}
	if !c.mayEndProcess() {
		return nil, nil
	}
	if err := c.in.connectStdio(&opts); err != nil {
		return nil, err
	}
	if err := c.session.Launch(c.ctx, opts); err != nil {
		return nil, err
	}
	c.in.onConsole = c.session.Process()
	clear(c.in.warned)
	pid, path, cpu := c.session.PID(), c.session.Program().Main().Path, c.session.CPU().Name
	c.in.announce("launched", say(fields{"pid": pid, "path": path, "arch": cpu}, "Process %d launched: '%s' (%s)", pid, path, cpu))
	if c.Has("stop-at-entry") {
		return c.stopped(c.session.Process().Stop(), nil)
	}
	if c.Has("stop-at-user-entry") {
		if _, err := c.session.SetBreakpoint(c.ctx, session.Spec{Names: []string{"main"}}, session.StopOptions{OneShot: true}); err != nil {
			return nil, err
		}
	}
	return c.stopped(c.session.Continue(c.ctx))
}

func attach(c *call) (result, error) {
	by, err := c.exactlyOne("pid", "name")
	if err != nil {
		return nil, err
	}
	pid := c.Int("pid", 0)
	if by == "name" {
		wait := c.Has("waitfor")
		pid, err = session.FindProcess(c.ctx, c.Text("name"), wait && !c.Has("include-existing"))
		if err != nil && wait && c.ctx.Err() == nil {
			pid, err = session.FindProcess(c.ctx, c.Text("name"), true)
		}
	}
	if err != nil {
		return nil, err
	}
	if err := c.session.Attach(c.ctx, pid); err != nil {
		return nil, err
	}
	if c.Has("continue") {
		return c.forward("process continue")
	}
	return c.stopped(c.session.Process().Stop(), nil)
}

func connect(c *call) (result, error) {
	address := unquote(c.operand)
	if len(c.Words) > 0 {
		address = c.Words[0]
	}
	if address == "" {
		return nil, c.command.usageError()
	}
	if err := c.session.Connect(c.ctx, address); err != nil {
		return nil, err
	}
	return c.stopped(c.session.Process().Stop(), nil)
}

func resume(c *call) (result, error) {
	p, err := c.process()
	if err != nil {
		return nil, err
	}
	ignore := c.Int("ignore-count", 0)
	if len(c.Words) > 0 {
		if ignore, err = number(c.Words[0], "a number of hits"); err != nil {
			return nil, err
		}
		ignore--
	}
	if ignore > 0 {
		if err := c.ignoreCurrentBreakpoints(p.Stop(), ignore); err != nil {
			return nil, err
		}
	}
	restore, err := c.disableAllBut(c.All("continue-to-bkpt"))
	if err != nil {
		return nil, err
	}
	if !p.Target().Info().Core {
		c.in.announce("resumed", say(fields{"pid": c.session.PID()}, "Process %d resuming", c.session.PID()))
	}
	stop, err := c.session.Continue(c.ctx)
	restore()
	return c.stopped(stop, err)
}

func detach(c *call) (result, error) {
	if err := c.session.Detach(); err != nil {
		return nil, err
	}
	pid := c.session.PID()
	return say(fields{"pid": pid, "state": "detached"}, "Process %d detached", pid), nil
}

func kill(c *call) (result, error) {
	if err := c.session.Kill(); err != nil {
		return nil, err
	}
	return c.stopped(&process.Stop{Reason: process.Killed, Signal: target.SignalInfo{Signal: target.SIGKILL}}, nil)
}

// interrupt has nothing left to do: the program stopped when the line arrived.
func interrupt(c *call) (result, error) {
	if _, err := c.process(); err != nil {
		return nil, err
	}
	pid := c.session.PID()
	return say(fields{"pid": pid, "state": "stopped"}, "Process %d is stopped", pid), nil
}

func status(c *call) (result, error) {
	p, err := c.process()
	if err == nil {
		return c.in.describeStop(p.Stop()), nil
	}
	if last := c.in.hooks.last; last != nil && last.State == "exited" && last.PID == c.session.PID() {
		return last, nil
	}
	return nil, err
}

func monitor(c *call) (result, error) {
	p, err := c.process()
	if err != nil {
		return nil, err
	}
	output, err := p.Target().Monitor(c.ctx, c.operand)
	return &textResult{strings.ReplaceAll(output, "\r\n", "\n")}, err
}

func saveCore(c *call) (result, error) {
	path := fmt.Sprint("core.", c.session.PID())
	if len(c.Words) > 0 {
		path = expandHome(c.Words[0])
	}
	if err := c.session.SaveCore(c.ctx, path); err != nil {
		return nil, err
	}
	return say(fields{"path": path}, "Saved the core file '%s'.", path), nil
}
