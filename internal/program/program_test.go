package program

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/testenv"
	"github.com/dbg/dbg/internal/types"
)

// A fixture is a program with no process, whose lookups fail the test if they fail.
type fixture struct {
	*Program
	t        *testing.T
	warnings []string
}

const testBias = 0x10_0000_0000

func load(t *testing.T, opts Options, paths ...string) *fixture {
	t.Helper()
	f := &fixture{t: t}
	opts.Warn = func(text string) { f.warnings = append(f.warnings, text) }
	f.Program = New(opts)
	t.Cleanup(func() { f.Close() })
	for i, path := range paths {
		if _, err := f.Add(path, uint64(i+1)*testBias); err != nil {
			t.Fatal(err)
		}
	}
	return f
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// shell runs a line in a fresh folder that holds a copy of a source file, and returns the folder.
func shell(t *testing.T, name, source, line string) string {
	t.Helper()
	dir := filepath.Dir(testenv.WriteFile(t, name, source))
	testenv.Run(t, dir, "sh", "-ec", line)
	return dir
}

func (f *fixture) sites(name string, want int) []Site {
	f.t.Helper()
	sites := must(f.Main().FunctionSites(f.t.Context(), name, true))
	if len(sites) != want {
		f.t.Fatalf("%s has the sites %+v; want %d", name, sites, want)
	}
	return sites
}

func (f *fixture) scope(function string) *Scope {
	f.t.Helper()
	return f.ScopesAt(f.sites(function, 1)[0].Address)[0]
}

// find looks up a name, qualified or not.
func (f *fixture) find(from *Scope, name string) Found {
	f.t.Helper()
	found := must(f.Lookup(f.t.Context(), from, name, WantAny))
	if i := strings.LastIndex(name, "::"); i >= 0 {
		found = must(f.LookupIn(f.t.Context(), from, name[:i], name[i+2:], WantAny))
	}
	if found.Empty() {
		f.t.Fatalf("%s was not found", name)
	}
	return found
}

// initial returns the initial value of an int.
func (f *fixture) initial(v *Variable) int32 {
	f.t.Helper()
	piece := must(v.Locate(nil)).Pieces[0]
	if piece.Kind == InMemory {
		piece.Bytes = make([]byte, 4)
		must(f.ReadMemory(piece.Bytes, piece.Address))
	}
	return int32(binary.LittleEndian.Uint32(piece.Bytes))
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestEveryEncodingGivesTheSameAnswers(t *testing.T) {
	source := string(must(os.ReadFile("testdata/depot.cpp")))
	for _, tc := range []struct{ compiler, after string }{
		{"g++ -gdwarf-2", ""},
		{"g++ -gdwarf-4 -no-pie", ""},
		{"g++ -gdwarf-5 -gz", ""},
		{"g++ -gdwarf64", "objcopy --compress-debug-sections=zstd exe"},
		{"g++ -flto", ""},
		{"g++ -gdwarf-4 -fdebug-types-section", ""},
		{"g++ -gsplit-dwarf -fdebug-types-section", "mkdir away; mv exe *.dwo away; ln -s away/exe ."},
		{"g++ -gdwarf-4 -gsplit-dwarf -fdebug-types-section", "dwp -e exe; rm *.dwo"},
		{"g++", "cp exe twin; dwz -m shared.debug exe twin"},
		{"g++", "cp exe twin; dwz -5 -m shared.debug exe twin"},
		{"g++", "objcopy --only-keep-debug exe exe.debug; objcopy -S --add-gnu-debuglink=exe.debug exe"},
		{"clang++-19 -gdwarf-4", ""},
		{"clang++-19 -gpubnames -fdebug-types-section", ""},
		{"clang++-19 -gsplit-dwarf -fdebug-types-section", "llvm-dwp-19 -e exe -o exe.dwp; rm *.dwo"},
		{"aarch64-linux-gnu-g++", ""},
	} {
		t.Run(tc.compiler, func(t *testing.T) {
			cc := tc.compiler + " -g"
			dir := shell(t, "depot.cpp", source, cc+" -DLIBRARY -c depot.cpp -o a.o; "+cc+" -c depot.cpp -o b.o; "+cc+" a.o b.o -o exe; "+tc.after)
			f := load(t, Options{}, filepath.Join(dir, "exe"))
			checkSites(f, source)
			checkNames(f)
			checkClasses(f)
			if f.warnings != nil {
				t.Errorf("warnings: %q", f.warnings)
			}
		})
	}
}

func checkSites(f *fixture, source string) {
	t := f.t
	site := f.sites("Crate::load(int)", 1)[0]
	equal(t, "line", site.Position.Line, testenv.Line(t, source, "LOAD"))
	equal(t, "function", site.Function, "depot::Crate::load")
	equal(t, "file", filepath.Base(site.Position.File), "depot.cpp")
	for name, count := range map[string]int{
		"load": 2, "::depot::Crate::load": 2, "::load": 0, "ate::load": 0, "load(double) const": 1, "load(double)": 1,
		"widest": 2, "depot::widest<double>": 1, "_ZN5depot5Crate4loadEi": 1, "~Crate": 1,
	} {
		f.sites(name, count)
	}
	equal(t, "regular expression", len(must(f.Main().RegexSites(t.Context(), regexp.MustCompile("^depot::w"), true))), 2)

	lines := func(marker string, exact bool) (got []int) {
		for _, s := range must(f.Main().LineSites(t.Context(), "depot.cpp", testenv.Line(t, source, marker), exact)) {
			got = append(got, f.ScopesAt(s.Address)[0].Position.Line)
		}
		return got
	}
	call, widest := testenv.Line(t, source, "CALL"), testenv.Line(t, source, "WIDEST")
	if a, b, c := lines("BLANK", false), lines("BLANK", true), lines("WIDEST", true); !slices.Equal(a, []int{call}) || b != nil || !slices.Equal(c, []int{widest, widest}) {
		t.Errorf("lines: got %v, %v and %v", a, b, c)
	}

	var locals []string
	for _, v := range f.ScopesAt(site.Address)[0].Variables() {
		locals = append(locals, v.Name)
	}
	equal(t, "variables", strings.Join(locals, " "), "this amount before")
}

func checkNames(f *fixture) {
	t, inLoad, inMain := f.t, f.scope("load(int)"), f.scope("main")
	equal(t, "the library's static", f.initial(f.find(inLoad, "unit_id").Variable), 1)
	equal(t, "main's static", f.initial(f.find(inMain, "unit_id").Variable), 2)
	equal(t, "statics", len(must(f.Globals(t.Context(), "unit_id"))), 2)
	equal(t, "unnamed namespace", f.initial(f.find(inMain, "hidden").Variable), 3)
	equal(t, "using-directive", f.initial(f.find(inMain, "spanner").Variable), 4)
	equal(t, "enclosing inline namespace", f.initial(f.find(inLoad, "revision").Variable), 9)
	equal(t, "named inline namespace", f.initial(f.find(nil, "depot::v2::revision").Variable), 9)
	equal(t, "alias", f.find(inMain, "dp").Namespace, "depot")
	equal(t, "enumerator", f.find(inLoad, "South").Enumerator.Value, -3)
	equal(t, "scoped enumerator", f.find(nil, "depot::Grade::High").Enumerator.Value, 200)
	equal(t, "scoped enumerator from outside", must(f.Lookup(t.Context(), inLoad, "High", WantAny)).Empty(), true)
	equal(t, "instances", len(f.find(nil, "depot::widest").Functions), 2)
	equal(t, "class template", len(f.find(nil, "depot::Rack").Instances), 1)
	size, _ := types.Sizeof(f.find(nil, "depot::Rack<long unsigned int,3>").Tag)
	equal(t, "size of an instance", size, 24)
	equal(t, "template parameter", f.scope("widest<double>").Local("T", WantType).Typedef, types.Type(types.Double))
	equal(t, "suggestion", f.Suggest(t.Context(), inLoad, "befroe", WantAny), "before")
	equal(t, "completion", strings.Join(f.Complete(t.Context(), "depot::Crate::l", WantFunction, 9), " "), "depot::Crate::load")
}

func checkClasses(f *fixture) {
	t := f.t
	crate := types.As[*types.Record](f.scope("main").Local("crate", WantVariable).Variable.Type())
	body := crate.Body()
	height := body.Fields[1]
	equal(t, "bit-field", [3]int64{height.Offset, height.BitOffset, height.BitSize}, [3]int64{0, 7, 13})
	equal(t, "array member", types.Declare(body.Fields[3].Type, "x"), "depot::Crate::Serial x[4]")
	equal(t, "passed by address", body.NonTrivial, true)
	lid, _ := types.Sizeof(types.As[*types.Pointer](body.Fields[4].Type).Elem)
	equal(t, "size from another unit", lid, 24)
	equal(t, "nested typedef", types.Underlying(f.Nested(crate, "Serial", WantType).Typedef), types.Type(types.Long))
	equal(t, "nested enumerator", f.Nested(crate, "Slots", WantEnumerator).Enumerator.Value, 4)
	for i, want := range []int32{12, 5} {
		equal(t, body.Statics[i].Name, f.initial(must(f.Static(t.Context(), &body.Statics[i]))), want)
	}
	for i, symbol := range []string{"_ZN5depot5CrateC1Ei", "_ZN5depot5CrateD1Ev", "_ZN5depot5Crate4loadEi", "_ZNK5depot5Crate4loadEd"} {
		want, _ := f.Symbol(symbol)
		if got, ok := must(f.Method(t.Context(), &body.Methods[i])).Entry(); !ok || got != want.Address {
			t.Errorf("%s is at %#x, not at %#x", symbol, want.Address, got)
		}
	}
	equal(t, "const method", body.Methods[3].Type.Signature(), "(double) const")

	vtable, _ := f.Symbol("_ZTV6Square")
	square := types.As[*types.Record](f.DynamicType(vtable.Address + 24))
	equal(t, "dynamic type", square.Name, "Square")
	equal(t, "virtual base", [2]any{square.Body().Bases[0].Virtual, square.Body().Bases[0].Offset}, [2]any{true, int64(-24)})
}
