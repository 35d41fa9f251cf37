package gdbremote

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/internal/target"
)

// A client is the target behind a link.
type client struct {
	link   link
	output io.Writer
	packet []byte // scratch for building requests
	can    capabilities
	layout *layout
	info   target.Info
	first  target.Stop
	over   bool // the program has ended or been let go

	threads     map[target.ThreadID]*thread
	threadList  []target.Thread // nil after a resume
	selected    target.ThreadID // by Hg; 0 if not known
	lastThread  target.ThreadID // of the last stop
	epoch       uint64          // counts resumes; cached registers are those of one epoch
	unflushed   []*thread       // with registers still to be written by G
	busy        []*thread       // those that may have a position or signals
	spareValues []byte          // for the next checkpoint
	saves       uint64          // checkpoints made so far

	memory         memoryCache
	breakpoints    map[uint64]byte // the type of Z packet, by address
	unloaded       map[uint64]bool // breakpoints removed just after Libraries, so perhaps from unmapped memory
	librariesEpoch uint64          // of the last call of Libraries
	watchpoints    []target.Watchpoint
	// The latest to be removed. A child whose fork has yet to be reported may still have them.
	formerBreakpoints []uint64
	formerWatchpoints []target.Watchpoint
	auxv              target.Auxv
	files             map[string]string // results of LocalFile

	quiet    []target.Signal // those that the stub may pass by itself
	sawQuiet bool            // it has reported one even so
	passing  bool            // lldb-server has been told of them

	kept           []target.Stop // events that the stub will not report again
	vfork          vforkState
	children       []int // let go under gdbserver, and perhaps still there
	interruptsOwed int   // sent, but overtaken by another stop
}

// begin starts building a request.
func (c *client) begin(text string) []byte { return append(c.packet[:0], text...) }

// ask exchanges a request built by begin.
func (c *client) ask(packet []byte) ([]byte, error) {
	c.packet = packet
	return c.link.exchange(packet)
}

// query is ask for requests whose reply cannot look like an error or be empty.
func (c *client) query(packet []byte) ([]byte, error) {
	reply, err := c.ask(packet)
	if err == nil {
		err = replyError(reply)
	}
	return reply, err
}

func (c *client) queryf(format string, args ...any) ([]byte, error) {
	return c.query(fmt.Appendf(c.packet[:0], format, args...))
}

// command is ask for requests that are answered with OK.
func (c *client) command(packet []byte) error {
	reply, err := c.query(packet)
	if err == nil && string(reply) != "OK" {
		return unexpected(reply)
	}
	return err
}

func (c *client) post(packet []byte) {
	c.packet = packet
	c.link.post(packet)
}

// A refusal is a stub's error reply.
type refusal string

func (r refusal) Error() string { return string(r) }

func refused(err error) bool { return is[refusal](err) }

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// replyError returns the error that a reply stands for, if any. Hex data may
// begin with E too, but has an even length.
func replyError(reply []byte) error {
	switch {
	case len(reply) == 0:
		return target.ErrUnsupported
	case reply[0] != 'E':
		return nil
	case bytes.HasPrefix(reply, []byte("E.")):
		return refusal(strings.Join(strings.Fields(string(rsp.AppendUnescaped(nil, reply[2:]))), " "))
	case len(reply)%2 == 1 || len(reply) > 3 && reply[3] == ';':
		return refusal(fmt.Sprintf("the stub answered %.16q", reply))
	}
	return nil
}

func unexpected(reply []byte) error {
	return fmt.Errorf("unexpected reply from the stub: %.40q", reply)
}

func (c *client) Info() target.Info { return c.info }

func (c *client) FirstStop() target.Stop { return c.first }
