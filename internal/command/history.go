package command

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// ExecuteTyped runs a line from the prompt, where an empty one repeats a step and "!N" recalls an earlier one.
func (in *Interpreter) ExecuteTyped(ctx context.Context, line string) {
	switch {
	case line == "":
		line = in.repeat
	case isRecall(line):
		recalled, err := in.recall(line)
		if err != nil {
			in.report(line, "", nil, err)
			return
		}
		line = recalled
		in.out.line(line)
		fallthrough
	default:
		in.history = append(in.history, line)
	}
	in.repeat, in.typed = "", true
	in.running.reset()
	defer func() { in.typed = false }()
	if c, _, _, err := in.table.resolve(line); in.Execute(ctx, line) && err == nil && c.repeats {
		in.repeat = line
	}
}

// isRecall reports whether a line is "!!", "!N" or "!-N". After any other "!" comes a shell command, as in gdb.
func isRecall(line string) bool {
	return line == "!!" || line[0] == '!' && (isDigits(line[1:]) || isOffset(line[1:]))
}

// recall returns the earlier command that such a line means.
func (in *Interpreter) recall(line string) (string, error) {
	n, _ := strconv.Atoi(strings.Replace(line[1:], "!", "-1", 1))
	if n < 0 {
		n += len(in.history)
	}
	if n < 0 || n >= len(in.history) {
		return "", fmt.Errorf("there is no command %s in the history", line)
	}
	return in.history[n], nil
}

type historyResult struct {
	First    int      `json:"first"`
	Commands []string `json:"commands"`
}

func showHistory(c *call) (result, error) {
	history := c.in.history
	first := max(0, len(history)-c.Int("count", len(history)))
	return &historyResult{first, history[first:]}, nil
}

func (r *historyResult) print(p *printer) {
	for i, line := range r.Commands {
		p.linef("%4d: %s", r.First+i, line)
	}
}
