package command

import (
	"io"
	"os"
	"strings"

	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/textio"
)

// programOutput carries what the program writes, where that falls to dbg:
// always from a remote stub, and from a launched program if the output is captured.
type programOutput struct {
	deliver  func(stream, text string)
	captured bool
}

func (in *Interpreter) newProgramOutput(deliver func(stream, text string)) programOutput {
	switch {
	case deliver != nil:
		return programOutput{deliver, true}
	case in.json:
		return programOutput{captured: true, deliver: func(stream, text string) {
			in.writeJSON(eventRecord{"event", "output", say(fields{"stream": stream, "text": text}, "")})
		}}
	}
	// A stub is less trusted than a program on this machine, so what it relays is only ever text.
	return programOutput{deliver: func(_, text string) {
		in.sink.Write(textio.AppendVisible(nil, strings.ReplaceAll(text, "\r\n", "\n"), true))
	}}
}

func (o programOutput) stream(name string) io.Writer {
	return textio.Pieces(func(text string) { o.deliver(name, text) })
}

// connectStdio chooses the standard streams of a program that is about to be launched.
func (in *Interpreter) connectStdio(opts *session.LaunchOptions) error {
	switch {
	case in.output.captured:
		opts.Streams = session.Streams{Stdout: in.output.stream("stdout"), Stderr: in.output.stream("stderr")}
	case in.console != nil:
		terminal, err := in.console.ProgramTerminal()
		if err != nil {
			return err
		}
		opts.Stdin, opts.Stdout, opts.Stderr, opts.Terminal = terminal, terminal, terminal, terminal
	default:
		opts.Stdin, opts.Stdout, opts.Stderr = os.Stdin, os.Stdout, os.Stderr
	}
	return nil
}
