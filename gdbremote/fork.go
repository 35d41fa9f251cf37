package gdbremote

import (
	"fmt"
	"slices"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/internal/target"
)

// vforkState lasts while a vfork child shares its parent's memory, traps included.
type vforkState struct {
	// Following the parent: the traps are out, so only the waiting threads may run.
	waiting []target.Action

	// Following the child: the parent is held until it can be cleaned.
	parent  rsp.ThreadRef
	hidden  []target.Patch // what the child's traps hide
	unpatch func() []target.Patch
}

func (v *vforkState) trapsLifted() bool { return len(v.waiting) > 0 }

// forked lets one side of a fork go.
func (c *client) forked(r *request, reply stopReply) (stop target.Stop, report bool, err error) {
	parent, child := reply.thread, reply.child
	parent.PID = c.info.PID
	switch shared := reply.cause == causeVFork; {
	case !r.FollowChild && shared:
		if !c.vfork.trapsLifted() {
			c.sendBreakpoints('z')
		}
		c.vfork.waiting = append(c.vfork.waiting, target.Action{Thread: target.ThreadID(parent.TID)})
		err = c.release(child, nil)
	case !r.FollowChild:
		err = c.release(child, r.Unpatch)
	case shared:
		c.releaseVForkParent()
		c.sendWatchpoints('z')
		c.sendBreakpoints('z')
		c.vfork = vforkState{parent: parent, unpatch: r.Unpatch}
	default:
		if c.info.Stub != gdbserver { // There, release does it.
			c.sendWatchpoints('z')
		}
		err = c.release(parent, r.Unpatch)
	}
	if err != nil {
		return stop, false, fmt.Errorf("cannot let go of a process after a fork: %w", err)
	}
	if !r.FollowChild {
		return stop, false, c.selectThread(target.ThreadID(parent.TID))
	}
	stop = target.Stop{Reason: target.Fork, Thread: target.ThreadID(child.TID)}
	c.info.PID, c.kept, c.busy, c.selected = child.PID, nil, nil, 0
	clear(c.threads)
	if err := c.selectThread(stop.Thread); err != nil {
		return stop, false, err
	}
	if c.removeFormerPoints(); c.info.Stub == gdbserver { // It gives the child its parent's watchpoints.
		c.sendWatchpoints('z')
	}
	if c.info.Stub == lldbServer { // It reports forks and execs only for the processes that it had at the last offer.
		c.post(c.begin(offer))
	}
	c.sendWatchpoints('Z')
	if reply.cause == causeVFork { // Only some stubs copy their records of traps to the child.
		c.sendBreakpoints('z')
		for addr := range c.breakpoints {
			c.noteVForkTrap(addr)
		}
		c.sendBreakpoints('Z')
	}
	return stop, true, nil
}

// release cleans a process of breakpoints and patches, and detaches from it.
func (c *client) release(process rsp.ThreadRef, unpatch func() []target.Patch) error {
	c.forgetState()
	defer c.forgetState()
	if err := c.command(process.Append(c.begin("Hg"))); err != nil {
		return err
	}
	if unpatch != nil {
		for _, p := range unpatch() {
			if err := c.WriteMemory(p.Bytes, p.Addr); err != nil {
				return err
			}
		}
	}
	c.sendBreakpoints('z')
	if c.info.Stub == gdbserver { // It arms a child with its parent's, which would kill it.
		c.sendWatchpoints('z')
	}
	if c.info.Stub == gdbserver {
		c.children = appendRecent(c.children, process.PID)
	}
	if process.PID != c.info.PID {
		c.removeFormerPoints()
	}
	return c.detachProcess(process.PID)
}

// removeFormerPoints clears a child of what its parent has lost since the fork.
func (c *client) removeFormerPoints() {
	if c.can.extensions {
		return // The stub knows what each process has.
	}
	for _, addr := range c.formerBreakpoints {
		if !c.hasBreakpoint(addr) {
			c.post(c.breakpointPacket('z', softwareBreakpoint, addr))
		}
	}
	for _, w := range c.formerWatchpoints {
		if c.info.Stub == gdbserver && !slices.Contains(c.watchpoints, w) {
			c.sendWatchpoint('z', w)
		}
	}
}

// appendRecent keeps the last few distinct items.
func appendRecent[T comparable](list []T, item T) []T {
	const keep = 32
	list = append(slices.DeleteFunc(list, func(other T) bool { return other == item }), item)
	return slices.Delete(list, 0, max(0, len(list)-keep))
}

func (c *client) vforkDone(id target.ThreadID) {
	lifted := c.vfork.trapsLifted()
	c.vfork.waiting = slices.DeleteFunc(c.vfork.waiting, func(a target.Action) bool { return a.Thread == id })
	if lifted && !c.vfork.trapsLifted() {
		c.sendBreakpoints('Z')
	}
}

// releaseVForkParent lets go of a held parent, once the child has left its memory.
// The stub has the traps there on record for the child, so they are overwritten.
func (c *client) releaseVForkParent() {
	v := c.vfork
	if v.parent.PID == 0 {
		return
	}
	c.vfork = vforkState{}
	current := c.breakpoints
	c.breakpoints = nil
	c.release(v.parent, func() []target.Patch {
		if v.unpatch != nil {
			return append(v.hidden, v.unpatch()...)
		}
		return v.hidden
	})
	c.breakpoints = current
	c.command(rsp.ThreadRef{PID: c.info.PID, TID: c.info.PID}.Append(c.begin("Hg"))) // lldb-server refuses "any thread".
}

// noteVForkTrap records what a trap that is about to be set hides, while a held parent shares it.
func (c *client) noteVForkTrap(addr uint64) {
	if c.vfork.parent.PID != 0 {
		original := make([]byte, 4)
		n, _ := c.ReadMemory(original, addr)
		c.vfork.hidden = append(c.vfork.hidden, target.Patch{Addr: addr, Bytes: original[:n]})
	}
}
