package command

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/textio"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

// A fragment is output that need not end its line.
type fragment textResult

func (f *fragment) print(p *printer) { p.text(f.Text) }

var escapeSequence = lazyRegexp(`\\([0-7]{1,3}|x[[:xdigit:]]{1,2}|.)`)

// unescape gives C's escapes their meaning.
func unescape(text string) string {
	return escapeSequence().ReplaceAllStringFunc(text, func(escape string) string {
		if n, err := strconv.ParseUint("0"+escape[1:], 0, 9); err == nil {
			return string([]byte{byte(n)})
		} else if at := strings.Index("abefnrtv", escape[1:]); at >= 0 {
			return "\a\b\x1b\f\n\r\t\v"[at : at+1]
		}
		return escape[1:]
	})
}

func echo(c *call) (result, error) {
	text := c.operand
	if len(text) >= 2 && text[0] == '"' && strings.HasSuffix(text, `"`) {
		text = text[1 : len(text)-1]
	}
	return &fragment{unescape(text)}, nil
}

func output(c *call) (result, error) {
	display, err := c.displayOptions()
	if err != nil {
		return nil, err
	}
	v, err := c.session.Value(c.ctx, c.operand)
	if err == nil {
		err = session.CheckReadable(v)
	}
	if err != nil {
		return nil, err
	}
	return &fragment{c.in.show(v, display).inline()}, nil
}

// splitCode cuts C at each separator that is in no literal and no brackets.
func splitCode(code string, separator byte) (parts []string) {
	for more := true; more; {
		var part string
		part, code, more = textio.CutCode(code, separator)
		parts = append(parts, part)
	}
	return parts
}

// conversion matches one of printf's, with its flags and width, precision, length and letter. It may be malformed.
var conversion = lazyRegexp(`%([-+ #0]*\d{0,4})(\.\d{0,3})?(hh|h|ll|l|z|j|t)?(.?)`)

// parsePrintf returns the format of `"FORMAT", ARGUMENT...` and the arguments, once it has checked that they agree.
func parsePrintf(text string) (format string, args []string, err error) {
	args = splitCode(text, ',')
	format, args = strings.TrimSpace(args[0]), args[1:]
	if len(format) < 2 || format[0] != '"' || !strings.HasSuffix(format, `"`) {
		return "", nil, errors.New("the format must come first, in double quotes")
	}
	format = unescape(format[1 : len(format)-1])
	wanted := 0
	for _, parts := range conversion().FindAllStringSubmatch(format, -1) {
		if letter := parts[4]; letter == "" || !strings.Contains("%diuoxXcspeEfFgG", letter) {
			return "", nil, fmt.Errorf("'%s' is not a conversion that dbg has", parts[0])
		} else if letter != "%" {
			wanted++
		}
	}
	if wanted != len(args) {
		return "", nil, fmt.Errorf("the format takes %s, not %d", plural(wanted, "argument"), len(args))
	}
	return format, args, nil
}

func printf(c *call) (result, error) {
	text, err := c.sprintf(c.operand)
	if err != nil {
		return nil, err
	}
	return &fragment{text}, nil
}

func (c *call) sprintf(operand string) (string, error) {
	format, args, err := parsePrintf(operand)
	text := conversion().ReplaceAllStringFunc(format, func(spec string) (text string) {
		parts := conversion().FindStringSubmatch(spec)
		if err != nil || parts[4] == "%" {
			return "%"
		}
		var v value.Value
		if v, err = c.session.Value(c.ctx, args[0]); err == nil {
			text, err = c.convert(v.Referent(), parts[1], parts[2], parts[3], parts[4])
		}
		args = args[1:]
		return text
	})
	return text, err
}

// convert does one conversion. As in gdb, the value is first converted to the type that the letter expects.
func (c *call) convert(v value.Value, flags, precision, length, letter string) (string, error) {
	padded := func(text string) string {
		return fmt.Sprintf("%"+strings.TrimLeft(strings.ReplaceAll(flags, "-0", "-"), "+ #0")+"s", text)
	}
	var plain any
	var err error
	if letter != "s" && (types.As[*types.Pointer](v.Type) != nil || types.As[*types.Array](v.Type) != nil) {
		var addr uint64
		addr, err = session.AddressIn(v)
		plain = new(big.Int).SetUint64(addr)
	} else {
		plain, err = c.session.Plain(v)
	}
	if truth, isBool := plain.(bool); isBool {
		plain = big.NewInt(map[bool]int64{true: 1}[truth])
	}
	n, isInteger := plain.(*big.Int)
	real, isReal := plain.(float64)
	text, isText := plain.(string)
	switch {
	case err != nil:
		return "", err
	case letter == "s" && isText:
		return padded(fmt.Sprintf("%"+precision+"s", text)), nil
	case letter == "s" && isInteger && n.Sign() == 0:
		return padded("(null)"), nil
	case letter == "s" || isText:
		return "", fmt.Errorf("%%%s cannot show a value of type '%s'", letter, v.Type)
	case strings.Contains("eEfFgG", letter):
		if isInteger {
			real, _ = n.Float64()
		}
		if math.IsInf(real, 0) || math.IsNaN(real) {
			return padded(strings.ToLower(strings.TrimPrefix(fmt.Sprint(real), "+"))), nil
		}
		return fmt.Sprintf("%"+flags+cmp.Or(precision, ".6")+letter, real), nil
	case isReal:
		n = big.NewInt(int64(real))
	}
	bits := new(big.Int).And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	unused := map[string]int{"hh": 56, "h": 48, "": 32}[length]
	switch letter {
	case "c":
		return padded(string([]byte{byte(bits)})), nil
	case "p":
		return padded(either(bits == 0, "(nil)", fmt.Sprintf("%#x", bits))), nil
	case "d", "i":
		return fmt.Sprintf("%"+flags+precision+"d", int64(bits<<unused)>>unused), nil
	}
	if bits = bits << unused >> unused; bits == 0 {
		flags = strings.ReplaceAll(flags, "#", "")
	} else if width, _ := strconv.Atoi(strings.TrimLeft(flags, "-+ #0")); strings.HasPrefix(strings.TrimLeft(flags, "+ #"), "0") &&
		strings.Contains(flags, "#") && precision == "" && letter != "o" && letter != "u" {
		flags, precision = "#", fmt.Sprint(".", max(width-len("0x"), 1)) // C counts the prefix in the width, and Go does not
	}
	return fmt.Sprintf("%"+strings.Trim(flags, "+ ")+precision+strings.Replace(letter, "u", "d", 1), bits), nil
}

// dprintf sets a breakpoint that runs printf and goes on.
func dprintf(c *call) (result, error) {
	location := splitCode(c.operand, ',')[0]
	if location == c.operand {
		return nil, c.command.usageError()
	}
	line := strings.TrimSpace(c.operand[len(location)+1:])
	if _, _, err := parsePrintf(line); err != nil {
		return nil, err
	}
	c.operand = strings.TrimSpace(location)
	return setShortBreakpoint(c, "--auto-continue true --command "+cmdline.Join("printf "+line))
}
