// Package lower rewrites optimized IR into the subset that instruction
// selection takes. What comes out no longer passes ir.Verify:
//
//   - No value is wider than a register. F80 remains only as x87 stack code:
//     each operand is produced, in order, right before its one use.
//   - Operations that depend on the upper bits of a register work on I32 or I64.
//     Above an I8 or I16 a register holds anything; an I1 is 0 or 1.
//   - Calls and returns carry a *Transfer, with one register for each operand.
//     An OpParam in a block reads the register that IncomingReg names. A run
//     of them follows a call, or opens the entry block or an unwind successor.
//   - OpSwitch is a jump table, with the index of a successor for each value.
//   - OpFail with the flag FailsIfZero is no terminator.
//   - No edge is critical, and a block with phis has several predecessors.
//
// The package keeps no state between calls.
package lower

import (
	"fmt"
	"slices"

	"github.com/dbg/dbg/compiler/internal/mir"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

// A Target is what lowering needs to know of a back end.
type Target struct {
	CPU *arch.CPU
	// Native reports whether an operation that some CPUs lack can be selected.
	Native func(*ir.Value) bool
	// CopyType is the widest type to copy memory with.
	CopyType ir.Type
}

// A Frame is what a lowered function needs of its frame, besides its slots.
type Frame struct {
	// Incoming and Outgoing are the addresses of the arguments on the stack.
	Incoming, Outgoing *ir.Value
	OutgoingSize       int64
	// VarargSize is the room right below the incoming arguments in which
	// RISC-V saves its argument registers.
	VarargSize int64
	// Dynamic means that the stack pointer moves in the function's body.
	Dynamic bool
	// Types lists what the landing pads catch.
	Types []*ir.Symbol
}

type lowering struct {
	Target
	Frame
	module    *ir.Module
	f         *ir.Func
	tailCalls bool
	err       error

	// The state of the current rewrite.
	visit    func(*ir.Value) *ir.Value
	block    *ir.Block
	out      []*ir.Value
	line     int32
	replaced bool

	layout   *arch.CallLayout           // of f's own signature
	saveArea *ir.Value                  // the argument registers of a variadic function
	result   *ir.Value                  // where an aggregate result is built
	landings map[*ir.Block]*mir.Landing // by unwind successor
	halves   map[*ir.Value]pair
	x87Temp  *ir.Value
}

// passes run in order. Each may emit what a later one lowers.
var passes = [...]func(*lowering){
	(*lowering).normalize,
	(*lowering).lowerStack,
	(*lowering).lowerVarargs,
	(*lowering).callHelpers,
	(*lowering).lowerABI,
	(*lowering).splitWide,
	(*lowering).lowerSwitches,
	(*lowering).expand,
	(*lowering).splitEdges,
}

// Func lowers f. The run-time helpers that it needs are appended to m's symbols.
func Func(m *ir.Module, f *ir.Func, t Target, tailCalls bool) (Frame, error) {
	l := &lowering{Target: t, module: m, f: f, tailCalls: tailCalls && len(f.Slots) == 0, out: make([]*ir.Value, 0, 32)}
	l.Incoming, l.Outgoing = f.NewValue(ir.OpSlot, ir.Ptr), f.NewValue(ir.OpSlot, ir.Ptr)
	l.layout = l.layOut(f.Sig)
	for _, pass := range passes {
		if pass(l); l.err != nil {
			return Frame{}, l.err
		}
	}
	return l.Frame, nil
}

func (l *lowering) refuse(what string) {
	l.err = fmt.Errorf("cannot compile %s for %v", what, l.CPU)
}

// normalize orders the blocks so that definitions come before uses, and
// removes the phis that have no choice to make.
func (l *lowering) normalize() {
	if len(l.f.Blocks) == 1 {
		return
	}
	l.f.Blocks = l.f.Postorder()
	slices.Reverse(l.f.Blocks)
	l.removeLonePhis()
}

func (l *lowering) removeLonePhis() {
	found := false
	for _, b := range l.f.Blocks {
		if len(b.Preds) == 1 {
			for _, phi := range b.Phis() {
				phi.ReplaceWith(phi.Args[0])
				found = true
			}
		}
	}
	if found {
		l.f.Sweep()
	}
}

func (l *lowering) splitEdges() {
	l.removeLonePhis()
	for _, b := range l.f.Blocks {
		for i, s := range b.Succs {
			if len(b.Succs) > 1 && len(s.Preds) > 1 {
				b.SplitEdge(i)
			}
		}
	}
}

// rewrite passes each instruction to visit, which returns it to keep it, a
// value to replace it, or nil to drop it. What visit emits goes before the
// instruction, and is visited in turn.
func (l *lowering) rewrite(visit func(*ir.Value) *ir.Value) {
	l.visit = visit
	for _, b := range l.f.Blocks {
		l.block, l.out = b, l.out[:0]
		for _, v := range b.Instrs {
			l.line = v.Line
			l.add(v)
		}
		b.Instrs = append(b.Instrs[:0], l.out...)
	}
	if l.replaced {
		l.f.Sweep()
	}
	l.replaced = false
}

// add visits v, and returns what stands for it.
func (l *lowering) add(v *ir.Value) *ir.Value {
	v.ResolveArgs()
	switch w := l.visit(v); w {
	case v:
		return l.keep(v)
	case nil:
		return v
	default:
		l.replace(v, w)
		return w
	}
}

// keep appends v without visiting it.
func (l *lowering) keep(v *ir.Value) *ir.Value {
	v.Block, v.Line = l.block, l.line
	l.out = append(l.out, v)
	return v
}

func (l *lowering) replace(v, with *ir.Value) {
	v.ReplaceWith(with)
	l.replaced = true
}

// atStart puts what emit emits, unvisited, at the start of b.
func (l *lowering) atStart(b *ir.Block, emit func()) {
	block, out, visit := l.block, l.out, l.visit
	l.block, l.out, l.visit = b, nil, func(v *ir.Value) *ir.Value { return v }
	emit()
	b.Instrs = slices.Insert(b.Instrs, 0, l.out...)
	l.block, l.out, l.visit = block, out, visit
}
