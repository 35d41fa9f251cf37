package container

// Formula is a computation on unsigned 64-bit integers, about one object.
// It is one of Const, Self, Member, Subscript, Load, Binary and Choice.
type Formula interface{ isFormula() }

type (
	// Const is a number.
	Const uint64
	// Self is the address of the byte at this offset in the object.
	Self int64
	// Member is the unsigned integer at an offset in the object, which may itself be in registers.
	Member struct{ Offset, Size int64 }
	// Subscript is the index of the wanted element.
	Subscript struct{}
	// Load is the unsigned integer of Size bytes at an address.
	Load struct {
		Addr Formula
		Size int64
	}
	// Binary applies Op, one of + - * / % and &. A divisor is always a Const other than 0.
	Binary struct {
		Op   byte
		X, Y Formula
	}
	// Choice is Then if Cond is not 0, and Else otherwise. Only that one is evaluated.
	Choice struct{ Cond, Then, Else Formula }
)

func (Const) isFormula()     {}
func (Self) isFormula()      {}
func (Member) isFormula()    {}
func (Subscript) isFormula() {}
func (Load) isFormula()      {}
func (Binary) isFormula()    {}
func (Choice) isFormula()    {}

func add(x, y Formula) Formula       { return Binary{'+', x, y} }
func sub(x, y Formula) Formula       { return Binary{'-', x, y} }
func mul(x Formula, n int64) Formula { return Binary{'*', x, Const(n)} }
func div(x Formula, n int64) Formula { return Binary{'/', x, Const(max(n, 1))} }
func rem(x Formula, n int64) Formula { return Binary{'%', x, Const(max(n, 1))} }
func word(offset int64) Member       { return Member{offset, 8} }
