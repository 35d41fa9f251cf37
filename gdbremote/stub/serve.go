package stub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"
	"time"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
)

const (
	maxRequest = 1 << 20 // bytes, well above the size that clients are told
	maxQueued  = 64      // packets in each direction
)

// patience is how long a queue may stay full.
var patience = 10 * time.Second

// Serve answers a client until it hangs up, or ctx is cancelled, and then closes the Server.
// A caller that serves standard output must catch SIGPIPE.
func (s *Server) Serve(ctx context.Context, conn io.ReadWriter) error {
	c := &connection{requests: make(chan request, maxQueued), out: make(chan []byte, maxQueued)}
	c.ctx, c.hangUp = context.WithCancelCause(ctx)
	written := make(chan struct{})
	go func() { c.hangUp(c.read(conn, s)) }()
	go func() { c.write(conn); close(written) }()
	defer func() {
		s.Close()
		select {
		case c.out <- endOfOutput:
		default:
		}
		select {
		case <-written:
		case <-time.After(time.Second):
		}
	}()
	for r, ok := c.next(); ok; r, ok = c.next() {
		c.send(rsp.AppendFrame(nil, s.Handle(r.ctx, r.packet)))
		if r.cancel(); string(r.packet) == "k" {
			c.hangUp(nil)
		}
	}
	err := context.Cause(c.ctx)
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, context.Canceled) {
		return nil
	}
	return fmt.Errorf("dropped the client: %w", err)
}

// A request is a packet, with the context that an interrupt after it cancels.
type request struct {
	packet []byte
	ctx    context.Context
	cancel context.CancelFunc
}

// A connection reads and writes in goroutines of its own, so that nothing a
// client does or fails to do can keep the server from cleaning up.
type connection struct {
	ctx      context.Context
	hangUp   context.CancelCauseFunc
	requests chan request
	out      chan []byte
}

// What the writer is sent besides frames.
var (
	ack, nak    = []byte("+"), []byte("-")
	lastAgain   = []byte{}
	endOfOutput = []byte(nil)
)

// next returns every request that has arrived, also after the end of the
// connection: what was sent together, such as a thread's registers, takes effect together.
func (c *connection) next() (request, bool) {
	select {
	case r := <-c.requests:
		return r, true
	case <-c.ctx.Done():
		if len(c.requests) > 0 {
			return <-c.requests, true
		}
		return request{}, false
	}
}

// read passes packets on, and sees to what cannot wait for a resume to end.
func (c *connection) read(conn io.Reader, s *Server) error {
	in := rsp.NewReader(conn, maxRequest)
	acks, interrupt := true, func() {}
	for c.ctx.Err() == nil {
		kind, packet, err := in.Next()
		switch {
		case err != nil:
			return err
		case kind == rsp.Interrupt:
			interrupt()
		case kind == rsp.Nak:
			c.send(lastAgain)
		case kind == rsp.Corrupt && acks:
			c.send(nak)
		case kind == rsp.Corrupt:
			return errors.New("a packet has a wrong checksum")
		case len(packet) > 0 && packet[0] == rsp.Live:
			c.send(rsp.AppendFrame(nil, s.HandleLive(packet)))
		default:
			if acks {
				c.send(ack)
				acks = string(packet) != "QStartNoAckMode"
			}
			r := request{packet: packet}
			r.ctx, r.cancel = context.WithCancel(c.ctx)
			if interrupt = r.cancel; !enqueue(c.ctx, c.requests, r) {
				return errors.New("it sends packets faster than they can be answered")
			}
		}
	}
	return nil
}

func (c *connection) send(data []byte) {
	if !enqueue(c.ctx, c.out, data) {
		c.hangUp(errors.New("it does not read the replies"))
	}
}

// write leaves errors to the reader, which meets them too.
func (c *connection) write(conn io.Writer) {
	var last []byte
	for data := <-c.out; data != nil; data = <-c.out {
		if len(data) == 0 {
			data = last
		} else if data[0] == '$' {
			last = data
		}
		conn.Write(data)
	}
}

// enqueue reports false if the queue stays full.
func enqueue[T any](ctx context.Context, queue chan<- T, item T) bool {
	select {
	case queue <- item:
		return true
	default:
	}
	select {
	case queue <- item:
		return true
	case <-ctx.Done():
	case <-time.After(patience):
	}
	return false
}
