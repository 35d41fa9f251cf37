package op

import (
	"iter"
	"math"
	"slices"

	"github.com/dbg/dbg/dwarf/internal/cursor"
)

// Operations, DWARF 5 section 7.7.1.
const (
	opAddr            = 0x03
	opDeref           = 0x06
	opConst1u         = 0x08
	opConst8s         = 0x0f
	opConstu          = 0x10
	opConsts          = 0x11
	opDup             = 0x12
	opDrop            = 0x13
	opOver            = 0x14
	opPick            = 0x15
	opSwap            = 0x16
	opRot             = 0x17
	opXderef          = 0x18
	opAbs             = 0x19
	opAnd             = 0x1a
	opDiv             = 0x1b
	opMinus           = 0x1c
	opMod             = 0x1d
	opMul             = 0x1e
	opNeg             = 0x1f
	opNot             = 0x20
	opOr              = 0x21
	opPlus            = 0x22
	opPlusUconst      = 0x23
	opShl             = 0x24
	opShr             = 0x25
	opShra            = 0x26
	opXor             = 0x27
	opBra             = 0x28
	opEq              = 0x29
	opGe              = 0x2a
	opGt              = 0x2b
	opLe              = 0x2c
	opLt              = 0x2d
	opNe              = 0x2e
	opSkip            = 0x2f
	opLit0            = 0x30
	opReg0            = 0x50
	opBreg0           = 0x70
	opRegx            = 0x90
	opFbreg           = 0x91
	opBregx           = 0x92
	opPiece           = 0x93
	opDerefSize       = 0x94
	opXderefSize      = 0x95
	opNop             = 0x96
	opObjectAddress   = 0x97
	opCall2           = 0x98
	opCall4           = 0x99
	opCallRef         = 0x9a
	opTLSAddress      = 0x9b
	opCFA             = 0x9c
	opBitPiece        = 0x9d
	opImplicitValue   = 0x9e
	opStackValue      = 0x9f
	opImplicitPointer = 0xa0
	opAddrx           = 0xa1
	opConstx          = 0xa2
	opEntryValue      = 0xa3
	opConstType       = 0xa4
	opRegvalType      = 0xa5
	opDerefType       = 0xa6
	opXderefType      = 0xa7
	opConvert         = 0xa8
	opReinterpret     = 0xa9
	opUninit          = 0xf0
	opParameterRef    = 0xfa
	opVariableValue   = 0xfd
)

// standardOf gives the DWARF 5 operation that a GNU one became.
var standardOf = [256]byte{
	0xe0: opTLSAddress, 0xf2: opImplicitPointer, 0xf3: opEntryValue, 0xf4: opConstType, 0xf5: opRegvalType,
	0xf6: opDerefType, 0xf7: opConvert, 0xf9: opReinterpret, 0xfb: opAddrx, 0xfc: opConstx,
}

// An instruction is an operation in its most general form, with its operands.
type instruction struct {
	op    byte
	a, b  uint64
	block []byte
}

func decode(c *cursor.Cursor, offsetSize int) (instruction, error) {
	in := instruction{op: c.Byte()}
	if standard := standardOf[in.op]; standard != 0 {
		in.op = standard
	}
	switch op := in.op; {
	case op >= opLit0 && op < opReg0:
		return instruction{op: opConstu, a: uint64(op - opLit0)}, nil
	case op >= opReg0 && op < opBreg0:
		return instruction{op: opRegx, a: uint64(op - opReg0)}, nil
	case op >= opBreg0 && op < opRegx:
		in = instruction{op: opBregx, a: uint64(op - opBreg0), b: uint64(c.SLEB())}
	case op >= opConst1u && op <= opConst8s:
		size := 1 << ((op - opConst1u) / 2)
		if in = (instruction{op: opConstu, a: c.Uint(size)}); op%2 == 1 {
			in.a = uint64(cursor.SignExtend(in.a, size))
		}
	default:
		if !in.readOperands(c, offsetSize) {
			return in, malformed("unknown operation %#x", op)
		}
	}
	if c.Failed {
		return in, malformed("it is cut off")
	}
	if (in.op == opRegx || in.op == opBregx || in.op == opRegvalType) && in.a > math.MaxUint16 {
		return in, malformed("there is no register %d", in.a)
	}
	return in, nil
}

func (in *instruction) readOperands(c *cursor.Cursor, offsetSize int) (known bool) {
	switch in.op {
	case opAddr:
		in.a = c.Uint(8)
	case opConstu, opPlusUconst, opRegx, opPiece, opAddrx, opConstx, opConvert, opReinterpret:
		in.a = c.ULEB()
	case opConsts:
		in.op, in.a = opConstu, uint64(c.SLEB())
	case opFbreg:
		in.b = uint64(c.SLEB())
	case opBregx:
		in.a, in.b = c.ULEB(), uint64(c.SLEB())
	case opBitPiece, opRegvalType:
		in.a, in.b = c.ULEB(), c.ULEB()
	case opPick, opDerefSize, opXderefSize:
		in.a = c.Uint(1)
	case opDeref, opXderef:
		in.a = 8
	case opDerefType, opXderefType:
		in.a, in.b = c.Uint(1), c.ULEB()
	case opBra, opSkip:
		in.a = uint64(c.Int(2))
	case opCall2:
		in.a = c.Uint(2)
	case opCall4, opParameterRef:
		in.a = c.Uint(4)
	case opCallRef, opVariableValue:
		in.a = c.Uint(offsetSize)
	case opImplicitPointer:
		in.a, in.b = c.Uint(offsetSize), uint64(c.SLEB())
	case opImplicitValue, opEntryValue:
		in.block = c.Block()
	case opConstType:
		in.b = c.ULEB()
		in.block = c.Bytes(c.Uint(1))
	case opNop, opUninit, opObjectAddress, opTLSAddress, opCFA, opStackValue:
	default:
		return in.op >= opDup && in.op <= opNe
	}
	return true
}

// A part is the expression of one piece.
type part struct {
	expr               []byte
	bitSize, bitOffset int64
}

// maxPieceBits keeps sums of sizes from overflowing.
const maxPieceBits = 1 << 40

// split yields the pieces of a location description, or the whole if it has none.
func split(expr []byte, offsetSize int) iter.Seq2[part, error] {
	return func(yield func(part, error) bool) {
		start := 0
		for c := cursor.New(expr, 0); c.More(); {
			end := c.Pos
			in, err := decode(&c, offsetSize)
			if err == nil && in.op != opPiece && in.op != opBitPiece {
				continue
			}
			if err == nil && (in.a > maxPieceBits || in.b > maxPieceBits) {
				err = malformed("a piece is too large")
			}
			p := part{expr[start:end], int64(in.a), int64(in.b)}
			if in.op == opPiece {
				p.bitSize *= 8
			}
			if (err != nil || p.bitSize != 0) && !yield(p, err) || err != nil {
				return
			}
			start = c.Pos
		}
		if start == 0 {
			yield(part{expr: expr}, nil)
		}
	}
}

// RegisterOf returns the register that an expression names, if that is all it does.
func RegisterOf(expr []byte) (int, bool) {
	number, ok := sole(expr, opRegx)
	return int(number), ok
}

// VirtualBaseOffset returns where in the vtable the offset of a virtual base
// is, from the expression `dup; deref; N; minus; deref; plus` that locates the base.
func VirtualBaseOffset(expr []byte) (int64, bool) {
	c := cursor.New(expr, 2)
	n, err := decode(&c, 4)
	return -int64(n.a), err == nil && n.op == opConstu && expr[0] == opDup && c.Byte() == opMinus
}

// IsStatic reports whether a location is a fixed address, or one in a thread's storage.
func IsStatic(expr []byte) bool {
	return uses(expr, opAddr, opAddrx, opTLSAddress) && !uses(expr, opStackValue, opPiece, opBregx, opFbreg)
}

// InRegisters reports whether any part of a location is a register.
func InRegisters(expr []byte) bool { return uses(expr, opRegx) }

// NeedsCaller reports whether an expression depends on what the caller passed.
func NeedsCaller(expr []byte) bool { return uses(expr, opEntryValue, opParameterRef) }

func uses(expr []byte, ops ...byte) bool {
	for c := cursor.New(expr, 0); c.More(); {
		if in, err := decode(&c, 4); err != nil || slices.Contains(ops, in.op) {
			return err == nil
		}
	}
	return false
}

// Constant returns the number that an expression pushes, if that is all it does.
func Constant(expr []byte) (uint64, bool) { return sole(expr, opConstu) }

// Address returns the link-time address that an expression pushes, if that is all it does. indexed reads .debug_addr.
func Address(expr []byte, indexed func(uint64) (uint64, bool)) (uint64, bool) {
	if index, ok := sole(expr, opAddrx); ok {
		return indexed(index)
	}
	return sole(expr, opAddr)
}

// MemberOffset returns the number that an expression adds to an object's address, if that is all it does.
func MemberOffset(expr []byte) (uint64, bool) { return sole(expr, opPlusUconst) }

func sole(expr []byte, op byte) (uint64, bool) {
	c := cursor.New(expr, 0)
	in, err := decode(&c, 4)
	return in.a, err == nil && in.op == op && !c.More()
}
