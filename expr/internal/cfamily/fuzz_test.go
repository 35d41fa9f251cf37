package cfamily

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/internal/ir"
)

var (
	mutants = flag.Int("mutants", 25, "how many damaged copies of each test program to compile")
	seed    = flag.Uint64("seed", 1, "of the damage")
)

// TestDamagedPrograms swaps tokens of the test programs for others of their kind, which
// mostly still parses. Each result must get an error or valid IR, and never a panic.
func TestDamagedPrograms(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.c*")
	random := rand.New(rand.NewPCG(*seed, 0))
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		text, dialect := string(source), "c"
		if strings.HasSuffix(file, ".cpp") {
			dialect = "c++"
		}
		tokens := token.Scan(&token.File{Text: text}, token.CXX)
		isWord := func(t token.Token) bool { return t.Kind >= token.Ident && t.Kind <= token.String }
		tokens = slices.DeleteFunc(tokens, func(t token.Token) bool { return !isWord(t) && t.Kind < token.Inc })
		for range *mutants {
			old, replacement := tokens[random.IntN(len(tokens))], tokens[random.IntN(len(tokens))]
			for isWord(replacement) != isWord(old) {
				replacement = tokens[random.IntN(len(tokens))]
			}
			damaged := text[:old.Pos.Offset] + " " + replacement.Text + " " + text[old.Pos.Offset+len(old.Text):]
			if fault := faultIn("top "+dialect, damaged); fault != nil {
				t.Errorf("%s:%d:%d: with %s for %s: %v", file, old.Pos.Line(), old.Pos.Column(), replacement.Text, old.Text, fault)
			}
		}
	}
}

// faultIn returns what goes wrong in the compiler itself, if anything.
func faultIn(language, text string) (fault any) {
	defer func() {
		if r := recover(); r != nil {
			fault = []any{r, string(debug.Stack())}
		}
	}()
	unit, err := compileAs(language, text)
	if err != nil || unit.Module == nil {
		return nil
	}
	return ir.Verify(unit.Module)
}

// FuzzCompile takes any text through all stages, in both dialects and modes.
func FuzzCompile(f *testing.F) {
	for _, seed := range []string{
		"#define F(a, ...) a##1 + sizeof #__VA_ARGS__ __VA_OPT__(- 1)\n#if defined F && 1 << 2 > 'a'\n#else\nint x = F(2, b);\n#endif",
		"struct s { int a : 3; char b[2][2]; union { long l; }; } v = {.b = {[0 ... 1] = \"a\"}, 7}; enum { e = sizeof v };",
		"int n = 2, a[n]; for (int i = 0; i < n; i++) switch (i) { case 0 ... 1: goto l; default: l: a[i] = ({ i ?: 1.5L; }); } *a@2",
		"_Complex float z = 1 / (2 + 3i); _Atomic int k; k += __builtin_add_overflow(1, 2, (long *)8) + _Generic(z, default: L'x');",
		"template <class T, int... N> struct S { T v{}; virtual ~S() {} constexpr auto f() const { return (v + ... + N); } }; S<int, 1> s;",
		"struct A { int x = 1; operator bool() const { return x; } auto operator<=>(const A &) const = default; } a; a < A{2} && (1 <=> 2.) < 0",
		"int k; auto f = [&, j = 2](auto... x) mutable { return (j + ... + x) + k; }; try { delete[] new int[f(1, 2)]; } catch (...) { throw; }",
		"namespace n { struct B { int m; int f(int = 1); }; enum class E : char { a }; } using namespace n; int B::*p = &B::m; auto [q] = B{};",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "include") {
			return // It would read this machine's files.
		}
		for _, language := range []string{"c", "c++", "top c", "top c++"} {
			if fault := faultIn(language, text); fault != nil {
				t.Fatalf("%s: %v", language, fault)
			}
		}
	})
}
