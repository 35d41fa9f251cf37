package dbg

import (
	"strings"
	"testing"

	"github.com/dbg/dbg/formatters"
	"github.com/dbg/dbg/internal/value"
)

func TestBugIsAnError(t *testing.T) {
	s, err := New("", Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	s.s.Formatter().AddRule(formatters.Rule{Kind: formatters.SummaryRule, Type: "int",
		Summarize: func(value.Value) (string, error) { panic("broken invariant") }})
	v, err := s.Eval(t.Context(), "6 * 7")
	if text := v.String(); err != nil || !strings.Contains(text, "internal error: broken invariant") || !strings.Contains(text, "fault_test.go") {
		t.Errorf("got %q, %v", text, err)
	}
	if n, err := v.Int(); n != 42 {
		t.Errorf("afterwards: %d, %v", n, err)
	}
}
