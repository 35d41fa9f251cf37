package reader

import (
	"bytes"
	std "debug/dwarf"
	"debug/elf"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/internal/debuginfo"
	"github.com/dbg/dbg/internal/testenv"
)

const python = "/usr/bin/python3.11d"

func open(t testing.TB, name string) *File {
	t.Helper()
	f, err := Open(name, &Config{Warn: func(text string) { t.Errorf("warning: %s", text) }})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

func standard(t testing.TB, name string) *std.Data {
	t.Helper()
	f, err := elf.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	data, err := f.DWARF()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// TestEqualsStandardLibrary compares every entry, attribute, range and line row of a large program.
func TestEqualsStandardLibrary(t *testing.T) {
	f, oracle := open(t, python), standard(t, python)
	reader, entries, rows := oracle.Reader(), 0, 0
	next := func(got die.Entry) *std.Entry {
		want, err := reader.Next()
		for err == nil && want != nil && want.Tag == 0 {
			want, err = reader.Next()
		}
		if err != nil || want == nil {
			t.Fatalf("debug/dwarf ends before entry %d: %v", entries, err)
		}
		if entries++; !sameEntry(oracle, got, want) {
			t.Fatalf("the entry at %#x differs from %+v", want.Offset, want)
		}
		return want
	}
	for u := range f.debug().Units() {
		rows += compareLines(t, f.unit(u), oracle, next(u.Root()))
		for w := u.Root().Walk(); w.Next(); {
			next(w.Entry)
		}
	}
	for {
		if extra, _ := reader.Next(); extra == nil {
			break
		} else if extra.Tag != 0 {
			t.Fatalf("the entry at %#x was not read", extra.Offset)
		}
	}
	if entries < 500_000 || rows < 300_000 {
		t.Errorf("only %d entries and %d rows were compared", entries, rows)
	}
}

func sectionOffset(e die.Entry) std.Offset { return std.Offset(e.Unit.Offset) + std.Offset(e.Offset) }

func sameEntry(oracle *std.Data, got die.Entry, want *std.Entry) bool {
	n := 0
	for attr, v := range got.Attrs() {
		if n == len(want.Field) || attr != want.Field[n].Attr || !sameValue(v, want.Field[n].Val) || !sameValue(got.Attr(attr), want.Field[n].Val) {
			return false
		}
		n++
	}
	if got.HasCode() {
		ranges, _ := oracle.Ranges(want)
		for r := range got.Ranges() {
			if len(ranges) == 0 || ranges[0] != [2]uint64{r.Low, r.High} {
				return false
			}
			ranges = ranges[1:]
		}
		if len(ranges) != 0 {
			return false
		}
	}
	return n == len(want.Field) && got.Tag() == want.Tag && got.HasChildren() == want.Children && sectionOffset(got) == want.Offset
}

func sameValue(v die.Value, want any) bool {
	switch want := want.(type) {
	case string:
		return v.String() == want
	case bool:
		return v.Flag() == want
	case int64:
		return int64(v.Uint()) == want
	case uint64:
		addr, ok := v.Address()
		return ok && addr == want
	case std.Offset:
		return !v.Entry().Valid() && v.IsLocal() || sectionOffset(v.Entry()) == want // A sibling may be a list's end.
	case []byte:
		return bytes.Equal(v.Constant(0), want)
	}
	return false
}

func compareLines(t *testing.T, u *unit, oracle *std.Data, root *std.Entry) int {
	rows, err := u.lineProgram().Run()
	lines, oracleErr := oracle.LineReader(root)
	if err != nil || oracleErr != nil {
		t.Fatal(err, oracleErr)
	}
	var want std.LineEntry
	for i, got := range rows {
		if err := lines.Next(&want); err != nil {
			t.Fatalf("unit %#x, row %d: %v", root.Offset, i, err)
		}
		// debug/dwarf leaves a relative directory as it is.
		sameFile := strings.HasSuffix(u.position(got).File, strings.TrimLeft(path.Clean(want.File.Name), "./"))
		if got.Address != want.Address || int(got.Line) != want.Line || int(got.Column) != want.Column || !sameFile ||
			got.Statement != want.IsStmt || got.Body != want.PrologueEnd || got.End != want.EndSequence {
			t.Fatalf("unit %#x, row %d: got %+v in %s, want %+v in %s", root.Offset, i, got, u.position(got).File, want, want.File.Name)
		}
	}
	if lines != nil && lines.Next(&want) != io.EOF {
		t.Fatalf("unit %#x has more than %d rows", root.Offset, len(rows))
	}
	return len(rows)
}

// TestCallerLinesEqualSymbolizer compares the lines of calls in a program built with link-time optimization.
// gdb is no oracle here: it gives the last statement before a call, which may be of a function inlined there.
func TestCallerLinesEqualSymbolizer(t *testing.T) {
	const optimized = "/usr/bin/python3.11"
	f := open(t, optimized)
	argv, got := []string{"llvm-symbolizer-19", "--no-inlines", "--functions=none", "--basenames", "-e", optimized}, []string{}
	for _, name := range []string{"PyObject_Vectorcall", "PyIter_Next", "_PyEval_EvalFrameDefault"} {
		s, _ := f.Symbol(name)
		for _, site := range f.FunctionAt(s.Address).callSites() {
			line, _ := f.LineAt(site.returnTo - 1)
			argv = append(argv, fmt.Sprint(site.returnTo-1))
			got = append(got, fmt.Sprintf("%s:%d:%d", path.Base(line.File), line.Line, line.Column))
		}
	}
	if diff := cmp.Diff(strings.Fields(testenv.Run(t, "", argv...)), got); diff != "" || len(got) < 100 {
		t.Errorf("of %d calls:\n%s", len(got), diff)
	}
}

// TestUnwindEqualsReadelf compares the CFA and the saved registers in every row of each CPU's libc.
func TestUnwindEqualsReadelf(t *testing.T) {
	for _, compiler := range []string{"gcc", "aarch64-linux-gnu-gcc", "riscv64-linux-gnu-gcc"} {
		libc := strings.TrimSpace(testenv.Run(t, "", compiler, "-print-file-name=libc.so.6"))
		f, rows := open(t, libc), 0
		inFDE, end := false, Addr(0)
		for text := range strings.Lines(testenv.Run(t, "", "readelf", "--debug-dump=frames-interp,no-follow-links", libc)) {
			fields := strings.Fields(text)
			if _, pcs, ok := strings.Cut(text, " FDE "); ok || strings.Contains(text, " CIE") {
				_, high, _ := strings.Cut(strings.TrimSpace(pcs), "..")
				n, _ := strconv.ParseUint(high, 16, 64)
				inFDE, end = ok, Addr(n)
				continue
			}
			if !inFDE || len(fields) < 2 {
				continue
			}
			pc, err := strconv.ParseUint(fields[0], 16, 64)
			if err != nil || len(fields[0]) != 16 || Addr(pc) >= end {
				continue
			}
			row, ok := f.UnwindAt(Addr(pc))
			if rows++; !ok || !sameRow(row, fields[1], fields[2:]) {
				t.Fatalf("%s: got %+v, %v; want %s", libc, row, ok, text)
			}
		}
		if rows < 5000 {
			t.Errorf("%s: only %d rows were compared", libc, rows)
		}
	}
}

func sameRow(row debuginfo.UnwindRow, cfa string, cells []string) bool {
	saved := map[string]int{}
	for _, r := range row.Registers {
		if r.Kind == debuginfo.RuleOffset {
			saved[fmt.Sprintf("c%+d", r.Offset)]++
		}
	}
	for _, cell := range cells {
		if strings.HasPrefix(cell, "c") {
			saved[cell]--
		}
	}
	for _, excess := range saved {
		if excess != 0 {
			return false
		}
	}
	return cfa == "exp" && row.CFA.Kind == debuginfo.RuleValExpression || strings.HasSuffix(cfa, fmt.Sprintf("%+d", row.CFA.Offset))
}

// TestStubsEqualObjdump checks that each PLT entry that objdump names has the same name here.
func TestStubsEqualObjdump(t *testing.T) {
	const source = "#include <stdio.h>\n#include <stdlib.h>\nint main(int n, char **v) { puts(getenv(v[0])); return atoi(v[n]); }"
	for _, compiler := range []string{
		"gcc", "gcc -no-pie", "gcc -fcf-protection -Wl,-z,ibtplt", "gcc -Wl,-z,now", "gcc -fuse-ld=gold",
		"aarch64-linux-gnu-gcc", "aarch64-linux-gnu-gcc -no-pie -Wl,-z,force-bti,-z,pac-plt", "riscv64-linux-gnu-gcc",
	} {
		exe := testenv.Build(t, compiler, "stubs.c", source)
		prefix, _, _ := strings.Cut(compiler, "gcc")
		f, stubs := open(t, exe), 0
		for text := range strings.Lines(testenv.Run(t, "", prefix+"objdump", "-d", exe)) {
			var addr Addr
			var label string
			if n, _ := fmt.Sscanf(text, "%x <%s", &addr, &label); n < 2 || !strings.HasSuffix(label, "@plt>:") {
				continue
			}
			stubs++
			if s, _ := f.SymbolAt(addr + 4); s.Name+"@plt>:" != label || s.Address != addr || s.Kind != debuginfo.SymbolStub {
				t.Errorf("%s: got %+v for %s", compiler, s, text)
			}
		}
		if stubs < 3 {
			t.Errorf("%s: only %d stubs were compared", compiler, stubs)
		}
	}
}

func BenchmarkIndex(b *testing.B) {
	for b.Loop() {
		f, err := Open(python, nil)
		if err != nil {
			b.Fatal(err)
		}
		if found, err := f.Lookup(b.Context(), nil, "", "PyList_Type", debuginfo.WantVariable); err != nil || found.Empty() {
			b.Fatal("PyList_Type was not found", err)
		}
		f.Close()
	}
}

// BenchmarkStandardLibraryWalk is the yardstick for BenchmarkIndex.
func BenchmarkStandardLibraryWalk(b *testing.B) {
	for b.Loop() {
		reader := standard(b, python).Reader()
		for e, _ := reader.Next(); e != nil; e, _ = reader.Next() {
		}
	}
}
