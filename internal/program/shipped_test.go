package program

import (
	"context"
	"encoding/hex"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dbg/dbg/internal/debuginfo"
	"github.com/dbg/dbg/internal/types"
)

const (
	tiny  = "int answer = 42;\nint main(void) {\n  return answer;\n}\n"
	strip = "gcc -g a.c -o exe; objcopy --only-keep-debug exe kept; strip exe; "
)

func TestDebugDirs(t *testing.T) {
	dir := shell(t, "a.c", tiny, strip+`id=$(readelf -n exe | awk '/Build ID/ {print $3}'); rest=${id#??}
		mkdir -p tree/.build-id/${id%$rest}; mv kept tree/.build-id/${id%$rest}/$rest.debug`)
	f := load(t, Options{}, filepath.Join(dir, "exe"))
	f.sites("main", 0)
	f.SetOptions(Options{DebugDirs: []string{filepath.Join(dir, "tree")}})
	equal(t, "line", f.sites("main", 1)[0].Position.Line, 3)
}

func TestMissingAndForeignDebugFilesAreReported(t *testing.T) {
	for _, tc := range []struct{ build, want string }{
		{strip + "objcopy --add-gnu-debuglink=kept exe; gcc -g -O2 a.c -o kept", "kept: it is from another build"},
		{strip + "objcopy --add-gnu-debuglink=kept exe; truncate -s 999 kept", "kept: the file is cut off"},
		{strip + "objcopy --add-gnu-debuglink=kept exe; rm kept; mkfifo kept", "kept: not an ELF file, nor even a regular file"},
		{"gcc -g -gsplit-dwarf -c a.c; gcc a.o -o exe; ln -sf /dev/zero a.dwo", "a.dwo: not an ELF file, nor even a regular file"},
		{"gcc -g -gsplit-dwarf -c a.c; gcc a.o -o exe; rm a.dwo", "cannot find a.dwo"},
		{"gcc -g -gsplit-dwarf -c a.c; gcc a.o -o exe; gcc -g -gsplit-dwarf -Danswer=other -c a.c", "a.dwo: it is from another build"},
	} {
		f := load(t, Options{}, filepath.Join(shell(t, "a.c", tiny, tc.build), "exe"))
		found := must(f.Lookup(t.Context(), nil, "answer", WantVariable))
		if !found.Empty() || len(f.warnings) != 1 || !strings.Contains(f.warnings[0], tc.want) {
			t.Errorf("%s: found %+v, with the warnings %q", tc.build, found, f.warnings)
		}
	}
}

func TestDebuginfod(t *testing.T) {
	dir := shell(t, "a.c", tiny, strip)
	exe := filepath.Join(dir, "exe")
	t.Setenv("DEBUGINFOD_URLS", "")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	id := hex.EncodeToString(load(t, Options{}, exe).Main().BuildID)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch r.URL.Path {
		case "/good/buildid/" + id + "/debuginfo":
			http.ServeFile(w, r, filepath.Join(dir, "kept"))
		case "/wrong/buildid/" + id + "/debuginfo":
			http.ServeFile(w, r, filepath.Join(dir, "a.c"))
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()

	t.Setenv("DEBUGINFOD_URLS", server.URL+"/wrong")
	f := load(t, Options{}, exe)
	if f.sites("main", 0); len(f.warnings) != 1 || !strings.Contains(f.warnings[0], "not the file that was asked for") {
		t.Errorf("warnings: %q", f.warnings)
	}
	t.Setenv("DEBUGINFOD_URLS", server.URL+"/empty "+server.URL+"/good/")
	for range 2 {
		load(t, Options{}, exe).sites("main", 1)
		equal(t, "requests, since the second load uses the cache", requests.Load(), 3)
	}
}

func TestSourceMap(t *testing.T) {
	dir := shell(t, "a.c", tiny, `gcc -g -fdebug-prefix-map="$PWD"=/build/src a.c -o exe`)
	f := load(t, Options{SourceMap: [][2]string{{"/bui", "/no"}, {"/build", "/nowhere"}, {"/build/src", dir}}}, filepath.Join(dir, "exe"))
	here := filepath.Join(dir, "a.c")
	sites := must(f.Main().LineSites(t.Context(), here, 3, true))
	equal(t, "recorded path", sites[0].Position.File, "/build/src/a.c")
	equal(t, "mapped path", f.SourcePath(sites[0].Position.File), here)
}

func TestLibraryIsIndexedOnlyWhenConcerned(t *testing.T) {
	source := "int done = 7;\nvoid ready(void) {}\nint main(void) { ready(); }\n"
	f := load(t, Options{}, filepath.Join(shell(t, "a.c", source, "gcc -g a.c -o exe"), "exe"), libc)
	ctx, library := t.Context(), f.Modules()[1]
	equal(t, "function sites", len(must(library.FunctionSites(ctx, "ready", true))), 0)
	equal(t, "line sites", len(must(library.LineSites(ctx, "depot.cpp", 2, false))), 0)
	equal(t, "misspelt name", must(f.Lookup(ctx, nil, "raedy", WantAny)).Empty(), true)
	equal(t, "suggestion", f.Suggest(ctx, nil, "raedy", WantAny), "ready")
	equal(t, "prototype", f.find(nil, "setenv").Functions[0].Type().String(), "int (const char *, const char *, int)")
	equal(t, "IFUNC", f.find(nil, "strlen").Symbol.Kind, SymbolIndirect)
	usleep, _ := f.Symbol("usleep")
	equal(t, "the user's global, from libc", f.initial(f.find(f.ScopesAt(usleep.Address)[0], "done").Variable), 7)
	equal(t, "cost of searching libc", library.file.SearchCost(), debuginfo.Inflating)

	size, _ := types.Sizeof(f.find(nil, "malloc_chunk").Tag)
	equal(t, "size of a type of libc", size, 48)
}

func TestIndexingCanBeCancelled(t *testing.T) {
	f := load(t, Options{}, python)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.Lookup(ctx, nil, "PyList_Type", WantAny); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	equal(t, "type, on the next try", f.find(nil, "PyList_Type").Variable.Type().String(), "PyTypeObject")
}

func TestCopyRelocation(t *testing.T) {
	source := "#ifdef LIBRARY\nint level = 1;\nvoid poke(void) { level++; }\n#else\nextern int level;\nint main(void) { return level; }\n#endif\n"
	dir := shell(t, "a.c", source, "gcc -g -DLIBRARY -shared -fPIC a.c -o lib.so; gcc -g a.c ./lib.so -o exe")
	f := load(t, Options{}, filepath.Join(dir, "exe"), filepath.Join(dir, "lib.so"))
	poke, _ := f.Symbol("poke")
	level := f.find(f.ScopesAt(poke.Address)[0], "level").Variable
	equal(t, "described by", level.Module.Name, "lib.so")
	equal(t, "stored in", f.ModuleAt(must(level.Locate(nil)).Pieces[0].Address).Name, "exe")
}

func TestRebuiltFileIsReadAgain(t *testing.T) {
	dir := shell(t, "a.c", tiny, "gcc -g a.c -o exe; gcc -g -Danswer=other a.c -o next")
	exe := filepath.Join(dir, "exe")
	f := load(t, Options{}, exe)
	old := f.Main()
	f.Remove(old)
	equal(t, "module of the unchanged file", must(f.Add(exe, 0)), old)
	if err := os.Rename(filepath.Join(dir, "next"), exe); err != nil || !old.Changed() {
		t.Fatal("the change was not seen", err)
	}
	f.Remove(old)
	must(f.Add(exe, 0))
	equal(t, "new variable", f.initial(f.find(nil, "other").Variable), 42)
}

func TestNestedTagsOfCAreGlobal(t *testing.T) {
	const source = "struct outer { struct inner { enum { DEEP = 3 } e; } in; } o; int main(void) {}"
	for _, compiler := range []string{"gcc", "clang-19"} {
		f := load(t, Options{}, filepath.Join(shell(t, "a.c", source, compiler+" -g a.c -o exe"), "exe"))
		equal(t, "tag", f.find(nil, "inner").Tag.String(), "inner")
		equal(t, "enumerator", f.find(nil, "DEEP").Enumerator.Value, 3)
	}
}

func TestDebugNamesSpareIndexing(t *testing.T) {
	// The macros make enough types for the program not to count as small.
	const source = `#define T(n) struct s##n { int a, b, c, d, e, f, g, h; } v##n;
#define A(n) T(n##0) T(n##1) T(n##2) T(n##3) T(n##4) T(n##5) T(n##6) T(n##7)
#define B(n) A(n##0) A(n##1) A(n##2) A(n##3) A(n##4) A(n##5) A(n##6) A(n##7)
#define C(n) B(n##0) B(n##1) B(n##2) B(n##3) B(n##4) B(n##5) B(n##6) B(n##7)
extern volatile int sink;
static inline __attribute__((always_inline)) void note(int n) { sink = n; }
#if PART == 1
volatile int sink; C(1) C(2) C(3) C(4) C(5) C(6) C(7) C(8)
#elif PART == 2
void listed(void) { note(2); }
#else
int main(void) { note(3); }
#endif
`
	dir := shell(t, "a.c", source, `for n in 1 2; do clang-19 -g -gpubnames -DPART=$n -c a.c -o $n.o; done; gcc -g a.c 1.o 2.o -o exe`)
	f := load(t, Options{}, filepath.Join(dir, "exe"))
	f.sites("note", 2)
	equal(t, "cost of other lookups", f.Main().file.SearchCost(), debuginfo.Indexing)
}

func TestConstructorInLibraryWithNoDebugInformation(t *testing.T) {
	// libc has a function with the class's name.
	const source = `typedef unsigned long count;
struct link { link(count, const char *); link(int); int n; };
#ifdef LIBRARY
link::link(count, const char *) {}
link::link(int) {}
#else
int main() { link l(1); }
#endif
`
	for _, compiler := range []string{"g++", "clang++-19 -fstandalone-debug"} {
		dir := shell(t, "a.cpp", source, "g++ -DLIBRARY -shared -fPIC a.cpp -o lib.so; "+compiler+" -g a.cpp ./lib.so -o exe")
		f := load(t, Options{}, filepath.Join(dir, "exe"), filepath.Join(dir, "lib.so"), libc)
		methods := types.As[*types.Record](f.find(nil, "link").Tag).Body().Methods
		for i, symbol := range []string{"_ZN4linkC1EmPKc", "_ZN4linkC1Ei"} {
			want, _ := f.Symbol(symbol)
			got, _ := must(f.Method(t.Context(), &methods[i])).Entry()
			equal(t, compiler+": "+symbol, got, want.Address)
		}
	}
}
