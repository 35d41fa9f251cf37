package cfamily

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/ir"
)

var exhaustive = flag.Bool("exhaustive", false, "also try the texts that take seconds to reach a limit")

// A largeText is made on demand. Its language is as in errors.txt.
type largeText struct {
	name, language string
	text           func() string
	want           string // a part of the error, or "" if it must compile
}

// nest repeats open and close around a middle, n times.
func nest(before, open, middle, close, after string, n int) func() string {
	return func() string { return before + strings.Repeat(open, n) + middle + strings.Repeat(close, n) + after }
}

// series repeats a line in which № counts from 1 to n, and @ is one less.
func series(before, line, after string, n int) func() string {
	return func() string {
		var b strings.Builder
		for i := 1; i <= n; i++ {
			b.WriteString(strings.ReplaceAll(strings.ReplaceAll(line, "@", fmt.Sprint(i-1)), "№", fmt.Sprint(i)))
		}
		return before + b.String() + after
	}
}

func just(text string) func() string { return func() string { return text } }

func tryLarge(t *testing.T, texts []largeText) {
	for _, c := range texts {
		t.Run(c.name, func(t *testing.T) {
			unit, err := compileAs(c.language, c.text())
			switch {
			case c.want == "" && err != nil, c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want)):
				t.Errorf("got %.400v\nwant %q", err, c.want)
			case err != nil && len(err.Error()) > 10_000:
				t.Errorf("the error has %d bytes", len(err.Error()))
			case err == nil && unit.Module != nil:
				if err := ir.Verify(unit.Module); err != nil {
					t.Error(err)
				}
			}
		})
	}
}

func compileAs(language, text string) (*plugin.Unit, error) {
	if dialect, top := strings.CutPrefix(language, "top "); top {
		return compile(plugin.TopLevel, dialect, "", text)
	}
	return compile(plugin.Expression, language, "", text)
}

func TestDeepNesting(t *testing.T) {
	const n, deep, long = 200_000, "nested too deeply", "too many operators in a row"
	tryLarge(t, []largeText{
		{"parentheses", "c++", nest("", "(", "1", ")", "", n), deep},
		{"unclosed", "c", nest("", "(", "", "", "", n), deep},
		{"negations", "c", nest("", "!", "1", "", "", n), deep},
		{"casts", "c++", nest("", "(int)", "1", "", "", n), deep},
		{"sizeof", "c", nest("", "sizeof ", "1", "", "", n), deep},
		{"typeof", "c", nest("", "typeof(", "int", ")", " x;", n), deep},
		{"decltype", "c++", nest("", "decltype(", "1", ")", " x;", n), deep},
		{"braces", "c++", nest("int x = ", "{", "1", "}", ";", n), deep},
		{"blocks", "c", nest("", "{", "", "}", "", n), deep},
		{"statement expressions", "c", nest("", "({", "1", ";})", "", n), deep},
		{"calls", "c++", nest("int (*f)(int); ", "f(", "1", ")", "", n), deep},
		{"subscripts", "c", nest("int *a; ", "a[", "1", "]", "", n), deep},
		{"declarator", "c++", nest("int ", "(", "x", ")", ";", n), deep},
		{"pointers", "c", nest("int ", "*", "x", "", ";", n), deep},
		{"new pointers", "c++", nest("new int ", "*", "", "", "", n), deep},
		{"bounds", "c", nest("int x", "[1]", "", "", ";", n), deep},
		{"parameters", "c++", nest("", "int (*f)(", "int", ")", ";", n), deep},
		{"structs", "top c++", nest("", "struct {", "int x;", "} m;", "", n), deep},
		{"namespaces", "top c++", nest("", "namespace a {", "", "}", "", n), deep},
		{"ternaries", "c", nest("", "1?2:", "3", "", "", n), deep},
		{"middle ternaries", "c++", nest("", "1?", "2", ":3", "", n), deep},
		{"assignments", "c", nest("int x; ", "x=", "1", "", "", n), deep},
		{"else if", "c++", nest("", "if(0);else ", ";", "", "", n), "too many 'else if'"},
		{"labels", "c", series("", "l№:", ";", n), deep},
		{"lambdas", "c++", nest("", "[]{return ", "1", ";}()", "", n), deep},
		{"template arguments", "top c++", nest("template <class T> struct A; ", "A<", "int", ">", " *x;", n), deep},
		{"qualifiers", "c++", nest("", "a::", "a", "", "", n), deep},
		{"macro arguments", "c", nest("#define F(x) x\n", "F(", "1", ")", "", n), deep},
		{"#if condition", "c", nest("#if ", "(", "1", ")", "\n#endif\n1", n), deep},
		{"#if", "c", nest("", "#if 1\n", "1\n", "#endif\n", "", n), ""},
		{"stringizing", "c", nest("#define F(x) ", "# ", "x", "", "\nF(1)", n), "not followed by a parameter"},
		{"__VA_OPT__", "c", nest("#define F(...) ", "__VA_OPT__(", "", ")", "\nF(1)", n), "cannot be nested"},
		{"sum", "c", nest("", "1+", "1", "", "", n), long},
		{"members", "c", nest("struct s { struct s *n; } *p; p", "->n", "", "", "", n), long},
		{"sums in sums", "c", nest("int x; ", "(", "x", strings.Repeat("+x", 90_000)+")", "", 3), deep},
		{"typedefs", "c", series("typedef int t0;", "typedef t@ *t№;", "", 2000), deep},
		{"deduced pointers", "c++", series("int p0;", "auto p№ = &p@;", "", 2000), deep},
	})
}

func TestExplosions(t *testing.T) {
	tryLarge(t, []largeText{
		{"macro text", "c", series("#define M0 \""+strings.Repeat("x", 1<<16)+"\"\n", "#define M№ M@ M@\n", "M20", 20), "macro expansion is too large"},
		{"pasting", "c", nest("#define P(x) x##x\n#define Q(x) P(x)\n", "Q(", "a", ")", "", 60), "macro expansion is too large"},
		{"typedefs", "c", series("typedef int t0;", "typedef t@ (*t№)(t@, t@);", "", 60), "type is too complex"},
		{"instance names", "top c++", series("template <class A, class B> struct P {}; typedef int t0;", "typedef P<t@, t@> t№;", "", 60), "too long"},
		{"packs", "top c++", just("template <class... T> struct A { enum { n = A<T..., T...>::n }; }; A<int> a;"), "too long"},
		{"diamonds", "top c++", series("struct d0 {};", "struct a№ : d@ {}; struct b№ : d@ {}; struct d№ : a№, b№ {};", "", 60), "more than 256 direct and indirect bases"},
		{"members of members", "c++", series("struct s0 {};", "union s№ { s@ a, b; };", "s60 x; 1", 60), ""},
		{"objects", "c", series("typedef char t0[2];", "typedef struct { t@ a, b; } t№;", "", 60), "too large"},
		{"constructor needs itself", "c++", just("struct S { S() {} S(S s) {} }; S a, b(a);"), "needs itself"},
		{"endless constexpr recursion", "top c++", just("constexpr int f(int n) { return f(n + 1) + 1; } static_assert(f(0));"), "overflowed its stack"},
		{"long name", "c", nest("", "n", "", "", "", 1<<20), "undeclared identifier"},
	})
}

func TestLargeButOrdinary(t *testing.T) {
	tryLarge(t, []largeText{
		{"parentheses", "c++", nest("", "(", "1", ")", "", 4000), ""},
		{"sum", "c++", nest("int x = 1; ", "x+", "1", "", "", 20_000), ""},
		{"initializer", "c++", series("int a[] = {", "№,", "}; a[7]", 100_000), ""},
		{"cases", "c", series("switch (1) {", "case №:", "; }", 20_000), ""},
		{"else if", "c++", series("int x = 7;", "if (x == №) x++; else ", "; x", 16_000), ""},
		{"macro arguments", "c", nest("#define F(x) (x)\n", "F(", "1", ")", "", 300), ""},
		{"template recursion", "top c++", just("template <int N> struct S { enum { n = N + S<N - 1>::n }; }; template <> struct S<0> { enum { n }; }; static_assert(S<900>::n == 405450);"), ""},
		{"inheritance", "top c++", series("struct b0 { int x; virtual int f() { return x; } };", "struct b№ : b@ {};", "int g() { return b100().f(); }", 100), ""},
	})
}

// TestExhaustion has the texts that use up a budget, and those that come close to one.
func TestExhaustion(t *testing.T) {
	const complex = "too complex"
	texts := []largeText{
		{"instances", "top c++", just("template <long N, int D> struct A { enum { n = A<2 * N, D - 1>::n + A<2 * N + 1, D - 1>::n }; }; template <long N> struct A<N, 0> { enum { n }; }; A<1, 50> a;"), "the text"},
		{"tentative parsing", "c++", nest("", "a<(", "1", ")>1", "", 60), "too ambiguous"},
		{"macros", "c", series("#define M0 1+\n", "#define M№ M@ M@\n", "M60 1", 60), "macro expansion is too large"},
		{"empty macros", "c", series("#define M0\n", "#define M№ M@ M@\n", "M60 1", 60), "macro expansion is too large"},
		{"macro arguments", "c", nest("#define D(x) x x\n", "D(", "1+", ")", "1", 60), "macro expansion is too large"},
		{"long directive", "c", nest("#define X ", ";", "", "", "", 50_000_000), "too long"},
		{"endless constexpr loop", "top c++", just("constexpr int f() { for (;;); } constexpr int n = f();"), "million instructions"},
		{"many constexpr loops", "top c++", series("constexpr int f() { for (;;); }", "const int n№ = f();", "", 1000), ""},
		{"constexpr tree", "top c++", just("constexpr long f(int n) { return n ? f(n - 1) + f(n - 1) : 1; } int a[f(60)];"), "million instructions"},
		{"variable sizes", "c", nest("int n; ", "sizeof *(char (*)[", "n", "])0", "", 60), complex},
		{"nested lists", "c++", nest("struct S { S(int) {} S(const S &, int) {} }; S s = ", "{", "1", ", 1}", ";", 60), complex},
		{"using directives", "top c++", func() string {
			all := series("", "namespace n№ {} using namespace n№;", "", 30)()
			return series(all, "namespace n№ {"+series("", "using namespace ::n№;", "", 30)()+"}", "int x = y;", 30)()
		}, complex},
		{"constructors of members", "c++", series("struct s0 { char c = 1; };", "struct s№ { s@ a, b; };", "s29 x;", 29), complex},
		{"destructors on every path", "c++", series("struct D { ~D() {} }; int x;", "D d№; if (x) return;", "", 5000), "too large to compile"},
		{"static data", "top c", series("", "char a№[1 << 28] = {[(1 << 28) - 1] = 1};", "", 20), "initialized data is too large"},
		{"lookups from deep within", "c", nest("int x;", "{", strings.Repeat("x;", 1_000_000), "}", "", 4000), complex},
		{"negated conjunctions", "c", nest("int x;", "!(", strings.Repeat("x&&", 90_000)+"x", ")", "", 2000), ""},
		{"longest sum", "c++", nest("double x = 1; ", "x+", "1", "", "", 99_000), ""},
		{"longest member chain", "c", nest("struct s { struct s *n; } *p; p", "->n", "", "", "", 99_000), ""},
		{"longest complex sum", "c", nest("_Complex double z; ", "z+", "1", "", "", 99_000), ""},
		{"most declarations", "c", series("", "int v№;", "", 990_000), complex},
		{"most statements", "c", nest("int x;", "x++;", "", "", "", 990_000), complex},
		{"longest initializer", "c", nest("int a[] = {", "1,", "};", "", "", 1_000_000), ""},
		{"line numbers", "c", nest("int a[] = {", "__LINE__,\n", "};", "", "", 500_000), ""},
	}
	if !*exhaustive {
		texts = texts[:3]
	}
	tryLarge(t, texts)
}
