package gdbremote

import (
	"context"
	"fmt"
	"time"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/internal/target"
)

func (c *client) Detach(signals map[target.ThreadID][]target.Signal) error {
	if !c.can.extensions {
		c.deliver(signals)
		signals = nil
	}
	if c.over {
		return c.Close()
	}
	defer c.Close()
	c.over = true
	c.flushRegisters()
	c.releaseVForkParent()
	c.removePoints()
	for id, due := range signals {
		for _, signal := range due {
			c.post(appendSuffix(rsp.AppendByte(c.begin(rsp.QueueSignal+":"), rsp.ToGDB(signal)), id))
		}
	}
	if err := c.detachProcess(c.info.PID); err != nil {
		return fmt.Errorf("cannot detach: %w", err)
	}
	return nil
}

// deliver steps threads into these signals and into those that are kept here, as the standard detach packet cannot carry any.
func (c *client) deliver(signals map[target.ThreadID][]target.Signal) {
	var due []target.Stop
	for id, list := range signals {
		for _, signal := range list {
			due = append(due, target.Stop{Reason: target.Signaled, Thread: id, Signal: signal})
		}
	}
	for _, th := range c.busy {
		for _, signal := range th.signals {
			due = append(due, target.Stop{Reason: target.Signaled, Thread: th.id, Signal: signal})
		}
		th.signals = nil
	}
	// A step may end with another signal, which a fast timer could keep up for ever.
	for spare := 256; !c.over; {
		if due, c.kept = append(due, c.kept...), nil; len(due) == 0 {
			return
		}
		s := due[0]
		if due = due[1:]; s.Reason != target.Signaled {
			continue
		}
		// If the signal is ignored, the step may be a system call that blocks.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		next, _ := c.Resume(ctx, target.Resume{Actions: []target.Action{{Thread: s.Thread, Step: true, Signal: s.Signal}}})
		cancel()
		if next.Reason == target.Signaled && spare > 0 && !next.Signal.IsFault() && next.Signal != target.SIGTRAP {
			spare--
			due = append(due, next)
		}
	}
}

func (c *client) detachProcess(pid int) error {
	if c.can.multiprocess {
		return c.command(rsp.AppendHex(c.begin("D;"), pid))
	}
	return c.command(c.begin("D"))
}

func (c *client) Kill() error {
	if !c.over {
		c.over = true
		c.releaseVForkParent()
		if c.info.Stub != gdbserver || c.command(rsp.AppendHex(c.begin("vKill;"), c.info.PID)) != nil {
			c.kill()
		}
	}
	return c.Close()
}

// kill sends k, to which a stub may reply, hang up or say nothing.
func (c *client) kill() {
	if s, ok := c.link.(*streamLink); ok && (c.info.Stub == "" || c.info.Stub == valgrind) {
		s.send([]byte("k"), nil)
		return
	}
	c.ask(c.begin("k"))
}

func (c *client) Close() error {
	switch {
	case c.over:
	case c.can.extensions: // It cleans up by itself, and knows more: signals due, calls in flight.
		c.ask(c.begin("qC")) // for the posted packets
	case c.info.Attached:
		return c.Detach(nil)
	default:
		return c.Kill()
	}
	c.over = true
	c.link.close()
	return nil
}
