package command

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"unicode/utf8"

	"github.com/dbg/dbg/internal/session"
)

// programOutput is the way by which the program's output reaches the user when dbg has to carry it:
// always from a remote stub, and from a launched program if the output is captured.
type programOutput struct {
	deliver  func(stream, text string)
	captured bool
	pipes    []*outputPipe // stdout and stderr, made at the first launch
}

func (in *Interpreter) newProgramOutput(deliver func(stream, text string)) *programOutput {
	switch {
	case deliver != nil:
		return &programOutput{deliver: deliver, captured: true}
	case in.json:
		return &programOutput{captured: true, deliver: func(stream, text string) {
			in.writeJSON(eventRecord{"event", "output", say(fields{"stream": stream, "text": text}, "")})
		}}
	}
	// A stub is less trusted than the program itself, so what it relays is only ever text.
	return &programOutput{deliver: func(_, text string) {
		in.sink.Write(appendVisible(nil, strings.ReplaceAll(text, "\r\n", "\n"), true))
	}}
}

// Write takes what a remote stub relays.
func (o *programOutput) Write(b []byte) (int, error) {
	o.deliver("stdout", string(b))
	return len(b), nil
}

// connectStdio chooses the standard streams of a program that is about to be launched.
func (in *Interpreter) connectStdio(opts *session.LaunchOptions) error {
	switch o := in.output; {
	case o.captured:
		for _, stream := range []string{"stdout", "stderr"}[len(o.pipes):] {
			pipe, err := newOutputPipe(func(text string) { o.deliver(stream, text) })
			if err != nil {
				return fmt.Errorf("cannot capture the program's output: %w", err)
			}
			o.pipes = append(o.pipes, pipe)
		}
		opts.Stdout, opts.Stderr = o.pipes[0].writer, o.pipes[1].writer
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

// drain delivers all that the program has written, so that it comes before the news of a stop.
func (o *programOutput) drain() {
	for _, pipe := range o.pipes {
		pipe.drain()
	}
}

func (o *programOutput) close() {
	o.drain()
	for _, pipe := range o.pipes {
		pipe.writer.Close()
		pipe.reader.Close()
	}
	o.pipes = nil
}

// An outputPipe delivers text as it arrives, in pieces that end on whole characters.
type outputPipe struct {
	reader, writer *os.File
	raw            syscall.RawConn
	deliver        func(text string)

	mu  sync.Mutex
	buf []byte // holds the start of a character whose end has not come
}

func newOutputPipe(deliver func(string)) (*outputPipe, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	syscall.SetNonblock(int(writer.Fd()), false)
	p := &outputPipe{reader: reader, writer: writer, deliver: deliver, buf: make([]byte, 0, bufferSize+utf8.UTFMax)}
	if p.raw, err = reader.SyscallConn(); err != nil {
		return nil, err
	}
	// Read calls this each time the pipe becomes readable, until the pipe is closed.
	go p.raw.Read(func(fd uintptr) bool {
		for p.readOnce(fd) {
		}
		return false
	})
	return p, nil
}

// drain needs only one read, since the buffer is as large as the pipe.
func (p *outputPipe) drain() { p.raw.Control(func(fd uintptr) { p.readOnce(fd) }) }

func (p *outputPipe) readOnce(fd uintptr) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	n, _ := syscall.Read(int(fd), p.buf[len(p.buf):cap(p.buf)])
	if n <= 0 {
		return false
	}
	data := p.buf[:len(p.buf)+n]
	whole := len(data)
	for i := max(0, whole-utf8.UTFMax+1); i < whole; i++ {
		if !utf8.FullRune(data[i:]) {
			whole = i
		}
	}
	if whole > 0 {
		p.deliver(string(data[:whole]))
	}
	p.buf = append(p.buf[:0], data[whole:]...)
	return true
}
