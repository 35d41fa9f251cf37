package gdbremote

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/internal/target"
)

// A checkpoint is kept by the stub if it can do that, and otherwise here.
type checkpoint struct {
	c        *client
	thread   target.ThreadID
	layout   *layout
	position position
	signals  []target.Signal
	kept     []target.Stop

	id     []byte // the stub's name for it
	values []byte // a copy of the thread's cache
	state  []known
}

func (c *client) SaveRegisters(id target.ThreadID) (_ target.Checkpoint, err error) {
	if err := c.finishClone(id); err != nil {
		return nil, err
	}
	th := c.registersOf(id)
	k := &checkpoint{c: c, thread: id, layout: c.layout, position: th.position, signals: th.signals}
	switch {
	case c.can.extensions:
		c.saves++
		k.id = rsp.AppendHex(nil, c.saves)
		c.post(appendSuffix(append(c.begin(rsp.Save+":"), k.id...), id))
	case c.info.Stub == lldbServer: // It hides orig_rax, and clears it when it saves.
		k.id, err = c.askThread(id, c.begin("QSaveRegisterState"))
		k.id = bytes.Clone(k.id)
	default:
		err = c.fetchSaved(th)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot save the registers: %w", err)
	}
	k.values, k.state, c.spareValues = append(c.spareValues[:0], th.values...), slices.Clone(th.state), nil
	if i, ok := c.layout.set.Index("orig_rax"); ok && c.can.extensions {
		th.state[c.layout.views[i].raw] = unread
	} else if ok && c.info.Stub != valgrind {
		if err := c.WriteRegister(id, i, bytes.Repeat([]byte{0xff}, 8)); err != nil {
			return nil, err
		}
	}
	th.signals = nil
	c.kept = slices.DeleteFunc(c.kept, func(s target.Stop) bool {
		if s.Thread == id {
			k.kept = append(k.kept, s)
		}
		return s.Thread == id
	})
	return k, nil
}

// finishClone completes the system call by which a thread is making another, or a process. gdbserver and
// lldb-server can leave it stopped in there, before the result is stored, and a restore would undo that.
func (c *client) finishClone(id target.ThreadID) error {
	const noResult, clone, vfork, clone3 = -38, 56, 58, 435 // -ENOSYS; fork is 57
	if c.info.CPU != target.AMD64 || c.info.Stub != gdbserver && c.info.Stub != lldbServer {
		return nil
	}
	word := func(name string) (int64, bool) {
		if i, ok := c.layout.set.Index(name); ok {
			if value, err := c.ReadRegister(id, i); err == nil && len(value) == 8 {
				return int64(binary.LittleEndian.Uint64(value)), true
			}
		}
		return 0, false
	}
	if result, _ := word("rax"); result != noResult {
		return nil
	}
	if number, ok := word("orig_rax"); ok && (number < clone || number > vfork) && number != clone3 {
		return nil
	}
	// The syscall instruction leaves its return address in rcx.
	pc, _ := word("rip")
	if back, _ := word("rcx"); back != pc {
		return nil
	}
	stop, err := c.stepAlone(context.Background(), new(request), id)
	if err == nil && stop.Reason != target.Stepped {
		c.kept = append(c.kept, stop)
		err = errors.New("the thread is in the middle of a system call")
	}
	return err
}

// saved reports whether a call can change a register. The other system
// registers are left alone, since some change by themselves.
func saved(r *stubRegister) bool {
	return r.group != target.System || r.name == "orig_rax"
}

func (c *client) fetchSaved(th *thread) error {
	for i := range c.layout.raw {
		if saved(&c.layout.raw[i]) {
			if err := c.fetch(th, i); err != nil && !refused(err) && !errors.Is(err, target.ErrUnavailable) {
				return err
			}
		}
	}
	return nil
}

func (k *checkpoint) Restore() error {
	if err := k.restore(); err != nil {
		return fmt.Errorf("cannot restore the registers: %w", err)
	}
	k.c.thread(k.thread).position = k.position
	k.reclaimEvents()
	return nil
}

func (k *checkpoint) restore() error {
	c := k.c
	if c.over || c.layout != k.layout {
		return errors.New("the program has ended or been replaced")
	}
	th := c.registersOf(k.thread)
	switch {
	case c.can.extensions:
		c.post(appendSuffix(append(c.begin(rsp.Restore+":"), k.id...), k.thread))
		th.values, th.state, c.spareValues = k.values, k.state, th.values
		return nil
	case k.id != nil:
		_, err := c.askThread(k.thread, append(c.begin("QRestoreRegisterState:"), k.id...))
		th.epoch = 0
		return err
	}
	if err := c.fetchBlock(th); err != nil {
		return err
	}
	for i := range c.layout.raw {
		r := &c.layout.raw[i]
		old := k.values[r.offset : r.offset+r.size]
		if saved(r) && k.state[i] == cached && (th.state[i] != cached || !bytes.Equal(c.value(th, i), old)) {
			if err := c.writeRaw(th, i, old); err != nil {
				return err
			}
		}
	}
	return c.flushRegisters()
}

func (k *checkpoint) Discard() {
	if k.c.can.extensions && !k.c.over {
		k.c.post(appendSuffix(append(k.c.begin(rsp.Discard+":"), k.id...), k.thread))
	}
	k.reclaimEvents()
}

func (k *checkpoint) reclaimEvents() {
	th := k.c.thread(k.thread)
	th.signals, k.c.kept = append(k.signals, th.signals...), append(k.kept, k.c.kept...)
	k.c.busy = appendOnce(k.c.busy, th)
}
