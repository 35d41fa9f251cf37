package formatters

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

// A segment of a summary string is literal text, then at most one ${…}.
type segment struct {
	text string
	// path starts with "var", or "*var"; it is empty behind the last variable.
	path string
	// low and high are the bounds of a final [low-high]; high is -1 for [].
	isRange   bool
	low, high int
	// style is one of LLDB's V, S, T, N, L and #, or 0.
	style  byte
	format Format
}

var summaryVariable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\*?)s?var((?:[.\[-][^%]*?)??)(\[(?:(\d+)-(\d+))?\])?(?:%(.+))?$`)
})

func parseSummary(text string) ([]segment, error) {
	unescape := strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\\`, `\`, `\{`, "{", `\}`, "}", `\$`, "$")
	var segments []segment
	for text != "" {
		literal, rest, found := strings.Cut(text, "${")
		s := segment{text: unescape.Replace(literal)}
		if !found {
			return append(segments, s), nil
		}
		variable, rest, closed := strings.Cut(rest, "}")
		m := summaryVariable().FindStringSubmatch(variable)
		if !closed || m == nil {
			return nil, fmt.Errorf("invalid summary string at '${%s': expected ${var}, ${var.MEMBER} or ${var.MEMBER%%FORMAT}", variable)
		}
		s.path, s.isRange, s.high = m[1]+"var"+m[2], m[3] != "", -1
		if m[4] != "" {
			s.low, _ = strconv.Atoi(m[4])
			s.high, _ = strconv.Atoi(m[5])
		}
		if len(m[6]) == 1 && strings.Contains("VSTNL#", m[6]) {
			s.style = m[6][0]
		} else if m[6] != "" {
			var err error
			if s.format, err = ParseFormat(m[6]); err != nil {
				return nil, err
			}
		}
		segments, text = append(segments, s), rest
	}
	return segments, nil
}

func (f *Formatter) expandSummary(template []segment, view *View, opts *Options) (string, error) {
	var out []byte
	for _, s := range template {
		if out = append(out, s.text...); s.path == "" {
			continue
		}
		v, err := f.Path(s.path, func(string) (value.Value, error) { return view.Value, nil })
		if err != nil {
			return "", err
		}
		inner := *opts
		if s.format != Default {
			inner.Format = s.format
		}
		switch {
		case s.isRange:
			if out, err = f.appendRange(out, v, s, inner); err != nil {
				return "", err
			}
		case s.style == 'T':
			out = append(out, printable(v.Type.String())...)
		case s.style == 'N':
			out = append(out, printable(view.Value.Name+strings.TrimLeft(s.path, "*")[len("var"):])...)
		case s.style == 'L':
			out = append(out, location(v)...)
		case s.path == "var" && s.style == '#':
			out = strconv.AppendInt(out, int64(view.Len), 10)
		case s.style == '#':
			out = strconv.AppendInt(out, int64(f.inspect(v, &inner).Len), 10)
		case s.style == 'V':
			inner.Raw = true
			out = append(out, f.inspect(v, &inner).Text...)
		default:
			inner.Raw = inner.Raw || s.path == "var" // Or the rule would apply again.
			out = f.AppendBrief(out, v, inner)
		}
	}
	return string(out), nil
}

// appendRange shows some elements of an array, or some bits of an integer.
func (f *Formatter) appendRange(out []byte, v value.Value, s segment, opts Options) ([]byte, error) {
	low, high := min(s.low, s.high), max(s.low, s.high)
	if integer := types.IntegerOf(v.Type); integer != nil && s.high >= 0 {
		if int64(high) >= integer.Size*8 {
			return nil, fmt.Errorf("'%s' has no bit %d", v.Type, high)
		}
		return f.AppendBrief(out, v.Bits(int64(low), int64(high-low+1), types.ULong), opts), nil
	}
	if s.high < 0 {
		low, high = 0, f.inspect(v, &opts).Len-1
	}
	out = append(out, '[')
	for i := low; i <= high; i++ {
		if i > low {
			out = append(out, ',')
		}
		if i-low == opts.MaxChildren {
			out = append(out, "..."...)
			break
		}
		item, err := f.subscript(v, int64(i))
		if err != nil {
			return nil, err
		}
		out = f.AppendBrief(out, item, opts)
	}
	return append(out, ']'), nil
}
