package outline

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/dbg/dbg/expr/internal/token"
)

const source = `#ifndef GUARD
#define GUARD
#include "other.h"
namespace a::b {
template <class T, class U = Box<int>> T pick(T x) { return x; }
class Widget : public Base {
public:
  Widget() : w{1}, h(2) {}
  struct Inner { int n = 1; } inner;
  int w{3}, h;
};
}
#if FAST
inline int speed() { return 2; }
#endif
extern "C" { enum E { A }; }
#endif
`

func TestScan(t *testing.T) {
	f := Scan(&token.File{Text: source})
	var got []string
	var list func(decls []*Decl, indent string)
	list = func(decls []*Decl, indent string) {
		for _, d := range decls {
			start, end := d.Span()
			head, _, _ := strings.Cut(source[start:end], "\n")
			got = append(got, fmt.Sprintf("%s%s|%t|%s", indent, d.Namespace, d.Conditional, head))
			list(d.Members, indent+" ")
		}
	}
	list(f.Decls, "")
	want := []string{
		"a::b|false|template <class T, class U = Box<int>> T pick(T x) { return x; }",
		"a::b|false|class Widget : public Base {",
		" a::b|false|Widget() : w{1}, h(2) {}",
		" a::b|false|struct Inner { int n = 1; } inner;",
		"  a::b|false|int n = 1;",
		" a::b|false|int w{3}, h;",
		"|true|inline int speed() { return 2; }",
		"|false|enum E { A };",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if fmt.Sprint(f.Includes) != "[other.h]" {
		t.Errorf("Includes = %v", f.Includes)
	}
	if inner := f.Class("Inner", 9); inner == nil || !inner.Members[0].Has("n", token.Assign) || f.Class("Widget", 9) != nil {
		t.Error("Class does not go by name and line")
	}
}

func FuzzScan(f *testing.F) {
	f.Add("#ifndef G\n#define F(a, b) a\nnamespace n { template <class T> struct S : B { public: int m = 1, f() { struct L {}; } }; }\n#endif")
	f.Add("struct S { public")
	f.Fuzz(func(t *testing.T, text string) {
		file := Scan(&token.File{Text: text})
		file.Class("L", 1)
		for _, d := range file.Decls {
			if start, end := d.Span(); start > end || end > len(text) {
				t.Errorf("a declaration spans %d to %d", start, end)
			}
		}
	})
}
