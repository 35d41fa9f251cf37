package compiler

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

// FuzzCompile holds that valid IR stays valid through every pass, and that no back end panics on it.
func FuzzCompile(f *testing.F) {
	f.Add(smallExpression)
	paths, _ := filepath.Glob("internal/opt/testdata/*.txtar")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for _, section := range strings.Split(string(text), "\n-- ")[1:] {
			if name, body, _ := strings.Cut(section, " --\n"); name != "want" {
				f.Add(body)
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := ir.Parse(text)
		if err != nil || !isFromSource(m) {
			return
		}
		for _, target := range []Target{benchTarget, {arch.AArch64, []string{"+neon"}}, {CPU: arch.RISCV64}} {
			if _, err := Compile(t.Context(), m.Clone(), target, Options{Verify: true}); err != nil && !strings.HasPrefix(err.Error(), "cannot compile") {
				t.Fatalf("%v: %v", target.CPU, err)
			}
		}
	})
}

// isFromSource reports whether a language could have made m. Vectors come only
// from the vectorizer, which asks what the CPU has.
func isFromSource(m *ir.Module) bool {
	for _, f := range m.Funcs() {
		for _, b := range f.Blocks {
			if slices.ContainsFunc(b.Instrs, func(v *ir.Value) bool { return v.Type.IsVector() }) {
				return false
			}
		}
	}
	return !slices.ContainsFunc(m.Symbols, func(s *ir.Symbol) bool { return s.Data != nil && s.Data.Size > 1<<20 })
}
