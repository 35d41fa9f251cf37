package gdbremote

import (
	"context"
	"fmt"
	"io"

	"github.com/dbg/dbg/gdbremote/stub"
	"github.com/dbg/dbg/internal/target"
)

// A link carries packets to a stub. A reply is valid until the next call.
// Every error means that the stub is gone.
type link interface {
	// exchange sends a packet and returns its reply.
	exchange(packet []byte) ([]byte, error)
	// post sends a packet whose reply hardly matters. The link may hold it back
	// until the next exchange, so that both take one round trip.
	post(packet []byte)
	// postedOK reports, after an exchange, whether the last post was answered with OK.
	postedOK() bool
	// await is exchange for a packet that takes as long as it takes, and may give
	// output meanwhile. Cancelling ctx interrupts the program.
	await(ctx context.Context, packet []byte, output io.Writer) ([]byte, error)
	// live is exchange for the packets that any goroutine may send at any time.
	live(packet []byte) ([]byte, error)
	close()
}

// packetLog traces packets to the writer that it returns, if any.
type packetLog func() io.Writer

func (log packetLog) trace(direction string, packet []byte) {
	if log == nil {
		return
	}
	if w := log(); w != nil {
		quoted := fmt.Appendf(nil, "%+q", packet)
		fmt.Fprintf(w, "<%4d> %s packet: $%s\n", len(packet), direction, quoted[1:len(quoted)-1])
	}
}

// A memoryLink calls an in-process stub.
type memoryLink struct {
	server *stub.Server
	log    packetLog
	ok     bool
	closed bool
}

var errClosed = fmt.Errorf("%w: it was closed", target.ErrLost)

func (l *memoryLink) await(ctx context.Context, packet []byte, _ io.Writer) ([]byte, error) {
	if l.closed {
		return nil, errClosed
	}
	l.log.trace("send", packet)
	reply := l.server.Handle(ctx, packet)
	l.log.trace("read", reply)
	return reply, nil
}

func (l *memoryLink) exchange(packet []byte) ([]byte, error) {
	return l.await(context.Background(), packet, nil)
}

func (l *memoryLink) post(packet []byte) {
	reply, _ := l.exchange(packet)
	l.ok = string(reply) == "OK"
}

func (l *memoryLink) postedOK() bool { return l.ok }

func (l *memoryLink) live(packet []byte) ([]byte, error) { return l.server.HandleLive(packet), nil }

func (l *memoryLink) close() {
	l.closed = true
	l.server.Close()
}
