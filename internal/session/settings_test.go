package session

import (
	"reflect"
	"strings"
	"testing"
)

func TestSettings(t *testing.T) {
	s := New(Config{})
	defer s.Close()
	clear := func(d Setting, _ ...string) error { return s.Clear(d) }
	for _, tc := range []struct {
		change            func(Setting, ...string) error
		name, words, want string
		fails             bool
	}{
		{s.Set, "target.env-vars", "A=1 B=2", "A=1 B=2", false},
		{s.Set, "target.env-vars", "A=3", "B=2 A=3", false},
		{s.Set, "target.env-vars", "C", "B=2 A=3", true},
		{s.Remove, "target.env-vars", "B", "A=3", false},
		{s.Set, "target.source-map", "/a /b", "/a /b", false},
		{s.Append, "target.source-map", "/c", "/a /b", true},
		{s.Append, "target.source-map", "/c /d", "/a /b /c /d", false},
		{s.Remove, "target.source-map", "0", "/c /d", false},
		{s.Remove, "target.source-map", "7", "/c /d", true},
		{s.Set, "target.expr-timeout", "0.5", "0.5", false},
		{s.Set, "target.expr-timeout", "NaN", "0.5", true},
		{clear, "target.expr-timeout", "", "10", false},
		{s.Set, "target.max-children-count", "0", "256", true},
		{s.Set, "target.expr-engine", "fast", "auto", true},
		{s.Set, "target.jit-features", "+avx2 +warp", "", true},
		{s.Set, "target.jit-scratch", "4096 0x10", "0x1000 0x10", false},
		{s.Append, "target.disable-aslr", "true", "true", true},
	} {
		d, err := FindSetting(tc.name)
		if err != nil {
			t.Fatal(err)
		}
		err = tc.change(d, strings.Fields(tc.words)...)
		if got := strings.Join(s.Get(d), " "); got != tc.want || (err != nil) != tc.fails {
			t.Errorf("%s after %q is %q, with error %v; want %q", tc.name, tc.words, got, err, tc.want)
		}
	}
}

func TestParseLocation(t *testing.T) {
	for text, want := range map[string]Spec{
		"ns::f":      {Names: []string{"ns::f"}},
		"a b.c:12":   {Files: []string{"a b.c"}, Line: 12},
		"12":         {Line: 12},
		"*0x401000":  {Address: 0x401000},
		"/return x/": {SourceRegex: "return x"},
	} {
		if got := ParseLocation(text); !reflect.DeepEqual(got, want) {
			t.Errorf("ParseLocation(%q) = %+v", text, got)
		}
	}
}
