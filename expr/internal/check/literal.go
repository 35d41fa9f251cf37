package check

import (
	"math"
	"strings"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/softfloat"
	"github.com/dbg/dbg/internal/types"
)

var literalTypes = [...]*types.Basic{types.Int, types.UInt, types.Long, types.ULong, types.LongLong, types.ULongLong}

func (c *Checker) intLit(x *syntax.IntLit) typed.Expr {
	t := types.ULongLong
	for _, b := range literalTypes[2*x.Longs:] {
		limit := uint64(math.MaxUint64) >> (64 - 8*b.Size)
		if b.Signed && !x.Unsigned && x.Value <= limit/2 || !b.Signed && (x.Unsigned || !x.Decimal) && x.Value <= limit {
			t = b
			break
		}
	}
	return imaginaryIf(x.Imaginary, constant(t, ir.Bits{Lo: x.Value}))
}

func (c *Checker) floatLit(x *syntax.FloatLit) typed.Expr {
	t := [...]*types.Basic{
		syntax.DoubleSuffix: types.Double, syntax.FloatSuffixF: types.Float,
		syntax.LongDoubleSuffix: c.model.LongDouble, syntax.Float128Suffix: types.Float128,
	}[x.Suffix]
	return imaginaryIf(x.Imaginary, c.float(t, x.Text))
}

// float returns the constant that text spells.
func (c *Checker) float(t types.Type, text string) typed.Expr {
	format := [...]softfloat.Format{
		ir.F32: softfloat.Single, ir.F64: softfloat.Double, ir.F80: softfloat.Extended, ir.F128: softfloat.Quad,
	}[typed.MachineType(t)]
	bits, err := format.Parse(text)
	if err != nil {
		c.errorf("invalid floating constant '%s'", text)
	}
	return constant(t, ir.Bits(bits))
}

func imaginaryIf(imaginary bool, x typed.Expr) typed.Expr {
	if imaginary {
		return makeComplex(zero(x.Type()), x)
	}
	return x
}

func (c *Checker) charType(e syntax.Encoding) *types.Basic {
	return [...]*types.Basic{
		syntax.Plain: c.model.Char, syntax.UTF8: c.model.Char,
		syntax.UTF16: types.Char16, syntax.UTF32: types.Char32, syntax.Wide: c.model.WChar,
	}[e]
}

func (c *Checker) charLit(x *syntax.CharLit) typed.Expr {
	if x.Multi {
		return integer(types.Int, int64(x.Value))
	}
	value := integer(c.charType(x.Encoding), int64(x.Value))
	if !c.cxx && x.Encoding == syntax.Plain {
		return cast(value, types.Int)
	}
	return value
}

// stringLit makes a literal from code units of type char.
func (c *Checker) stringLit(char *types.Basic, units string) typed.Expr {
	units += strings.Repeat("\x00", int(char.Size))
	var elem types.Type = char
	if c.cxx {
		elem = types.Qualify(char, types.Const)
	}
	return &typed.String{Info: lvalue(types.ArrayOf(elem, int64(len(units))/char.Size)), Bytes: units}
}
