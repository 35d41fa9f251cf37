package ir

import (
	"errors"
	"fmt"
	"slices"
)

// Verify returns the first broken invariant in m, or nil.
func Verify(m *Module) error {
	for _, s := range m.Symbols {
		if err := verifySymbol(m, s); err != nil {
			return fmt.Errorf("invalid IR in %s: %w", s.Name, err)
		}
	}
	return nil
}

func verifySymbol(m *Module, s *Symbol) (err error) {
	belongs := func(r *Symbol) {
		if m.Lookup(r.Name) != r {
			err = fmt.Errorf("%s is not a symbol of this module", r.Name)
		}
	}
	switch {
	case (s.Linkage == External) != (s.Func == nil && s.Data == nil), s.Func != nil && s.Data != nil:
		return errors.New("the linkage does not fit the definition")
	case s.Func != nil:
		if err := s.Func.verify(); err != nil {
			return err
		}
		s.Func.References(belongs)
	case s.Data != nil:
		if int64(len(s.Data.Bytes)) > s.Data.Size || s.Data.Align < 0 || s.Data.Align&(s.Data.Align-1) != 0 {
			return errors.New("bad size or alignment")
		}
		for _, r := range s.Data.Relocs {
			if r.Offset < 0 || r.Offset > s.Data.Size-8 {
				return fmt.Errorf("the relocation at %d is out of bounds", r.Offset)
			}
			belongs(r.Sym)
		}
	}
	return err
}

// Verify returns the first broken invariant in f, or nil.
func (f *Func) Verify() error {
	if err := f.verify(); err != nil {
		return fmt.Errorf("invalid IR in %s: %w", f.Sym.Name, err)
	}
	return nil
}

type verifier struct {
	f        *Func
	blocks   []*Block // by ID, those in the function
	values   []*Value // by ID, the instructions, parameters and slots in the function
	position []int32  // by ID, within the block
	dom      *DomTree
}

func (f *Func) verify() error {
	if len(f.Blocks) == 0 || len(f.Entry().Preds) != 0 {
		return errors.New("there is no entry block without predecessors")
	}
	if err := f.Sig.verify(); err != nil {
		return err
	}
	c := verifier{f: f, blocks: make([]*Block, f.numBlocks), values: make([]*Value, f.numValues), position: make([]int32, f.numValues)}
	for _, v := range slices.Concat(f.Params, f.Slots) {
		if c.values[v.ID] = v; v.Op == OpSlot && (v.SlotSize() < 0 || !powerOfTwo(v.Align)) {
			return errors.New("a slot has a bad size or alignment")
		}
	}
	for _, check := range []func(*Block) error{c.record, c.edges, c.instructions} {
		for i, b := range f.Blocks {
			if err := check(b); err != nil {
				return fmt.Errorf("b%d: %w", i, err)
			}
		}
	}
	return nil
}

func powerOfTwo(n int32) bool { return n > 0 && n&(n-1) == 0 }

func (c *verifier) record(b *Block) error {
	if b.Func != c.f || c.blocks[b.ID] != nil {
		return errors.New("the block is foreign or listed twice")
	}
	if c.blocks[b.ID] = b; b.Term() == nil {
		return errors.New("there is no terminator")
	}
	previous := OpPhi
	for i, v := range b.Instrs {
		switch {
		case v.Op.IsLeaf() || v.Op == OpCopy || v.Op == OpInvalid:
			return fmt.Errorf("%s is not an instruction", v.Op)
		case v.Block != b || v.ID >= c.f.numValues || c.values[v.ID] != nil:
			return fmt.Errorf("%s belongs elsewhere", v.Op)
		case previous.IsTerminator(),
			(v.Op == OpPhi || v.Op == OpLandingPad) && previous != OpPhi,
			v.Op == OpSelector && previous != OpLandingPad:
			return fmt.Errorf("%s cannot follow %s", v.Op, previous)
		}
		c.values[v.ID], c.position[v.ID], previous = v, int32(i), v.Op
	}
	return nil
}

func (c *verifier) edges(b *Block) error {
	term, want := b.Term(), 0
	switch term.Op {
	case OpJump:
		want = 1
	case OpBranch, OpInvoke:
		want = 2
	case OpSwitch:
		want = 1 + len(term.Cases())
	}
	if len(b.Succs) != want {
		return fmt.Errorf("%s has %d successors", term.Op, len(b.Succs))
	}
	for _, other := range slices.Concat(b.Succs, b.Preds) {
		if other.Func != c.f || c.blocks[other.ID] != other {
			return errors.New("an edge leaves the function")
		}
	}
	for i, s := range b.Succs {
		if count(b.Succs, s) != count(s.Preds, b) {
			return errors.New("a successor does not list it as a predecessor")
		}
		if unwinds := term.Op == OpInvoke && i == 1; unwinds != s.IsLandingPad() {
			return errors.New("only unwind edges, and all of them, must lead to a landing pad")
		}
	}
	for _, p := range b.Preds {
		if !slices.Contains(p.Succs, b) {
			return errors.New("a predecessor does not list it as a successor")
		}
	}
	if term.Op == OpInvoke && len(b.Succs[0].Preds) != 1 {
		return errors.New("invoke returns to a block with other predecessors")
	}
	if b == c.f.Entry() && b.IsLandingPad() {
		return errors.New("the entry is a landing pad")
	}
	return nil
}

func count(blocks []*Block, b *Block) (n int) {
	for _, x := range blocks {
		if x == b {
			n++
		}
	}
	return n
}

func (c *verifier) instructions(b *Block) error {
	if c.dom == nil {
		c.dom = NewDomTree(c.f)
	}
	for i, v := range b.Instrs {
		err := c.operands(v)
		if err == nil && !wellTyped(v) {
			err = fmt.Errorf("bad types: %s from %v", v.Type, operandTypes(v))
		}
		if err == nil {
			err = verifyMetadata(v)
		}
		if err != nil {
			return fmt.Errorf("instruction %d, %s: %w", i, v.Op, err)
		}
	}
	return nil
}

func (c *verifier) operands(v *Value) error {
	b := v.Block
	if v.Op == OpPhi && (len(v.Args) != len(b.Preds) || b == c.f.Entry()) {
		return fmt.Errorf("%d operands for %d predecessors", len(v.Args), len(b.Preds))
	}
	for i, a := range v.Args {
		switch {
		case a == nil || a.Type == Void:
			return fmt.Errorf("operand %d has no value", i)
		case a.Op == OpConst && (a.Type.IsVector() || a.Bits != a.Bits.Truncate(a.Type)):
			return fmt.Errorf("operand %d is a malformed constant", i)
		case a.Op != OpConst && a.Op != OpAddr && (a.ID >= c.f.numValues || c.values[a.ID] != a):
			return fmt.Errorf("operand %d (%s) is not in the function", i, a.Op)
		case v.Op == OpPhi && a != v.Args[b.PredIndex(b.Preds[i])]:
			return errors.New("two edges from one block bring different values")
		case a.Block != nil && !c.reaches(a, v, i):
			return fmt.Errorf("operand %d (%s) does not dominate its use", i, a.Op)
		}
	}
	return nil
}

// reaches reports whether the instruction a is available as v's operand i.
func (c *verifier) reaches(a, v *Value, i int) bool {
	at := v.Block
	if v.Op == OpPhi {
		at = at.Preds[i]
	}
	switch {
	case c.dom.Rank(at) < 0:
		return true
	case a.Op == OpInvoke:
		next := a.Block.Succs[0]
		return c.dom.Dominates(next, at) || v.Op == OpPhi && v.Block == next
	case a.Block == at && v.Op != OpPhi:
		return c.position[a.ID] < c.position[v.ID]
	}
	return c.dom.Dominates(a.Block, at)
}

func verifyMetadata(v *Value) error {
	var allowed Flags
	switch v.Op {
	case OpAdd, OpSub, OpMul, OpShl:
		allowed = NoSignedWrap
	case OpLoad, OpStore, OpAtomicRMW, OpCmpXchg:
		allowed = Volatile | Atomic
	case OpMemcpy, OpMemmove, OpMemset:
		allowed = Volatile
	case OpBranch, OpSelect:
		allowed = Unpredictable
	case OpAlloca:
		if !powerOfTwo(v.Align) {
			return errors.New("bad alignment")
		}
	case OpSwitch:
		cases := slices.Sorted(slices.Values(v.Cases()))
		if n := len(cases); n > 0 && cases[n-1]>>v.Args[0].Type.Bits() != 0 || len(slices.Compact(cases)) != n {
			return errors.New("a case is repeated or out of range")
		}
	}
	weighted := v.Weights != [2]uint32{}
	switch {
	case v.Flags&^allowed != 0:
		return errors.New("it cannot have these flags")
	case weighted && v.Op != OpBranch && v.Op != OpSelect && v.Op != OpExpect:
		return errors.New("it cannot have weights")
	case weighted && v.Flags&Unpredictable != 0:
		return errors.New("it is both weighted and unpredictable")
	case uint64(v.Weights[0])+uint64(v.Weights[1]) > 1<<32-1:
		return errors.New("the sum of its weights overflows")
	}
	return nil
}
