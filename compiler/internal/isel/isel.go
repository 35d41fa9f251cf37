// Package isel is the part of instruction selection that all CPUs share.
//
// It visits the instructions of a lowered function last to first, and selects
// one only if it has an effect or a later one asked for its register. So a CPU
// folds an operand, into an address say, by looking through it and not asking.
// Constants and addresses are made where they are used, or before the loop
// that uses them. A Selector belongs to one goroutine.
package isel

import (
	"slices"

	"github.com/dbg/dbg/compiler/internal/lower"
	"github.com/dbg/dbg/compiler/internal/mir"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

// A Machine selects the instructions of one CPU.
type Machine interface {
	Registers() *mir.Registers
	// Select emits the code for arithmetic, a memory access or a two-way branch.
	Select(s *Selector, v *ir.Value)
	// IsFree reports whether an integer conversion leaves its register as it is.
	IsFree(v *ir.Value) bool
}

type valueState struct {
	reg    mir.Reg
	uses   int32
	epoch  int32 // counts the effects before it
	slot   mir.SlotID
	needed bool
	// For a leaf, the block whose end has made it in reg.
	hoistedTo *mir.Block
}

// A Selector holds the state of selection for one function.
type Selector struct {
	machine Machine
	regs    *mir.Registers
	f       *mir.Func
	frame   *lower.Frame
	layout

	values  []valueState
	symbols map[*ir.Symbol]int32
	pool    map[[32]byte]int32
	hoisted map[*mir.Block][]mir.Inst

	root *ir.Value  // the instruction being selected
	code []mir.Inst // all the function's, backward
}

// Func selects the instructions of a lowered function.
func Func(f *ir.Func, frame *lower.Frame, m Machine) *mir.Func {
	s := &Selector{machine: m, regs: m.Registers(), f: new(mir.Func), frame: frame, values: make([]valueState, f.NumValues())}
	s.layOut(f)
	s.f.Blocks = s.blocks
	count := s.survey()
	s.code, s.f.Classes = make([]mir.Inst, 0, count+count/2+8), make([]mir.Class, 0, count)
	ends := make([]int, len(s.order)+1)
	for i, b := range slices.Backward(s.order) {
		for _, v := range slices.Backward(b.Instrs) {
			if v.Op != ir.OpPhi && (s.values[v.ID].needed || hasEffect(v)) {
				s.root = v
				start := len(s.code)
				s.selectValue(v)
				slices.Reverse(s.code[start:])
			}
		}
		ends[i] = len(s.code)
	}
	for i, b := range s.blocks {
		b.Insts = s.code[ends[i+1]:ends[i]]
		slices.Reverse(b.Insts)
	}
	return s.f
}

func hasEffect(v *ir.Value) bool { return v.Op == ir.OpCall || v.HasEffect() }

// survey counts uses and effects, and returns the number of instructions.
func (s *Selector) survey() (count int) {
	epoch := int32(0)
	for _, b := range s.order {
		for _, v := range b.Instrs {
			if s.values[v.ID].epoch = epoch; hasEffect(v) {
				epoch++
			}
			for _, a := range v.Args {
				s.values[a.ID].uses++
				if v.Op == ir.OpPhi { // known early, which tells Needed's callers more
					s.values[s.source(a).ID].needed = true
				}
			}
		}
		count += len(b.Instrs)
	}
	return count
}

// ClassOf returns the kind of register that holds a type.
func ClassOf(t ir.Type) mir.Class {
	switch {
	case t.IsInt():
		return mir.Int
	case t.Size() <= 8:
		return mir.Float
	case t.Size() <= 16:
		return mir.Vec128
	}
	return mir.Vec256
}

// Emit appends an instruction, and returns its destination.
func (s *Selector) Emit(in mir.Inst) mir.Reg {
	in.Line = s.root.Line
	s.code = append(s.code, in)
	return in.Dst
}

// Temp returns a new register for a value of type t.
func (s *Selector) Temp(t ir.Type) mir.Reg { return s.f.NewReg(ClassOf(t)) }

// Def returns the register that v's result goes to.
func (s *Selector) Def(v *ir.Value) mir.Reg {
	state := &s.values[v.ID]
	if state.reg == 0 {
		state.reg = s.Temp(v.Type)
	}
	return state.reg
}

// source looks through the conversions that need no instruction.
func (s *Selector) source(v *ir.Value) *ir.Value {
	for (v.Op == ir.OpTrunc || v.Op == ir.OpZExt || v.Op == ir.OpSExt) && v.Type.IsInt() && s.machine.IsFree(v) {
		v = v.Args[0]
	}
	return v
}

// IsLeaf reports whether v can be made anywhere, from nothing.
func IsLeaf(v *ir.Value) bool {
	return v.Block == nil || v.Op == ir.OpSplat && v.Args[0].IsConst()
}

// Reg returns the register that holds v. It may emit code, which may change
// the condition codes.
func (s *Selector) Reg(v *ir.Value) mir.Reg {
	v = s.source(v)
	state := &s.values[v.ID]
	if !IsLeaf(v) {
		state.needed = true
		return s.Def(v)
	}
	if before := s.preheader(s.root.Block); before == nil || before != state.hoistedTo {
		state.hoistedTo, state.reg = before, s.hoist(s.leaf(s.Temp(v.Type), v))
	}
	return state.reg
}

// Into puts v in the given register, and returns that.
func (s *Selector) Into(dst mir.Reg, v *ir.Value) mir.Reg {
	if v = s.source(v); IsLeaf(v) {
		return s.Emit(s.leaf(dst, v))
	}
	return s.Copy(dst, s.Reg(v), v.Type)
}

// Copy emits a move of a value of type t, and returns dst.
func (s *Selector) Copy(dst, src mir.Reg, t ir.Type) mir.Reg {
	return s.Emit(mir.Inst{Op: mir.Copy, Size: uint8(t.Size()), Dst: dst, Src: [3]mir.Reg{src}})
}

// Int returns a new register that holds a constant.
func (s *Selector) Int(n int64) mir.Reg {
	return s.hoist(mir.Inst{Op: mir.Const, Size: 8, Flags: mir.Remat, Dst: s.Temp(ir.I64), Imm: n})
}

// Lanes returns a new register of type t with the given bits in every lane.
func (s *Selector) Lanes(t ir.Type, bits uint64) mir.Reg { return s.hoist(s.lanes(s.Temp(t), t, bits)) }

// hoist emits an instruction without inputs, before the current loop if there is one.
func (s *Selector) hoist(in mir.Inst) mir.Reg {
	before := s.preheader(s.root.Block)
	if before == nil {
		return s.Emit(in)
	}
	if s.hoisted == nil {
		s.hoisted = make(map[*mir.Block][]mir.Inst)
	}
	s.hoisted[before] = append(s.hoisted[before], in)
	return in.Dst
}

func (s *Selector) leaf(dst mir.Reg, v *ir.Value) mir.Inst {
	in := mir.Inst{Op: mir.Const, Size: uint8(v.Type.Size()), Flags: mir.Remat, Dst: dst}
	switch {
	case v.Op == ir.OpSlot:
		in.Op, in.Slot = mir.Address, s.slot(v)
	case v.Op == ir.OpAddr:
		in.Op, in.Ref = mir.Symbol, s.symbol(v.Sym())
	case v.Op == ir.OpSplat:
		return s.lanes(dst, v.Type, v.Args[0].Uint())
	case v.Type.IsFloat():
		return s.lanes(dst, v.Type, v.Uint())
	case v.Type == ir.I1:
		in.Imm = int64(v.Uint())
	default:
		in.Imm = v.Int()
	}
	return in
}

func (s *Selector) lanes(dst mir.Reg, t ir.Type, bits uint64) mir.Inst {
	in := mir.Inst{Op: mir.Const, Size: uint8(max(t.Size(), 4)), Flags: mir.Remat, Dst: dst}
	if bits != 0 {
		var entry [32]byte
		for i := range entry {
			entry[i] = byte(bits >> (8 * (i % t.Elem().Size())))
		}
		in.Op, in.Ref = mir.Pooled, intern(&s.pool, &s.f.Pool, entry)
	}
	return in
}

// intern returns the index of x in list, adding it if need be.
func intern[T comparable](index *map[T]int32, list *[]T, x T) int32 {
	const scanned = 16
	if i := slices.Index((*list)[:min(len(*list), scanned)], x); i >= 0 {
		return int32(i)
	}
	i, ok := (*index)[x]
	if !ok {
		i, *list = int32(len(*list)), append(*list, x)
		if i == scanned {
			*index = make(map[T]int32)
		}
		if i >= scanned {
			(*index)[x] = i
		}
	}
	return i
}

func (s *Selector) symbol(sym *ir.Symbol) int32 { return intern(&s.symbols, &s.f.Symbols, sym) }

func (s *Selector) slot(v *ir.Value) mir.SlotID {
	switch v {
	case s.frame.Incoming:
		return mir.Incoming
	case s.frame.Outgoing:
		return mir.Outgoing
	}
	state := &s.values[v.ID]
	if state.slot == 0 {
		state.slot = s.f.NewSlot(v.SlotSize(), int64(v.Align))
	}
	return state.slot
}

// Scratch returns a new slot of 16 bytes.
func (s *Selector) Scratch() mir.SlotID { return s.f.NewSlot(16, 16) }

// Needed reports whether v is already known to get a register.
func (s *Selector) Needed(v *ir.Value) bool { return s.values[v.ID].needed }

// Near reports whether v is in the block being selected, so that computing it
// again keeps nothing alive for long.
func (s *Selector) Near(v *ir.Value) bool { return v.Block == s.root.Block }

// Folds reports whether v is an op whose only use is being selected.
func (s *Selector) Folds(v *ir.Value, op ir.Op) bool {
	return v.Op == op && s.Near(v) && s.values[v.ID].uses == 1
}

// FoldsLoad reports whether v is a load that may as well happen in the instruction being selected.
func (s *Selector) FoldsLoad(v *ir.Value) bool {
	return s.Folds(v, ir.OpLoad) && v.Flags == 0 && s.values[v.ID].epoch == s.values[s.root.ID].epoch
}

// Dies reports whether v's register is likely free once the instruction being selected has read it.
func (s *Selector) Dies(v *ir.Value) bool {
	v = s.source(v)
	return v.Block != nil && !s.Needed(v) && s.blockOf(v.Block).Loop == s.blockOf(s.root.Block).Loop
}

// Feeds reports whether x is a phi that takes v, so that they had best share a register.
func (s *Selector) Feeds(v, x *ir.Value) bool {
	return x.Op == ir.OpPhi && len(x.Args) <= 4 && slices.Contains(x.Args, v)
}

// ShiftCount returns the count of a shift, without a mask that the CPU applies anyway.
func ShiftCount(v *ir.Value) *ir.Value {
	count, mask := v.Args[1], uint64(v.Type.Bits()-1)
	if count.Op == ir.OpAnd && count.Args[1].IsConst() && count.Args[1].Uint()&mask == mask {
		return count.Args[0]
	}
	return count
}

// Physical returns the register with the given DWARF number.
func (s *Selector) Physical(r arch.Reg) mir.Reg { return s.regs.FromDWARF(r) }

// IsFreeWithZeroedUpper is IsFree for a CPU whose 32-bit instructions clear the
// upper half of a register, and whose loads extend with zeros.
func IsFreeWithZeroedUpper(v *ir.Value) bool {
	x := v.Args[0]
	switch {
	case v.Op != ir.OpZExt:
		return v.Op == ir.OpTrunc
	case x.Type == ir.I1, x.Op == ir.OpLoad:
		return true
	case x.Type != ir.I32:
		return false
	case x.Op == ir.OpZExt:
		return true
	}
	return ir.OpAdd <= x.Op && x.Op <= ir.OpPopcnt
}
