package gdbremote

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/internal/target"
)

const maxThreads = 1 << 18

// A thread is what the client knows of a thread.
type thread struct {
	id target.ThreadID

	// Registers, valid if epoch is the client's.
	epoch     uint64
	values    []byte  // at the layout's offsets
	state     []known // by index in the layout's raw
	blockSize int     // of the reply to g; 0 if not asked
	excess    []byte  // the digits of that reply beyond the layout

	// overtaken counts its steps in a row that a signal which is to be passed has cut short.
	overtaken int
	position
	signals []target.Signal // handed to Resume, but not yet to the stub
}

// A position records that a thread has reported the address where it stands.
type position struct {
	reported bool
	at       uint64
}

func (c *client) thread(id target.ThreadID) *thread {
	th := c.threads[id]
	if th == nil {
		th = &thread{id: id}
		c.threads[id] = th
	}
	return th
}

func (c *client) appendThread(dst []byte, id target.ThreadID) []byte {
	ref := rsp.ThreadRef{TID: int(id)}
	if c.can.multiprocess {
		ref.PID = c.info.PID
	}
	return ref.Append(dst)
}

func appendSuffix(dst []byte, id target.ThreadID) []byte {
	return append(rsp.AppendHex(append(dst, ";thread:"...), id), ';')
}

// askThread exchanges a packet that is about one thread, by suffix or by Hg.
func (c *client) askThread(id target.ThreadID, packet []byte) ([]byte, error) {
	if c.can.threadSuffix {
		return c.query(appendSuffix(packet, id))
	}
	if c.selected == id {
		return c.query(packet)
	}
	selection := c.appendThread([]byte("Hg"), id)
	if packet[0] == 'g' || packet[0] == 'p' { // A read of the wrong thread does no harm.
		c.link.post(selection)
		reply, err := c.query(packet)
		if c.link.postedOK() || c.info.Stub == "" {
			c.selected = id
		} else if !errors.Is(err, target.ErrLost) {
			err = fmt.Errorf("thread %d has exited", id)
		}
		return reply, err
	}
	if err := c.selectThread(id); err != nil {
		return nil, err
	}
	return c.query(packet)
}

func (c *client) selectThread(id target.ThreadID) error {
	if c.selected == id {
		return nil
	}
	reply, err := c.link.exchange(c.appendThread([]byte("Hg"), id))
	if err != nil {
		return err
	}
	if refused(replyError(reply)) {
		return fmt.Errorf("thread %d has exited", id)
	}
	c.selected = id
	return nil
}

func (c *client) Threads() (_ []target.Thread, err error) {
	if c.threadList != nil || c.over {
		return c.threadList, nil
	}
	var list []target.Thread
	add := func(id []byte, name string) {
		if ref, ok := rsp.ParseThread(id); ok && ref.TID > 0 && (ref.PID == rsp.Any || ref.PID == c.info.PID) && len(list) <= maxThreads {
			list = append(list, target.Thread{ID: target.ThreadID(ref.TID), Name: name})
		}
	}
	switch {
	case c.can.extensions:
		var reply []byte
		reply, err = c.query(c.begin(rsp.QueryThreads))
		for id, name := range fields(reply) {
			add(id, rsp.Text(name))
		}
	case c.can.objects["threads"]:
		var doc []byte
		if doc, err = c.transfer("threads", ""); err == nil {
			err = elements(doc, func(e element) error { add([]byte(e.attribute("id")), e.attribute("name")); return nil })
		}
	case c.info.Stub == lldbServer:
		list, err = c.lldbThreads()
	default:
		err = c.enumerateThreads(func(id []byte) { add(id, "") })
	}
	if err == nil && len(list) > maxThreads {
		err = fmt.Errorf("there are more than %d", maxThreads)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the threads: %w", err)
	}
	if len(list) == 0 {
		list = []target.Thread{{ID: c.lastThread}}
	}
	if len(c.threads) > 2*len(list) { // Forget threads that have exited.
		live := make(map[target.ThreadID]bool, len(list))
		for _, t := range list {
			live[t.ID] = true
		}
		maps.DeleteFunc(c.threads, func(id target.ThreadID, _ *thread) bool { return !live[id] })
	}
	c.threadList = list
	return list, nil
}

func (c *client) enumerateThreads(add func(id []byte)) error {
	for parts, request := newSeries("list"), "qfThreadInfo"; ; request = "qsThreadInfo" {
		reply, err := c.ask(c.begin(request))
		if err != nil || len(reply) == 0 || reply[0] != 'm' {
			return err
		}
		for id := range bytes.SplitSeq(reply[1:], []byte(",")) {
			add(id)
		}
		if err := parts.add(reply); err != nil {
			return err
		}
	}
}

func (c *client) lldbThreads() (list []target.Thread, err error) {
	reply, err := c.query(c.begin("jThreadsInfo"))
	if err != nil {
		return nil, err
	}
	infos, err := parseThreadInfos(rsp.AppendUnescaped(nil, reply))
	for _, info := range infos {
		list = append(list, target.Thread{ID: info.TID, Name: info.Name})
	}
	// It lists them in no order, and ids mostly grow.
	slices.SortFunc(list, func(a, b target.Thread) int {
		return int(uint32(int(a.ID)-c.info.PID)) - int(uint32(int(b.ID)-c.info.PID))
	})
	return list, err
}

func (c *client) SignalInfo(id target.ThreadID) (target.SignalInfo, error) {
	if err := c.selectThread(id); err != nil {
		return target.SignalInfo{}, err
	}
	raw, err := c.transfer("siginfo", "")
	info, ok := target.ParseSignalInfo(raw)
	if err == nil && (!ok || info.Signal == 0) {
		err = errors.New("the stub has no details of the signal")
	}
	return info, err
}

func (c *client) TLSAddress(id target.ThreadID, linkMap, offset uint64) (uint64, error) {
	if linkMap == 0 {
		auxv, _ := c.Auxv()
		linkMap, _, _ = target.WalkLinkMap(c, auxv)
	}
	reply, err := c.query(fmt.Appendf(c.appendThread(c.begin("qGetTLSAddr:"), id), ",%x,%x", offset, linkMap))
	return parseAddressReply(reply, err)
}

func parseAddressReply(reply []byte, err error) (uint64, error) {
	addr, ok := rsp.ParseHex(reply)
	if err == nil && !ok {
		err = unexpected(reply)
	}
	return addr, err
}
