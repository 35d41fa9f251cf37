package debuginfo

import "errors"

// ErrUnavailable marks a value that the program no longer holds.
var ErrUnavailable = errors.New("optimized out")

// Machine is the state that DWARF expressions read.
type Machine interface {
	// Register returns the bytes of a register, by DWARF number, little-endian.
	// It fails with an error that wraps ErrUnavailable if the frame did not save it.
	Register(number int) ([]byte, error)
	ReadMemory(p []byte, addr uint64) (int, error)
}

// A Location is the pieces of a value, lowest bits first.
type Location struct{ Pieces []Piece }

// PieceKind says where a piece is.
type PieceKind uint8

// The kinds of piece.
const (
	Missing         PieceKind = iota // optimized out
	InMemory                         // at Address, a load address
	InRegister                       // in Register
	Computed                         // nowhere, but known to be Bytes
	ImplicitPointer                  // a pointer that does not exist, to Offset bytes into what Target finds
)

// A Piece is a run of a value's bits.
type Piece struct {
	Kind      PieceKind
	BitSize   int64 // 0 in a sole piece that is the whole value
	BitOffset int64 // where the bits start in the memory, register or bytes
	Address   uint64
	Register  int    // DWARF number
	Bytes     []byte // little-endian; at least as long as the piece, or as the variable's type
	Offset    int64
	Target    func() (Location, error)
}

// A Formula says how to find a piece of a variable in any activation, without reading one.
type Formula struct {
	Kind     FormulaKind
	Register int
	Offset   int64
	Bytes    []byte
	BitSize  int64
}

// FormulaKind says how a Formula is read.
type FormulaKind uint8

// The kinds of formula.
const (
	FormulaMissing       FormulaKind = iota
	FormulaAddress                   // in memory at Offset
	FormulaAtRegister                // in memory at Register + Offset
	FormulaAtCFA                     // in memory at CFA + Offset
	FormulaTLS                       // in memory at Offset in the file's TLS block
	FormulaRegister                  // in Register
	FormulaRegisterValue             // the value is Register + Offset
	FormulaCFAValue                  // the value is CFA + Offset
	FormulaConstant                  // the value is Bytes
)
