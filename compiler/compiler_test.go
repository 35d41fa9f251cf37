package compiler

import (
	"context"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

// TestPrograms runs each file of testdata/run, whose "want" comment lists the words that it stores.
func TestPrograms(t *testing.T) {
	files, _ := filepath.Glob("testdata/run/*.ir")
	if len(files) == 0 {
		t.Fatal("no programs")
	}
	onEachCPU(t, func(t *testing.T, p platform) {
		d := p.driver(t, "gcc", "driver.c", "")
		for _, file := range files {
			// RISC-V has no 16-byte atomics, and no g++ among the test packages.
			if p.CPU == arch.RISCV64 && (strings.Contains(file, "exceptions") || strings.Contains(file, "atomics16")) {
				continue
			}
			d := d
			if strings.Contains(file, "exceptions") {
				d = p.driver(t, "g++", "driver.cpp", `extern "C" void toss() { throw 42; }`)
			}
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			want := strings.Fields(regexp.MustCompile(`; want (.*)`).FindStringSubmatch(string(text))[1])
			m := parse(t, string(text))
			got := d.run(t, p.generate(t, m), m.Lookup("entry"), make([]byte, 8*len(want)))
			for i, word := range want {
				if n, err := strconv.ParseUint(word, 0, 64); err != nil || binary.LittleEndian.Uint64(got[8*i:]) != n {
					t.Errorf("%s: word %d is %#x, want %s", file, i, binary.LittleEndian.Uint64(got[8*i:]), word)
				}
			}
		}
	})
}

func TestFailuresAreIllegalInstructions(t *testing.T) {
	onEachCPU(t, func(t *testing.T, p platform) {
		d := p.driver(t, "gcc", "driver.c", "")
		for body, message := range map[string]string{
			"%1 = load i32 %0\n %2 = urem i32 7, %1\n return":   "division by zero",
			"%1 = load i128 %0\n %2 = sdiv i128 7, %1\n return": "division by zero",
			`fail "index %d" %0`:                                "index %d",
		} {
			m := parse(t, "exported func void @entry(i64 %0) {\nb0:\n"+body+"\n}")
			o := p.generate(t, m)
			pc := binary.LittleEndian.Uint64(d.run(t, o, m.Lookup("entry"), make([]byte, 16)))
			i := slices.IndexFunc(o.Failures, func(f Failure) bool { return codeBase+uint64(f.Offset) == pc })
			if i < 0 || o.Failures[i].Message != message || len(o.Failures[i].Args) != strings.Count(message, "%") {
				t.Errorf("%q stopped at %#x; failures: %v", body, pc, o.Failures)
			}
		}
	})
}

// TestLongBranches puts more code under a test of one bit than any short branch can skip.
func TestLongBranches(t *testing.T) {
	onEachCPU(t, func(t *testing.T, p platform) {
		m := new(ir.Module)
		f := m.NewFunc("entry", ir.Exported, signature(ir.Void, ir.Ptr))
		b := ir.NewBuilder(f)
		loop, done := b.NewBlock(), b.NewBlock()
		b.Jump(loop)
		b.SetBlock(loop)
		var sum *ir.Value
		const adds = 4097
		for range adds {
			sum = b.Offset(b.Load(ir.I64, f.Params[0]), 1)
			b.Store(f.Params[0], sum)
		}
		b.Branch(b.Cmp(ir.Eq, b.Binary(ir.OpAnd, sum, b.Int(ir.I64, 4)), b.Int(ir.I64, 0)), loop, done)
		b.SetBlock(done)
		b.Return(nil)
		got := p.driver(t, "gcc", "driver.c", "").run(t, p.generate(t, m), f.Sym, make([]byte, 8))
		if n := binary.LittleEndian.Uint64(got); n != 4*adds {
			t.Errorf("sum = %d, want %d", n, 4*adds)
		}
	})
}

func TestFeatures(t *testing.T) {
	for list, want := range map[string]string{
		"":                     "16",
		"+avx2":                "32",
		"+avx2 -avx":           "16",
		"-avx +avx2":           "32",
		"+avx2 -bmi2":          "32",
		"+avx2 -sse4.1 +avx":   "16",
		"+avx2 +no-such-thing": "unknown feature 'no-such-thing' for x86_64",
		"+neon":                "unknown feature 'neon'",
		"avx2":                 "write +avx2 or -avx2",
	} {
		mach, err := Target{arch.X86_64, strings.Fields(list)}.machine()
		got := strconv.Itoa(mach.VectorBytes())
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", list, got, want)
		}
	}
}

func TestLinkNamesUndefinedSymbol(t *testing.T) {
	o, err := Compile(t.Context(), parse(t, "extern @missing\nexported func void @f() {\nb0:\n call void @missing()\n return\n}"), Target{CPU: arch.X86_64}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if err := o.Link(codeBase, dataBase); err == nil || err.Error() != "undefined symbol 'missing'" {
		t.Errorf("Link = %v", err)
	}
}

// A fuse is a context that ends after it has been consulted a number of times.
type fuse struct {
	context.Context
	left *int
}

func (f fuse) Err() error {
	if *f.left--; *f.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestCompileStopsWithItsContext(t *testing.T) {
	m, stops := parse(t, smallExpression), 0
	for ; ; stops++ {
		_, err := Compile(fuse{context.Background(), new(stops)}, m.Clone(), benchTarget, Options{})
		if err == nil {
			break
		}
		if !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
	if stops < 20 { // one for each pass, and for each value in the back end
		t.Errorf("the compiler can be stopped at only %d points", stops)
	}
}
