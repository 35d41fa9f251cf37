package tracer

import (
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/dbg/dbg/internal/regset"
	"github.com/dbg/dbg/internal/target"
)

// A Tracer controls one process, and the children that it forks until they are let go.
type Tracer struct {
	// Registers are those of every thread.
	Registers []regset.Register
	// ServesDbg says that calls and probes keep to dbg's conventions, so that Close can finish them.
	ServesDbg bool

	exec      executor
	processes []*Process
	threads   map[int]*Thread
	early     map[int]unix.WaitStatus // first stops seen before the event that announces the thread
	running   int                     // threads
	ended     []Event                 // exits of processes, not yet reported
	born      []*Thread               // threads created since the plan was last asked
	lastDeath unix.WaitStatus
	creator   *Thread // of the newest thread
	reports   int     // events so far
	pass      [65]bool
	xsaveSize int
	interrupt interrupter
}

// A Process is a traced process.
type Process struct {
	PID      int
	Attached bool
	// Unreported is set for a child until the event of its fork is reported.
	Unreported bool

	tracer  *Tracer
	threads []*Thread // oldest first; see Threads
	pruned  bool      // threads holds no thread that is gone
	dying   bool      // its exit is sure to come
	child   bool      // ours to reap

	mem         memoryFile
	traps       []trap // sorted by address
	slots       [4]slot
	text        map[uint64]textByte // the journal of changes to code
	regions     []target.Region     // nil after a resume
	allocations map[uint64]uint64   // size by address
	compiled    []target.Region     // the allocations that hold code
	protected   bool                // compiled code cannot be executed just now
	auxv        []byte
}

// A Thread is a traced thread.
type Thread struct {
	ID      int
	Process *Process

	gone       bool
	running    bool
	injectable bool // in a signal-delivery stop, the only kind that can be resumed with a signal
	slotsStale bool // its debug registers differ from the process's slots
	stepping   bool // last resumed for a single step
	midSyscall bool // stopped at the entry of a system call, or at an event inside one
	lastReport int  // the tracer's count of reports at its last one
	action     Action
	heldSteps  int      // steps made in a row while holding back a signal
	vforkChild *Process // while it stands in the vfork that made this
	resent     []siginfo
	withheld   []siginfo // reported, and then kept back by the client during a step or a call
	nameFile   int       // descriptor of its comm file, or 0

	threadState
	checkpoints []*checkpoint
	spareXSAVE  []byte // for the next checkpoint
}

// threadState is what a checkpoint saves.
type threadState struct {
	registerCache
	event    Event     // not yet reported
	arrived  []siginfo // signals not yet reported or passed
	reported siginfo   // the signal last reported, until the thread is resumed
	deliver  []siginfo // signals that the program is to get
}

func newTracer(callerThread bool) *Tracer {
	t := &Tracer{threads: map[int]*Thread{}, early: map[int]unix.WaitStatus{}}
	if !callerThread {
		t.exec = newExecutor()
	}
	return t
}

// Processes lists the processes under control. The caller must not change the result.
func (t *Tracer) Processes() []*Process { return t.processes }

// Process finds a process, or returns nil.
func (t *Tracer) Process(pid int) *Process {
	for _, p := range t.processes {
		if p.PID == pid {
			return p
		}
	}
	return nil
}

// Thread finds a live thread, or returns nil.
func (t *Tracer) Thread(tid int) *Thread { return t.threads[tid] }

// PassSignals sets the signals that continuing threads get without a stop.
func (t *Tracer) PassSignals(signals []target.Signal) {
	clear(t.pass[:])
	for _, s := range signals {
		t.pass[s] = true
	}
}

// Threads lists the live threads, oldest first. The caller must not change the result.
func (p *Process) Threads() []*Thread {
	if !p.pruned {
		// A copy, since a loop over the old list may be under way.
		p.threads = slices.DeleteFunc(slices.Clone(p.threads), func(th *Thread) bool { return th.gone })
		p.pruned = true
	}
	return p.threads
}

// allThreads iterates over the live threads of every process.
func (t *Tracer) allThreads(yield func(*Thread) bool) {
	for _, p := range t.processes {
		for _, th := range p.Threads() {
			if !th.gone && !yield(th) {
				return
			}
		}
	}
}

func (t *Tracer) addProcess(pid int) (*Process, error) {
	p := &Process{PID: pid, tracer: t}
	t.processes = append(t.processes, p)
	return p, p.resetImage()
}

// resetImage forgets what was done to the address space, which is new.
func (p *Process) resetImage() error {
	p.traps, p.slots, p.regions, p.auxv = nil, [4]slot{}, nil, nil
	p.text, p.allocations, p.compiled = map[uint64]textByte{}, map[uint64]uint64{}, nil
	return p.mem.open(p.PID)
}

func (t *Tracer) removeProcess(p *Process) {
	for _, th := range p.Threads() {
		t.removeThread(th)
	}
	p.mem.close()
	t.processes = slices.DeleteFunc(slices.Clone(t.processes), func(q *Process) bool { return q == p })
}

func (p *Process) addThread(tid int) *Thread {
	th := &Thread{ID: tid, Process: p, slotsStale: p.slots != [4]slot{}}
	p.threads = append(p.threads, th)
	p.tracer.threads[tid] = th
	return th
}

func (t *Tracer) removeThread(th *Thread) {
	th.setRunning(false)
	th.gone, th.Process.pruned = true, false
	if th.nameFile != 0 {
		unix.Close(th.nameFile)
		th.nameFile = 0
	}
	delete(t.threads, th.ID)
}

func (th *Thread) setRunning(running bool) {
	switch {
	case running && !th.running:
		th.Process.tracer.running++
	case !running && th.running:
		th.Process.tracer.running--
	}
	th.running = running
}

// AppendName appends the thread's name.
func (th *Thread) AppendName(dst []byte) []byte {
	fd := th.nameFile
	if fd == 0 {
		var err error
		if fd, err = unix.Open(fmt.Sprintf("/proc/%d/task/%d/comm", th.Process.PID, th.ID), unix.O_RDONLY|unix.O_CLOEXEC, 0); err != nil {
			return dst
		}
		// Every stop shows a name, and opening costs five times more than reading.
		if len(th.Process.threads) <= 8 {
			th.nameFile = fd
		} else {
			defer unix.Close(fd)
		}
	}
	var name [64]byte
	n, _ := unix.Pread(fd, name[:], 0)
	return append(dst, name[:max(0, n-1)]...)
}
