package expr

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/testenv"
	"github.com/dbg/dbg/internal/types"
)

// postfix is a stack language of 64-bit words that shares nothing with the C
// plugin. A number or a variable pushes itself, + and * combine two words, a
// function takes one word and gives one, and ">name" copies the top to a variable.
type postfix struct{}

func (postfix) Compile(_ context.Context, req *plugin.Request) (*plugin.Unit, error) {
	m, word := new(ir.Module), ir.Param{Type: ir.I64}
	entry := m.NewFunc(plugin.EntryName, ir.Exported, &ir.Signature{Params: []ir.Param{word}})
	b := ir.NewBuilder(entry)
	var stack []*ir.Value
	pop := func() *ir.Value {
		top := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		return top
	}
	for text := range strings.FieldsSeq(req.Text) {
		var pushed *ir.Value
		name, stores := strings.CutPrefix(text, ">")
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			pushed = b.Int(ir.I64, n)
		} else if op, ok := map[string]ir.Op{"+": ir.OpAdd, "*": ir.OpMul}[text]; ok {
			pushed = b.Binary(op, pop(), pop())
		} else {
			symbol := resolve(req.Scope, name)
			if symbol == nil {
				return nil, fmt.Errorf("%s?", name)
			}
			switch addr := b.Addr(m.Declare(symbol.Link)); {
			case stores:
				pushed = pop()
				b.Store(addr, pushed)
			case symbol.Kind == plugin.Function:
				pushed = b.Call(&ir.Signature{Params: []ir.Param{word}, Result: word}, addr, pop())
			default:
				pushed = b.Load(ir.I64, addr)
			}
		}
		stack = append(stack, pushed)
	}
	b.Store(entry.Params[0], pop())
	b.Return(nil)
	b.Finish()
	return &plugin.Unit{Module: m, Result: plugin.Result{Type: types.Long}}, nil
}

func resolve(scope plugin.Scope, name string) *plugin.Symbol {
	if local := scope.Local(name); local != nil {
		return local
	}
	if strings.HasPrefix(name, "$") {
		return scope.Declare(name, types.Long)
	}
	if found := scope.Lookup("", name); len(found) > 0 {
		return found[0]
	}
	return nil
}

func TestAnotherLanguage(t *testing.T) {
	s := start(t, testenv.Build(t, "gcc -g", "demo.c", `
		long global = 100;
		long twice(long n) { return 2 * n; }
		void stop(void) {}
		int main(void) { long local = 7; stop(); return local; }`))
	s.languages["postfix"] = postfix{}
	for _, tc := range []struct {
		text string
		want int64
	}{{"local 6 * global +", 142}, {"local twice twice >$kept", 28}, {"$kept 1 + >local", 29}} {
		v, err := s.Evaluate(t.Context(), s.frame, tc.text, Options{Language: "postfix"})
		s.must(err)
		if got, err := v.Int(); err != nil || got != tc.want {
			t.Errorf("%s = %d, %v; want %d", tc.text, got, err, tc.want)
		}
	}
	s.expect("local + $kept", "57", Auto)
}
