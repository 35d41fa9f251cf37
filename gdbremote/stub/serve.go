package stub

import (
	"context"
	"errors"
	"io"
	"sync"
	"syscall"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
)

// Serve answers a client until it hangs up, or ctx is cancelled.
// A caller that serves standard output must catch SIGPIPE. It then closes the Server and the connection.
func (s *Server) Serve(ctx context.Context, conn io.ReadWriter) error {
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	c := &connection{conn: conn, acks: true, requests: make(chan request, 64)}
	go func() { hangUp(c.read(ctx, s)) }()
	for {
		select {
		case r := <-c.requests:
			reply := s.Handle(r.ctx, r.packet)
			r.cancel()
			if c.send(reply); string(r.packet) == "k" {
				return nil
			}
		case <-ctx.Done():
			err := context.Cause(ctx)
			if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, context.Canceled) {
				return nil
			}
			return err
		}
	}
}

// A request is a packet, with the context that an interrupt after it cancels.
type request struct {
	packet []byte
	ctx    context.Context
	cancel context.CancelFunc
}

type connection struct {
	conn     io.ReadWriter
	requests chan request
	acks     bool // the reader's

	mu   sync.Mutex // for writing
	last []byte     // the last frame sent
}

// read passes packets on, and sees to what cannot wait for a resume to end.
func (c *connection) read(ctx context.Context, s *Server) error {
	in := rsp.NewReader(c.conn)
	interrupt := func() {}
	for {
		kind, packet, err := in.Next()
		switch {
		case err != nil:
			return err
		case kind == rsp.Interrupt:
			interrupt()
		case kind == rsp.Nak:
			c.write(func() []byte { return c.last })
		case kind == rsp.Corrupt && c.acks:
			c.write(func() []byte { return []byte{'-'} })
		case kind == rsp.Corrupt:
			return errors.New("a packet has a wrong checksum")
		case len(packet) > 0 && packet[0] == rsp.Live:
			c.send(s.HandleLive(packet))
		default:
			if c.acks {
				c.write(func() []byte { return []byte{'+'} })
				c.acks = string(packet) != "QStartNoAckMode"
			}
			r := request{packet: packet}
			r.ctx, r.cancel = context.WithCancel(ctx)
			interrupt = r.cancel
			select {
			case c.requests <- r:
			case <-ctx.Done():
				return nil
			}
		}
	}
}

func (c *connection) send(payload []byte) {
	c.write(func() []byte {
		c.last = rsp.AppendFrame(c.last[:0], payload)
		return c.last
	})
}

// write leaves errors to the reader, which meets them too.
func (c *connection) write(data func() []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.conn.Write(data())
}
