package macro

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dbg/dbg/expr/internal/parser"
	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/internal/arch"
)

func expandFile(t testing.TB, cpu *arch.CPU, name, text string) ([]token.Token, error) {
	req := &plugin.Request{Mode: plugin.TopLevel, CPU: cpu, File: name}
	return Expand(t.Context(), &token.File{Name: name, Text: text}, token.C, req, NewTable())
}

func texts(tokens []token.Token) string {
	var words []string
	for _, t := range tokens {
		words = append(words, t.Text)
	}
	return strings.Join(words, " ")
}

func TestAgreesWithGCC(t *testing.T) {
	for name, text := range map[string]string{
		"self reference":  "#define a a + b\n#define b a * 2\na; b",
		"late call":       "#define f(x) x + g\n#define g(x) x * f\nf(1)(2)(3) f g (4)",
		"painted":         "#define id(x) x\n#define z z[0]\nid(id(z)) id(id)(1)",
		"stringize":       "#define s(x) #x\n#define xs(x) s(x)\n#define N 4\ns( a  +\n\"b\\n\" '\\'' ) xs(N-N) s() xs(-N)",
		"paste":           "#define j(a,b,c) a##b##c\n#define N 1\nj(1,2,3) j(,N,) j(x,,y) j(,,) j(<,<,=) j(a b,c d,e)",
		"variadic":        "#define p(f,...) q(f,##__VA_ARGS__)\n#define n(a...) #a a\np(1) p(1,2,3) n(1, (2,3))",
		"va_opt":          "#define o(a,...) a __VA_OPT__(+ f(__VA_ARGS__))\n#define E\no(1) o(1,2) o(1,E)",
		"arithmetic":      "#if -1 < 0u || 0 && 1/0\nno\n#elif (2 ? 'a' : 1/0) == 97 && -7/2 == -3 && -8>>1 == -4 && ~0 == -1\nyes\n#else\nno\n#endif",
		"defined":         "#define A\n#define B defined(A)\n#if B && !defined C && __has_include(<stdio.h>)\nyes\n#endif",
		"skipped text":    "#if 0\ndon't\n#if 1\n#error no\n#endif\n#else\nyes\n#endif",
		"splices":         "#define lo\\\nng 1 /* a\nb */ + \\\r\n2\nlong __LINE__",
		"line":            "#line 40 \"other.c\"\n__LINE__ __FILE__ __COUNTER__ __COUNTER__",
		"push_macro":      "#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA",
		"call over lines": "#define f(a,b) b a\nf\n(1,\n#ifdef f\n2\n#endif\n)",
	} {
		t.Run(name, func(t *testing.T) {
			gcc := exec.Command("gcc", "-E", "-P", "-w", "-xc", "-")
			gcc.Stdin = strings.NewReader(text + "\n")
			out, err := gcc.Output()
			if err != nil {
				t.Fatal(err)
			}
			tokens, err := expandFile(t, arch.X86_64, "test.c", text)
			if got, want := texts(tokens), texts(token.Scan(&token.File{Text: string(out)}, token.C)); err != nil || got != want {
				t.Errorf("got  %s (%v)\nwant %s", got, err, want)
			}
		})
	}
}

func TestErrors(t *testing.T) {
	bomb := "#define m0 x\n"
	for i := range 60 {
		bomb += fmt.Sprintf("#define m%d m%d m%[2]d\n", i+1, i)
	}
	self := filepath.Join(t.TempDir(), "self.h")
	if err := os.WriteFile(self, []byte(`#include "self.h"`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct{ text, want string }{
		{bomb + "m60", "too large"},
		{"#define c(a) a##a\n#define d(a) c(a)\n" + strings.Repeat("d(", 60) + "x" + strings.Repeat(")", 60), "too large"},
		{"#define f(x) x\n" + strings.Repeat("f(", 1100) + strings.Repeat(")", 1100), "nested too deeply"},
		{"#if " + strings.Repeat("(", 200_000), "nested too deeply"},
		{`#include "` + self + `"`, "nested too deeply"},
		{"#include </dev/zero>", "cannot find the header"},
		{"#if 1\n", "no #endif"},
		{"#else\n", "no #if"},
		{"#if 1/0\n#endif", "division by zero"},
		{"#define f(a,b) a\nf(1)", "takes 2 arguments, not 1"},
		{"#define j(a,b) a##b\nj(+,-)", "does not make a token"},
		{"\n#error stop here", "test.c:2:2: #error stop here"},
	} {
		if _, err := expandFile(t, arch.X86_64, "test.c", tc.text); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%.50q: error %.200v, want %q", tc.text, err, tc.want)
		}
	}
}

func TestSystemHeadersParse(t *testing.T) {
	text := "#define _GNU_SOURCE\n"
	for name := range strings.FieldsSeq(`assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp
		signal stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib stdnoreturn string tgmath threads time uchar wchar
		wctype dirent dlfcn elf fcntl link netdb poll pthread regex sched semaphore termios ucontext unistd arpa/inet
		netinet/tcp sys/epoll sys/ioctl sys/mman sys/queue sys/resource sys/socket sys/stat sys/syscall sys/wait`) {
		text += "#include <" + name + ".h>\n"
	}
	for _, cpu := range arch.CPUs() {
		tokens, err := expandFile(t, cpu, "test.c", text)
		if err != nil {
			t.Fatalf("%s: %v", cpu, err)
		}
		decls, err := parser.File(tokens, token.C, func(*syntax.Name) syntax.NameKind { return syntax.UnknownName })
		if err != nil || len(decls) < 3000 {
			t.Errorf("%s: %d declarations, %v", cpu, len(decls), err)
		}
	}
}

func FuzzExpand(f *testing.F) {
	f.Add("#define f(a,...) #a a##__VA_ARGS__ __VA_OPT__(x)\n#if defined f && 1<<2\nf(1,2)\n#endif")
	f.Add("#pragma pack(push,1)\n_Pragma(\"once\")\n#line 3")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "include") {
			return // it would read this machine's files
		}
		if tokens, err := expandFile(t, arch.X86_64, "test.c", text); err == nil && tokens[len(tokens)-1].Kind != token.EOF {
			t.Error("the tokens do not end with EOF")
		}
	})
}
