package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Scripting is the language behind "script" and "command script import". What it writes to out is the command's output.
type Scripting interface {
	Exec(ctx context.Context, source string, out io.Writer) error
	Import(ctx context.Context, path string, out io.Writer) error
}

// SetScripting supplies the language.
func (in *Interpreter) SetScripting(s Scripting) { in.scripting = s }

var errNoScripting = errors.New("this session has no scripting language")

func scriptCommand() *command {
	return &command{name: "script", operands: "[CODE]", syntax: verbatim, run: runScriptCode,
		summary: "Run Starlark. With no code, the lines that follow are taken, up to an empty one."}
}

func importCommand() *command {
	return &command{name: "script", summary: "Extend dbg in Starlark.", subcommands: []*command{
		{name: "import", operands: "PATH", run: importScript, complete: completePath,
			summary: "Run a Starlark file, which may define commands, breakpoint callbacks and formatters."},
	}}
}

func runScriptCode(c *call) (result, error) {
	if c.in.scripting == nil {
		return nil, errNoScripting
	}
	source := strings.TrimPrefix(c.operand, "-- ")
	if source == "" {
		lines, err := c.readLines("Enter Starlark, then an empty line to run it:", endOfCode,
			func(line string) (int, []string) { return len(line), []string{"    "} })
		if err != nil {
			return nil, err
		}
		// The whole of a command file may be indented.
		var margin string
		for i, line := range lines {
			if i == 0 {
				margin = strings.TrimSuffix(line, strings.TrimLeft(line, " \t"))
			}
			lines[i] = strings.TrimPrefix(line, margin)
		}
		source = strings.Join(lines, "\n") + "\n"
	}
	return c.withOutput(func(out io.Writer) error { return c.in.scripting.Exec(c.ctx, source, out) })
}

func importScript(c *call) (result, error) {
	if c.in.scripting == nil {
		return nil, errNoScripting
	}
	r, err := c.withOutput(func(out io.Writer) error { return c.in.scripting.Import(c.ctx, expandHome(c.Words[0]), out) })
	if err != nil && strings.HasSuffix(c.Words[0], ".py") {
		err = fmt.Errorf("%w\n%w", errNoPython, err)
	}
	return r, err
}

// Define adds a command, or replaces one defined earlier. run gets the text
// after the command's name, and what it writes is the command's output.
func (in *Interpreter) Define(name, summary string, run func(ctx context.Context, args string, out io.Writer) error) error {
	if err := in.table.checkNewName(name); err != nil {
		return fmt.Errorf("cannot define a command: %w", err)
	}
	in.table.add(fromUser, &command{name: name, summary: summary, operands: "[ARGS...]", syntax: verbatim,
		run: func(c *call) (result, error) {
			return c.withOutput(func(out io.Writer) error { return run(c.ctx, c.operand, out) })
		}})
	return nil
}

// withOutput runs foreign code. Its text is shown as it comes, in order with the
// events that it causes; under JSON it is collected as the command's result.
func (c *call) withOutput(run func(out io.Writer) error) (result, error) {
	if c.in.json {
		var text strings.Builder
		err := run(&text)
		return &textResult{text.String()}, err
	}
	w := &printerWriter{p: c.in.out}
	err := run(w)
	if w.midLine {
		w.p.endLine()
	}
	return nil, err
}

// Writer returns the way out for what scripts print by themselves, as in a breakpoint's callback.
func (in *Interpreter) Writer() io.Writer { return scriptOutput{in} }

type scriptOutput struct{ in *Interpreter }

func (o scriptOutput) Write(b []byte) (int, error) {
	o.in.announce("script-output", &textResult{string(b)})
	return len(b), nil
}

type printerWriter struct {
	p       *printer
	midLine bool
}

func (w *printerWriter) Write(b []byte) (int, error) {
	if len(b) > 0 {
		w.p.text(string(b))
		w.p.commit()
		w.midLine = b[len(b)-1] != '\n'
	}
	return len(b), nil
}
