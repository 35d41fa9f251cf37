package stub

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/gdbremote/internal/tracer"
	"github.com/dbg/dbg/internal/regset"
	"github.com/dbg/dbg/internal/target"
)

// maxPacket is the PacketSize that clients are told.
const maxPacket = 0x20000

// A Server controls one program for one client.
type Server struct {
	tracer    *tracer.Tracer
	registers []regset.Register // those that the client knows of
	client    clientFeatures

	current  *tracer.Thread // chosen by Hg, or by the last stop
	resumed  rsp.ThreadRef  // chosen by Hc
	lastStop tracer.Event
	live     atomic.Pointer[tracer.Process] // current's process

	ctx     context.Context // of the packet being handled
	suffix  *tracer.Thread  // named by the packet's ";thread:" suffix
	reply   []byte
	scratch []byte
	plan    plan

	checkpoints uint64 // made for QSaveRegisterState
	document    []byte // what qXfer is in the middle of
	files       map[uint64]*os.File
	// moduleIDField is the address of glibc's description of link_map.l_tls_modid, once the client has told it.
	moduleIDField uint64
}

// clientFeatures is what the client has said it understands.
type clientFeatures struct {
	dbg, xml, multiprocess, swbreak, hwbreak bool
	fork, vfork, exec, noResumed             bool
	listThreads                              bool // lldb's QListThreadsInStopReply
}

// Launch starts a program, stopped at its first instruction.
func Launch(p Program) (*Server, error) {
	path, err := filepath.Abs(p.Path)
	if err != nil {
		return nil, err
	}
	attr := &syscall.ProcAttr{Dir: p.Dir, Env: p.Env, Sys: &syscall.SysProcAttr{Setpgid: true}}
	if p.Stdin != nil { // A background group cannot read from this process's terminal.
		_, err := unix.IoctlGetInt(int(p.Stdin.Fd()), unix.TIOCGPGRP)
		attr.Sys.Setpgid = err != nil
	}
	if p.Env == nil {
		attr.Env = os.Environ()
	}
	if p.Dir != "" { // or the failure would seem to be about the program
		if _, err := os.Stat(p.Dir + "/."); err != nil {
			return nil, fmt.Errorf("cannot use %s as the working folder: %w", p.Dir, errors.Unwrap(err))
		}
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	for i, f := range []*os.File{p.Stdin, p.Stdout, p.Stderr} {
		if f == nil {
			f = null
		} else if f == p.Terminal {
			attr.Sys = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: i}
		}
		attr.Files = append(attr.Files, f.Fd())
	}
	t, err := tracer.Launch(path, append([]string{path}, p.Args...), attr, p.Randomize, p.CallerThread)
	if err != nil {
		return nil, fmt.Errorf("cannot launch %s: %w", p.Path, err)
	}
	return newServer(t), nil
}

// Attach stops a running process.
func Attach(pid int) (*Server, error) {
	if pid == os.Getpid() {
		return nil, fmt.Errorf("cannot attach to process %d: it is the debugger", pid)
	}
	t, err := tracer.Attach(pid, false)
	if err != nil {
		return nil, fmt.Errorf("cannot attach to process %d: %w", pid, err)
	}
	return newServer(t), nil
}

func newServer(t *tracer.Tracer) *Server {
	s := &Server{tracer: t, registers: t.Registers, files: map[uint64]*os.File{}}
	s.selectThread(t.Processes()[0].Threads()[0])
	s.lastStop = tracer.Event{Thread: s.current}
	return s
}

// Close ends control of the program. It may be called again.
func (s *Server) Close() {
	s.tracer.ServesDbg = s.client.dbg // Other clients' calls return to the program's entry point.
	s.tracer.Close()
	for _, f := range s.files {
		f.Close()
	}
	clear(s.files)
}

func (s *Server) finished() bool { return len(s.tracer.Processes()) == 0 }

// A handler appends its reply to s.reply. Its argument is what follows the packet's name.
type handler struct {
	run         func(s *Server, args []byte) error
	needsThread bool
}

var (
	errMalformed   = errors.New("malformed packet")
	errNoThread    = errors.New("no such thread")
	errNoProcess   = errors.New("no such process")
	errUnsupported = errors.New("answered by an empty packet")
)

// handlers has the packets by name. One that adds nothing to the reply answers OK.
var handlers = map[string]handler{
	"qSupported":              {(*Server).supported, false},
	"QStartNoAckMode":         {(*Server).accept, false},
	"QThreadSuffixSupported":  {(*Server).accept, false},
	"QListThreadsInStopReply": {(*Server).listThreadsInStops, false},
	"QPassSignals":            {(*Server).passSignals, false},
	"qHostInfo":               {(*Server).hostInfo, false},
	"qProcessInfo":            {(*Server).processInfo, true},
	"qAttached":               {(*Server).attached, true},
	"qXfer":                   {(*Server).transfer, true},
	"vFile":                   {(*Server).file, false},

	"H":                {(*Server).setThread, false},
	"T":                {(*Server).threadAlive, false},
	"qC":               {(*Server).currentThread, true},
	"qfThreadInfo":     {(*Server).firstThreads, false},
	"qsThreadInfo":     {(*Server).moreThreads, false},
	"qThreadStopInfo":  {(*Server).threadStopInfo, false},
	"qSymbol":          {(*Server).exchangeSymbols, false},
	"qGetTLSAddr":      {(*Server).tlsAddress, false},
	rsp.QueryThreads:   {(*Server).namedThreads, true},
	rsp.QueryRegisters: {(*Server).allRegisters, true},

	"g":                     {(*Server).readRegisters, true},
	"G":                     {(*Server).writeRegisters, true},
	"p":                     {(*Server).readRegister, true},
	"P":                     {(*Server).writeRegister, true},
	"QSaveRegisterState":    {(*Server).saveNumbered, true},
	"QRestoreRegisterState": {(*Server).restoreNumbered, true},
	rsp.Save:                {(*Server).save, true},
	rsp.Restore:             {(*Server).restore, true},
	rsp.Discard:             {(*Server).discard, true},

	"m":                 {(*Server).readHex, true},
	"x":                 {(*Server).readBinary, true},
	"M":                 {(*Server).writeHex, true},
	"X":                 {(*Server).writeBinary, true},
	"_M":                {(*Server).allocate, true},
	"_m":                {(*Server).free, true},
	"qMemoryRegionInfo": {(*Server).regionInfo, true},
	"Z":                 {(*Server).insertPoint, true},
	"z":                 {(*Server).removePoint, true},

	"?":             {(*Server).stopReason, false},
	"c":             {resumeLegacy('c'), true},
	"C":             {resumeLegacy('C'), true},
	"s":             {resumeLegacy('s'), true},
	"S":             {resumeLegacy('S'), true},
	"vCont?":        {(*Server).resumeActions, false},
	"vCont":         {(*Server).resume, false},
	rsp.QueueSignal: {(*Server).queueSignal, true},
	"D":             {(*Server).detach, false},
	"k":             {(*Server).killAll, false},
	"vKill":         {(*Server).kill, false},
}

// splitName separates a packet's name from its arguments.
func splitName(packet []byte) (name, args []byte) {
	const stopInfo = "qThreadStopInfo"
	switch {
	case len(packet) < 2:
		return packet, nil
	case packet[0] == '_':
		return packet[:2], packet[2:]
	case packet[0] != 'q' && packet[0] != 'Q' && packet[0] != 'v':
		return packet[:1], packet[1:]
	case bytes.HasPrefix(packet, []byte(stopInfo)):
		return packet[:len(stopInfo)], packet[len(stopInfo):]
	}
	if i := bytes.IndexAny(packet, ":;"); i >= 0 {
		return packet[:i], packet[i+1:]
	}
	return packet, nil
}

// Handle answers one packet, given without its frame. The reply is valid until
// the next call. Cancelling ctx interrupts a packet that resumes the program.
func (s *Server) Handle(ctx context.Context, packet []byte) []byte {
	s.ctx, s.reply = ctx, s.reply[:0]
	switch err := s.dispatch(packet); {
	case err == errUnsupported:
		return nil
	case err != nil && s.client.dbg:
		s.reply = rsp.AppendEscaped(append(s.reply[:0], "E."...), []byte(err.Error()))
	case err != nil:
		s.reply = append(s.reply[:0], "E01"...)
	case len(s.reply) == 0:
		s.reply = append(s.reply, "OK"...)
	}
	return s.reply
}

func (s *Server) dispatch(packet []byte) error {
	s.suffix = nil
	if len(packet) > 0 && bytes.IndexByte([]byte("gGpPQ"), packet[0]) >= 0 {
		if rest, suffix, ok := bytes.Cut(packet, []byte(";thread:")); ok {
			suffix, _ = rsp.Cut(suffix, ';')
			if packet, s.suffix = rest, s.findThread(suffix); s.suffix == nil {
				return errNoThread
			}
		}
	}
	name, args := splitName(packet)
	h, ok := handlers[string(name)]
	if !ok {
		return errUnsupported
	}
	if h.needsThread && s.tracer.Thread(s.current.ID) != s.current && !s.selectAnyThread(s.current.Process.PID) && !s.selectAnyThread(rsp.Any) {
		return errors.New("the program has ended")
	}
	return h.run(s, args)
}

func (s *Server) put(text string) { s.reply = append(s.reply, text...) }

func (s *Server) putf(format string, args ...any) { s.reply = fmt.Appendf(s.reply, format, args...) }

func (s *Server) putHex(data []byte) { s.reply = hex.AppendEncode(s.reply, data) }

func (s *Server) accept([]byte) error { return nil }

func (s *Server) supported(args []byte) error {
	offered := bytes.Split(args, []byte(";"))
	has := func(prefix string) bool {
		return slices.ContainsFunc(offered, func(f []byte) bool { return bytes.HasPrefix(f, []byte(prefix)) })
	}
	s.client = clientFeatures{dbg: has(rsp.Extensions), xml: has("xmlRegisters="), multiprocess: has("multiprocess+"),
		swbreak: has("swbreak+"), hwbreak: has("hwbreak+"), exec: has("exec-events+"), noResumed: has("no-resumed+")}
	s.client.fork = s.client.multiprocess && has("fork-events+")
	s.client.vfork = s.client.multiprocess && has("vfork-events+")
	if s.registers = s.tracer.Registers; !s.client.xml {
		s.registers = s.registers[:len(regset.Default(target.AMD64))]
	}
	s.putf("PacketSize=%x;QStartNoAckMode+;QPassSignals+;swbreak+;hwbreak+;vContSupported+;no-resumed+;binary-upload+;"+
		"qXfer:features:read+;qXfer:auxv:read+;qXfer:exec-file:read+;qXfer:libraries-svr4:read+;qXfer:threads:read+;"+
		"qXfer:siginfo:read+;multiprocess+;fork-events+;vfork-events+;exec-events+;%s", maxPacket, rsp.Extensions)
	return nil
}

func (s *Server) listThreadsInStops([]byte) error {
	s.client.listThreads = true
	return nil
}

func (s *Server) hostInfo([]byte) error {
	s.putf("triple:%x;ptrsize:8;endian:little;watchpoint_exceptions_received:after;", "x86_64--linux-gnu")
	return nil
}

func (s *Server) processInfo([]byte) error {
	s.putf("pid:%x;triple:%x;ostype:linux;ptrsize:8;endian:little;", s.current.Process.PID, "x86_64--linux-gnu")
	return nil
}

func (s *Server) attached([]byte) error {
	if s.current.Process.Attached {
		s.put("1")
	} else {
		s.put("0")
	}
	return nil
}
