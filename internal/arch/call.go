package arch

import "github.com/dbg/dbg/internal/abi"

// A Piece is a run of a value's bytes that travels as one.
type Piece struct {
	// Reg holds the bytes in its low end. On RISC-V a 4-byte float has ones
	// above it. With NoReg, they lie Stack bytes above the SP of the call.
	Reg   Reg
	Stack int64
	// Offset and Size locate the bytes in the value.
	Offset, Size int64
}

// A Place tells where an argument or a result travels.
type Place struct {
	Pieces []Piece
	// Indirect means that the value is in memory, and the one piece is its
	// address on entry. Only x86-64 hands a result's address back, in Result.
	Indirect bool
}

// A CallLayout places the arguments and the result of one call.
type CallLayout struct {
	Args   []Place
	Result Place
	// IntRegs, FloatRegs and StackSize count what the arguments took.
	IntRegs, FloatRegs int
	StackSize          int64

	pieces []Piece // backs all the places
}

// ResultPlace tells where a function returns a value of the given shape.
func (c *CPU) ResultPlace(result abi.Shape) Place { return c.LayOutCall(result, nil, 0).Result }

// LayOutCall applies the CPU's C calling convention. The arguments after the
// first fixed ones are variadic. A result of size zero is no result.
func (c *CPU) LayOutCall(result abi.Shape, args []abi.Shape, fixed int) *CallLayout {
	l := &CallLayout{Args: make([]Place, len(args)), pieces: make([]Piece, 0, len(args)+2)}
	if result.Size > 0 {
		switch c {
		case AArch64:
			l.Result = l.aapcsResult(result)
		case RISCV64:
			l.Result = l.lp64dResult(result)
		default:
			l.Result = l.sysvResult(result)
		}
	}
	for i, s := range args {
		start, indirect := len(l.pieces), false
		if s.Indirect {
			s, indirect = addressShape, true
		}
		switch {
		case s.Size == 0:
		case c == AArch64:
			indirect = l.aapcsArg(s) || indirect
		case c == RISCV64:
			indirect = l.lp64dArg(s, i >= fixed) || indirect
		default:
			l.sysvArg(s)
		}
		l.Args[i] = l.place(start, indirect)
	}
	return l
}

var addressShape = abi.Shape{Size: WordSize, Align: WordSize, Scalar: true, Leaves: []abi.Leaf{{Size: WordSize}}}

// place gathers the pieces added since start.
func (l *CallLayout) place(start int, indirect bool) Place {
	return Place{Pieces: l.pieces[start:len(l.pieces):len(l.pieces)], Indirect: indirect}
}

func (l *CallLayout) inRegister(r Reg, offset, size int64) {
	l.pieces = append(l.pieces, Piece{Reg: r, Offset: offset, Size: size})
}

func (l *CallLayout) onStack(offset, size, align int64) {
	align = max(align, WordSize)
	at := (l.StackSize + align - 1) &^ (align - 1)
	l.pieces = append(l.pieces, Piece{Reg: NoReg, Stack: at, Offset: offset, Size: size})
	l.StackSize = at + (size+WordSize-1)&^(WordSize-1)
}

func words(size int64) int { return int((size + WordSize - 1) / WordSize) }
