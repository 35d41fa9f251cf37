package gdbremote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/internal/target"
)

// replyTimeout bounds the wait for a reply, and for the stop after an interrupt.
var replyTimeout = 10 * time.Second

const (
	maxPosted  = 128     // packets held back at once
	maxRetries = 8       // corrupt packets in a row, in either direction
	maxUnasked = 1 << 12 // packets in a row that answer nothing
	maxStrays  = 8       // of those, between two resumes, that are neither output nor a stop
)

// A streamLink frames packets over a connection. A goroutine reads them, so
// that waits can end by a deadline or a context.
type streamLink struct {
	conn net.Conn
	log  packetLog

	// What the handshake has found out.
	pipelining      bool         // the stub takes packets before it has answered earlier ones
	surplusStops    bool         // it may report one stop several times
	interrupt       func() error // how to stop the program
	dropsInterrupts bool         // it may lose one, and ignores one that comes too late
	noAck           atomic.Bool
	hasLive         atomic.Bool

	replies     chan []byte // closed when the connection fails
	liveReplies chan []byte
	failed      chan struct{}
	failOnce    sync.Once
	closeOnce   sync.Once
	err         error // set before failed is closed

	writeMu sync.Mutex
	sent    []byte // the last frames written, should the stub ask for them again
	liveMu  sync.Mutex

	out    []byte // frames held back
	posted int
	strays int
	ok     bool
	exit   []byte // the program's end, if the stub announced it unasked
}

func newStreamLink(conn net.Conn, opts Options) *streamLink {
	l := &streamLink{conn: conn, log: opts.Log, replies: make(chan []byte, 4),
		liveReplies: make(chan []byte, 1), failed: make(chan struct{})}
	l.interrupt = func() error { return l.write([]byte{rsp.InterruptByte}, false) }
	go func() {
		l.fail(l.read())
		close(l.replies)
	}()
	return l
}

// fail ends the connection for the first reason given, and returns that.
func (l *streamLink) fail(reason error) error {
	l.failOnce.Do(func() {
		switch {
		case reason == io.EOF || errors.Is(reason, syscall.EPIPE) || errors.Is(reason, syscall.ECONNRESET):
			reason = errors.New("it hung up")
		case errors.Is(reason, io.EOF) || errors.Is(reason, io.ErrUnexpectedEOF):
			reason = errors.New("it hung up in the middle of a packet")
		case errors.Is(reason, os.ErrDeadlineExceeded):
			reason = fmt.Errorf("it has taken no packet in %v", replyTimeout)
		}
		l.err = fmt.Errorf("%w: %v", target.ErrLost, reason)
		close(l.failed)
		l.conn.SetDeadline(time.Now())
	})
	return l.err
}

func (l *streamLink) close() {
	l.fail(errors.New("it was closed"))
	l.closeOnce.Do(func() { l.conn.Close() })
}

func (l *streamLink) read() error {
	in := rsp.NewReader(l.conn, rsp.MaxPacket)
	for troubles := 0; troubles <= maxRetries; {
		kind, packet, err := in.Next()
		if err != nil {
			return err
		}
		if kind != rsp.Packet {
			switch troubles++; {
			case kind == rsp.Corrupt && l.noAck.Load():
				return errors.New("a packet has a wrong checksum")
			case kind == rsp.Corrupt:
				l.write([]byte{'-'}, false)
			case kind == rsp.Nak && !l.noAck.Load():
				l.write(nil, false)
			}
			continue
		}
		if troubles = 0; !l.noAck.Load() {
			l.write([]byte{'+'}, false)
		}
		if packet, err = rsp.ExpandRuns(packet); err != nil {
			return err
		}
		to := l.replies
		if len(packet) > 0 && packet[0] == rsp.Live && l.hasLive.Load() {
			to = l.liveReplies
		}
		select {
		case to <- packet:
		case <-l.failed:
			return nil
		}
	}
	return errors.New("it sends garbage, or the line is too noisy")
}

// write sends data, or the last frames again if data is nil.
func (l *streamLink) write(data []byte, frames bool) error {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	if data == nil {
		data = l.sent
	} else if frames {
		l.sent = append(l.sent[:0], data...)
	}
	select {
	case <-l.failed:
		return l.err
	default:
	}
	l.conn.SetWriteDeadline(time.Now().Add(replyTimeout))
	if _, err := l.conn.Write(data); err != nil {
		return l.fail(err)
	}
	return nil
}

func (l *streamLink) errStalled() error {
	return l.fail(fmt.Errorf("no reply in %v", replyTimeout))
}

// receive returns the next packet.
func (l *streamLink) receive(deadline <-chan time.Time) ([]byte, error) {
	select {
	case packet, ok := <-l.replies:
		if !ok {
			return nil, l.err
		}
		l.log.trace("read", packet)
		return packet, nil
	case <-deadline:
		return nil, l.errStalled()
	}
}

var (
	errEnded = errors.New("the program has ended")
	errFlood = errors.New("it floods the connection")
)

// send writes the posted packets and this one, and reads the replies to the former.
func (l *streamLink) send(packet []byte, deadline <-chan time.Time) error {
	for unasked := 0; len(l.replies) > 0; unasked++ {
		if unasked > maxUnasked || l.strays > maxStrays {
			return l.fail(errFlood)
		}
		switch reply, _ := l.receive(nil); {
		case len(reply) > 1 && (reply[0] == 'W' || reply[0] == 'X'):
			l.exit = reply
		case len(reply) < 3 || reply[0] != 'O' && reply[0] != 'T':
			l.strays++
		}
	}
	l.log.trace("send", packet)
	frames, posted := rsp.AppendFrame(l.out, packet), l.posted
	if l.out, l.posted = frames[:0], 0; l.exit != nil {
		return errEnded
	}
	if err := l.write(frames, true); err != nil {
		return err
	}
	for range posted {
		reply, err := l.receive(deadline)
		if err != nil {
			return err
		}
		l.ok = string(reply) == "OK"
	}
	return nil
}

func (l *streamLink) exchange(packet []byte) ([]byte, error) {
	deadline := time.NewTimer(replyTimeout)
	defer deadline.Stop()
	if err := l.send(packet, deadline.C); err != nil {
		return nil, err
	}
	for {
		reply, err := l.receive(deadline.C)
		if !l.surplusStops || len(reply) < 3 || reply[0] != 'T' || !bytes.HasPrefix(reply[3:], []byte("thread:")) {
			return reply, err
		}
	}
}

func (l *streamLink) post(packet []byte) {
	// A run of register writes stays whole, should the debugger be killed in the middle.
	if !l.pipelining || l.posted >= maxPosted && (packet[0] != 'P' || l.posted >= maxPosted*maxPosted) {
		reply, _ := l.exchange(packet)
		l.ok = string(reply) == "OK"
		return
	}
	l.log.trace("send", packet)
	l.out = rsp.AppendFrame(l.out, packet)
	l.posted++
}

func (l *streamLink) postedOK() bool { return l.ok }

func (l *streamLink) await(ctx context.Context, packet []byte, output io.Writer) ([]byte, error) {
	deadline := time.NewTimer(replyTimeout)
	defer deadline.Stop()
	if err := l.send(packet, deadline.C); err == errEnded {
		return l.exit, nil
	} else if err != nil {
		return nil, err
	}
	deadline.Stop()
	l.strays = 0
	var again <-chan time.Time
	for cancelled, blanks := ctx.Done(), 0; ; {
		select {
		case <-cancelled:
			cancelled = nil
			deadline.Reset(replyTimeout)
			if err := l.interrupt(); err != nil {
				return nil, l.fail(err)
			}
			if l.dropsInterrupts {
				again = time.Tick(replyTimeout / 40)
			}
		case <-again:
			l.interrupt() // The reader meets any failure too.
		case <-deadline.C:
			return nil, l.fail(fmt.Errorf("the program did not stop within %v of the interrupt", replyTimeout))
		case reply, ok := <-l.replies:
			if !ok {
				return nil, l.err
			}
			l.log.trace("read", reply)
			if len(reply) == 0 || reply[0] != 'O' || string(reply) == "OK" {
				return reply, nil
			}
			text, _ := hex.AppendDecode(nil, reply[1:])
			if blanks++; len(text) > 0 {
				blanks = 0
			}
			if _, err := cmp.Or(output, io.Discard).Write(text); err == errFlood || blanks > maxUnasked {
				return nil, l.fail(errFlood)
			}
		}
	}
}

func (l *streamLink) live(packet []byte) ([]byte, error) {
	l.liveMu.Lock()
	defer l.liveMu.Unlock()
	if err := l.write(rsp.AppendFrame(nil, packet), false); err != nil {
		return nil, err
	}
	select {
	case reply := <-l.liveReplies:
		return reply, nil
	case <-l.failed:
		return nil, l.err
	case <-time.After(replyTimeout):
		return nil, l.errStalled()
	}
}
