package program

import (
	"bytes"
	"compress/zlib"
	"context"
	"debug/elf"
	"encoding/binary"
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
func explore(ctx context.Context, image []byte, warn func(string)) (answers int) {
	p := New(Options{Warn: warn})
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
	if text, ok := first(m.Sections(), func(s Section) bool { return s.Name == ".text" }); ok {
		p.ScopesAt(text.Low)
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
	for _, compiler := range []string{"g++ -g3 -O1", "g++ -gdwarf-4 -fdebug-types-section -ffunction-sections -fno-asynchronous-unwind-tables -fno-exceptions", "clang++-19 -g -gpubnames -O1"} {
		exe := testenv.Build(t, compiler+" -DLIBRARY -shared -fPIC -nostdlib -Wl,-z,noseparate-code", "depot.cpp", source)
		images = append(images, must(os.ReadFile(exe)))
	}
	return images
}

// TestDamagedFiles overwrites bytes in each section and in the headers. Nothing may panic or hang.
func TestDamagedFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, image := range sampleImages(t) {
		if answers := explore(t.Context(), image, func(text string) { t.Error(text) }); answers < 10 {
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
		for _, r := range slices.Repeat(regions, 8) {
			damaged := bytes.Clone(image)
			for range 1 + random.IntN(6) {
				at := r.Low + random.Uint64N(r.High-r.Low)
				damaged[at] = []byte{0, 0xff, damaged[at] + 1, byte(random.Uint32())}[random.IntN(4)]
			}
			explore(t.Context(), damaged, noPanic(t))
		}
	}
}

func FuzzFile(f *testing.F) {
	for _, image := range sampleImages(f) {
		f.Add(image)
	}
	f.Fuzz(func(t *testing.T, image []byte) { explore(t.Context(), image, noPanic(t)) })
}

// noPanic catches the panics that the indexing goroutines turn into warnings.
func noPanic(t *testing.T) func(string) {
	return func(warning string) {
		if strings.Contains(warning, "indexing failed") {
			t.Error(warning)
		}
	}
}

// withSection returns a copy of an image in which a section has other contents and flags.
func withSection(image []byte, name string, data []byte, flags elf.SectionFlag) []byte {
	const flagsAt, offsetAt, sizeAt, tableAt = 8, 24, 32, 40
	i := slices.IndexFunc(must(elf.NewFile(bytes.NewReader(image))).Sections, func(s *elf.Section) bool { return s.Name == name })
	out := slices.Concat(image, data)
	header := out[binary.LittleEndian.Uint64(image[tableAt:])+64*uint64(i):]
	binary.LittleEndian.PutUint64(header[flagsAt:], uint64(flags))
	binary.LittleEndian.PutUint64(header[offsetAt:], uint64(len(image)))
	binary.LittleEndian.PutUint64(header[sizeAt:], uint64(len(data)))
	return out
}

// FuzzSection spends every mutation on one section: entries, lines, lists, macros, names or frames.
func FuzzSection(f *testing.F) {
	type slot struct {
		image []byte
		name  string
	}
	var slots []slot
	for _, image := range sampleImages(f) {
		for _, s := range must(elf.NewFile(bytes.NewReader(image))).Sections {
			if strings.HasPrefix(s.Name, ".debug_") && s.Name != ".debug_str" {
				f.Add(uint8(len(slots)), must(s.Data()))
				slots = append(slots, slot{image, s.Name})
			}
		}
	}
	f.Fuzz(func(t *testing.T, n uint8, data []byte) {
		s := slots[int(n)%len(slots)]
		explore(t.Context(), withSection(s.image, s.name, data, 0), noPanic(t))
	})
}

// TestCostlyDamage tries sections that would take gigabytes or hours to believe. Each must be named as damage.
func TestCostlyDamage(t *testing.T) {
	images := sampleImages(t)
	image := withSection(images[1], ".debug_types", nil, 0) // It has DWARF 4, whose units are the simplest to write.
	le := binary.LittleEndian
	unit := func(abbrevOffset int, entries ...byte) []byte {
		header := le.AppendUint32(le.AppendUint16(le.AppendUint32(nil, uint32(7+len(entries))), 4), uint32(abbrevOffset))
		return append(append(header, 8), entries...)
	}
	described := func(abbrevs, info []byte) []byte {
		return withSection(withSection(image, ".debug_abbrev", abbrevs, 0), ".debug_info", info, 0)
	}
	const many = 100_000

	var zeros bytes.Buffer
	packer := zlib.NewWriter(&zeros)
	must(packer.Write(make([]byte, 20<<20)))
	packer.Close()
	bomb := must(binary.Append(nil, le, elf.Chdr64{Type: uint32(elf.COMPRESS_ZLIB), Size: 20 << 20}))

	var longTable, staggered []byte
	for code := range many {
		staggered = append(staggered, unit(len(longTable), binary.AppendUvarint(nil, uint64(code+1))...)...)
		longTable = append(binary.AppendUvarint(longTable, uint64(code+1)), 0x11, 0, 0, 0)
	}

	const (
		compileUnit, namespace, subprogram      = 0x11, 0x39, 0x2e
		nameAttr, lowAttr, highAttr, rangesAttr = 0x03, 0x11, 0x12, 0x55
		address, data1, strp, offset            = 0x01, 0x0b, 0x0e, 0x17
	)
	tree := func(tag, children, attr, form byte, entry ...byte) []byte {
		abbrevs := []byte{1, compileUnit, 1, 0, 0, 2, tag, children, attr, form, 0, 0, 0}
		return described(abbrevs, unit(0, append([]byte{1}, bytes.Repeat(entry, many)...)...))
	}
	code := must(elf.NewFile(bytes.NewReader(image))).Section(".text").Addr
	ranges := bytes.Repeat(le.AppendUint64(le.AppendUint64(nil, code), code+1), many)
	functions := tree(subprogram, 0, rangesAttr, offset, 2, 0, 0, 0, 0)
	macros := []byte{5, 0, 0, 7, 0, 0, 0, 0, 7, 0, 0, 0, 0, 0} // It imports itself twice.

	for want, damaged := range map[string][]byte{
		"size of 20971520 bytes is implausible": withSection(image, ".debug_info", append(bomb, zeros.Bytes()...), elf.SHF_COMPRESSED),
		"tables in .debug_abbrev overlap":       described(append(longTable, 0), staggered),
		"has a malformed entry":                 tree(namespace, 1, nameAttr, strp, 2, 0, 0, 0, 0),
		"in section .debug_str does not end":    withSection(tree(namespace, 0, nameAttr, strp, 2, 0, 0, 0, 0), ".debug_str", bytes.Repeat([]byte("x"), 8<<20), 0),
		"overlapping lists of address ranges":   withSection(functions, ".debug_ranges", append(ranges, make([]byte, 16)...), 0),
		"malformed list of address ranges":      withSection(functions, ".debug_ranges", bytes.Repeat([]byte{0x11}, 16*many), 0),
		"too many children": described([]byte{1, compileUnit, 1, 0, 0, 2, subprogram, 1, lowAttr, address, highAttr, data1, 0, 0, 3, namespace, 0, 0, 0, 0},
			unit(0, slices.Concat(le.AppendUint64([]byte{1, 2}, code), []byte{99}, bytes.Repeat([]byte{3}, 6*many))...)),
		"macros of":                withSection(images[0], ".debug_macro", macros, 0),
		".debug_line is malformed": withSection(image, ".debug_line", []byte{9, 0, 0, 0}, 0),
	} {
		var warnings []string
		explore(t.Context(), damaged, func(text string) { warnings = append(warnings, text) })
		if !strings.Contains(strings.Join(warnings, "\n"), want) {
			t.Errorf("got the warnings %q, want %q", warnings, want)
		}
	}
}

// TestLongNamesInflate has strings that shrink as much as those of nested templates do.
func TestLongNamesInflate(t *testing.T) {
	dir := shell(t, "a.c", "int first = 1; int main() {}", `gcc -g a.c -o exe; objcopy --dump-section .debug_str=names exe
		head -c 30000000 /dev/zero >>names; objcopy --update-section .debug_str=names exe; objcopy --compress-debug-sections exe`)
	f := load(t, Options{}, filepath.Join(dir, "exe"))
	equal(t, "first", f.initial(f.find(nil, "first").Variable), 1)
	equal(t, "warnings", len(f.warnings), 0)
}

func TestBadUnitSparesTheNext(t *testing.T) {
	dir := shell(t, "a.c", "int first = 1;", `echo 'int second = 2; int main() {}' >b.c; gcc -g a.c b.c -o exe
		objcopy --dump-section .debug_info=info exe; printf '\77' | dd of=info bs=1 seek=4 conv=notrunc; objcopy --update-section .debug_info=info exe`)
	f := load(t, Options{}, filepath.Join(dir, "exe"))
	equal(t, "second", f.initial(f.find(nil, "second").Variable), 2)
	if len(f.warnings) != 1 || !strings.Contains(f.warnings[0], "bad header (version 63)") {
		t.Errorf("got the warnings %q", f.warnings)
	}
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
