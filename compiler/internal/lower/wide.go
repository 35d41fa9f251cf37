package lower

import (
	"math"

	"github.com/dbg/dbg/internal/ir"
)

func isWide(t ir.Type) bool { return t == ir.I128 || t == ir.F80 || t == ir.F128 }

// A pair holds the bits of a wide value in two I64s.
type pair struct{ lo, hi *ir.Value }

func (l *lowering) pairOf(v *ir.Value) pair {
	if v = v.Resolved(); v.IsConst() {
		return pair{l.int(ir.I64, int64(v.Bits.Lo)), l.int(ir.I64, int64(v.Bits.Hi))}
	}
	return l.halves[v]
}

// splitWide turns I128, F80 and F128 values into pairs.
func (l *lowering) splitWide() {
	var phis []*ir.Value
	l.rewrite(func(v *ir.Value) *ir.Value {
		wide := isWide(v.Type)
		for _, a := range v.Args {
			wide = wide || isWide(a.Type)
		}
		if !wide {
			return v
		}
		if l.halves == nil {
			l.halves = make(map[*ir.Value]pair)
		}
		if w := l.reduceWide(v); w != nil {
			return w
		}
		switch {
		case v.Op == ir.OpPhi:
			phis = append(phis, v)
			l.halves[v] = pair{l.emit(ir.OpPhi, ir.I64), l.emit(ir.OpPhi, ir.I64)}
		case l.isX87(v):
			return l.lowerX87(v)
		case isWide(v.Type):
			l.halves[v] = l.wideResult(v)
		default:
			return l.narrowResult(v)
		}
		return nil
	})
	for _, phi := range phis {
		halves := l.halves[phi]
		for _, a := range phi.Args {
			p := l.pairOf(a)
			halves.lo.Args, halves.hi.Args = append(halves.lo.Args, p.lo), append(halves.hi.Args, p.hi)
		}
	}
}

// reduceWide rewrites v in terms of other wide operations, or returns nil.
func (l *lowering) reduceWide(v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpNeg:
		return l.binary(ir.OpSub, l.int(v.Type, 0), v.Args[0])
	case ir.OpNot:
		return l.binaryInt(ir.OpXor, v.Args[0], -1)
	case ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		return l.expandMinMax(v)
	case ir.OpSIToF, ir.OpUIToF, ir.OpFToSI, ir.OpFToUI:
		if w := l.expandConversion(v, false); w != v {
			return w
		}
	}
	return nil
}

func (l *lowering) wideResult(v *ir.Value) pair {
	zero := l.int(ir.I64, 0)
	bit := func(cond *ir.Value) *ir.Value { return l.resize(ir.I64, cond, false) }
	switch a := v.Args[0]; v.Op {
	case ir.OpLoad:
		return l.loadPair(v.Type, a, v.Flags)
	case ir.OpCmpXchg:
		return l.exchangePair(v)
	case ir.OpZExt:
		return pair{l.resize(ir.I64, a, false), zero}
	case ir.OpSExt:
		lo := l.resize(ir.I64, a, true)
		return pair{lo, l.binaryInt(ir.OpAShr, lo, 63)}
	case ir.OpSelect:
		return l.choosePair(a, l.pairOf(v.Args[1]), l.pairOf(v.Args[2]))
	case ir.OpBitcast:
		if a.Type.IsVector() {
			return l.loadPair(v.Type, l.addressOf(ir.Param{Type: a.Type}, a), 0)
		}
		return l.pairOf(a)
	}
	x, y := l.pairOf(v.Args[0]), l.pairOf(v.Args[len(v.Args)-1])
	sign := int64(1) << (v.Type.Bits() - 65)
	switch v.Op {
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		return pair{l.binary(v.Op, x.lo, y.lo), l.binary(v.Op, x.hi, y.hi)}
	case ir.OpAdd:
		lo := l.binary(ir.OpAdd, x.lo, y.lo)
		return pair{lo, l.binary(ir.OpAdd, l.binary(ir.OpAdd, x.hi, y.hi), bit(l.cmp(ir.ULt, lo, x.lo)))}
	case ir.OpSub:
		borrow := bit(l.cmp(ir.ULt, x.lo, y.lo))
		return pair{l.binary(ir.OpSub, x.lo, y.lo), l.binary(ir.OpSub, l.binary(ir.OpSub, x.hi, y.hi), borrow)}
	case ir.OpMul:
		cross := l.binary(ir.OpAdd, l.binary(ir.OpMul, x.lo, y.hi), l.binary(ir.OpMul, x.hi, y.lo))
		return pair{l.binary(ir.OpMul, x.lo, y.lo), l.binary(ir.OpAdd, l.binary(ir.OpUMulHi, x.lo, y.lo), cross)}
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return l.shiftPair(v.Op, x, y.lo)
	case ir.OpClz, ir.OpCtz:
		if v.Op == ir.OpClz {
			x.lo, x.hi = x.hi, x.lo
		}
		rest := l.choose(l.cmpInt(ir.Eq, x.lo, 0), l.emit(v.Op, ir.I64, x.hi), zero)
		return pair{l.binary(ir.OpAdd, l.emit(v.Op, ir.I64, x.lo), rest), zero}
	case ir.OpPopcnt:
		return pair{l.binary(ir.OpAdd, l.emit(v.Op, ir.I64, x.lo), l.emit(v.Op, ir.I64, x.hi)), zero}
	case ir.OpBswap:
		return pair{l.emit(v.Op, ir.I64, x.hi), l.emit(v.Op, ir.I64, x.lo)}
	case ir.OpFNeg:
		return pair{x.lo, l.binaryInt(ir.OpXor, x.hi, sign)}
	case ir.OpFAbs:
		return pair{x.lo, l.binaryInt(ir.OpAnd, x.hi, math.MaxInt64&^sign)}
	}
	panic("lower: cannot split " + v.Op.String())
}

// narrowResult lowers an instruction that has only wide operands.
func (l *lowering) narrowResult(v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpStore:
		l.storePair(v.Args[1].Type, v.Args[0], l.pairOf(v.Args[1]))
		return nil
	case ir.OpTrunc:
		return l.resize(v.Type, l.pairOf(v.Args[0]).lo, false)
	case ir.OpBitcast:
		return l.load(v.Type, l.addressOf(ir.Param{Type: v.Args[0].Type}, v.Args[0]), 0)
	}
	x, y := l.pairOf(v.Args[0]), l.pairOf(v.Args[1])
	if v.Cond == ir.Eq || v.Cond == ir.Ne {
		return l.cmpInt(v.Cond, l.binary(ir.OpOr, l.binary(ir.OpXor, x.lo, y.lo), l.binary(ir.OpXor, x.hi, y.hi)), 0)
	}
	return l.choose(l.cmp(ir.Eq, x.hi, y.hi), l.cmp(unsigned(v.Cond), x.lo, y.lo), l.cmp(v.Cond, x.hi, y.hi))
}

func unsigned(c ir.Cond) ir.Cond {
	if c.IsSigned() {
		return c + ir.ULt - ir.SLt
	}
	return c
}

func (l *lowering) choosePair(cond *ir.Value, x, y pair) pair {
	return pair{l.choose(cond, x.lo, y.lo), l.choose(cond, x.hi, y.hi)}
}

func (l *lowering) loadPair(t ir.Type, addr *ir.Value, flags ir.Flags) pair {
	lo, hi := l.load(ir.I64, addr, 0), l.load(ir.Int(t.Size()-8), addr, 8)
	lo.Flags, hi.Flags = flags, flags
	return pair{lo, l.resize(ir.I64, hi, false)}
}

func (l *lowering) storePair(t ir.Type, addr *ir.Value, x pair) {
	l.store(addr, 0, x.lo)
	l.store(addr, 8, l.resize(ir.Int(t.Size()-8), x.hi, false))
}

// shiftPair shifts by n modulo 128. Bits leave the source half for the other.
func (l *lowering) shiftPair(op ir.Op, x pair, n *ir.Value) pair {
	source, other, along, against, fill := x.lo, x.hi, ir.OpShl, ir.OpLShr, l.int(ir.I64, 0)
	if op != ir.OpShl {
		source, other, along, against = x.hi, x.lo, ir.OpLShr, ir.OpShl
	}
	if op == ir.OpAShr {
		fill = l.binaryInt(ir.OpAShr, x.hi, 63)
	}
	var moved pair // source, other
	switch count := n.Int() & 63; {
	case !n.IsConst():
		// Two steps, since a shift by 64 would be one by 0.
		carried := l.binary(against, l.binaryInt(against, source, 1), l.binaryInt(ir.OpXor, n, 63))
		moved = pair{l.binary(op, source, n), l.binary(ir.OpOr, l.binary(along, other, n), carried)}
		moved = l.choosePair(l.cmpInt(ir.Ne, l.binaryInt(ir.OpAnd, n, 64), 0), pair{fill, moved.lo}, moved)
	case n.Int()&64 != 0:
		moved = pair{fill, l.binaryInt(op, source, count)}
	case count == 0:
		return x
	default:
		carried := l.binaryInt(against, source, 64-count)
		moved = pair{l.binaryInt(op, source, count), l.binary(ir.OpOr, l.binaryInt(along, other, count), carried)}
	}
	if op != ir.OpShl {
		return pair{moved.hi, moved.lo}
	}
	return moved
}

// isX87 reports whether v needs the x87 unit, and does not merely move bits.
func (l *lowering) isX87(v *ir.Value) bool {
	switch v.Op {
	case ir.OpParam, ir.OpReturn, ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpSqrt,
		ir.OpSIToF, ir.OpFToSI, ir.OpFConv:
		return true
	}
	return v.Op == ir.OpCmp && v.Cond.IsFloat()
}

// lowerX87 pushes v's F80 operands and pops its F80 result, through memory.
func (l *lowering) lowerX87(v *ir.Value) *ir.Value {
	if l.x87Temp == nil {
		l.x87Temp = l.f.NewSlot(16, 16)
	}
	op := l.f.CopyValue(v)
	for i, a := range op.Args {
		if a.Type == ir.F80 {
			l.storePair(ir.F80, l.x87Temp, l.pairOf(a))
			op.Args[i] = l.keep(l.f.NewValue(ir.OpLoad, ir.F80, l.x87Temp))
		}
	}
	if l.keep(op); v.Type != ir.F80 {
		return op
	}
	l.keep(l.f.NewValue(ir.OpStore, ir.Void, l.x87Temp, op))
	l.halves[v] = l.loadPair(ir.F80, l.x87Temp, 0)
	return nil
}
