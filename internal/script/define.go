package script

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"go.starlark.net/starlark"

	"github.com/dbg/dbg/formatters"
	"github.com/dbg/dbg/internal/value"
)

func (in *Interpreter) definers() map[string]function {
	return map[string]function{"add_command": in.addCommand, "add_summary": in.addSummary, "add_children": in.addChildren}
}

// defineEverywhere gives a definition to every session, present and future.
func (in *Interpreter) defineEverywhere(define func(*sessionValue) error) (starlark.Value, error) {
	for _, s := range in.sessions {
		if err := define(s); err != nil {
			return nil, err
		}
	}
	in.definitions = append(in.definitions, define)
	return nil, nil
}

func (in *Interpreter) addCommand(c *call) (starlark.Value, error) {
	var name, help string
	var f starlark.Callable
	if err := c.unpack("name", &name, "function", &f, "help??", &help); err != nil {
		return nil, err
	}
	if def, ok := f.(*starlark.Function); ok && help == "" {
		help = def.Doc()
	}
	return in.defineEverywhere(func(s *sessionValue) error {
		return s.debugger.Define(name, help, func(ctx context.Context, args string, out io.Writer) error {
			_, err := in.call(ctx, out, f, s, starlark.String(args))
			return err
		})
	})
}

// formatterLimit ends a formatter that loops, as one may on a broken value.
const formatterLimit = 2 * time.Second

// format calls a formatter's function. Those that it causes to run share its time.
func (in *Interpreter) format(f starlark.Callable, s *sessionValue, v value.Value) (starlark.Value, error) {
	if in.formatBy.IsZero() {
		in.formatBy = time.Now().Add(formatterLimit)
		defer func() { in.formatBy = time.Time{} }()
	}
	ctx, cancel := context.WithDeadline(context.Background(), in.formatBy)
	defer cancel()
	if ctx.Err() == nil {
		// A result that comes late may be made of the failures of the formatters that it called on.
		if result, err := in.call(ctx, in.config.Output, f, s, &programValue{s: s, v: v, raw: true}); time.Now().Before(in.formatBy) {
			return result, err
		}
	}
	return nil, errors.New("it took too long")
}

// addRule defines a rule whose function gets the session and the value.
func (in *Interpreter) addRule(c *call, kind formatters.RuleKind, fill func(*formatters.Rule, func(value.Value) (starlark.Value, error))) (starlark.Value, error) {
	rule := formatters.Rule{Kind: kind}
	var f starlark.Callable
	if err := c.unpack("type", &rule.Type, "function", &f, "regex??", &rule.Regex, "expand??", &rule.Expand); err != nil {
		return nil, err
	}
	return in.defineEverywhere(func(s *sessionValue) error {
		own := rule
		fill(&own, func(v value.Value) (starlark.Value, error) { return in.format(f, s, v) })
		return s.Formatter().AddRule(own)
	})
}

func (in *Interpreter) addSummary(c *call) (starlark.Value, error) {
	return in.addRule(c, formatters.SummaryRule, func(rule *formatters.Rule, ask func(value.Value) (starlark.Value, error)) {
		rule.Summarize = func(v value.Value) (string, error) {
			result, err := ask(v)
			if err != nil || result == starlark.None {
				return "", err
			}
			return textOf(result), nil
		}
	})
}

func (in *Interpreter) addChildren(c *call) (starlark.Value, error) {
	return in.addRule(c, formatters.ChildrenRule, func(rule *formatters.Rule, ask func(value.Value) (starlark.Value, error)) {
		rule.Children = func(v value.Value) ([]value.Value, error) {
			result, err := ask(v)
			if err != nil || result == starlark.None {
				return nil, err
			}
			return children(result)
		}
	})
}

// children converts a list of values, or a dictionary of them by name.
func children(result starlark.Value) ([]value.Value, error) {
	wrong := errors.New("the function must return a list or a dict of the program's values")
	items, ok := result.(starlark.Iterable)
	if !ok {
		return nil, wrong
	}
	list := []value.Value{}
	for item := range starlark.Elements(items) {
		name := fmt.Sprintf("[%d]", len(list))
		if dict, ok := result.(*starlark.Dict); ok {
			name = textOf(item)
			item, _, _ = dict.Get(item)
		}
		child, ok := item.(*programValue)
		if !ok {
			return nil, wrong
		}
		list = append(list, child.v.Named(name))
	}
	return list, nil
}
