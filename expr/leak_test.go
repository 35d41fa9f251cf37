package expr

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/dbg/dbg/internal/testenv"
)

var leakRounds = flag.Int("rounds", 150, "how many times TestNothingLeaks evaluates each text, after as many to warm up")

func startLeaks(t *testing.T) *subject {
	source, err := os.ReadFile("testdata/leaks.cpp")
	if err != nil {
		t.Fatal(err)
	}
	return start(t, testenv.Build(t, "g++ -g", "leaks.cpp", string(source)))
}

// usage is the bytes in use: on the debugger's heap, in its blocks in the program, and on the program's heap.
type usage struct{ debugger, blocks, program int64 }

func (s *subject) usage() usage {
	v, err := s.Evaluate(s.t.Context(), s.frame, "allocated()", Options{})
	s.must(err)
	var u usage
	u.program, err = v.Int()
	s.must(err)
	// The heaps are first fit, so a large block lands above all that is in use.
	for _, allocate := range []func() (uint64, error){
		func() (uint64, error) { return s.process.AllocateCode(s.t.Context(), 256<<10) },
		func() (uint64, error) { return s.process.AllocateData(s.t.Context(), 256<<10) },
	} {
		addr, err := allocate()
		s.must(err)
		s.process.Free(addr)
		u.blocks += int64(addr)
	}
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	u.debugger = int64(stats.HeapAlloc)
	return u
}

// sweepNow forgets the history, and has the next sweep happen early.
func (s *subject) sweepNow() {
	s.history, s.blocks.newCount = history{}, sweepCount
	_, err := s.Evaluate(s.t.Context(), s.frame, "text(1)", Options{})
	s.must(err)
}

func TestNothingLeaks(t *testing.T) {
	s := startLeaks(t)
	for _, tc := range []struct {
		name, text string // # stands for the round
		fails      bool
	}{
		{name: "interpreted", text: "local * # + table[3]"},
		{name: "call", text: "twice(#) + $rbx"},
		{name: "loop", text: "for (int &n : table) n += #"},
		{name: "literal", text: `length("same") + strlen("#")`},
		{name: "lambda", text: "[&](int n) { return twice(n + local); }(#)"},
		{name: "callback", text: "apply([](int n) { return n + 1; }, local + #)"},
		{name: "struct", text: "point(#)"},
		{name: "type", text: "struct S# { int n; } s{#}; s"},
		{name: "temporary", text: `size("long enough to need the heap") + #`},
		{name: "string", text: "text(100 + # * 0)"},
		{name: "destructor", text: "buffer()"},
		{name: "variable", text: "long $v[4] = {#}; $v[0]"},
		{name: "misspelt", text: "loca1 + #", fails: true},
		{name: "fault", text: "twice(*(long *)(# % 64))", fails: true},
		{name: "throw", text: "raise_error()", fails: true},
		{name: "timeout", text: "spin()", fails: true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			opts := Options{}
			if tc.name == "timeout" {
				opts.Timeout = 20 * time.Microsecond
			}
			var at [2]usage
			for phase := range at {
				for i := range *leakRounds {
					text := strings.ReplaceAll(tc.text, "#", fmt.Sprint(phase**leakRounds+i))
					if _, err := s.Evaluate(t.Context(), s.frame, text, opts); (err != nil) != tc.fails {
						t.Fatalf("%s: %v", text, err)
					}
				}
				s.sweepNow()
				at[phase] = s.usage()
			}
			// The least that a round could leak is 32 bytes.
			grown := usage{at[1].debugger - at[0].debugger, at[1].blocks - at[0].blocks, at[1].program - at[0].program}
			if slack := int64(16 * *leakRounds); grown.debugger > slack+64<<10 || max(grown.blocks, -grown.blocks) > slack || grown.program > slack {
				t.Errorf("the second %d rounds added %+v", *leakRounds, grown)
			}
		})
	}
}

func TestSharedCallbacksSeeTheirOwnVariables(t *testing.T) {
	s := startLeaks(t)
	for i := range 3 {
		s.expect(fmt.Sprint("int $k = ", i), "", Auto)
		s.expect("apply([](int n) { return n + $k; }, 10)", fmt.Sprint(10+i), Auto)
		s.expect(fmt.Sprintf("apply([](int n) { return n * %d; }, 10)", i), fmt.Sprint(10*i), Auto)
		s.expect("apply([](int n) { static int calls; return n + ++calls; }, 10)", "11", Auto)
		s.expect(fmt.Sprintf("int by = %d; apply([by](int n) { return n - by; }, 10)", i), fmt.Sprint(10-i), Auto)
	}
}

// record evaluates a text and makes its result the next in the history.
func (s *subject) record(text string) {
	s.t.Helper()
	v, err := s.Evaluate(s.t.Context(), s.frame, text, Options{})
	s.must(err)
	_, err = s.Record(v)
	s.must(err)
}

func TestHistoryCountsWhatResultsOwn(t *testing.T) {
	s := startLeaks(t)
	for range 60 {
		s.record("text(4 << 20)")
	}
	if held := s.usage().program; held > maxHistoryBytes+2*sweepBytes {
		t.Errorf("the program holds %d bytes", held)
	}
	s.expect("$0.size()", "error: $0", Auto)
	s.expect("$50.size() + $50[1000000]", fmt.Sprint(4<<20+'x'), Auto)
}

func TestObjectsInReachAreNotDestroyed(t *testing.T) {
	s := startLeaks(t)
	const large = 1 << 20
	expectHeld := func(what string, before usage, want int64) {
		t.Helper()
		if held := (s.usage().program - before.program) / large; held != want {
			t.Errorf("%s: the program holds %d MiB, want %d", what, held, want)
		}
	}

	before := s.usage()
	s.record("text(1 << 20)")
	alias, err := s.Evaluate(t.Context(), s.frame, "$[7]", Options{})
	s.must(err)
	s.sweepNow()
	expectHeld("a part is held", before, 1)
	runtime.KeepAlive(alias)
	s.sweepNow()
	expectHeld("nothing is held", before, 0)

	s.record("text(1 << 20)")
	s.expect("(void)(title = $.c_str())", "", Auto)
	s.expect("long $n = 7; long *$p = &$n", "", Auto)
	s.expect("long $n = 8", "", Auto)
	s.sweepNow()
	expectHeld("the program has its address", before, 1)
	s.expect("twice(0) + *$p", "7", Auto)

	// Once the program has run, a destructor of its own may use what is gone.
	before = s.usage()
	s.record("Buffer{(char *)malloc(2 << 20)}")
	s.record("Entry{{text(4 << 20)}}")
	stop, err := s.process.Continue(t.Context())
	s.must(err)
	s.frame, err = stop.Thread.Frame(1)
	s.must(err)
	s.sweepNow()
	expectHeld("the program has run", before, 2)
}
