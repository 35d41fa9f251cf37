package expr

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/testenv"
	"github.com/dbg/dbg/internal/types"
)

var (
	seed  = flag.Uint64("seed", 1, "seed of the random expressions and signatures")
	cases = flag.Int("cases", 100, "random expressions for each CPU; there is one signature for every five")
)

var (
	integerTypes = []string{
		"_Bool", "char", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned",
		"long", "unsigned long", "long long", "unsigned long long", "__int128", "unsigned __int128",
	}
	floatTypes = []string{"float", "double", "long double"}
)

// A generator writes random C.
type generator struct{ *rand.Rand }

func newGenerator(stream uint64) generator { return generator{rand.New(rand.NewPCG(*seed, stream))} }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) integerLiteral() string {
	n := g.Uint64() >> g.IntN(64)
	switch g.IntN(4) {
	case 0:
		return fmt.Sprintf("%#x%s", n, g.pick("", "u", "l", "ull"))
	case 1:
		return fmt.Sprint(n>>1, g.pick("", "", "U", "L"))
	case 2:
		return g.pick("0", "1", "'a'", `'\377'`, "0x7fffffff", "0x80000000", "2147483648", "0xffffffffffffffff", "RED", "BLUE")
	}
	return fmt.Sprint(g.IntN(40))
}

func (g generator) floatLiteral() string {
	return fmt.Sprintf("%d.%de%d%s", g.IntN(1000), g.IntN(1000), g.IntN(9)-4, g.pick("", "f", "L"))
}

// variables declares the objects that expressions read.
func (g generator) variables() string {
	var b strings.Builder
	b.WriteString("enum colour { RED = -2, BLUE = 9 } colour = BLUE;\n")
	for i, t := range integerTypes {
		fmt.Fprintf(&b, "%s i%d = %s%s, j%[2]d = %[5]d;\n", t, i, g.pick("", "-", "~", "(__int128)-77777 * "), g.integerLiteral(), g.IntN(200)-100)
	}
	for i, t := range floatTypes {
		fmt.Fprintf(&b, "%s f%d = %s%s;\n", t, i, g.pick("", "-"), g.floatLiteral())
	}
	return b.String() + `struct { int a : 5; unsigned b : 11; int c : 23; unsigned d : 32; _Bool e : 1; } bits = {-9, 2001, -4000000, 4000000000u, 1};
struct __attribute__((packed)) { char a; int b : 29; long c; unsigned d : 9; short e; } packed = {7, -123456789, 1L << 50, 300, -2};
short table[8] = {3, -1, 400, 1, -5000, 9, 2, -6}, *middle = table + 4;
`
}

func (g generator) integer(depth int) string {
	if depth == 0 {
		return g.pick(g.integerLiteral(), fmt.Sprint(g.pick("i", "j"), g.IntN(len(integerTypes))), fmt.Sprint("j", g.IntN(len(integerTypes))),
			g.pick("bits.", "packed.")+g.pick("a", "b", "c", "d", "e"), g.pick("colour", "*middle", "middle[-2]", "(middle - table)"))
	}
	x, y, t := g.integer(depth-1), g.integer(g.IntN(depth)), g.pick(integerTypes...)
	switch g.IntN(12) {
	case 0:
		return fmt.Sprintf("(%s %s)", g.pick("-", "~", "!", "+"), x)
	case 1:
		return fmt.Sprintf("((%s)%s)", t, g.number(depth-1))
	case 2:
		return fmt.Sprintf("(%s %s (%s & %s))", x, g.pick("<<", ">>"), y, g.pick("7", "31"))
	case 3:
		return fmt.Sprintf("(%s %s %s)", g.number(depth-1), g.pick("<", "<=", ">", ">=", "==", "!=", "&&", "||"), g.number(depth-1))
	case 4:
		return fmt.Sprintf("(%s ? %s : %s)", g.number(depth-1), x, y)
	case 5:
		return fmt.Sprintf("({ %s t = %s; t %s= %s; t%s; })", t, x, g.pick("+", "-", "*", "/", "%", "&", "|", "^"), y, g.pick("", "++", "--"))
	case 6:
		return fmt.Sprintf("({ unsigned long s = 0; for (int k = 0; k < (%s & 15); k++) s = s * 3 + table[k & 7] + %s; s; })", y, x)
	case 7:
		return g.pick("table["+x+" & 7]", "sizeof(+"+x+")")
	}
	return fmt.Sprintf("(%s %s %s)", x, g.pick("+", "-", "*", "/", "%", "&", "|", "^"), y)
}

func (g generator) float(depth int) string {
	if depth == 0 {
		return g.pick(g.floatLiteral(), fmt.Sprint("f", g.IntN(len(floatTypes))))
	}
	switch x, y := g.float(depth-1), g.number(g.IntN(depth)); g.IntN(6) {
	case 0:
		return fmt.Sprintf("((%s)%s)", g.pick(floatTypes...), y)
	case 1:
		return fmt.Sprintf("(%s ? -%s : %s)", g.integer(0), x, y)
	default:
		return fmt.Sprintf("(%s %s %s)", x, g.pick("+", "-", "*", "/"), y)
	}
}

func (g generator) number(depth int) string {
	if g.IntN(4) == 0 {
		return g.float(depth)
	}
	return g.integer(depth)
}

// expressionDriver prints each case's bytes, or "-" for one whose behaviour is
// undefined: the sanitizer traps those, which spares the generator avoiding them.
const expressionDriver = `
#include <float.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
static sigjmp_buf undefined;
static void trapped(int signal) { siglongjmp(undefined, 1); }
static void dump(const void *p, int size) { for (int i = 0; i < size; i++) printf("%02x", ((unsigned char *)p)[i]); puts(""); }
#define CASE(...) if (sigsetjmp(undefined, 1)) puts("-"); else { \
  __auto_type r = +(__VA_ARGS__); \
  if (r != r) puts("-"); else dump(&r, _Generic(r, long double: LDBL_MANT_DIG == 64 ? 10 : 16, default: sizeof r)); }
void cases(void);
void stop(void) {}
int main(void) {
  stop();
  signal(SIGILL, trapped), signal(SIGTRAP, trapped), signal(SIGFPE, trapped);
  cases();
}
`

func TestRandomExpressions(t *testing.T) {
	for i, cpu := range arch.CPUs() {
		t.Run(cpu.Name, func(t *testing.T) {
			g := newGenerator(uint64(i))
			source := expressionDriver + g.variables() + "void cases(void) {\n"
			texts := make([]string, *cases)
			for i := range texts {
				texts[i] = g.number(1 + i%4)
				source += "CASE(" + texts[i] + ")\n"
			}
			cc, emulator := compilerFor(cpu)
			flags := " -g -w -ffp-contract=off -fsanitize=signed-integer-overflow,shift,integer-divide-by-zero,float-cast-overflow -fsanitize-undefined-trap-on-error"
			path := testenv.Build(t, cc+flags, "cases.c", source+"}\n")
			answers := strings.Fields(testenv.Run(t, ".", append(emulator, path)...))
			s, defined := start(t, path), 0
			for i, text := range texts {
				if answers[i] == "-" {
					continue
				}
				defined++
				for _, engine := range []Engine{Interpreter, JIT} {
					if got := s.bytesOf("+("+text+")", engine); got != answers[i] {
						t.Errorf("seed %d, engine %d: %s\n got %s\nwant %s", *seed, engine, text, got, answers[i])
					}
				}
			}
			if defined < len(texts)/2 {
				t.Errorf("only %d of %d cases are defined", defined, len(texts))
			}
		})
	}
}

func (s *subject) bytesOf(text string, engine Engine) string {
	v, err := s.Evaluate(s.t.Context(), s.frame, text, Options{Engine: engine})
	if err != nil {
		return err.Error()
	}
	data, err := v.Bytes()
	s.must(err)
	if b := types.As[*types.Basic](v.Type); b != nil && b.X87 {
		data = data[:x87Size]
	}
	return fmt.Sprintf("%x", data)
}
