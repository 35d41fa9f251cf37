package expr

import (
	"flag"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/testenv"
)

func TestEverydayLibrary(t *testing.T) {
	runCases(t, "everyday.cpp", "c++20", "g++", "clang++-19 -stdlib=libc++")
}

func TestRunTimeOfLibstdcxx(t *testing.T) { runCases(t, "libstdcxx.cpp", "c++17", "g++") }

var (
	damagedFiles = flag.String("damaged-files", "libstdcxx.cpp", "the case files whose texts TestDamagedCases mixes")
	damagedCount = flag.Int("damaged", 500, "how many damaged texts to compile for each")
)

// TestDamagedCases mixes the words and phrases of a file's cases, and compiles the
// results where the program is stopped. Each must get an error or valid IR.
func TestDamagedCases(t *testing.T) {
	phrase := regexp.MustCompile(`"[^"]*"|\w+(\.\w+\(\))?|[-+*/<>=!&|]+`)
	for file := range strings.FieldsSeq(*damagedFiles) {
		data, err := os.ReadFile("testdata/" + file)
		if err != nil {
			t.Fatal(err)
		}
		var texts []string
		for _, match := range regexp.MustCompile(`(?m)^\s*CASE\((.*)\)$`).FindAllStringSubmatch(string(data), -1) {
			texts = append(texts, match[1])
		}
		phrases := append(phrase.FindAllString(strings.Join(texts, " "), -1), "{}", "{1, 2}", "nullptr", "stop", "stop()", "1.5", "[]{}")
		s := start(t, testenv.Build(t, "g++ -g -w -std=c++20", file, string(data)))
		random := rand.New(rand.NewPCG(uint64(*damagedCount), 0))
		isOperator := func(phrase string) bool { return strings.ContainsAny(phrase[:1], "-+*/<>=!&|") }
		for range *damagedCount {
			text := texts[random.IntN(len(texts))]
			for range 1 + random.IntN(2) {
				spans := phrase.FindAllStringIndex(text, -1)
				span := spans[random.IntN(len(spans))]
				from := random.IntN(len(phrases))
				if i := slices.IndexFunc(phrases[from:], func(p string) bool { return isOperator(p) == isOperator(text[span[0]:]) }); i >= 0 {
					text = text[:span[0]] + phrases[from+i] + text[span[1]:]
				}
			}
			s.compileOrRefuse(text)
		}
	}
}

func (s *subject) compileOrRefuse(text string) {
	defer func() {
		if r := recover(); r != nil {
			s.t.Errorf("%s: %v\n%s", text, r, debug.Stack())
		}
	}()
	c, err := s.compile(s.t.Context(), s.at(s.frame), Source{Text: text}, plugin.Expression, Options{})
	if err != nil {
		return
	}
	if err := ir.Verify(c.unit.Module); err != nil {
		s.t.Errorf("%s: %v", text, err)
	}
}
