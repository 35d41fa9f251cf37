package command

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/fault"
	"github.com/dbg/dbg/internal/textio"
)

// maxCompletions is more than anyone reads, and bounds the work in a large program.
const maxCompletions = 2000

// A completion is the word under the cursor, and its context.
type completion struct {
	ctx    context.Context
	in     *Interpreter
	before []string // the operands before it
	word   string   // what is typed of it, unquoted; of a raw command, all the free text
	open   bool     // set by a completer if more may follow a candidate, as "->next" follows a name
}

// A completer gives the candidates for the end of the word, from byte start on.
// It may give ones that do not match: they are dropped.
type completer func(c *completion) (start int, candidates []string)

// valueCompleters complete the values of options, by the names that help gives them.
var valueCompleters = map[string]completer{
	"PATH":       completePath,
	"DIR":        completePath,
	"FILE":       completeSourceFile,
	"FUNCTION":   completeFunction,
	"TYPE":       completeType,
	"MODULE":     completeModule,
	"EXPRESSION": completeExpression,
	"ADDRESS":    completeExpression,
	"FORMAT":     completeFormat,
}

// Complete returns the texts that could replace line[start:], where line is what stands before the cursor.
func (in *Interpreter) Complete(ctx context.Context, line string) (start int, candidates []string) {
	ctx, done := in.interruptible(ctx)
	defer done()
	defer in.session.Program().CancelWith(ctx)()
	// There is no room for an error in the middle of a line. A command that meets the same bug will report it.
	if fault.Guard(func() error { start, candidates = in.complete(ctx, line); return nil }) != nil {
		return len(line), nil
	}
	slices.Sort(candidates)
	return start, slices.DeleteFunc(slices.Compact(candidates), func(s string) bool { return !textio.IsVisible(s) })
}

func (in *Interpreter) complete(ctx context.Context, line string) (int, []string) {
	last := cmdline.Word{Start: len(line)}
	if words := cmdline.SplitPartial(line); len(words) > 0 && words[len(words)-1].End == len(line) {
		last = words[len(words)-1]
	}
	cmd, rest, _, err := in.table.resolve(line[:last.Start])
	if err != nil {
		return len(line), nil
	}
	c := &completion{ctx: ctx, in: in, word: last.Text}
	if rest == "" && len(cmd.subcommands) > 0 {
		start, candidates := completeWord(c, last, line, oneOf(names(cmd.subcommands)...))
		if len(candidates) > 0 || cmd.complete == nil {
			return start, candidates
		}
	}

	_, operand, delimited := cmdline.CutKeyword(rest, "--")
	if !strings.HasPrefix(rest+line[last.Start:], "-") || cmd.syntax == verbatim {
		operand, delimited = rest, cmd.syntax >= raw
	}
	if cmd.syntax >= raw && delimited {
		if cmd.complete == nil {
			return len(line), nil
		}
		// The free text is the end of the line, however an alias rewrote the start.
		head := line[:last.Start]
		if c.word = line[last.Start:]; operand != "" {
			c.word = operand + head[len(strings.TrimRight(head, " \t")):] + c.word
		}
		start, candidates := cmd.complete(c)
		return max(0, len(line)-len(c.word)+start), withPrefix(candidates, c.word[start:])
	}

	words := cmdline.SplitPartial(rest)
	args, _ := cmdline.Parse(words, cmd.options, cmd.syntax == optionsFirst)
	c.before = args.Words
	complete := cmd.complete
	if o := wantedValue(words, cmd.options); o != nil {
		complete = valueCompleter(o)
	} else if strings.HasPrefix(last.Text, "-") && !delimited {
		var long []string
		for _, o := range cmd.options {
			long = append(long, "--"+o.Long)
		}
		complete = oneOf(long...)
	}
	return completeWord(c, last, line, complete)
}

func wantedValue(words []cmdline.Word, options []option) *option {
	if len(words) == 0 {
		return nil
	}
	return cmdline.Wanting(words[len(words)-1], options)
}

func valueCompleter(o *option) completer {
	switch o.Kind {
	case cmdline.Boolean:
		return oneOf("true", "false")
	case cmdline.Choice:
		return oneOf(o.Choices...)
	}
	return valueCompleters[o.Value]
}

// completeWord completes the last word of a line, escaping what it inserts and closing a word that is whole.
func completeWord(c *completion, last cmdline.Word, line string, complete completer) (int, []string) {
	if complete == nil {
		return len(line), nil
	}
	start, candidates := complete(c)
	candidates = withPrefix(candidates, c.word[start:])
	quote := last.Unclosed
	// What is kept of the word stays as typed, if its spelling can be found.
	typed, kept := cmdline.Escape(c.word[start:], quote), ""
	if start == len(c.word) {
		typed = ""
	}
	at := len(line) - len(typed)
	if !strings.HasSuffix(line, typed) {
		at, kept, quote = last.Start, c.word[:start], 0
	}
	for i, s := range candidates {
		candidates[i] = cmdline.Escape(kept+s, quote)
		if len(candidates) == 1 && !strings.HasSuffix(s, "/") && !c.open {
			candidates[i] += strings.Trim(string(rune(quote)), "\x00") + " "
		}
	}
	return at, candidates
}

func withPrefix(candidates []string, prefix string) []string {
	var matches []string
	for _, s := range candidates {
		if strings.HasPrefix(s, prefix) {
			matches = append(matches, s)
		}
	}
	slices.Sort(matches)
	return slices.Compact(matches)
}

func oneOf(choices ...string) completer {
	return func(*completion) (int, []string) { return 0, choices }
}

func completeCommand(c *completion) (int, []string) {
	cmd, rest, _, err := c.in.table.resolve(strings.Join(c.before, " "))
	if err != nil || rest != "" {
		return 0, nil
	}
	return 0, names(cmd.subcommands)
}

func completePath(c *completion) (int, []string) {
	dir, base := filepath.Split(c.word)
	folder := expandHome(dir)
	if folder == "" {
		folder = "."
	}
	entries, _ := os.ReadDir(folder)
	var candidates []string
	for _, e := range entries {
		name := e.Name()
		if !strings.HasPrefix(name, base) || base == "" && name[0] == '.' {
			continue
		}
		if info, err := os.Stat(filepath.Join(folder, name)); err == nil && info.IsDir() {
			name += "/"
		}
		candidates = append(candidates, name)
	}
	return len(dir), candidates
}
