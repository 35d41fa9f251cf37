package session

import (
	"context"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/dbg/dbg/formatters"
	"github.com/dbg/dbg/internal/fault"
	"github.com/dbg/dbg/internal/textio"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// A logPart is literal text, then an expression if that is not empty.
type logPart struct{ text, expression string }

// parseLog splits a logpoint's message. {{ and }} stand for braces.
func parseLog(message string) ([]logPart, error) {
	var parts []logPart
	var text strings.Builder
	for i := 0; i < len(message); i++ {
		switch c := message[i]; {
		case (c == '{' || c == '}') && i+1 < len(message) && message[i+1] == c:
			text.WriteByte(c)
			i++
		case c == '{':
			expression, _, closed := textio.CutCode(message[i+1:], '}')
			if !closed || strings.TrimSpace(expression) == "" {
				return nil, fmt.Errorf("the { at column %d of the log message needs an expression and a }; write {{ for a brace", i+1)
			}
			parts = append(parts, logPart{text.String(), expression})
			text.Reset()
			i += len(expression) + 1
		default:
			text.WriteByte(c)
		}
	}
	if text.Len() > 0 {
		parts = append(parts, logPart{text: text.String()})
	}
	return parts, nil
}

func (s *Session) logMessage(ctx context.Context, parts []logPart) string {
	var line []byte
	for _, part := range parts {
		if line = append(line, part.text...); part.expression == "" {
			continue
		}
		if v, err := s.Value(ctx, part.expression); err != nil {
			message, _, _ := strings.Cut(err.Error(), "\n") // a hit makes one line
			line = fmt.Appendf(line, "<error: %s>", message)
		} else {
			line = s.formatter.AppendInline(line, v, s.FormatOptions())
		}
	}
	return string(line)
}

// A logPrinter makes lines from the values that a logpoint has copied in the program.
type logPrinter struct {
	session    *Session
	breakpoint *Breakpoint
	parts      []logPart
	format     formatters.Options
	line       []byte

	// decimal caches, until the next stop, whether a type is shown as a bare number.
	decimal map[types.Type]bool
	since   *process.Stop
}

func (p *logPrinter) print(values []value.Value) {
	p.line = p.line[:0]
	// This may be another goroutine than the session's, so a bug goes the way of the line itself.
	if bug := fault.Guard(func() error {
		for _, part := range p.parts {
			if p.line = append(p.line, part.text...); part.expression != "" {
				p.line, values = p.appendValue(p.line, values[0]), values[1:]
			}
		}
		return nil
	}); bug != nil {
		p.line = fmt.Appendf(p.line, "<error: %v>", bug)
	}
	p.session.notify(Event{Kind: LogMessage, Breakpoint: p.breakpoint, Text: string(p.line)})
}

// appendValue spares integers the formatter, which is most of the cost of a line.
func (p *logPrinter) appendValue(line []byte, v value.Value) []byte {
	integer := types.As[*types.Basic](v.Type)
	if integer == nil || !integer.IsInteger() || integer.Kind == types.KindBool || integer.Size > 8 || !p.isDecimal(v.Type) {
		return p.session.formatter.AppendInline(line, v, p.format)
	}
	var word [8]byte
	_ = v.ReadAt(word[:integer.Size], 0) // the bytes are held by the debugger
	n, unused := binary.LittleEndian.Uint64(word[:]), 64-8*integer.Size
	if integer.Signed {
		return strconv.AppendInt(line, int64(n<<unused)>>unused, 10)
	}
	return strconv.AppendUint(line, n, 10)
}

// isDecimal asks the formatter, since the user may have given the type a format or a summary.
func (p *logPrinter) isDecimal(t types.Type) bool {
	if stop := p.session.process.Stop(); stop != p.since {
		p.decimal, p.since = map[types.Type]bool{}, stop
	}
	decimal, known := p.decimal[t]
	if !known {
		decimal = string(p.session.formatter.AppendInline(nil, value.FromUint(nil, t, 101), p.format)) == "101"
		p.decimal[t] = decimal
	}
	return decimal
}
