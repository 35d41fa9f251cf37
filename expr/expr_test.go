package expr

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/testenv"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

const demo = `
#include <errno.h>
#include <pthread.h>
struct node { long value; struct node *next; union { int tag; char mark; }; };
int table[4] = {10, 20, 30, 40};
const char *title = "start";
__thread int mine = 5;
long twice(long n) { return 2 * n; }
int in_thread(void *(*f)(void *)) { pthread_t t; void *r; pthread_create(&t, 0, f, 0); pthread_join(t, &r); return (long)r; }
void stop(void) {}
int main(void) {
  struct node tail = {7}, head = {3, &tail};
  mine = 6, errno = 9;
  stop();
  return head.value;
}`

func buildDemo(t testing.TB) string { return testenv.Build(t, "gcc -g -pthread", "demo.c", demo) }

func TestEngines(t *testing.T) {
	s := start(t, buildDemo(t))
	for _, engine := range []Engine{Auto, Interpreter, JIT} {
		for _, tc := range [][2]string{
			{"head.next->value * table[1]", "140"},
			{"long s = 0; for (int i = 0; i < 100000; i++) s += table[i & 3]; s", "2500000"},
			{"table[0] = 0; for (int i = 0; i < 30000; i++) table[0]++; table[0] -= 29990", "10"},
			{"mine * 10 + errno", "69"},
			{"$rbx = 41; $ebx + 1", "42"},
			{"&$rbx", "error: has no address"},
			{`*(table[0] ? "yes" : "no")`, "121"},
			{"1 / (table[0] - 10)", "error: division by zero"},
			{"(-2147483638 - table[0]) / (9 - table[0])", "-2147483648"},
			{"(-9223372036854775798L - table[0]) % (9 - table[0])", "0"},
			{"long n = 1000000000000; char a[n]; a[0]", "error: an array of 1000000000000 bytes"},
			{"long n = 1L << 62; long a[n][n]; a[0][0]", "error: does not fit on the stack"},
			{"tail.next->value + 1", "error: 0x0"},
			{"haed.value", "error: did you mean 'head'"},
		} {
			s.expect(tc[0], tc[1], engine)
		}
	}
	s.expect("twice(2)", "error: interpreter cannot call", Interpreter)
}

func TestReadOnly(t *testing.T) {
	s := start(t, buildDemo(t))
	for text, allowed := range map[string]bool{
		"table[1] * 2": true, "head": true, "int n = 0; for (struct node *p = &head; p; p = p->next) n++; n": true,
		"table[1]++": false, "twice(1)": false, "*&head.next = 0": false,
	} {
		if _, err := s.Evaluate(t.Context(), s.frame, text, Options{ReadOnly: true}); (err == nil) != allowed {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestFileMayMentionMissingFunctions(t *testing.T) {
	s := start(t, buildDemo(t))
	text := "int absent(int); int pick(int n) { return n ? absent(n) : 7; }"
	s.must(s.Define(t.Context(), s.frame, Source{Text: text, File: "pick.c"}, Options{}))
	s.expect("pick(0)", "7", Auto)
	s.expect("pick(1)", "error: 'absent' is not defined", Auto)
}

func TestEscapingAddressesStayValid(t *testing.T) {
	s := start(t, buildDemo(t))
	s.expect(`(void)(title = "kept")`, "", Auto)
	s.expect("static int counter = 8; int *$p = &counter", "", Auto)
	s.expect("int $n = 3; int *$q = &$n", "", Auto)
	for i := range 20 {
		s.expect(fmt.Sprintf(`(long)strlen("%s") + twice(0)`, strings.Repeat("x", i)), fmt.Sprint(i), Auto)
	}
	s.expect("title[1] + *$p + ++*$q + $n", "117", Auto)
}

func TestStateSurvivesRuns(t *testing.T) {
	s := open(t, buildDemo(t))
	s.expect("table[2] + sizeof(struct node)", "54", Auto)
	s.expect("table[2] = 1", "error: no process", Auto)
	s.expect("twice(1)", "error: no process", Auto)
	s.expect("int $n = 4", "", Auto)
	s.define("int calls = 1; long quad(long n) { calls++; return twice(twice(n)); }")
	for _, want := range []string{"22", "26"} {
		s.launch()
		s.expect("long r = quad(++$n); r + calls", want, Auto)
	}
	s.define("long old(void) { return quad(1); }")
	s.define("long quad(long n) { return -n; }")
	s.launch()
	s.expect("old() * 10 + quad(1)", "39", Auto)
}

func TestDefinitionsAreInterpretedWithNoProcess(t *testing.T) {
	s := open(t, buildDemo(t))
	s.define("int calls; int at(int i) { calls++; return table[i] + \"abcd\"[i]; }")
	s.define("int sum(int n) { return n ? at(n - 1) + sum(n - 1) : 0; }")
	s.expect("sum(4)", "494", Auto)
	s.expect("sum(2); calls", "6", Auto)
	s.define("long outside(void) { return twice(1); }")
	s.expect("outside()", "error: no process", Auto)
	s.launch()
	s.expect("sum(1) + outside() + calls", "110", Auto)
}

func TestDefinitionsFollowTheirThread(t *testing.T) {
	s := start(t, buildDemo(t))
	s.define("void *peek(void *unused) { errno = 2; return (void *)(long)(mine * 10 + errno); }")
	s.expect("in_thread(peek)", "52", Auto)
	s.expect("(long)peek(0)", "62", Auto)
}

func TestFailedTextDeclaresNothing(t *testing.T) {
	s := start(t, buildDemo(t))
	s.expect("int $n = 1", "", Auto)
	s.expect("long $n = *(long *)0", "error: 0x0", Auto)
	s.expect("$n + sizeof $n", "5", Auto)
	if err := s.Define(t.Context(), s.frame, Source{Text: "int absent(void); int broken(void) { return absent(); }"}, Options{}); err == nil {
		t.Error("a definition that cannot be linked was accepted")
	}
	s.expect("broken()", "error: broken", Auto)
}

func TestHistoryIsBounded(t *testing.T) {
	s := open(t, buildDemo(t))
	for i := range maxResults + 5 {
		_, err := s.Record(value.FromUint(nil, types.Long, uint64(i)))
		s.must(err)
	}
	s.expect("$5 + $", fmt.Sprint(5+maxResults+4), Auto)
	s.expect("$4", "error: $4", Auto)

	v, err := s.Evaluate(t.Context(), nil, `"text" + 1`, Options{})
	s.must(err)
	_, err = s.Record(v)
	s.must(err)
	s.expect(`"other"[0] + *$`, "error: which is gone", Auto)
}

func TestResultsHaveTheAddressOfTheirOriginal(t *testing.T) {
	s := start(t, buildDemo(t))
	s.record("tail")
	s.record("head")
	for _, engine := range []Engine{Interpreter, JIT} {
		s.expect("($1.next == &$0) + 2 * (&$1 == &head) + 4 * (&$0 == &head)", "3", engine)
		s.expect("(char *)&$0.next - (char *)$1.next", "8", engine)
	}
}

func TestComplete(t *testing.T) {
	s := start(t, buildDemo(t))
	for text, want := range map[string][]string{
		"1 + hea":               {"head"},
		"twice(head.next->":     {"mark", "next", "tag", "value"},
		"2*(&head)[table[0]].v": {"value"},
		"$rb":                   {"$rbp", "$rbx"},
		"table.":                nil,
	} {
		_, got := s.Complete(t.Context(), s.frame, text, Options{})
		if text == "1 + hea" {
			got = got[:min(1, len(got))] // the C library has more
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

// optimized has variables in registers, in pieces and nowhere. clang describes
// the pieces of the structures, and gcc the pointer that it removes.
const optimized = `
#define APART __attribute__((noinline))
struct span { long low, high; };
volatile long source = 31, sink;
APART void stop(void) { __asm__ volatile("" ::: "memory", "rdi", "rsi", "rdx", "rcx", "rax", "r8", "r9", "r10", "r11"); }
APART long total(struct span s) { return s.low + s.high; }
APART long bump(long *p) { return ++*p; }
static inline long inner(const long *through, long kept) {
  struct span whole = {source + 1, source + 2}, half = {source + 3, source + 4};
  long fixed = 3, lost = source;
  sink = lost + half.low;
  __asm__ volatile("" : "+r"(kept), "+r"(whole.low), "+r"(whole.high), "+r"(half.high));
  stop();
  return *through + whole.low * whole.high + half.high + kept * fixed;
}
int main(void) {
  long pointee = source;
  return inner(&pointee, source + 5) & 1;
}`

func TestVariablesOutsideMemory(t *testing.T) {
	for cc, cases := range map[string][][2]string{
		"gcc": {
			{"*through + kept", "67"},
			{"through[1] + 1", "error: optimized out"},
			{"through + 1", "error: optimized out"},
		},
		"clang-19": {
			{"whole.high + half.high + fixed", "71"},
			{"half.high", "35"},
			{"struct span copy = whole; copy.low", "32"},
			{"whole.high = whole.low + 5; whole.high - 4", "33"},
			{"whole.high = 33", "33"},
			{"lost + 1", "error: 'lost': optimized out"},
			{"half.low + 1", "error: optimized out"},
			{"&kept", "error: 'kept' has no address"},
			{"(char *)&sink - (char *)&kept", "error: 'kept' has no address"},
			{"(long)&whole % 16", "error: 'whole' has no address"},
			{"&whole.high - &whole.low + (&kept != 0) + (&whole.high)[-1] - *(&whole.high - 1)", "2"},
			{"long n = 0; for (long *p = &whole.low; p <= &whole.high; p++) n++; n", "2"},
			{"fixed = 4", "error: cannot assign"},
			{"(&kept)[1] + 1", "error: beyond 'kept'"},
		},
	} {
		s := start(t, testenv.Build(t, cc+" -g -O2", "optimized.c", optimized))
		for _, tc := range cases {
			s.expect(tc[0], tc[1], Interpreter)
			s.expect(tc[0], tc[1], JIT)
		}
		s.expect("bump(&kept)", "37", Auto)
		s.expect("kept", "37", Auto)
		if s.expect("total(half)", "error: optimized out", Auto); cc != "gcc" {
			s.expect("total(whole)", "65", Auto)
		}
	}
}

func BenchmarkEvaluate(b *testing.B) {
	s := start(b, buildDemo(b))
	for name, format := range map[string]string{"interpreted": "head.next->value * %d + tail.value", "call": "twice(%d) + head.value"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				v, err := s.Evaluate(b.Context(), s.frame, fmt.Sprintf(format, i), Options{})
				s.must(err)
				_, err = s.Record(v)
				s.must(err)
			}
		})
	}
}
