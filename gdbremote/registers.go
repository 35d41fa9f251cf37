package gdbremote

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/internal/target"
)

// known is how much the cache knows of a register.
type known uint8

const (
	unread known = iota
	cached
	unavailable
)

func (c *client) Registers() *target.RegisterSet { return c.layout.set }

// registersOf returns a thread whose cache is of this stop.
func (c *client) registersOf(id target.ThreadID) *thread {
	th := c.thread(id)
	if th.epoch != c.epoch {
		if len(th.values) != c.layout.size || len(th.state) != len(c.layout.raw) {
			th.values, th.state = make([]byte, c.layout.size), make([]known, len(c.layout.raw))
		}
		clear(th.state)
		th.epoch, th.blockSize = c.epoch, 0
	}
	return th
}

func (c *client) value(th *thread, raw int) []byte {
	r := &c.layout.raw[raw]
	return th.values[r.offset : r.offset+r.size : r.offset+r.size]
}

// store caches a register given in hex, where x stands for an unknown digit.
func (c *client) store(th *thread, raw int, digits []byte) {
	th.state[raw] = unavailable
	if value := c.value(th, raw); len(digits) == 2*len(value) {
		if _, err := hex.Decode(value, digits); err == nil {
			th.state[raw] = cached
		}
	}
}

// storeExpedited caches the "NUMBER:VALUE;" fields of a reply. In a reply to
// dbg's register query, "thread" fields say whose they are.
func (c *client) storeExpedited(id target.ThreadID, reply []byte) {
	var th *thread
	if id != 0 {
		th, reply = c.registersOf(id), reply[min(3, len(reply)):]
	}
	for key, value := range fields(reply) {
		if number, ok := rsp.ParseHex(key); ok && th != nil {
			if raw, ok := c.layout.byNumber[int(number)]; ok && th.state[raw] == unread && len(value) == 2*c.layout.raw[raw].size {
				c.store(th, raw, value)
			}
		} else if tid, ok := rsp.ParseHex(value); ok && id == 0 && string(key) == "thread" {
			th = c.registersOf(target.ThreadID(tid))
		}
	}
}

func (c *client) PrefetchRegisters() {
	if c.can.extensions {
		if reply, err := c.query(c.begin(rsp.QueryRegisters)); err == nil {
			c.storeExpedited(0, reply)
		}
	}
}

// fetch makes sure that the cache knows about a register.
func (c *client) fetch(th *thread, raw int) error {
	r := &c.layout.raw[raw]
	if th.state[raw] == unread && c.can.extensions && r.group == target.General && th.state[c.layout.views[c.layout.set.SP].raw] == unread {
		reply, err := c.askThread(th.id, c.begin(rsp.QueryRegisters+":"))
		if err != nil {
			return err
		}
		c.storeExpedited(0, reply)
	}
	// Locally a packet is cheap, and g would also fetch the vector registers.
	wantBlock := r.group == target.General && !c.can.extensions || c.can.noReadOne || c.info.Stub == gdbserver || c.layout.guessed
	if th.state[raw] == unread && wantBlock {
		if err := c.fetchBlock(th); err != nil {
			return err
		}
	}
	if th.state[raw] == unread && !c.can.noReadOne {
		switch reply, err := c.askThread(th.id, rsp.AppendHex(c.begin("p"), r.number)); {
		case errors.Is(err, target.ErrUnsupported):
			c.can.noReadOne = true
			return c.fetch(th, raw)
		case err != nil:
			return err
		default:
			c.store(th, raw, reply)
		}
	}
	if th.state[raw] != cached {
		return target.ErrUnavailable
	}
	return nil
}

// fetchBlock caches the registers that a g packet gives.
func (c *client) fetchBlock(th *thread) error {
	if th.blockSize != 0 {
		return nil
	}
	reply, err := c.askThread(th.id, c.begin("g"))
	if err != nil {
		return err
	}
	th.blockSize = len(reply) / 2
	for i, r := range c.layout.raw {
		if r.offset+r.size <= th.blockSize && th.state[i] == unread && (r.group == target.General || c.info.Stub != lldbServer) {
			c.store(th, i, reply[2*r.offset:2*(r.offset+r.size)])
		}
	}
	if th.blockSize > c.layout.size {
		th.excess = bytes.Clone(reply[2*c.layout.size:])
	}
	return nil
}

func (c *client) ReadRegister(id target.ThreadID, index int) ([]byte, error) {
	v, th := c.layout.views[index], c.registersOf(id)
	if th.state[v.raw] != cached {
		if err := c.fetch(th, v.raw); err != nil {
			return nil, fmt.Errorf("cannot read register %s: %w", c.layout.set.All[index].Name, err)
		}
	}
	return c.value(th, v.raw)[v.offset : v.offset+v.size : v.offset+v.size], nil
}

func (c *client) pc(id target.ThreadID) (uint64, error) {
	value, err := c.ReadRegister(id, c.layout.set.PC)
	if err != nil {
		return 0, err
	}
	return binary.LittleEndian.Uint64(value), nil
}

func (c *client) setPC(id target.ThreadID, pc uint64) error {
	return c.WriteRegister(id, c.layout.set.PC, binary.LittleEndian.AppendUint64(nil, pc))
}

func (c *client) WriteRegister(id target.ThreadID, index int, value []byte) (err error) {
	v, th := c.layout.views[index], c.registersOf(id)
	value = value[:min(len(value), v.size)]
	if len(value) < c.layout.raw[v.raw].size {
		if err = c.fetch(th, v.raw); err == nil {
			whole := bytes.Clone(c.value(th, v.raw))
			copy(whole[v.offset:], value)
			value = whole
		}
	}
	if err == nil {
		err = c.writeRaw(th, v.raw, value)
	}
	if err != nil {
		return fmt.Errorf("cannot write register %s: %w", c.layout.set.All[index].Name, err)
	}
	if index == c.layout.set.PC && binary.LittleEndian.Uint64(value) != th.at {
		th.reported = false
	}
	return nil
}

func (c *client) writeRaw(th *thread, raw int, value []byte) error {
	r := &c.layout.raw[raw]
	if !c.can.noWriteOne {
		packet := hex.AppendEncode(append(rsp.AppendHex(c.begin("P"), r.number), '='), value)
		if c.can.extensions { // which only refuses for a dead thread
			c.post(appendSuffix(packet, th.id))
		} else if _, err := c.askThread(th.id, packet); errors.Is(err, target.ErrUnsupported) {
			c.can.noWriteOne = true
		} else if err != nil {
			return err
		}
	}
	if c.can.noWriteOne {
		if err := c.fetchBlock(th); err != nil {
			return err
		}
		if r.offset+r.size > th.blockSize {
			return target.ErrUnsupported
		}
		if !slices.Contains(c.unflushed, th) {
			c.unflushed = append(c.unflushed, th)
		}
	}
	copy(c.value(th, raw), value)
	if c.info.Stub == lldbServer && r.group == target.Vector { // Its xmm and ymm registers overlap.
		th.epoch = 0
	}
	th.state[raw] = cached
	return nil
}

// flushRegisters sends the changes of stubs that only take all registers at once.
func (c *client) flushRegisters() (err error) {
	for _, th := range c.unflushed {
		packet := append(hex.AppendEncode(c.begin("G"), th.values[:min(th.blockSize, len(th.values))]), th.excess...)
		if _, failure := c.askThread(th.id, packet); failure != nil {
			err = fmt.Errorf("cannot write the registers of thread %d: %w", th.id, failure)
		}
	}
	c.unflushed = c.unflushed[:0]
	return err
}
