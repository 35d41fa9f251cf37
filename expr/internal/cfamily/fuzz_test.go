package cfamily

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/internal/ir"
)

var (
	mutants = flag.Int("mutants", 25, "how many damaged copies of each test program to compile")
	seed    = flag.Uint64("seed", 1, "of the damage")
)

// TestDamagedPrograms swaps tokens of the test programs for others of their kind, which
// mostly still parses. Each result must get an error or valid IR, and never a panic.
func TestDamagedPrograms(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.c*")
	random := rand.New(rand.NewPCG(*seed, 0))
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		text, dialect := string(source), "c"
		if strings.HasSuffix(file, ".cpp") {
			dialect = "c++"
		}
		tokens := token.Scan(&token.File{Text: text}, token.CXX)
		isWord := func(t token.Token) bool { return t.Kind >= token.Ident && t.Kind <= token.String }
		tokens = slices.DeleteFunc(tokens, func(t token.Token) bool { return !isWord(t) && t.Kind < token.Inc })
		for range *mutants {
			old, replacement := tokens[random.IntN(len(tokens))], tokens[random.IntN(len(tokens))]
			for isWord(replacement) != isWord(old) {
				replacement = tokens[random.IntN(len(tokens))]
			}
			damaged := text[:old.Pos.Offset] + " " + replacement.Text + " " + text[old.Pos.Offset+len(old.Text):]
			if fault := faultIn(dialect, damaged); fault != nil {
				t.Errorf("%s:%d:%d: with %s for %s: %v", file, old.Pos.Line(), old.Pos.Column(), replacement.Text, old.Text, fault)
			}
		}
	}
}

// faultIn returns what goes wrong in the compiler itself, if anything.
func faultIn(dialect, text string) (fault any) {
	defer func() {
		if r := recover(); r != nil {
			fault = []any{r, string(debug.Stack())}
		}
	}()
	unit, err := compile(plugin.TopLevel, dialect, "damaged", text)
	if err != nil || unit.Module == nil {
		return nil
	}
	return ir.Verify(unit.Module)
}
