package terminal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-delve/liner"

	"github.com/dbg/dbg/internal/command"
)

// Run prompts for commands until the user quits, the input ends or ctx is cancelled.
func (t *Terminal) Run(ctx context.Context, in *command.Interpreter) {
	complete := completer(func(line string) (int, []string) { return in.Complete(ctx, line) })
	for ctx.Err() == nil && !in.Quitting() {
		in.Flush()
		t.lineEditor().SetWordCompleter(complete)
		line, err := t.readLine(in.Prompt(), "")
		if errors.Is(err, liner.ErrPromptAborted) {
			continue
		}
		if err != nil {
			fmt.Println("quit")
			return
		}
		line = strings.TrimSpace(line)
		t.Remember(line)
		in.ExecuteTyped(ctx, line)
	}
}

// completer adapts a function of the text before the cursor to the line editor, which counts in runes.
func completer(complete func(line string) (start int, candidates []string)) liner.WordCompleter {
	return func(line string, cursor int) (string, []string, string) {
		typed := string([]rune(line)[:cursor])
		start, candidates := complete(typed)
		return typed[:start], candidates, line[len(typed):]
	}
}

func (t *Terminal) lineEditor() *liner.State {
	if t.editor == nil {
		t.takeKeyboard()
		t.editor = liner.NewLiner()
		t.editor.SetCtrlCAborts(true)
		t.editor.SetCtrlZStop(true)
		t.editor.SetMultiLineMode(true)
		t.editor.SetTabCompletionStyle(liner.TabPrints)
		for _, line := range loadHistory(historyPath()) {
			t.editor.AppendHistory(line)
		}
	}
	return t.editor
}

// readLine edits one line, which starts out as the given text.
func (t *Terminal) readLine(prompt, text string) (string, error) {
	editor := t.lineEditor()
	t.takeKeyboard()
	typed, rest, whole := strings.Cut(t.typeahead, "\n")
	t.typeahead = rest
	if whole {
		fmt.Println(prompt + text + typed)
		return text + typed, nil
	}
	return editor.PromptWithSuggestion(prompt, text+typed, -1)
}

// ReadLines edits numbered lines, indented by their braces, up to one that is a terminator
// or to Ctrl-D. Ctrl-C abandons them all.
func (t *Terminal) ReadLines(terminators []string, complete func(line string) (int, []string)) ([]string, error) {
	t.lineEditor().SetWordCompleter(completer(complete))
	var lines []string
	for depth := 0; ; {
		line, err := t.readLine(fmt.Sprintf("%3d: ", len(lines)+1), strings.Repeat("  ", depth))
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			return nil, context.Canceled
		case err != nil:
			fmt.Println()
			return lines, nil
		case slices.Contains(terminators, strings.TrimSpace(line)):
			return lines, nil
		}
		lines = append(lines, line)
		t.editor.AppendHistory(strings.TrimSpace(line))
		depth = max(0, depth+strings.Count(line, "{")-strings.Count(line, "}"))
	}
}

// Confirm asks until it gets a yes or a no. Enter alone and the end of input are a yes, Ctrl-C a no.
func (t *Terminal) Confirm(question string) bool {
	for {
		answer, err := t.readLine(question+" [Y/n] ", "")
		if errors.Is(err, liner.ErrPromptAborted) {
			return false
		}
		if err != nil {
			fmt.Println()
			return true
		}
		switch strings.ToLower(strings.TrimSpace(answer)) {
		case "", "y", "yes":
			return true
		case "n", "no":
			return false
		}
	}
}

// Remember adds a line to the history.
func (t *Terminal) Remember(line string) {
	if line != "" && line != t.lastRemembered {
		t.lineEditor().AppendHistory(line)
		saveHistory(historyPath(), line)
		t.lastRemembered = line
	}
}
