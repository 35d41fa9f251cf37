package ir

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func mustParse(t testing.TB, text string) *Module {
	t.Helper()
	m, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func everything(t testing.TB) string {
	text, err := os.ReadFile("testdata/everything.ir")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTextRoundTrip(t *testing.T) {
	text := everything(t)
	m := mustParse(t, text)
	clone := m.Clone()
	if err := Verify(clone); err != nil {
		t.Fatal(err)
	}
	for _, got := range []*Module{m, clone} {
		if diff := cmp.Diff(text, got.String()); diff != "" {
			t.Error(diff)
		}
	}
}

func TestParseAndVerifyErrors(t *testing.T) {
	for _, tc := range []struct{ body, want string }{
		{"frob", `line 3: "frob" is not an operation`},
		{"return i32 %y", "%y is not defined"},
		{"jump nowhere", "block nowhere is missing"},
		{"%x = add i32 1, 2", "defined twice"},
		{"%y = add i32 %x, 1", "no terminator"},
		{"%y = add i64 %x, 1|return i32 0", "bad types"},
		{"%y = add i32 %y, 1|return i32 0", "does not dominate"},
		{"%y = trunc i64 %x|return i32 0", "bad types"},
		{"return", "bad types"},
		{"jump a", "no entry block without predecessors"},
		{"branch 1, b, c|b:|%y = neg i32 %x|jump c|c:|return i32 %y", "does not dominate"},
		{"branch 1, b, c|b:|jump c|c:|%y = phi i32 [a 1]|return i32 %y", "1 operands for 2 predecessors"},
		{"branch unpredictable 1, b, b weights 1 2|b:|return i32 0", "both weighted and unpredictable"},
		{"branch 1, b, b weights 4294967295 1|b:|return i32 0", "weights overflows"},
		{"jump b weights 1 2|b:|return i32 0", "cannot have weights"},
		{"%y = and nsw i32 %x, 1|return i32 0", "cannot have these flags"},
		{"switch i32 %x, b, [1 b], [1 b]|b:|return i32 0", "case is repeated"},
		{"invoke void @g() b, c|b:|return i32 0|c:|return i32 0", "landing pad"},
		{"%y = invoke i32 @g() b, c|b:|return i32 0|c:|%e = landingpad i64|return i32 %y", "does not dominate"},
	} {
		_, err := Parse("exported func i32 @f(i32 %x) {\na:\n" + strings.ReplaceAll(tc.body, "|", "\n") + "\n}")
		if err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: error %v, want %q", tc.body, err, tc.want)
		}
	}
}

// FuzzParse holds that no text panics, and that what is accepted prints to a fixed point.
func FuzzParse(f *testing.F) {
	f.Add(everything(f))
	f.Add("exported func i32 @f(i32 %x) {\na: ; entry\n jump b\nb:\n%i = phi i32 [a 0], [b %i]\njump b\n}")
	f.Add("exported func void @f() {\n%s = slot 1 align 1\n}")
	f.Fuzz(func(t *testing.T, text string) {
		m, err := Parse(text)
		if err != nil {
			return
		}
		printed := m.String()
		if diff := cmp.Diff(printed, mustParse(t, printed).String()); diff != "" {
			t.Error(diff)
		}
	})
}
