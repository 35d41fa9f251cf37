package gdbremote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/internal/target"
)

// The stubs whose habits are known.
const (
	ownStub    = "dbg"
	gdbserver  = "gdbserver"
	lldbServer = "lldb-server"
	qemuUser   = "qemu-user"
	qemuSystem = "qemu-system"
	valgrind   = "valgrind"
)

// capabilities is what a stub can do. The fields that begin with "no" are
// learned when a packet is first refused.
type capabilities struct {
	maxData       int             // bytes of memory in one packet
	objects       map[string]bool // for qXfer
	extensions    bool            // dbg's own
	multiprocess  bool
	nativeSignals bool // Linux's numbers instead of GDB's
	passSignals   bool
	swbreak       bool
	threadSuffix  bool
	vCont         bool
	rangeStep     bool
	binaryRead    bool // x, answered with "b" and the data
	bareRead      bool // x, answered with the data alone

	noReadOne, noWriteOne, noBinaryWrite, noFiles bool // p, P, X and vFile
}

// offer is what the client understands. lldb-server ignores the first feature,
// and gdbserver describes no x86 registers without it.
const offer = "qSupported:xmlRegisters=i386;multiprocess+;swbreak+;hwbreak+;fork-events+;vfork-events+;" +
	"exec-events+;vContSupported+;no-resumed+;" + rsp.Extensions

func connect(ctx context.Context, l link, opts Options, local bool) (target.Target, error) {
	c := &client{link: l, output: opts.Output, info: target.Info{Local: local}, epoch: 1,
		threads: map[target.ThreadID]*thread{}, breakpoints: map[uint64]byte{}, unloaded: map[uint64]bool{},
		files: map[string]string{}}
	if s, ok := l.(*streamLink); ok {
		defer context.AfterFunc(ctx, func() { s.fail(errors.New("interrupted")) })()
	}
	if err := c.handshake(opts.CPU); err != nil {
		l.close()
		return nil, err
	}
	return c, nil
}

func (c *client) handshake(cpu target.CPU) error {
	if err := c.negotiate(); err != nil {
		return err
	}
	reply, err := c.query(c.begin("?"))
	if refused(err) || err == nil && (reply[0] == 'W' || reply[0] == 'X') {
		return errors.New("the stub has no program")
	} else if err != nil {
		return fmt.Errorf("cannot learn why the program is stopped: %w", err)
	}
	reply = bytes.Clone(reply)
	if err := c.describe(cpu); err != nil {
		return err
	}
	first, err := c.parseStop(reply)
	if err != nil {
		return err
	}
	if first.thread.TID <= 0 {
		first.thread = c.currentThread()
	}
	c.info.PID, c.lastThread = first.thread.PID, target.ThreadID(first.thread.TID)
	if c.can.multiprocess = c.can.multiprocess && first.thread.PID > 0; !c.can.multiprocess {
		c.info.PID = first.thread.TID
	}
	c.storeExpedited(c.lastThread, reply)
	c.first = target.Stop{Reason: target.Interrupted, Thread: c.lastThread}
	if !slices.Contains([]target.Signal{0, target.SIGINT, target.SIGTRAP, target.SIGSTOP}, first.signal) {
		c.first.Reason, c.first.Signal = target.Signaled, first.signal // It came just as the stub attached.
	}
	if c.first.PC, err = c.pc(c.lastThread); err != nil {
		return err
	}
	c.info.Attached = c.wasAttached()
	c.info.Executable = c.executable()
	if s, ok := c.link.(*streamLink); ok && c.info.Stub == qemuUser {
		s.surplusStops, s.interrupt = true, signalEmulator(s.conn.RemoteAddr(), first.thread.TID)
	}
	return nil
}

// negotiate finds out what the stub is and what it can do.
func (c *client) negotiate() error {
	stream, _ := c.link.(*streamLink)
	if stream != nil { // First of all, since lldb-server loses step while it acknowledges.
		reply, err := c.ask(c.begin("QStartNoAckMode"))
		if err != nil {
			return err
		}
		stream.noAck.Store(string(reply) == "OK")
	}
	reply, err := c.ask(c.begin(offer))
	if err != nil {
		return err
	}
	has, packetSize := map[string]bool{}, uint64(400)
	c.can.objects = map[string]bool{}
	for feature := range strings.SplitSeq(string(reply), ";") {
		has[feature] = true
		if size, ok := strings.CutPrefix(feature, "PacketSize="); ok {
			packetSize, _ = strconv.ParseUint(size, 16, 64)
		} else if object, ok := strings.CutSuffix(feature, ":read+"); ok {
			c.can.objects[strings.TrimPrefix(object, "qXfer:")] = true
		}
	}
	// Half, since hex and escapes double the size. Stubs crash on requests that do not fit.
	const header = 32
	c.can.maxData = int(min(max(packetSize, 2*header)-header, 0x20000-header) / 2)
	c.can.extensions, c.can.multiprocess = has[rsp.Extensions], has["multiprocess+"]
	c.can.nativeSignals, c.can.swbreak, c.can.binaryRead = has["native-signals+"], has["swbreak+"], has["binary-upload+"]

	switch {
	case c.can.extensions:
		c.info.Stub = ownStub
	case has["QThreadSuffixSupported+"]:
		c.info.Stub = lldbServer
	case has["QStartupWithShell+"]:
		c.info.Stub = gdbserver
	case has["PacketSize=3fff"] && has["QCatchSyscalls+"] && !c.can.multiprocess:
		c.info.Stub = valgrind
	default:
		if _, err := c.query(c.begin("qqemu.sstepbits")); err == nil && c.can.objects["auxv"] {
			c.info.Stub = qemuUser
		} else if err == nil {
			c.info.Stub = qemuSystem
		}
	}
	c.can.passSignals = has["QPassSignals+"]

	switch c.info.Stub {
	case ownStub:
		c.can.vCont, c.can.rangeStep, c.can.threadSuffix = true, true, true
	case lldbServer:
		c.can.vCont, c.can.threadSuffix = true, c.command(c.begin("QThreadSuffixSupported")) == nil
		c.post(c.begin("QListThreadsInStopReply"))
		c.can.bareRead = !c.can.binaryRead && c.command(c.begin("x0,0")) == nil
	default:
		reply, _ := c.ask(c.begin("vCont?"))
		c.can.vCont = bytes.Contains(reply, []byte(";c")) && bytes.Contains(reply, []byte(";s"))
		c.can.rangeStep = c.can.vCont && bytes.Contains(reply, []byte(";r"))
	}
	if stream != nil {
		stream.pipelining = stream.noAck.Load() && (c.info.Stub == ownStub || c.info.Stub == gdbserver)
		stream.dropsInterrupts = c.info.Stub == lldbServer
		stream.hasLive.Store(c.can.extensions)
		if command, ok := stream.conn.(*commandConn); ok {
			command.spare = c.can.extensions
		}
	}
	c.memory.init(c.can, stream != nil)
	return nil
}

// currentThread is for stubs whose stop replies name no thread.
func (c *client) currentThread() rsp.ThreadRef {
	reply, _ := c.ask(c.begin("qC"))
	if id, ok := bytes.CutPrefix(reply, []byte("QC")); ok {
		if ref, ok := rsp.ParseThread(id); ok && ref.TID > 0 {
			return ref
		}
	}
	return rsp.ThreadRef{TID: 1}
}

// wasAttached decides whether the end of the session lets the program go.
// Where the stub does not say, that is the safer guess.
func (c *client) wasAttached() bool {
	switch c.info.Stub {
	case qemuUser, valgrind:
		return false
	case lldbServer: // It is the parent of a program that it launched, which then stops in ld.so.
		auxv, _ := c.Auxv()
		const linkerSpan = 1 << 18
		return c.first.PC != auxv[target.AtEntry] && c.first.PC-auxv[target.AtBase] >= linkerSpan
	}
	packet := c.begin("qAttached")
	if c.can.multiprocess {
		packet = rsp.AppendHex(append(packet, ':'), c.info.PID)
	}
	reply, _ := c.ask(packet)
	return string(reply) != "0"
}

func (c *client) executable() string {
	annex := ""
	if c.can.multiprocess {
		annex = strconv.FormatInt(int64(c.info.PID), 16)
	}
	if path, err := c.transfer("exec-file", annex); err == nil {
		return strings.TrimSuffix(string(path), target.Deleted)
	}
	if c.info.Stub == lldbServer {
		reply, _ := c.queryf("qProcessInfoPID:%d", c.info.PID)
		if path := field(reply, "name"); path != nil {
			return rsp.Text(path)
		}
	}
	if auxv, err := c.Auxv(); err == nil && auxv[target.AtExecfn] != 0 {
		return target.ReadString(c, auxv[target.AtExecfn])
	}
	return ""
}

// signalEmulator returns the way to interrupt qemu-user, which ignores the
// protocol's: a SIGINT. Its first thread's id is its process id on its host.
func signalEmulator(peer net.Addr, pid int) func() error {
	return func() error {
		name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
		if tcp, ok := peer.(*net.TCPAddr); ok && !tcp.IP.IsLoopback() || !bytes.HasPrefix(name, []byte("qemu-")) {
			return errors.New("qemu-user cannot be interrupted from another machine")
		}
		return syscall.Kill(pid, syscall.SIGINT)
	}
}
