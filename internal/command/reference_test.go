package command

import (
	goflag "flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dbg/dbg/internal/session"
)

var update = goflag.Bool("update", false, "rewrite docs/reference.md")

const referencePath = "../../docs/reference.md"

func TestReferenceIsCurrent(t *testing.T) {
	want := reference()
	if *update {
		if err := os.WriteFile(referencePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(referencePath)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(got), want); diff != "" {
		t.Errorf("docs/reference.md is out of date; run this test with -update:\n%s", diff)
	}
}

var (
	escapeProse = strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`, "`", "\\`", "$", `\$`).Replace
	escapeCode  = strings.NewReplacer("|", `\|`).Replace
)

// reference spells out the command table and the settings in Markdown.
func reference() string {
	var b strings.Builder
	b.WriteString("# Command reference\n\nGenerated from the command table by `go test ./internal/command -run Reference -update`.\n" +
		"`help` prints the same at the prompt. [commands.md](commands.md) has the rules that all commands share.\n")
	root := newTable()
	for _, top := range root.subcommands {
		if top.origin != builtin {
			continue
		}
		fmt.Fprintf(&b, "\n## %s\n", top.name)
		writeCommand(&b, top)
		top.walk(func(c *command) {
			if c.run != nil || c.expansion != "" {
				fmt.Fprintf(&b, "\n### %s\n", c.path)
				writeCommand(&b, c)
			}
		})
	}
	for _, from := range []origin{shorthand, fromGDB} {
		fmt.Fprintf(&b, "\n## %s\n\n| Command | Does |\n|---|---|\n", originTitles[from])
		root.walk(func(c *command) {
			if top, _ := root.subcommand(strings.Fields(c.path)[0]); top.origin == from && len(c.subcommands) == 0 {
				fmt.Fprintf(&b, "| `%s` | %s |\n", escapeCode(c.synopsis()), escapeProse(c.summary))
			}
		})
		if from == shorthand {
			fmt.Fprintf(&b, "\n%s\n", escapeProse(locationHelp))
		}
	}
	b.WriteString("\n## Settings\n\n| Setting | Default | Means |\n|---|---|---|\n")
	defaults := session.New(session.Config{})
	defer defaults.Close()
	for _, s := range session.AllSettings() {
		value, help := strings.Join(defaults.Get(s), " "), s.Help
		if value != "" {
			value = "`" + escapeCode(value) + "`"
		}
		if len(s.Choices) > 0 {
			help += " One of: " + strings.Join(s.Choices, ", ") + "."
		}
		fmt.Fprintf(&b, "| `%s` | %s | %s |\n", s.Name, value, escapeProse(help))
	}
	return b.String()
}

func writeCommand(b *strings.Builder, c *command) {
	h := c.help()
	if c.run != nil {
		fmt.Fprintf(b, "\n    %s\n", h.Usage)
	}
	fmt.Fprintf(b, "\n%s\n", escapeProse(h.Summary))
	for line := range strings.Lines(h.Details) {
		if line = strings.TrimSuffix(line, "\n"); !isExample(line) {
			line = escapeProse(line)
		}
		fmt.Fprintf(b, "\n%s\n", line)
	}
	if len(h.Options) > 0 {
		b.WriteString("\n| Option | Means |\n|---|---|\n")
	}
	for _, o := range h.Options {
		fmt.Fprintf(b, "| `%s` | %s |\n", escapeCode(o.spelling()), escapeProse(o.Help))
	}
}
