package program

import (
	"bytes"
	"context"
	"debug/elf"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/testenv"
	"github.com/dbg/dbg/internal/types"
)

// anyFrame has zeros everywhere, and was called from the same place for ever.
type anyFrame struct{ pc uint64 }

func (anyFrame) Register(int) ([]byte, error)               { return make([]byte, 8), nil }
func (anyFrame) ReadMemory(p []byte, _ uint64) (int, error) { return len(p), nil }
func (anyFrame) CFA() (uint64, error)                       { return 0, nil }
func (anyFrame) TLSAddress(*Module, uint64) (uint64, error) { return 0, nil }
func (f anyFrame) PC() uint64                               { return f.pc }
func (f anyFrame) Caller() Frame                            { return f }

// explore asks everything of an image, and returns how many answers it got.
func explore(ctx context.Context, image []byte) (answers int) {
	p := New(Options{})
	defer p.Close()
	m, err := p.AddImage("image", image, 0)
	if err != nil {
		return 0
	}
	seen := map[types.Type]bool{}
	var visit func(t types.Type)
	visit = func(t types.Type) {
		if t == nil || seen[t] {
			return
		}
		seen[t] = true
		_, _ = types.ShapeOf(t), t.String()
		if pointer := types.As[*types.Pointer](t); pointer != nil {
			visit(pointer.Elem)
		}
		if record := types.As[*types.Record](t); record != nil && record.Body() != nil {
			p.Nested(record, "Slots", WantAny)
			for _, field := range record.Body().Fields {
				visit(field.Type)
			}
			for _, method := range record.Body().Methods {
				p.Method(ctx, &method)
			}
			for _, static := range record.Body().Statics {
				p.Static(ctx, &static)
			}
		}
	}
	sites, _ := m.RegexSites(ctx, regexp.MustCompile(""), true)
	byLine, _ := m.LineSites(ctx, "depot.cpp", 30, false)
	for _, site := range append(sites, byLine...) {
		pc := site.Address
		p.UnwindAt(pc + 4)
		p.LandingPads(pc)
		p.SymbolAt(pc - 64)
		p.LineAt(pc + 16)
		for _, scope := range p.ScopesAt(pc) {
			scope.Macro("LIBRARY")
			for _, v := range append(scope.AllVariables(), scope.Globals()...) {
				visit(v.TypeIn(anyFrame{pc}))
				v.Locate(anyFrame{pc})
				v.Formulas(pc)
				v.Available()
				answers++
			}
			for _, name := range []string{"spanner", "depot", "South", "absent"} {
				p.Lookup(ctx, scope, name, WantAny)
			}
		}
	}
	p.Types(ctx, "Crate::Serial")
	p.Suggest(ctx, nil, "spaner", WantAny)
	p.ReadMemory(make([]byte, 64), m.Extent().High-64)
	return answers
}

func sampleImages(t testing.TB) (images [][]byte) {
	source := string(must(os.ReadFile("testdata/depot.cpp")))
	for _, compiler := range []string{"g++ -g3 -O1", "g++ -gdwarf-4 -fdebug-types-section", "clang++-19 -g -gpubnames -O1"} {
		exe := testenv.Build(t, compiler+" -DLIBRARY -shared -fPIC -nostdlib -Wl,-z,noseparate-code", "depot.cpp", source)
		images = append(images, must(os.ReadFile(exe)))
	}
	return images
}

// TestDamagedFiles overwrites bytes in each section and in the headers. Nothing may panic or hang.
func TestDamagedFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, image := range sampleImages(t) {
		if answers := explore(t.Context(), image); answers < 10 {
			t.Fatalf("the sound file gave only %d answers", answers)
		}
		sections := must(elf.NewFile(bytes.NewReader(image))).Sections
		regions := []Range{{0, 400}, {uint64(len(image) - 64*len(sections)), uint64(len(image))}}
		for _, s := range sections {
			if s.Type != elf.SHT_NOBITS && s.FileSize > 0 {
				regions = append(regions, Range{s.Offset, s.Offset + s.FileSize})
			}
			if s.Name == ".debug_info" {
				regions = append(regions, slices.Repeat(regions[len(regions)-1:], 10)...)
			}
		}
		for _, r := range slices.Repeat(regions, 20) {
			damaged := bytes.Clone(image)
			for range 1 + random.IntN(6) {
				at := r.Low + random.Uint64N(r.High-r.Low)
				damaged[at] = []byte{0, 0xff, damaged[at] + 1, byte(random.Uint32())}[random.IntN(4)]
			}
			explore(t.Context(), damaged)
		}
	}
}

func FuzzFile(f *testing.F) {
	for _, image := range sampleImages(f) {
		f.Add(image)
	}
	f.Fuzz(func(t *testing.T, image []byte) { explore(t.Context(), image) })
}

func TestFilesThatAreNotPrograms(t *testing.T) {
	dir := shell(t, "a.c", "int main() {}", "gcc -c a.c; gcc a.o -o exe; head -c 3000 exe >cut; head -c 20 exe >stump; : >empty; mkfifo fifo")
	for name, want := range map[string]string{
		"absent": "no such file", ".": "is a directory", "a.c": "not an ELF file", "empty": "not an ELF file", "fifo": "not an ELF file",
		"a.o": "is an object file", "cut": "cut off", "stump": "cut off",
	} {
		if _, err := New(Options{}).Add(filepath.Join(dir, name), 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

func TestTypeCycleIsCut(t *testing.T) {
	// The assembly is edited so that the typedef names itself.
	const edit = `gcc -g -S -dA a.c; at=$(sed -n 's/.*DIE (\(0x[0-9a-f]*\)) DW_TAG_typedef.*/\1/p' a.s)
		sed -i "s/0x[0-9a-f]*\(\s*# DW_AT_type\)/$at\1/" a.s; gcc a.s -o exe`
	f := load(t, Options{}, filepath.Join(shell(t, "a.c", "typedef int word; word w; int main() {}", edit), "exe"))
	equal(t, "type", types.Underlying(f.find(nil, "w").Variable.Type()).String(), "<unknown type>")
}
