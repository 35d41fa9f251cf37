package dap

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/google/go-dap"

	"github.com/dbg/dbg/expr"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/textio"
	"github.com/dbg/dbg/internal/types"
)

// commandMark makes a line of the console a command, whatever else it could mean.
const commandMark = "`"

// evaluate takes a line of the console as an expression if it compiles, and else as a command.
func (s *server) evaluate(ctx context.Context, args dap.EvaluateArguments) (any, error) {
	if err := s.selectFrame(args.FrameId); err != nil {
		return nil, err
	}
	if s.Process() != nil {
		before := s.Moment()
		defer func() {
			if s.Moment() != before {
				s.plan = nil
				s.after(s.reportCurrent)
			}
		}()
	}
	if line, ok := strings.CutPrefix(args.Expression, commandMark); ok {
		return s.command(ctx, line)
	}
	opts := s.ExprOptions()
	opts.ReadOnly = args.Context == "hover"
	v, err := s.Evaluate(ctx, args.Expression, opts)
	if _, rejected := errors.AsType[*expr.Error](err); rejected && args.Context == "repl" && s.isCommand(ctx, args.Expression) {
		return s.command(ctx, args.Expression)
	}
	if args.Context == "repl" && s.client.SupportsInvalidatedEvent && err == nil && strings.ContainsAny(args.Expression, "=(+-") {
		s.after(func() { s.event("invalidated", dap.InvalidatedEventBody{Areas: []dap.InvalidatedAreas{"variables"}}) })
	}
	if err != nil || v.Type == nil || types.IsVoid(v.Type) {
		return dap.EvaluateResponseBody{}, err
	}
	frame, _ := s.Frame()
	row := s.describe(node{value: v, path: args.Expression}, frame, args.Format)
	return dap.EvaluateResponseBody{
		Result: row.Value, Type: row.Type, VariablesReference: row.VariablesReference, MemoryReference: row.MemoryReference,
		NamedVariables: row.NamedVariables, IndexedVariables: row.IndexedVariables,
	}, session.CheckReadable(v)
}

func (s *server) isCommand(ctx context.Context, line string) bool {
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '/' })
	if len(words) == 0 {
		return false
	}
	_, err := s.debugger.Capture(ctx, "help "+words[0])
	return err == nil
}

// continues holds the spellings of the one command that may never return, and so must not hold up its response.
var continues = []string{"c", "cont", "continue", "process continue"}

func (s *server) command(ctx context.Context, line string) (any, error) {
	if slices.Contains(continues, strings.Join(strings.Fields(line), " ")) && s.checkRunnable() == nil {
		body := dap.ContinuedEventBody{AllThreadsContinued: true}
		if thread, err := s.Thread(); err == nil {
			body.ThreadId = int(thread.ID)
		}
		s.after(func() { s.event("continued", body) })
		s.run(s.Continue)
		return dap.EvaluateResponseBody{}, nil
	}
	text, err := s.debugger.Capture(ctx, line)
	return dap.EvaluateResponseBody{Result: strings.TrimRight(text, "\n")}, err
}

func (s *server) completions(ctx context.Context, args dap.CompletionsArguments) (any, error) {
	if err := s.selectFrame(args.FrameId); err != nil {
		return nil, err
	}
	units := utf16.Encode([]rune(args.Text))
	text := string(utf16.Decode(units[:min(max(args.Column-s.clientColumn(1), 0), len(units))]))
	line, isCommand := strings.CutPrefix(text, commandMark)
	targets, seen := []dap.CompletionItem{}, map[string]bool{}
	add := func(start int, words []string) {
		for _, word := range words {
			if word = strings.TrimRight(word, " "); !seen[word] && textio.IsVisible(word) {
				seen[word] = true
				targets = append(targets, dap.CompletionItem{Label: word, Length: len(utf16.Encode([]rune(line[start:])))})
			}
		}
	}
	if !isCommand {
		add(s.CompleteExpression(ctx, line))
	}
	add(s.debugger.Complete(ctx, line))
	return dap.CompletionsResponseBody{Targets: targets}, nil
}
