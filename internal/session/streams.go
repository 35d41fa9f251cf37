package session

import (
	"io"
	"os"
	"sync"
	"syscall"
)

// Streams connect a launched program to readers and writers, through pipes.
// All that the program wrote has been passed on by the time a stop or a result is returned.
type Streams struct {
	Stdin io.Reader
	// Stdout and Stderr are written from other goroutines, though never at once.
	Stdout, Stderr io.Writer
}

// pipes relays the Streams of one process.
type pipes struct {
	mu      sync.Mutex
	buffer  []byte
	outputs []outputPipe
	input   *os.File
	relays  sync.WaitGroup
}

type outputPipe struct {
	from *os.File
	to   io.Writer
}

// connect fills in the program's files, and returns its ends of the pipes, for the caller to close.
func (p *pipes) connect(streams Streams, opts *LaunchOptions) (ends []*os.File, err error) {
	if file, ok := streams.Stdin.(*os.File); ok {
		opts.Stdin = file
	} else if streams.Stdin != nil {
		if opts.Stdin, p.input, err = os.Pipe(); err != nil {
			return nil, err
		}
		ends = append(ends, opts.Stdin)
		go func() {
			io.Copy(p.input, streams.Stdin) // An error means that the program has stopped reading.
			p.input.Close()
		}()
	}
	p.buffer = make([]byte, 32<<10)
	for end, to := range map[**os.File]io.Writer{&opts.Stdout: streams.Stdout, &opts.Stderr: streams.Stderr} {
		if to == nil {
			continue
		}
		out := outputPipe{to: to}
		if out.from, *end, err = os.Pipe(); err != nil {
			return ends, err
		}
		ends, p.outputs = append(ends, *end), append(p.outputs, out)
		p.relays.Go(func() {
			defer out.from.Close()
			if conn, err := out.from.SyscallConn(); err == nil {
				conn.Read(func(fd uintptr) bool { return p.drain(fd, out.to) })
			}
		})
	}
	return ends, nil
}

// drain passes on what a pipe holds, and reports whether it has ended.
func (p *pipes) drain(fd uintptr, to io.Writer) (ended bool) {
	for {
		p.mu.Lock()
		n, err := syscall.Read(int(fd), p.buffer)
		if n > 0 {
			to.Write(p.buffer[:n]) // If the writer fails, the program must still not block.
		}
		p.mu.Unlock()
		if n <= 0 && err != syscall.EINTR {
			return err != syscall.EAGAIN
		}
	}
}

func (p *pipes) flush() {
	if p == nil {
		return
	}
	for _, out := range p.outputs {
		if conn, err := out.from.SyscallConn(); err == nil {
			conn.Control(func(fd uintptr) { p.drain(fd, out.to) })
		}
	}
}

func (p *pipes) close() {
	if p == nil {
		return
	}
	p.flush()
	for _, out := range p.outputs {
		out.from.Close()
	}
	p.input.Close()
	p.relays.Wait()
}
