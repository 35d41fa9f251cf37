package opt

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/dbg/dbg/internal/ir"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

func parse(t testing.TB, text string) *ir.Module {
	t.Helper()
	m, err := ir.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// TestGolden runs each pair of files in testdata. The first is named "CASE: PASS...",
// where the pass "all" is the whole pipeline, and holds the input. The second holds
// the output, or is named "unchanged".
func TestGolden(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	tested := map[string]bool{}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for pair := range slices.Chunk(archive.Files, 2) {
			name, passes, _ := strings.Cut(pair[0].Name, ": ")
			for _, p := range strings.Fields(passes) {
				tested[p] = true
			}
			t.Run(filepath.Base(path)+"/"+name, func(t *testing.T) {
				m := parse(t, string(pair[0].Data))
				want := m.String()
				runNamed(t, m, strings.Fields(passes))
				if pair[1].Name != "unchanged" {
					if *update {
						pair[1].Data = []byte(m.String())
					}
					want = string(pair[1].Data)
				}
				if diff := cmp.Diff(want, m.String()); diff != "" {
					t.Errorf("-want +got:\n%s", diff)
				}
			})
		}
		if *update {
			if err := os.WriteFile(path, txtar.Format(archive), 0o666); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, p := range allPasses() {
		if !tested[p.name] {
			t.Errorf("the pass %s has no test", p.name)
		}
	}
}

func runNamed(t *testing.T, m *ir.Module, names []string) {
	config := Config{VectorBytes: 16, Verify: true}
	if names[0] == "all" {
		if err := Run(t.Context(), m, config); err != nil {
			t.Fatal(err)
		}
		return
	}
	passes := allPasses()
	for _, f := range newUnit(t.Context(), m, config).calleesFirst() {
		for _, name := range names {
			before := f.String()
			changed, err := f.apply(passes[slices.IndexFunc(passes, func(p *pass) bool { return p.name == name })])
			if err != nil || changed != (f.String() != before) {
				t.Fatalf("%s reported %v, %v on making\n%s", name, changed, err, f)
			}
		}
		f.cost, f.inlinable = inlineCost(f.Func)
	}
}
