// Package emit turns allocated machine IR into bytes, with what goes with them:
// frames, constant pools, relocations, unwind rules and exception tables.
// The CPU supplies only the encodings.
//
// A function is encoded again and again until its labels stop moving. Each
// pass takes distances from the pass before, and a branch that was out of
// reach stays long. A Section belongs to one goroutine.
package emit

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/dbg/dbg/compiler/internal/lower"
	"github.com/dbg/dbg/compiler/internal/mir"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

// A Machine encodes the instructions of one CPU, by appending to Emitter.Code.
type Machine interface {
	Registers() *mir.Registers
	Prologue(e *Emitter)
	// Encode encodes any instruction but a jump or a conditional branch.
	Encode(e *Emitter, in *mir.Inst)
	Jump(e *Emitter, to Label)
	// Branch encodes a conditional branch, or its opposite.
	Branch(e *Emitter, in *mir.Inst, negated bool, to Label)
	// AlignLoop pads the code before an inner loop of the given size, if that pays.
	AlignLoop(e *Emitter, size int)
	// Veneer appends code that jumps to the address in the 8 bytes that will follow it.
	Veneer(code []byte) []byte
	// PatchCall makes the call that starts code go distance bytes from there, if it can reach.
	PatchCall(code []byte, distance int64) bool
}

// Align is the alignment that the code needs.
const Align = 64

// A Section is the code of a module, with its constants.
type Section struct {
	Code     []byte
	Funcs    []Func
	Failures []Failure
	Relocs   []ir.Reloc // absolute addresses
	Calls    []Call
}

// A Call is a direct call or tail call.
type Call struct {
	Offset int
	Sym    *ir.Symbol
}

// A Func describes a compiled function. Offsets count from the start of the code.
type Func struct {
	Sym          *ir.Symbol
	Offset, Size int
	Unwind       []UnwindRow
	Lines        []Line
	// Clobbers lists the registers that the function, or what it calls, may leave changed.
	Clobbers []arch.Reg
	// Calls tells whether it calls anything.
	Calls bool

	types []*ir.Symbol
	sites []callSite
}

// A Line gives the source line of the code from Offset on.
type Line struct{ Offset, Line int }

// A Failure is an error exit: an instruction that raises SIGILL.
type Failure struct {
	Offset  int
	Message string
	// Args are the registers that hold the message's operands.
	Args []arch.Reg
}

// A Label is a block, or one of the constants and tables, of the current function.
type Label int

// An Emitter encodes one function.
type Emitter struct {
	*Section
	Frame Frame

	machine Machine
	f       *mir.Func
	out     Func
	block   *mir.Block
	classes uint8 // a bit for each in use

	labels   []int // offsets; for those still ahead, as of the previous pass
	ends     []int // of blocks, likewise
	moved    bool
	branches []branch
	long     []bool // by position in branches
	literals []bool // by symbol
	used     bool   // whether any label's offset was
}

type branch struct {
	from  int
	to    Label
	reach int64
}

// Add encodes a function.
func (s *Section) Add(sym *ir.Symbol, f *mir.Func, needs *lower.Frame, m Machine) error {
	e := &Emitter{Section: s, machine: m, f: f, labels: make([]int, len(f.Blocks)+len(f.Pool)+len(f.Tables)+len(f.Symbols))}
	e.ends = make([]int, len(f.Blocks))
	if err := e.layOutFrame(needs); err != nil {
		return fmt.Errorf("cannot compile %s: %w", sym.Name, err)
	}
	for _, c := range f.Classes {
		e.classes |= 1 << c
	}
	order := e.order()
	e.pad(16)
	start := *s
	e.out.Unwind = make([]UnwindRow, 0, 2*len(e.Frame.Saved)+3)
	for pass := 0; ; pass++ {
		s.Code, s.Failures = s.Code[:len(start.Code)], s.Failures[:len(start.Failures)]
		s.Relocs, s.Calls = s.Relocs[:len(start.Relocs)], s.Calls[:len(start.Calls)]
		e.out = Func{Sym: sym, Offset: len(s.Code), Unwind: e.out.Unwind[:0], Lines: e.out.Lines[:0], sites: e.out.sites[:0]}
		e.moved, e.branches = false, e.branches[:0]
		e.encode(order)
		if !e.lengthen(pass) && !(e.moved && e.used) {
			break
		}
	}
	if size := len(s.Code) - e.out.Offset; size >= maxFuncSize && m.Registers().CPU != arch.X86_64 {
		return fmt.Errorf("cannot compile %s: its %d bytes of code are beyond the reach of a branch", sym.Name, size)
	}
	regs := m.Registers()
	// Of a vector register, a function saves at most the low half.
	const floats = ^mir.RegSet(1<<32 - 1)
	clobbers := f.Written&(regs.CallerSaved|floats) | regs.Reserved
	e.out.Clobbers = make([]arch.Reg, 0, clobbers.Len())
	for r := range clobbers.All() {
		e.out.Clobbers = append(e.out.Clobbers, regs.ToDWARF(r))
	}
	e.out.Calls, e.out.types = e.Frame.Calls || e.Frame.tailCalls, needs.Types
	s.Funcs = append(s.Funcs, e.out)
	return nil
}

// maxFuncSize is the reach of a literal load on AArch64, and of a jump on RISC-V.
const maxFuncSize = 1 << 20

func (e *Emitter) encode(order []*mir.Block) {
	e.noteLine(order[0].Insts[0].Line)
	e.Unwind(e.machine.Registers().SP, e.Frame.Pushed, 0)
	e.machine.Prologue(e)
	for i, b := range order {
		next := Label(-1)
		if i+1 < len(order) {
			next = Label(order[i+1].Index)
		}
		if n := innerLoop(order, i); n > 0 && i+n < len(order) {
			e.machine.AlignLoop(e, e.ends[order[i+n-1].Index]-e.labels[b.Index])
		}
		e.place(Label(b.Index))
		e.block = b
		for j := range b.Insts {
			e.inst(&b.Insts[j], j == len(b.Insts)-1, next)
		}
		e.ends[b.Index] = len(e.Code)
	}
	e.out.Size = len(e.Code) - e.out.Offset
	e.endUnwind()
	for i, entry := range e.f.Pool {
		e.pad(len(entry))
		e.place(e.PoolEntry(int32(i)))
		e.Code = append(e.Code, entry[:]...)
	}
	for i, sym := range e.f.Symbols {
		if e.literals != nil && e.literals[i] {
			e.pad(8)
			e.place(e.literal(i))
			e.address(sym)
		}
	}
	for _, b := range order {
		if in := &b.Insts[len(b.Insts)-1]; in.Op == mir.Table {
			e.pad(4)
			e.place(e.JumpTable(in.Ref))
			base := len(e.Code)
			for _, succ := range e.f.Tables[in.Ref] {
				e.Code = binary.LittleEndian.AppendUint32(e.Code, uint32(e.labels[target(b.Succs[succ])]-base))
			}
		}
	}
}

func (e *Emitter) inst(in *mir.Inst, last bool, next Label) {
	e.noteLine(in.Line)
	succs, start := e.block.Succs, len(e.Code)
	onward := next
	switch {
	case in.Op == mir.Jump:
		onward = target(succs[0])
	case last && in.Op >= mir.FirstTargetOp:
		taken, negated := target(succs[0]), false
		if onward = target(succs[1]); taken == next || onward != next && succs[1].Freq > succs[0].Freq {
			taken, onward, negated = onward, taken, true
		}
		e.machine.Branch(e, in, negated, taken)
	case in.Op == mir.Call:
		e.machine.Encode(e, in)
		site := callSite{start: start, end: len(e.Code)}
		if last {
			onward, site.landing, site.pad = target(succs[0]), succs[1].Landing, &e.labels[target(succs[1])]
		}
		e.out.sites = append(e.out.sites, site)
	default:
		e.machine.Encode(e, in)
		if in.Op == mir.Return || in.Op == mir.TailCall {
			e.BodyUnwind()
		}
	}
	if onward != next {
		e.machine.Jump(e, onward)
	}
}

func (e *Emitter) noteLine(line int32) {
	if n := len(e.out.Lines); line != 0 && (n == 0 || e.out.Lines[n-1].Line != int(line)) {
		if n > 0 && e.out.Lines[n-1].Offset == len(e.Code) {
			e.out.Lines = e.out.Lines[:n-1]
		}
		e.out.Lines = append(e.out.Lines, Line{len(e.Code), int(line)})
	}
}

func (s *Section) pad(align int) { s.Code = append(s.Code, make([]byte, -len(s.Code)&(align-1))...) }

func (e *Emitter) place(l Label) {
	e.moved = e.moved || e.labels[l] != len(e.Code)
	e.labels[l] = len(e.Code)
}

// PoolEntry returns the label of a constant.
func (e *Emitter) PoolEntry(ref int32) Label { return Label(len(e.f.Blocks) + int(ref)) }

// JumpTable returns the label of a table of 32-bit distances from itself.
func (e *Emitter) JumpTable(ref int32) Label { return e.PoolEntry(ref) + Label(len(e.f.Pool)) }

// Literal returns the label of 8 bytes that hold the address that in names.
func (e *Emitter) Literal(in *mir.Inst) Label {
	if e.literals == nil {
		e.literals = make([]bool, len(e.f.Symbols))
	}
	e.literals[in.Ref] = true
	return e.literal(int(in.Ref))
}

func (e *Emitter) literal(symbol int) Label { return Label(len(e.labels) - 1 - symbol) }

// Distance returns how far a label is from the end of the code so far.
// It is right only in the last pass.
func (e *Emitter) Distance(to Label) int64 {
	e.used = true
	return int64(e.labels[to] - len(e.Code))
}

// Near reports whether a branch that starts here should take its short form,
// which goes less than reach bytes either way.
func (e *Emitter) Near(to Label, reach int64) bool {
	n := len(e.branches)
	if e.branches = append(e.branches, branch{len(e.Code), to, reach}); n == len(e.long) {
		e.long = append(e.long, false)
	}
	return !e.long[n]
}

// lengthen marks the short branches that do not reach, and reports whether
// there were any. After a few passes it grows wary, to be done sooner.
func (e *Emitter) lengthen(pass int) (found bool) {
	for i, b := range e.branches {
		distance, reach := int64(e.labels[b.to]-b.from), b.reach>>(pass/4)
		if !e.long[i] && (distance >= reach || distance <= -reach) {
			e.long[i], found = true, true
		}
	}
	return found
}

// Uses reports whether the function has any value of the class.
func (e *Emitter) Uses(c mir.Class) bool { return e.classes>>c&1 != 0 }

// Call notes that the direct call or tail call in starts here.
func (e *Emitter) Call(in *mir.Inst) {
	e.Calls = append(e.Calls, Call{len(e.Code), e.f.Symbols[in.Ref]})
}

// Address appends the 8 bytes of the address that in names.
func (e *Emitter) Address(in *mir.Inst) { e.address(e.f.Symbols[in.Ref]) }

func (s *Section) address(sym *ir.Symbol) {
	if sym != nil {
		s.Relocs = append(s.Relocs, ir.Reloc{Offset: int64(len(s.Code)), Sym: sym})
	}
	s.Code = binary.LittleEndian.AppendUint64(s.Code, 0)
}

// Fail notes that the illegal instruction of the Trap in starts here.
func (e *Emitter) Fail(in *mir.Inst) {
	if in.Ref >= 0 {
		f := e.f.Failures[in.Ref]
		e.Failures = append(e.Failures, Failure{len(e.Code), f.Message, slices.Clip(e.machine.Registers().CPU.Args[:f.Args])})
	}
}

// AddVeneer appends a function that jumps to sym at any distance, and returns its offset.
func (s *Section) AddVeneer(m Machine, sym *ir.Symbol) int {
	s.pad(8)
	offset := len(s.Code)
	s.Code = m.Veneer(s.Code)
	cpu := m.Registers().CPU
	row := UnwindRow{Low: offset, High: len(s.Code), CFA: cpu.SP}
	if cpu.RA == arch.NoReg {
		row.CFAOffset, row.Saved = arch.WordSize, []SavedReg{{cpu.PC, -arch.WordSize}}
	}
	veneer := &ir.Symbol{Name: "veneer for " + sym.Name, Linkage: ir.Private}
	s.Funcs = append(s.Funcs, Func{Sym: veneer, Offset: offset, Size: row.High - offset, Unwind: []UnwindRow{row}, Calls: true})
	s.address(sym)
	return offset
}
