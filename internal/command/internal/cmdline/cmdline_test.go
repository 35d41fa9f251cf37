package cmdline

import (
	"slices"
	"strings"
	"testing"
)

func texts(words []Word) []string {
	var out []string
	for _, w := range words {
		out = append(out, w.Text)
	}
	return out
}

func TestSplit(t *testing.T) {
	for line, want := range map[string][]string{
		"":                    nil,
		"  a \t b\r":          {"a", "b"},
		`"two words" 'it''s'`: {"two words", "its"},
		`my\ file a\.c`:       {"my file", `a\.c`},
		`"say \"hi\"\n" '\'`:  {`say "hi"\n`, `\`},
		`-c'x == "y"' ""`:     {`-cx == "y"`, ""},
		"`$sp + 8` demo`main": {"$sp + 8", "demo`main"},
	} {
		words, err := Split(line)
		if got := texts(words); err != nil || !slices.Equal(got, want) {
			t.Errorf("Split(%q) = %q, %v; want %q", line, got, err, want)
		}
	}
	if _, err := Split(`a "b`); err == nil {
		t.Error("an unclosed quote was accepted")
	}
}

var sampleOptions = []Option{
	{Short: 'n', Long: "name", Kind: Text, Value: "NAME"},
	{Short: 'c', Long: "count", Kind: Count, Value: "N"},
	{Short: 'r', Long: "relative", Kind: Integer, Value: "N"},
	{Short: 'o', Long: "one-shot", Kind: Boolean},
	{Short: 'b', Long: "brief"},
	{Long: "color", Kind: Choice, Choices: []string{"always", "auto", "never"}},
}

func parse(line string) (Args, error) { return Parse(SplitPartial(line), sampleOptions, false) }

func TestParse(t *testing.T) {
	a, err := parse(`x -bnf --name=g -5 --cou 0x10 -r -2 -o yes --color n "-b" -- -c`)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(a.Words, []string{"x", "-5", "-b", "-c"}) || !slices.Equal(a.All("name"), []string{"f", "g"}) ||
		!a.Has("brief") || a.Int("count", 0) != 16 || a.Int("relative", 0) != -2 ||
		!a.Bool("one-shot", false) || a.Text("color") != "never" {
		t.Errorf("got %+v", a)
	}
}

func TestParseErrors(t *testing.T) {
	for line, want := range map[string]string{
		"--nmae f":  "did you mean '--name'?",
		"--co 1":    "could be '--count' or '--color'",
		"-z":        "unknown option '-z'",
		"-n":        "--name needs a value",
		"-c -1":     "negative",
		"-c many":   "not an integer",
		"-o maybe":  "not true or false",
		"--color a": "not 'always', 'auto' or 'never'",
		"--brief=1": "takes no value",
	} {
		if _, err := parse(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %q", line, err, want)
		}
	}
}

func TestParseRaw(t *testing.T) {
	if _, _, err := ParseRaw("-n f x + 1", sampleOptions); err == nil {
		t.Error("options with no '--' after them were taken for an expression")
	}
	for _, tc := range []struct{ line, name, operand string }{
		{`a -- b`, "", `a -- b`},
		{`-b`, "", `-b`},
		{`-b * c`, "", `-b * c`},
		{`--count`, "", `--count`},
		{`--bri`, "", `--bri`},
		{`-- -x + '"'`, "", `-x + '"'`},
		{`-n "a -- b" -- i-- - 1`, "a -- b", `i-- - 1`},
		{`--brief --name f`, "f", ""},
	} {
		a, operand, err := ParseRaw(tc.line, sampleOptions)
		if err != nil || a.Text("name") != tc.name || operand != tc.operand {
			t.Errorf("ParseRaw(%q) = %q, %q, %v", tc.line, a.Text("name"), operand, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`-n 'a b' --count=3 x`, "-bo on -- `1`", `"\`, `--color`, "-\x00"} {
		f.Add(seed, "two words\n")
	}
	f.Fuzz(func(t *testing.T, line, word string) {
		parse(line)
		ParseRaw(line, sampleOptions)
		words, err := Split(Tidy(Join(line, word)))
		if got := texts(words); err != nil || !slices.Equal(got, []string{line, word}) {
			t.Errorf("Split(Join(%q, %q)) = %q, %v", line, word, got, err)
		}
	})
}
