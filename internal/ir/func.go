package ir

import "slices"

// A Func is a function's body.
type Func struct {
	Sym    *Symbol
	Sig    *Signature
	Params []*Value // the address for an aggregate result, if any, then Sig.Params
	Slots  []*Value
	Blocks []*Block // Blocks[0] is the entry, and has no predecessors

	numValues, numBlocks int32
	spare                []Value  // allocated in batches
	leaves               []*Value // interned constants and addresses, while they are few
	leafIndex            map[leafKey]*Value
}

type leafKey struct {
	bits Bits
	sym  *Symbol
	typ  Type
}

// A Block is a straight run of instructions.
//
// Two blocks may be joined by several edges. Each then has its own entry in Succs and
// Preds, and the phis have the same operand for all of them.
type Block struct {
	ID     int32 // below Func.NumBlocks, for side tables
	Func   *Func
	Instrs []*Value
	Preds  []*Block
	Succs  []*Block

	instrSpace           [8]*Value
	predSpace, succSpace [2]*Block
	predAt, succAt       positions
}

func newFunc(sym *Symbol, sig *Signature) *Func {
	f := &Func{Sym: sym, Sig: sig}
	add := func(t Type) {
		p := f.NewValue(OpParam, t)
		p.Bits.Lo = uint64(len(f.Params))
		f.Params = append(f.Params, p)
	}
	if sig.Result.Shape != nil {
		add(Ptr)
	}
	for _, p := range sig.Params {
		add(p.ValueType())
	}
	return f
}

// Entry returns the block that runs first.
func (f *Func) Entry() *Block { return f.Blocks[0] }

// NumValues returns a bound on the IDs of f's values.
func (f *Func) NumValues() int { return int(f.numValues) }

// NumBlocks returns a bound on the IDs of f's blocks.
func (f *Func) NumBlocks() int { return int(f.numBlocks) }

// NewBlock appends an empty block.
func (f *Func) NewBlock() *Block {
	b := &Block{ID: f.numBlocks, Func: f}
	b.Instrs, b.Preds, b.Succs = b.instrSpace[:0], b.predSpace[:0], b.succSpace[:0]
	f.numBlocks++
	f.Blocks = append(f.Blocks, b)
	return b
}

// NewValue returns an instruction that is in no block yet.
func (f *Func) NewValue(op Op, t Type, args ...*Value) *Value {
	if len(f.spare) == 0 {
		f.spare = make([]Value, min(max(f.numValues, 10), 128))
	}
	v := &f.spare[0]
	f.spare = f.spare[1:]
	v.ID, v.Op, v.Type = f.numValues, op, t
	v.Args = append(v.argSpace[:0], args...)
	f.numValues++
	return v
}

// CopyValue returns an instruction like v, with the same operands, that is in no block yet.
func (f *Func) CopyValue(v *Value) *Value {
	c := f.NewValue(v.Op, v.Type, v.Args...)
	c.Cond, c.Flags, c.Line, c.Align = v.Cond, v.Flags, v.Line, v.Align
	c.Weights, c.Bits, c.Aux = v.Weights, v.Bits, v.Aux
	return c
}

// NewSlot returns the address of a new object in the frame.
func (f *Func) NewSlot(size int64, align int) *Value {
	v := f.NewValue(OpSlot, Ptr)
	v.Bits.Lo, v.Align = uint64(size), int32(max(align, 1))
	f.Slots = append(f.Slots, v)
	return v
}

// Const returns the scalar constant with the given bits, cut to t. Equal constants are one Value.
func (f *Func) Const(t Type, bits Bits) *Value {
	return f.leaf(leafKey{bits: bits.Truncate(t), typ: t})
}

// Int returns the integer constant n, sign-extended or cut to t.
func (f *Func) Int(t Type, n int64) *Value { return f.Const(t, IntBits(n)) }

// Bool returns an I1 constant.
func (f *Func) Bool(truth bool) *Value { return f.Const(I1, boolBits(truth)) }

// Addr returns the address of sym. Each symbol has one such Value.
func (f *Func) Addr(sym *Symbol) *Value { return f.leaf(leafKey{sym: sym, typ: Ptr}) }

func (v *Value) leafKey() leafKey {
	sym, _ := v.Aux.(*Symbol)
	return leafKey{v.Bits, sym, v.Type}
}

func (f *Func) leaf(key leafKey) *Value {
	if v := f.leafIndex[key]; v != nil {
		return v
	}
	for _, v := range f.leaves {
		if v.Bits == key.bits && v.leafKey() == key {
			return v
		}
	}
	v := f.NewValue(OpConst, key.typ)
	v.Bits = key.bits
	if key.sym != nil {
		v.Op, v.Aux = OpAddr, key.sym
	}
	switch {
	case f.leafIndex != nil:
		f.leafIndex[key] = v
	case f.leaves == nil:
		f.leaves = append(make([]*Value, 0, 8), v)
	case len(f.leaves) < 2*scanLimit:
		f.leaves = append(f.leaves, v)
	default:
		f.leafIndex = map[leafKey]*Value{key: v}
		for _, old := range f.leaves {
			f.leafIndex[old.leafKey()] = old
		}
		f.leaves = nil
	}
	return v
}

// Sweep forwards all operands past copies, and drops the copies and removed instructions.
func (f *Func) Sweep() {
	for _, b := range f.Blocks {
		kept := b.Instrs[:0]
		for _, v := range b.Instrs {
			if v.Op != OpCopy && v.Op != OpInvalid {
				v.ResolveArgs()
				kept = append(kept, v)
			}
		}
		b.Instrs = kept
	}
}

// Term returns b's terminator, or nil if b is still open.
func (b *Block) Term() *Value {
	if n := len(b.Instrs); n > 0 && b.Instrs[n-1].Op.IsTerminator() {
		return b.Instrs[n-1]
	}
	return nil
}

// Phis returns the phis that open b. In the middle of a pass, some may have been replaced.
func (b *Block) Phis() []*Value {
	n := 0
	for i, v := range b.Instrs {
		if v.Op == OpPhi {
			n = i + 1
		} else if v.Op != OpCopy && v.Op != OpInvalid {
			break
		}
	}
	return b.Instrs[:n:n]
}

// IsLandingPad reports whether b is entered by unwinding.
func (b *Block) IsLandingPad() bool {
	n := len(b.Phis())
	for n < len(b.Instrs) && (b.Instrs[n].Op == OpCopy || b.Instrs[n].Op == OpInvalid) {
		n++
	}
	return n < len(b.Instrs) && b.Instrs[n].Op == OpLandingPad
}

// Append adds v at the end of b, though before its terminator if it has one, and returns v.
func (b *Block) Append(v *Value) *Value {
	v.Block = b
	if term := b.Term(); term != nil {
		b.Instrs[len(b.Instrs)-1] = v
		b.Instrs = append(b.Instrs, term)
	} else {
		b.Instrs = append(b.Instrs, v)
	}
	return v
}

// NewPhi adds a phi at the start of b.
func (b *Block) NewPhi(t Type, args ...*Value) *Value {
	v := b.Func.NewValue(OpPhi, t, args...)
	v.Block = b
	b.Instrs = slices.Insert(b.Instrs, len(b.Phis()), v)
	return v
}
