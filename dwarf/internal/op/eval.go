package op

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/dbg/dbg/dwarf/internal/cursor"
	"github.com/dbg/dbg/internal/debuginfo"
)

const maxSteps, maxStack, maxCalls = 20_000, 1024, 16

type evaluator struct {
	machine debuginfo.Machine
	ctx     Context // nil in call frame information

	stack []Value
	depth int
	place Piece // set by the operations that name a place other than memory
	steps int
	err   error // from the stack, checked after each operation
}

func (e *evaluator) push(v Value) {
	if e.depth == maxStack {
		e.err = malformed("its stack overflows")
		return
	}
	e.stack = append(e.stack[:e.depth], v)
	e.depth++
}

func (e *evaluator) pick(n uint64) Value {
	if n >= uint64(e.depth) {
		e.err = malformed("its stack underflows")
		return Value{}
	}
	return e.stack[e.depth-1-int(n)]
}

func (e *evaluator) pop() Value {
	v := e.pick(0)
	e.depth = max(e.depth-1, 0)
	return v
}

func (e *evaluator) run(expr []byte, calls int) error {
	offsetSize := 4
	if e.ctx != nil {
		offsetSize = e.ctx.OffsetSize()
	}
	for c := cursor.New(expr, 0); c.More(); {
		if e.steps++; e.steps > maxSteps || calls > maxCalls {
			return malformed("it does not end")
		}
		in, err := decode(&c, offsetSize)
		switch {
		case err != nil:
		case in.op == opSkip || in.op == opBra:
			if in.op == opSkip || !e.pop().isZero() {
				if c = cursor.New(expr, uint64(c.Pos)+in.a); c.Failed {
					err = malformed("a branch leaves it")
				}
			}
		case (in.op == opCall2 || in.op == opCall4 || in.op == opCallRef) && e.ctx != nil:
			var procedure []byte
			if procedure, err = e.ctx.Procedure(Ref{in.a, in.op == opCallRef}); err == nil {
				err = e.run(procedure, calls+1)
			}
		default:
			err = e.execute(in, &c)
		}
		if err = cmp.Or(e.err, err); err != nil {
			return err
		}
	}
	return nil
}

// execute runs the operations that only move values about, and pushes the result of the others.
func (e *evaluator) execute(in instruction, rest *cursor.Cursor) error {
	switch in.op {
	case opNop:
	case opUninit:
		return debuginfo.ErrUnavailable
	case opDrop:
		e.pop()
	case opSwap:
		a, b := e.pop(), e.pop()
		e.push(a)
		e.push(b)
	case opRot:
		a, b, c := e.pop(), e.pop(), e.pop()
		e.push(a)
		e.push(c)
		e.push(b)
	case opRegx:
		e.place.Piece = debuginfo.Piece{Kind: debuginfo.InRegister, Register: int(in.a)}
	case opImplicitValue:
		e.place.Piece = debuginfo.Piece{Kind: debuginfo.Computed, Bytes: bytes.Clone(in.block)}
	case opStackValue:
		e.place.Piece = debuginfo.Piece{Kind: debuginfo.Computed, Bytes: e.pick(0).Bytes()}
	case opImplicitPointer:
		e.place = Piece{debuginfo.Piece{Kind: debuginfo.ImplicitPointer, Offset: int64(in.b)}, Ref{in.a, true}}
	default:
		v, err := e.compute(in, rest)
		e.push(v)
		return err
	}
	return nil
}

func (e *evaluator) compute(in instruction, rest *cursor.Cursor) (Value, error) {
	switch in.op {
	case opConstu:
		return Generic(in.a), nil
	case opDup:
		return e.pick(0), nil
	case opOver:
		return e.pick(1), nil
	case opPick:
		return e.pick(in.a), nil
	case opBregx:
		v, err := e.register(int(in.a), Type{})
		return Generic(v.lo + in.b), err
	case opDeref, opDerefSize, opXderef, opXderefSize:
		return e.load(in, Type{})
	case opAbs, opNeg, opNot:
		return unary(in.op, e.pop())
	case opPlusUconst:
		v := e.pop()
		return arithmetic(opPlus, v, Value{Type: v.Type, lo: in.a})
	}
	if in.op >= opAnd && in.op <= opNe {
		b, a := e.pop(), e.pop()
		return arithmetic(in.op, a, b)
	}
	if e.ctx == nil {
		return Value{}, malformed("operation %#x needs a frame", in.op)
	}
	return e.consult(in, rest)
}

// consult runs the operations that depend on the context.
func (e *evaluator) consult(in instruction, rest *cursor.Cursor) (Value, error) {
	var n uint64
	var err error
	switch in.op {
	case opAddr, opAddrx, opConstx:
		if n = in.a; in.op != opAddr {
			n, err = e.ctx.Indexed(in.a)
		}
		// Some compilers give a TLS offset as if it were an address.
		peek := *rest
		if next, _ := decode(&peek, 4); in.op != opConstx && next.op != opTLSAddress {
			if n == 0 && e.ctx.Bias() != 0 || n == ^uint64(0) {
				return Value{}, debuginfo.ErrUnavailable // The linker discarded the object.
			}
			n += e.ctx.Bias()
		}
	case opFbreg:
		n, err = e.ctx.FrameBase()
		n += in.b
	case opCFA:
		n, err = e.ctx.CFA()
	case opTLSAddress:
		n, err = e.ctx.TLSAddress(e.pop().lo)
	case opEntryValue:
		return e.entryValue(in.block)
	case opParameterRef:
		return e.ctx.ParameterValue(Ref{Offset: in.a})
	case opVariableValue:
		return e.ctx.VariableValue(Ref{in.a, true})
	case opConstType, opRegvalType, opDerefType, opXderefType, opConvert, opReinterpret:
		return e.typed(in)
	default:
		err = malformed("operation %#x has no meaning here", in.op)
	}
	return Generic(n), err
}

func (e *evaluator) baseType(offset uint64) (Type, error) {
	if offset == 0 {
		return Type{}, nil
	}
	return e.ctx.BaseType(Ref{Offset: offset})
}

func (e *evaluator) typed(in instruction) (Value, error) {
	offset := in.b
	if in.op == opConvert || in.op == opReinterpret {
		offset = in.a
	}
	t, err := e.baseType(offset)
	if err != nil {
		return Value{}, err
	}
	switch in.op {
	case opConstType:
		return FromBytes(t, in.block), nil
	case opRegvalType:
		return e.register(int(in.a), t)
	case opConvert:
		return convert(e.pop(), t)
	case opReinterpret:
		return FromBytes(t, e.pop().Bytes()), nil
	}
	return e.load(in, t)
}

func (e *evaluator) register(number int, t Type) (Value, error) {
	data, err := e.machine.Register(number)
	return FromBytes(t, data), err
}

func (e *evaluator) load(in instruction, t Type) (Value, error) {
	addr := e.pop().lo
	if in.op == opXderef || in.op == opXderefSize || in.op == opXderefType {
		e.pop() // There is one address space.
	}
	if in.a > maxSize || e.err != nil {
		return Value{}, malformed("a load of %d bytes", in.a)
	}
	buf := make([]byte, in.a)
	if n, err := e.machine.ReadMemory(buf, addr); n < len(buf) {
		return Value{}, cmp.Or(err, fmt.Errorf("cannot read memory at %#x", addr))
	}
	return FromBytes(t, buf), nil
}

// entryValue handles what callers describe: a register, or the memory that one points to.
func (e *evaluator) entryValue(expr []byte) (Value, error) {
	c := cursor.New(expr, 0)
	first, err := decode(&c, 4)
	second := instruction{op: opNop}
	if err == nil && c.More() {
		second, err = decode(&c, 4)
	}
	var t Type
	switch {
	case err != nil:
		return Value{}, err
	case c.More():
		return Value{}, debuginfo.ErrUnavailable
	case first.op == opRegx && second.op == opNop:
		v, err := e.ctx.EntryValue(int(first.a), false)
		if v.Size <= 8 {
			v.Type = Type{}
		}
		return v, err
	case first.op == opRegvalType && second.op == opNop:
		t, err = e.baseType(first.b)
	case first.op == opBregx && first.b == 0 && (second.op == opDeref || second.op == opDerefSize):
		t = Type{Size: uint8(min(second.a, 8))}
	default:
		return Value{}, debuginfo.ErrUnavailable
	}
	v, entryErr := e.ctx.EntryValue(int(first.a), second.op != opNop)
	if v = FromBytes(t, v.Bytes()); second.op != opNop {
		v.Type = Type{}
	}
	return v, errors.Join(err, entryErr)
}
