package gdbremote

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/internal/target"
)

// Types of Z packet.
const (
	softwareBreakpoint = '0'
	hardwareBreakpoint = '1'
	writeWatchpoint    = '2'
	accessWatchpoint   = '4'
)

func (c *client) pointPacket(verb, kind byte, addr uint64, size int) []byte {
	return rsp.AppendRange(append(c.packet[:0], verb, kind, ','), addr, size)
}

func (c *client) breakpointPacket(verb, kind byte, addr uint64) []byte {
	size := 4
	if c.info.CPU == target.AMD64 {
		size = 1
	} else if c.info.CPU == target.RISCV64 && c.info.Stub != qemuUser && c.info.Stub != qemuSystem {
		size = 2 // A real trap must not overlap the instruction after a compressed one.
	}
	return c.pointPacket(verb, kind, addr, size)
}

func (c *client) hasBreakpoint(addr uint64) bool { return c.breakpoints[addr] != 0 }

func (c *client) InsertBreakpoint(addr uint64) error {
	if c.hasBreakpoint(addr) {
		return nil
	}
	if c.unloaded[addr] {
		c.purgeBreakpoint(addr)
	}
	c.noteVForkTrap(addr)
	kind := byte(softwareBreakpoint)
	var err error
	if !c.vfork.trapsLifted() {
		err = c.command(c.breakpointPacket('Z', kind, addr))
	}
	if err != nil && !c.can.objects["auxv"] && c.command(c.breakpointPacket('Z', hardwareBreakpoint, addr)) == nil {
		kind, err = hardwareBreakpoint, nil // Firmware may be in flash.
	}
	if err != nil {
		return fmt.Errorf("cannot set a breakpoint at %#x: %w", addr, err)
	}
	c.breakpoints[addr] = kind
	return nil
}

func (c *client) RemoveBreakpoint(addr uint64) error {
	if kind := c.breakpoints[addr]; kind != 0 && !c.over && !c.vfork.trapsLifted() {
		c.post(c.breakpointPacket('z', kind, addr))
		c.formerBreakpoints = appendRecent(c.formerBreakpoints, addr)
		if c.librariesEpoch == c.epoch && (c.info.Stub == gdbserver || c.info.Stub == lldbServer) {
			c.unloaded[addr] = true
		}
	}
	delete(c.breakpoints, addr)
	return nil
}

// purgeBreakpoint clears the record that a stub keeps when it cannot remove a
// breakpoint from unmapped memory. The record makes a new breakpoint there a
// no-op, and reads show its old byte. gdbserver drops it when a read finds no
// trap, and lldb-server on a removal that finds the trap or that byte.
func (c *client) purgeBreakpoint(addr uint64) {
	var shown [1]byte
	if n, _ := c.readOnce(shown[:], addr); n == 0 {
		return
	}
	delete(c.unloaded, addr)
	actual := shown
	if c.info.Stub == lldbServer && c.info.CPU == target.AMD64 {
		c.readMappedFile(actual[:], addr)
	}
	c.post(c.breakpointPacket('Z', softwareBreakpoint, addr))
	if actual != shown {
		const int3 = 0xcc
		c.WriteMemory([]byte{int3}, addr)
		defer c.WriteMemory(actual[:], addr)
	}
	c.post(c.breakpointPacket('z', softwareBreakpoint, addr))
}

// sendBreakpoints tells the stub to insert (Z) or remove (z) every breakpoint.
func (c *client) sendBreakpoints(verb byte) {
	for addr, kind := range c.breakpoints {
		c.post(c.breakpointPacket(verb, kind, addr))
	}
}

// sendWatchpoint inserts (Z) or removes (z) a watchpoint, in pieces if the stub needs that.
func (c *client) sendWatchpoint(verb byte, w target.Watchpoint) error {
	kind := writeWatchpoint + byte(w.Access)
	if w.Access == target.OnRead && c.info.CPU == target.AMD64 && c.info.Stub != valgrind && c.info.Stub != qemuSystem {
		kind = accessWatchpoint
	}
	if c.info.Stub != lldbServer && c.info.Stub != "" {
		return c.command(c.pointPacket(verb, kind, w.Addr, w.Size))
	}
	for addr, size := range target.AlignedPieces(w.Addr, w.Size) {
		if c.info.Stub == lldbServer && verb == 'Z' && addr%8 != 0 {
			// It checks the address against the length that the register last had; so make that 1.
			c.post(c.pointPacket('Z', kind, pageSize, 1))
			c.post(c.pointPacket('z', kind, pageSize, 1))
		}
		if err := c.command(c.pointPacket(verb, kind, addr, size)); err != nil && verb == 'Z' {
			c.sendWatchpoint('z', target.Watchpoint{Addr: w.Addr, Size: int(addr - w.Addr), Access: w.Access})
			return err
		}
	}
	return nil
}

func (c *client) InsertWatchpoint(w target.Watchpoint) error {
	// Equal watchpoints share one in the stub, as not all stubs count them.
	if !slices.Contains(c.watchpoints, w) {
		err := c.sendWatchpoint('Z', w)
		if refused(err) && !c.can.extensions {
			err = errors.New("not enough free debug registers")
		}
		if err != nil {
			return fmt.Errorf("cannot watch %d bytes at %#x in hardware: %w", w.Size, w.Addr, err)
		}
	}
	c.watchpoints = append(c.watchpoints, w)
	return nil
}

func (c *client) RemoveWatchpoint(w target.Watchpoint) error {
	i := slices.Index(c.watchpoints, w)
	if i < 0 {
		return nil
	}
	if c.watchpoints = slices.Delete(c.watchpoints, i, i+1); slices.Contains(c.watchpoints, w) || c.over {
		return nil
	}
	c.formerWatchpoints = appendRecent(c.formerWatchpoints, w)
	return c.sendWatchpoint('z', w)
}

func (c *client) sendWatchpoints(verb byte) {
	for i, w := range c.watchpoints {
		if slices.Index(c.watchpoints, w) == i {
			c.sendWatchpoint(verb, w)
		}
	}
}

// removePoints clears the selected process, which a leftover trap would kill.
func (c *client) removePoints() {
	if !c.vfork.trapsLifted() {
		c.sendBreakpoints('z')
	}
	c.sendWatchpoints('z')
}
