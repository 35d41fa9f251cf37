package expr

import (
	"context"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/process"
)

// maxCompletions bounds the global names offered.
const maxCompletions = 1000

// Complete lists, sorted, the names that could finish the word that ends text,
// and returns where that word starts. Nothing is run.
func (e *Evaluator) Complete(ctx context.Context, frame *process.Frame, text string, opts Options) (start int, words []string) {
	start = wordStart(text)
	before, prefix := strings.TrimRight(text[:start], " "), text[start:]
	object, dot := strings.CutSuffix(before, ".")
	object, arrow := strings.CutSuffix(object, "->")
	switch {
	case dot || arrow:
		if object = "(" + object[operandStart(object):] + ")"; arrow {
			object = "*" + object
		}
		if t, err := e.TypeOf(ctx, frame, object, opts); err == nil {
			words = memberNames(nil, t, 0)
		}
	case strings.HasPrefix(prefix, "$"):
		words = slices.Collect(maps.Keys(e.variables))
		for _, r := range e.cpu().Registers() {
			words = append(words, "$"+r.Name)
		}
	default:
		words = e.program.Complete(ctx, prefix, program.WantAny, maxCompletions)
		for link := range e.definitions.exported {
			words = append(words, displayName(link))
		}
		if frame != nil {
			words = append(words, localNames(frame.Scope)...)
		}
	}
	words = slices.DeleteFunc(words, func(w string) bool { return w == "" || !strings.HasPrefix(w, prefix) })
	slices.Sort(words)
	return start, slices.Compact(words)
}

// wordStart finds the start of the possibly qualified name that ends text.
func wordStart(text string) int {
	for {
		text = strings.TrimRightFunc(text, func(r rune) bool { return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) })
		rest, qualified := strings.CutSuffix(text, "::")
		if !qualified {
			return len(text)
		}
		text = rest
	}
}

// operandStart finds the start of the postfix expression that ends text.
func operandStart(text string) int {
	for depth := 0; text != ""; {
		switch last := text[len(text)-1]; {
		case last == ')' || last == ']':
			depth++
		case depth > 0 && (last == '(' || last == '['):
			depth--
		case depth > 0 || last == '.':
		case strings.HasSuffix(text, "->"):
			text = text[:len(text)-1]
		case wordStart(text) < len(text):
			text = text[:wordStart(text)+1]
		default:
			return len(text)
		}
		text = text[:len(text)-1]
	}
	return 0
}

func localNames(where *program.Scope) []string {
	var names []string
	for _, v := range where.Variables() {
		names = append(names, v.Name)
	}
	if where.Function != nil && where.Function.Class() != nil {
		names = memberNames(names, where.Function.Class(), 0)
	}
	return names
}

// memberNames appends the names that can follow a dot after an object of type t.
func memberNames(names []string, t types.Type, depth int) []string {
	record := types.As[*types.Record](types.NonReference(t))
	if record == nil || record.Body() == nil || depth > types.MaxDepth || len(names) > 16*maxCompletions {
		return names
	}
	body := record.Body()
	for _, f := range body.Fields {
		if f.Name == "" {
			names = memberNames(names, f.Type, depth+1)
		} else if !f.Artificial {
			names = append(names, f.Name)
		}
	}
	for _, s := range body.Statics {
		names = append(names, s.Name)
	}
	for _, m := range body.Methods {
		if name, _, _ := strings.Cut(m.Name, "<"); name != record.TemplateName() && wordStart(name) == 0 && name != "operator" {
			names = append(names, name)
		}
	}
	for _, base := range body.Bases {
		names = memberNames(names, base.Type, depth+1)
	}
	return names
}
