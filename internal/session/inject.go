package session

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"

	"github.com/dbg/dbg/expr"
	"github.com/dbg/dbg/formatters"
	"github.com/dbg/dbg/internal/fault"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// injector returns what does a breakpoint's work inside the program, or nil if every arrival needs the debugger.
func (s *Session) injector(l *Location) process.Injector {
	b := l.Breakpoint
	opts := b.options
	p := expr.Probe{Condition: l.effectiveCondition().text, NeedsProgram: s.formatter.IsCustom}
	if parts := b.log; parts != nil && opts.Callback == nil && !opts.OneShot && len(opts.Commands) == 0 {
		for _, part := range parts {
			if part.expression != "" {
				p.Fields = append(p.Fields, part.expression)
			}
		}
		p.Log = (&logPrinter{session: s, breakpoint: b, parts: parts, format: s.FormatOptions()}).print
	}
	if p.Condition == "" && p.Log == nil && opts.Ignore == 0 && opts.Thread == (process.ThreadFilter{}) {
		return nil
	}
	return s.evaluator.Injector(p, s.ExprOptions)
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

// Placement returns nil if the location's condition and log message are evaluated in the program, and otherwise why not.
func (s *Session) Placement(ctx context.Context, l *Location) error {
	switch {
	case !s.settings.InjectConditions:
		return errors.New("target.inject-conditions is false")
	case s.process == nil:
		return l.point.Refusal()
	}
	return s.process.Placement(ctx, &l.point)
}
