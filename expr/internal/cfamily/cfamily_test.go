package cfamily

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/testenv"
	"github.com/dbg/dbg/internal/types"
)

// emptyProgram is a program that has no names and no memory. The end-to-end tests use real ones.
type emptyProgram struct{ plugin.Scope }

func (emptyProgram) Local(string) *plugin.Symbol            { return nil }
func (emptyProgram) Lookup(string, string) []*plugin.Symbol { return nil }
func (emptyProgram) InFile(string, string) []*plugin.Symbol { return nil }
func (emptyProgram) Tag(string) types.Type                  { return nil }
func (emptyProgram) Context() plugin.Context                { return plugin.Context{} }
func (emptyProgram) Usings() []string                       { return nil }
func (emptyProgram) HasLink(name string) bool               { return name == "__gxx_personality_v0" }
func (emptyProgram) Macro(string) (plugin.Macro, bool)      { return plugin.Macro{}, false }
func (emptyProgram) Suggest(string) string                  { return "" }
func (emptyProgram) ReadMemory([]byte, uint64) (int, error) { return 0, errors.New("no memory") }
func (emptyProgram) WriteMemory([]byte, uint64) error       { return errors.New("no memory") }

func (emptyProgram) Declare(name string, t types.Type) *plugin.Symbol {
	return &plugin.Symbol{Name: name, Link: name, Type: t}
}

func compile(mode plugin.Mode, dialect, file, text string) (*plugin.Unit, error) {
	return New().Compile(context.Background(), &plugin.Request{
		Mode: mode, Dialect: dialect, File: file, Text: text, CPU: arch.X86_64, Scope: emptyProgram{},
	})
}

var caseName = regexp.MustCompile(`(?m)^long (t_\w+)\(`)

// TestAgainstGCC runs each function t_NAME of the files in testdata, compiled by us and by gcc.
func TestAgainstGCC(t *testing.T) {
	files, err := filepath.Glob("testdata/*.c*")
	if err != nil || len(files) == 0 {
		t.Fatal("no test programs", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			source, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			dialect, compiler, driver := "c", "gcc -w -fno-trapping-math", "\nint printf(const char *, ...);\nint main(void) {\n"
			if strings.HasSuffix(file, ".cpp") {
				dialect, compiler, driver = "c++", "g++ -w -std=c++20", "\nextern \"C\""+driver
			}
			cases := caseName.FindAllStringSubmatch(string(source), -1)
			for _, c := range cases {
				driver += fmt.Sprintf("printf(\"%%ld \", %s());\n", c[1])
			}
			want := strings.Fields(testenv.Run(t, ".", testenv.Build(t, compiler, filepath.Base(file), string(source)+driver+"}\n")))

			unit, err := compile(plugin.TopLevel, dialect, file, string(source))
			if err != nil {
				t.Fatal(err)
			}
			for _, s := range unit.Module.Symbols {
				if strings.HasPrefix(s.Name, "$#") { // a persistent variable, which the engine would supply
					unit.Module.NewData(s.Name, ir.Private, &ir.Data{Size: 64, Align: 16})
				}
			}
			if err := ir.Verify(unit.Module); err != nil {
				t.Fatal(err)
			}
			machine := ir.Interp{Memory: emptyProgram{}, Budget: 1 << 24}
			if entry := unit.Module.Lookup(plugin.EntryName); entry != nil {
				if _, err := machine.Call(t.Context(), entry.Func, ir.Bits{}); err != nil {
					t.Fatal(err)
				}
			}
			for i, c := range cases {
				got, err := machine.Call(t.Context(), unit.Module.Lookup(c[1]).Func)
				if err != nil || fmt.Sprint(int64(got.Lo)) != want[i] {
					t.Errorf("%s() = %d, %v; gcc gives %s", c[1], int64(got.Lo), err, want[i])
				}
			}
		})
	}
}

// TestErrors reads lines of the form: dialect or "top" dialect | text | part of the message.
func TestErrors(t *testing.T) {
	table, err := os.ReadFile("testdata/errors.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		columns := strings.Split(strings.TrimSpace(line), " | ")
		if _, err := compileAs(columns[0], columns[1]); err == nil || !strings.Contains(err.Error(), columns[2]) {
			t.Errorf("%s\ngot  %v\nwant %s", columns[1], err, columns[2])
		}
	}
}

func TestErrorPointsAtOperand(t *testing.T) {
	_, err := compile(plugin.Expression, "c", "", "int count = 1; 2 * (cuont + 1)")
	want := "use of undeclared identifier 'cuont'; did you mean 'count'?\n" +
		"    int count = 1; 2 * (cuont + 1)\n" +
		"                        ^"
	if err == nil || err.Error() != want {
		t.Errorf("got\n%v\nwant\n%s", err, want)
	}
}

func BenchmarkCompile(b *testing.B) {
	language := New()
	for _, dialect := range []string{"c", "c++"} {
		b.Run(dialect, func(b *testing.B) {
			b.ReportAllocs()
			req := &plugin.Request{Dialect: dialect, Text: "*(int *)4096 * 2 + 1", CPU: arch.X86_64, Scope: emptyProgram{}}
			for b.Loop() {
				if _, err := language.Compile(b.Context(), req); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestOrdinaryEncodings(t *testing.T) {
	const text = "\uFEFF#define N \\\r\n\t2\r\n// caf\xe9\r\n_Static_assert(sizeof \"\xe9\" == N && sizeof R\"(a\r\n)\" == 3, \"\");\r\n"
	if _, err := compile(plugin.TopLevel, "c", "latin1.c", text); err != nil {
		t.Error(err)
	}
}

func TestErrorsHoldNoControlCharacters(t *testing.T) {
	for _, text := range []string{
		"#error \"\x1b[2J\"", "#include \"\x1b]0;x\a\"", `_Static_assert(0, "\e[2J\r\x9b");`, "a\u009b2J + 1", "\x1b", "1 +\t\"\b\" \"\x00\" x", "L\"\xe9\"",
	} {
		_, err := compile(plugin.TopLevel, "c", "\x1b[1m.c", text)
		raw := func(r rune) bool { return unicode.IsControl(r) && r != '\n' }
		if err == nil || !utf8.ValidString(err.Error()) || strings.ContainsFunc(err.Error(), raw) {
			t.Errorf("%q gives %q", text, err)
		}
	}
}
