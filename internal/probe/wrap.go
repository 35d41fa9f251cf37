package probe

import (
	"errors"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/probe/patch"
)

// The layout of the memory that all probes share.
const (
	// Muted is a word that is not zero while probes must have no effects, as during a call from the debugger.
	Muted = 0

	logHead   = 64  // bytes ever reserved; on a cache line of its own
	logTail   = 128 // bytes ever read
	guards    = 192
	guardBits = 12
	logData   = guards + arch.WordSize<<guardBits

	// SharedHeader is how many bytes have to start as zeros.
	SharedHeader = logData
	SharedSize   = logData + logCapacity + recordHeader + MaxRecord
)

// golden spreads thread pointers, which differ only in their middle bits, over the guards.
const golden = 0x9e3779b97f4a7c15

// Guard returns the offset in shared memory of the word that holds a thread's
// pointer while one of its probes is calling the program.
func Guard(threadPointer uint64) uint64 {
	return guards + threadPointer*golden>>(64-guardBits)*arch.WordSize
}

// Parts are the functions that a language supplies. Either may be nil.
type Parts struct {
	// Test, of TestSignature, takes the block and returns whether the condition holds.
	Test *ir.Symbol
	// Capture, of CaptureSignature, takes the block and a buffer of RecordSize
	// bytes. It returns how many it filled, or -1 to leave the logging to the debugger.
	Capture    *ir.Symbol
	RecordSize int64
	// Calls says that they call the program.
	Calls bool
}

// The signatures of a probe's parts.
var (
	TestSignature    = &ir.Signature{Params: []ir.Param{{Type: ir.Ptr}}, Result: ir.Param{Type: ir.I32}}
	CaptureSignature = &ir.Signature{Params: []ir.Param{{Type: ir.Ptr}, {Type: ir.Ptr}}, Result: ir.Param{Type: ir.I64}}
)

// Wrap adds to m the function that a trampoline calls, and returns it.
func (s *Site) Wrap(m *ir.Module, parts Parts) (*ir.Symbol, error) {
	if parts.Calls && s.Sample == 0 {
		return nil, errors.New("it calls a function, and the program has no thread pointer to guard that with")
	}
	decide := m.NewFunc(m.UniqueName("$decide"), ir.Private, TestSignature)
	decide.Sym.Attrs |= ir.AlwaysInline
	s.newWrapper(decide).decide(parts)

	entry := m.NewFunc("$probe", ir.Exported, TestSignature)
	w := s.newWrapper(entry)
	if s.Thread != 0 {
		w.leaveIf(w.Cmp(ir.Ne, s.threadPointer(w.Builder, w.block), w.word(s.Thread)), Passed)
	}
	leave := func() {}
	if s.Needs.Everything = parts.Calls; parts.Calls {
		leave = w.guard()
	}
	outcome := w.Call(TestSignature, w.Addr(decide.Sym), w.block)
	leave()
	w.Return(outcome)
	return entry.Sym, nil
}

type wrapper struct {
	*ir.Builder
	site  *Site
	block *ir.Value
}

func (s *Site) newWrapper(f *ir.Func) wrapper { return wrapper{ir.NewBuilder(f), s, f.Params[0]} }

func (w wrapper) word(n uint64) *ir.Value { return w.Int(ir.I64, int64(n)) }

func (w wrapper) shared(offset uint64) *ir.Value { return w.word(w.site.Shared + offset) }

// fetch loads a word that others may change.
func (w wrapper) fetch(addr *ir.Value) *ir.Value {
	v := w.Load(ir.I64, addr)
	v.Flags |= ir.Atomic
	return v
}

func (w wrapper) leaveIf(cond *ir.Value, outcome Outcome) {
	leave, next := w.NewBlock(), w.NewBlock()
	w.Branch(cond, leave, next)
	w.SetBlock(leave)
	w.Return(w.Int(ir.I32, int64(outcome)))
	w.SetBlock(next)
}

func (w wrapper) leaveIfMuted() {
	w.leaveIf(w.Cmp(ir.Ne, w.fetch(w.shared(Muted)), w.word(0)), Undecided)
}

// guard marks the thread as calling from a probe and saves its errno, until the function that it returns.
// A guard that is taken may mean recursion, a signal handler or another thread: only the debugger can tell.
func (w wrapper) guard() (leave func()) {
	w.leaveIfMuted()
	tp := w.site.threadPointer(w.Builder, w.block)
	index := w.Binary(ir.OpLShr, w.Binary(ir.OpMul, tp, w.word(golden)), w.word(64-guardBits))
	slot := w.Binary(ir.OpAdd, w.shared(guards), w.Binary(ir.OpMul, index, w.word(arch.WordSize)))
	restoreErrno := func() {}
	if w.site.Errno != 0 {
		// It is kept in the block, where the debugger finds it after a fault.
		errno, spare := w.site.ThreadLocal(w.Builder, w.block, w.site.Errno), w.Offset(w.block, patch.SpareSlot)
		w.Store(spare, w.Load(ir.I32, errno)).Flags |= ir.Volatile
		restoreErrno = func() { w.Store(errno, w.Load(ir.I32, spare)) }
	}
	w.leaveIf(w.Cmp(ir.Ne, w.CmpXchg(slot, w.word(0), tp), w.word(0)), Undecided)
	return func() {
		restoreErrno()
		w.Store(slot, w.word(0)).Flags |= ir.Volatile
	}
}

func (w wrapper) decide(parts Parts) {
	s := w.site
	if parts.Test != nil {
		w.leaveIf(w.Cmp(ir.Eq, w.Call(TestSignature, w.Addr(parts.Test), w.block), w.Int(ir.I32, 0)), Passed)
	}
	w.leaveIfMuted()

	take, count, hit := w.NewBlock(), w.NewBlock(), w.NewBlock()
	w.Branch(w.Cmp(ir.SGt, w.fetch(w.word(s.Ignore)), w.word(0)), take, hit)
	w.SetBlock(take)
	w.Branch(w.Cmp(ir.SGt, w.AtomicRMW(ir.OpAdd, w.word(s.Ignore), w.Int(ir.I64, -1)), w.word(0)), count, hit)
	w.SetBlock(count)
	w.AtomicRMW(ir.OpAdd, w.word(s.Ignored), w.word(1))
	w.Return(w.Int(ir.I32, int64(Passed)))

	w.SetBlock(hit)
	if parts.Capture == nil {
		w.Return(w.Int(ir.I32, int64(Hit)))
		return
	}
	// The record is made on the stack, so that a fault leaves no hole in the log.
	record := w.Slot(parts.RecordSize+arch.WordSize, 16)
	size := w.Call(CaptureSignature, w.Addr(parts.Capture), w.block, record)
	w.leaveIf(w.Cmp(ir.SLt, size, w.word(0)), Hit)
	w.log(record, size)
	w.Return(w.Int(ir.I32, int64(Passed)))
}
