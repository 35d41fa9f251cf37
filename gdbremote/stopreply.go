package gdbremote

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/internal/target"
)

// cause is what a stop reply says happened. Many stubs say nothing but a signal.
type cause uint8

const (
	unstated cause = iota
	causeSignal
	causeBreakpoint
	causeStep
	causeWatch
	causeInterrupt
	causeFork
	causeVFork
	causeVForkDone
	causeExec
	causeNoThreads
	causeExit
	causeKill
)

// lldbReasons has the values of lldb's "reason" field, which dbg's stub sends too.
var lldbReasons = map[string]cause{"signal": causeSignal, "exception": causeSignal, "breakpoint": causeBreakpoint,
	"trace": causeStep, "watchpoint": causeWatch, "trap": causeInterrupt, "exec": causeExec,
	"fork": causeFork, "vfork": causeVFork, "vforkdone": causeVForkDone}

// A stopReply is a decoded T, S, W, X or N packet.
type stopReply struct {
	cause  cause
	thread rsp.ThreadRef
	signal target.Signal
	status int
	addr   uint64        // watched
	child  rsp.ThreadRef // forked
	path   string        // executed
	others []threadInfo  // lldb-server's account of every thread
}

// threadInfo is an element of lldb-server's JSON thread lists.
type threadInfo struct {
	TID         target.ThreadID
	Name        string
	Reason      string
	Signal      target.Signal
	Description string
}

func parseThreadInfos(text []byte) (infos []threadInfo, err error) {
	err = json.Unmarshal(text, &infos)
	return infos, err
}

// fields iterates over the "KEY:VALUE;" pairs of a reply.
func fields(text []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for len(text) > 0 {
			var pair []byte
			if pair, text = rsp.Cut(text, ';'); !yield(rsp.Cut(pair, ':')) {
				return
			}
		}
	}
}

func field(text []byte, name string) []byte {
	for key, value := range fields(text) {
		if string(key) == name {
			return value
		}
	}
	return nil
}

func (c *client) signalFromStub(n uint64) target.Signal {
	if c.can.nativeSignals {
		return target.Signal(n)
	}
	return rsp.FromGDB(byte(n))
}

func (c *client) signalToStub(s target.Signal) byte {
	if c.can.nativeSignals {
		return byte(s)
	}
	return rsp.ToGDB(s)
}

func (c *client) parseStop(reply []byte) (r stopReply, err error) {
	if string(reply) == "N" {
		return stopReply{cause: causeNoThreads}, nil
	}
	if len(reply) < 2 {
		return r, unexpected(reply)
	}
	digits, rest := reply[1:min(3, len(reply))], reply[min(3, len(reply)):]
	if reply[0] == 'W' || reply[0] == 'X' {
		digits, rest = rsp.Cut(reply[1:], ';')
	}
	n, ok := rsp.ParseHex(digits)
	switch {
	case !ok || n > 0xff || bytes.IndexByte([]byte("STWX"), reply[0]) < 0:
		return r, unexpected(reply)
	case reply[0] == 'W':
		r.cause, r.status = causeExit, int(n)
	case reply[0] == 'X':
		r.cause, r.signal = causeKill, c.signalFromStub(n)
	default:
		r.signal = c.signalFromStub(n)
	}
	var description []byte
	for key, value := range fields(rest) {
		switch string(key) {
		case "thread":
			r.thread, _ = rsp.ParseThread(value)
		case "swbreak", "hwbreak":
			r.cause = causeBreakpoint
		case "watch", "rwatch", "awatch":
			r.cause = causeWatch
			r.addr, _ = rsp.ParseHex(value)
		case "fork", "vfork":
			if r.cause = causeFork; key[0] == 'v' {
				r.cause = causeVFork
			}
			r.child, _ = rsp.ParseThread(value)
		case "vforkdone":
			r.cause = causeVForkDone
		case "exec":
			r.cause, r.path = causeExec, rsp.Text(value)
		case "reason":
			if r.cause == unstated {
				r.cause = lldbReasons[string(value)]
			}
		case "description":
			description = value
		case "jstopinfo":
			r.others, _ = parseThreadInfos([]byte(rsp.Text(value)))
		}
	}
	if r.cause == causeWatch && r.addr == 0 {
		r.addr = watchedAddress(rsp.Text(description))
	}
	return r, nil
}

// watchedAddress decodes lldb-server's description of a watchpoint hit.
func watchedAddress(description string) (addr uint64) {
	fmt.Sscan(description, &addr)
	return addr
}
