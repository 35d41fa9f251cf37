package softfloat

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// Parse rounds a decimal or hexadecimal number in C's syntax, with an optional sign and no
// suffix, or "inf" or "nan". One that is too large gives an infinity, and no error.
func (f Format) Parse(text string) (Bits, error) {
	s, negative := strings.CutPrefix(strings.ToLower(text), "-")
	if !negative {
		s = strings.TrimPrefix(s, "+")
	}
	switch s {
	case "inf", "infinity":
		return f.pack(number{class: infinite, negative: negative}), nil
	case "nan":
		return f.pack(number{class: nan, negative: negative, mant: new(big.Int)}), nil
	}
	base, marker := 10, "e"
	if rest, ok := strings.CutPrefix(s, "0x"); ok {
		s, base, marker = rest, 16, "p"
	}
	digits, exponent, hasExponent := strings.Cut(s, marker)
	whole, fraction, _ := strings.Cut(digits, ".")
	mant, ok := new(big.Int).SetString(whole+fraction, base)
	exp := 0
	if ok && hasExponent {
		exp, ok = parseExponent(exponent)
	}
	if !ok || strings.ContainsAny(digits, "+-") {
		return Bits{}, fmt.Errorf("%q is not a floating-point number", text)
	}
	if base == 16 {
		return f.pack(number{negative: negative, mant: mant, exp: exp - 4*len(fraction)}), nil
	}
	return f.fromDecimal(negative, mant, exp-len(fraction)), nil
}

// parseExponent saturates, far beyond the range of every format.
func parseExponent(s string) (int, bool) {
	const limit = 1 << 28
	n, ok := new(big.Int).SetString(s, 10)
	if !ok {
		return 0, false
	}
	if n.CmpAbs(big.NewInt(limit)) > 0 {
		return limit * n.Sign(), true
	}
	return int(n.Int64()), true
}

// fromDecimal rounds ±mant × 10^exp.
func (f Format) fromDecimal(negative bool, mant *big.Int, exp int) Bits {
	const beyond = 5000 // no format reaches 10^±5000
	magnitude := exp + int(float64(mant.BitLen())*math.Log10(2))
	switch {
	case mant.Sign() == 0 || magnitude < -beyond:
		return f.pack(number{negative: negative, mant: new(big.Int)})
	case magnitude > beyond:
		return f.pack(number{class: infinite, negative: negative})
	}
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(exp, -exp))), nil)
	if exp < 0 {
		return f.quotient(negative, mant, power, 0)
	}
	return f.pack(number{negative: negative, mant: power.Mul(power, mant)})
}

// Text formats x as printf does for the verb 'e', 'f' or 'g' and the given precision.
// For 'g', a negative precision asks for the fewest digits that Parse reads back as x;
// the exponent form is then used where printf would use it at the format's full precision.
func (f Format) Text(x Bits, verb byte, precision int) string {
	n := f.unpack(x)
	if n.class != finite {
		name := "inf"
		if n.class == nan {
			name = "nan"
		}
		if n.negative {
			return "-" + name
		}
		return name
	}
	value := f.big(n)
	if precision >= 0 {
		return value.Text(verb, precision)
	}
	full := int(float64(layouts[f].precision)*math.Log10(2)) + 2
	canonical := f.pack(n)
	for digits := 1; ; digits++ {
		text := value.Text('e', digits-1)
		if back, _ := f.Parse(text); back == canonical || digits == full {
			return positional(text, full)
		}
	}
}

// positional rewrites a number in %e form without its exponent, if that is from -4 to below limit.
func positional(text string, limit int) string {
	mant, exponent, _ := strings.Cut(text, "e")
	exp, _ := strconv.Atoi(exponent)
	if exp < -4 || exp >= limit {
		return text
	}
	sign := ""
	if mant[0] == '-' {
		sign, mant = "-", mant[1:]
	}
	digits := strings.Replace(mant, ".", "", 1)
	switch {
	case exp < 0:
		return sign + "0." + strings.Repeat("0", -exp-1) + digits
	case len(digits) <= exp+1:
		return sign + digits + strings.Repeat("0", exp+1-len(digits))
	}
	return sign + digits[:exp+1] + "." + digits[exp+1:]
}
