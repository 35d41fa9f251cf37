package command

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"github.com/dbg/dbg/internal/textio"
)

const (
	bufferSize = 64 << 10
	// flushDelay bounds how long output waits in the buffer, so that a script pays
	// for few writes and yet a slow command never hides what came before it.
	flushDelay = 20 * time.Millisecond
)

// A sink is the buffered way out to the user. It is safe for concurrent use.
type sink struct {
	mu      sync.Mutex
	out     *bufio.Writer
	errs    io.Writer
	pending bool // a delayed flush is on its way
	// log, if set, takes a copy of all output or, with only, all of it but the errors in place of the user.
	log  io.WriteCloser
	only bool
}

func newSink(out, errs io.Writer) *sink {
	return &sink{out: bufio.NewWriterSize(out, bufferSize), errs: errs}
}

func (s *sink) Write(b []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.copyToLog(b); s.only {
		return len(b), nil
	}
	if !s.pending {
		s.pending = true
		time.AfterFunc(flushDelay, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.pending = false
			s.out.Flush()
		})
	}
	return s.out.Write(b)
}

func (s *sink) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.out.Flush()
}

// writeError keeps the two streams in order, for when they lead to the same place.
func (s *sink) writeError(b []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.out.Flush()
	s.copyToLog(b)
	s.errs.Write(b)
}

var styleSequence = lazyRegexp(`\x1b\[[0-9;]*m`)

func (s *sink) copyToLog(b []byte) {
	if s.log != nil {
		s.log.Write(styleSequence().ReplaceAll(b, nil))
	}
}

// logTo closes the log, and starts another unless that is nil.
func (s *sink) logTo(log io.WriteCloser, only bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.log != nil {
		s.log.Close()
	}
	s.log, s.only = log, only
}

// A style is the parameter list of an SGR escape sequence.
type style string

const (
	plain         style = ""
	styleError    style = "1;31"
	styleWarning  style = "1;35"
	styleReason   style = "31"
	styleName     style = "32"
	styleNumber   style = "33"
	styleFile     style = "36"
	styleMarker   style = "1;33"
	styleCaret    style = "1;32"
	styleEmphasis style = "1"
)

// A printer builds text for one goroutine. Everything but its own styles passes through
// textio, so no control character from a program or a stub reaches the terminal.
type printer struct {
	buf   []byte
	color bool
	sink  *sink // nil keeps all the text in buf
}

// text prints s, which may hold line breaks and tabs.
func (p *printer) text(s string) { p.buf = textio.AppendVisible(p.buf, s, true) }

// name prints s, which came from the target and must stay on its line.
func (p *printer) name(s string) { p.buf = textio.AppendVisible(p.buf, s, false) }

func (p *printer) printf(format string, args ...any) { p.text(fmt.Sprintf(format, args...)) }

func (p *printer) linef(format string, args ...any) {
	p.printf(format, args...)
	p.endLine()
}

func (p *printer) line(s string) {
	p.text(s)
	p.endLine()
}

func (p *printer) endLine() {
	p.buf = append(p.buf, '\n')
	if len(p.buf) >= bufferSize {
		p.commit()
	}
}

func (p *printer) int(n int) { p.buf = strconv.AppendInt(p.buf, int64(n), 10) }

// address prints all sixteen digits.
func (p *printer) address(a address) {
	p.buf = append(p.buf, "0x"...)
	for shift := 60; shift >= 0; shift -= 4 {
		p.buf = append(p.buf, "0123456789abcdef"[a>>shift&15])
	}
}

func (p *printer) style(s style) {
	if p.color {
		p.buf = append(append(append(p.buf, "\x1b["...), s...), 'm')
	}
}

func (p *printer) styled(s style, name string) {
	p.style(s)
	p.name(name)
	p.style(plain)
}

// commit hands the text so far to the sink.
func (p *printer) commit() {
	if p.sink != nil && len(p.buf) > 0 {
		p.sink.Write(p.buf)
		p.buf = p.buf[:0]
	}
}

// An address is a hexadecimal string in JSON, where many readers round numbers above 2^53.
type address uint64

func (a address) MarshalText() ([]byte, error) {
	return strconv.AppendUint([]byte("0x"), uint64(a), 16), nil
}

func (a *address) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 0, 64)
	*a = address(n)
	return err
}

// either returns one of two words.
func either(first bool, ifSo, ifNot string) string {
	if first {
		return ifSo
	}
	return ifNot
}

// plural returns "1 thread" or "2 threads".
func plural(n int, noun string) string { return strconv.Itoa(n) + " " + noun + either(n == 1, "", "s") }
