package gdbremote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/internal/target"
)

// Limits on an answer that comes in parts.
const (
	maxDocument = 32 << 20
	maxParts    = 1 << 14
)

// A series is such an answer. It is endless if it exceeds the limits, or trickles
// in more slowly than the slowest serial line would bring it.
type series struct {
	what        string
	start       time.Time
	parts, size int
}

func newSeries(what string) *series { return &series{what: what, start: time.Now()} }

// add counts a part that is not the last.
func (s *series) add(part []byte) error {
	if s.parts >= maxParts || s.size+len(part) > maxDocument {
		return fmt.Errorf("the stub's %s has no end", s.what)
	}
	return s.pace(part)
}

// pace is add for an answer that may be of any size, if its parts are not tiny.
func (s *series) pace(part []byte) error {
	const perByte, smallestMean = 2 * time.Millisecond, 16
	s.parts, s.size = s.parts+1, s.size+len(part)
	if s.parts > maxParts+s.size/smallestMean || time.Since(s.start) > replyTimeout+time.Duration(s.size)*perByte {
		return fmt.Errorf("the stub's %s only trickles in", s.what)
	}
	return nil
}

// transfer reads a qXfer object.
func (c *client) transfer(object, annex string) (doc []byte, err error) {
	if !c.can.objects[object] {
		return nil, target.ErrUnsupported
	}
	for parts := newSeries(object + " object"); ; {
		reply, err := c.queryf("qXfer:%s:read:%s:%x,%x", object, annex, len(doc), c.can.maxData)
		if err != nil {
			return nil, err
		}
		if doc = rsp.AppendUnescaped(doc, reply[1:]); reply[0] == 'l' {
			return doc, nil
		} else if reply[0] != 'm' || len(reply) == 1 {
			return nil, unexpected(reply)
		}
		if err := parts.add(reply); err != nil {
			return nil, err
		}
	}
}

func (c *client) Monitor(ctx context.Context, command string) (string, error) {
	c.flushRegisters()
	c.forgetState() // A command can do anything, such as reset the machine.
	var output boundedBuffer
	reply, err := c.link.await(ctx, fmt.Appendf(nil, "qRcmd,%x", command), &output)
	if err == nil {
		err = replyError(reply)
	}
	if err == nil && string(reply) != "OK" {
		output.WriteString(rsp.Text(reply))
	}
	if errors.Is(err, target.ErrUnsupported) {
		err = fmt.Errorf("monitor commands are %w", err)
	}
	return output.String(), err
}

type boundedBuffer struct{ bytes.Buffer }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.Len()+len(p) > maxDocument {
		return 0, errFlood
	}
	return b.Buffer.Write(p)
}
