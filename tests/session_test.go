package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

const prompt = "(dbg) "

// exchange is one command of a session file, with the patterns for its output.
type exchange struct {
	command  string
	patterns []string
}

// debug implements the script command of that name.
func debug(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) == 0 {
		ts.Fatalf("usage: debug FILE ARGS...")
	}
	exchanges := parseSession(ts, expand(ts, ts.ReadFile(args[0])))
	var script strings.Builder
	for _, e := range exchanges {
		script.WriteString(e.command + "\n")
	}
	commands, log := ts.MkAbs(args[0]+".commands"), ts.MkAbs(args[0]+".log")
	ts.Check(os.WriteFile(commands, []byte(script.String()), 0o644))

	// One file for both streams keeps errors and the program's output in order.
	argv := []string{"-c", `exec timeout -s KILL 120 "$@" </dev/null >"$0" 2>&1`, log,
		"dbg", "-o", "command source -e false -c false " + strconv.Quote(commands)}
	runErr := ts.Exec("sh", append(argv, args[1:]...)...)
	transcript := strings.ReplaceAll(ts.ReadFile(log), "\r", "")

	problems := check(exchanges, transcript)
	if runErr != nil {
		problems = append(problems, fmt.Sprintf("dbg ended with %v, after:\n%s", runErr, tail(transcript)))
	}
	if problems != nil {
		ts.Fatalf("\n%s", strings.Join(problems, "\n"))
	}
}

func parseSession(ts *testscript.TestScript, text string) []exchange {
	var exchanges []exchange
	for _, line := range strings.Split(text, "\n") {
		switch command, ok := strings.CutPrefix(line, prompt); {
		case ok:
			exchanges = append(exchanges, exchange{command: strings.TrimSpace(command)})
		case line == "" || strings.HasPrefix(line, "# "):
		case exchanges == nil:
			ts.Fatalf("pattern %q comes before any command", line)
		default:
			last := &exchanges[len(exchanges)-1]
			last.patterns = append(last.patterns, line)
		}
	}
	return exchanges
}

var (
	marker      = regexp.MustCompile(`\S.*// (\w+)\s*$`)
	placeholder = regexp.MustCompile(`\$?\{[A-Z][A-Z0-9_]*\}`)
	errorLine   = regexp.MustCompile(`(?m)^error:`)
)

// expand fills in line markers and environment variables.
func expand(ts *testscript.TestScript, text string) string {
	lines := map[string]string{}
	for _, suffix := range []string{"c", "cpp", "h", "rs", "go"} {
		files, _ := filepath.Glob(ts.MkAbs("*." + suffix))
		for _, file := range files {
			for i, line := range strings.Split(ts.ReadFile(file), "\n") {
				if m := marker.FindStringSubmatch(line); m != nil {
					lines[m[1]] = strconv.Itoa(i + 1)
				}
			}
		}
	}
	return placeholder.ReplaceAllStringFunc(text, func(s string) string {
		name := strings.Trim(s, "${}")
		if s[0] == '$' {
			return ts.Getenv(name)
		}
		if line, ok := lines[name]; ok {
			return line
		}
		return s
	})
}

// check splits a transcript at the echoed commands, and lists the patterns that fail.
func check(exchanges []exchange, transcript string) []string {
	var problems []string
	_, rest, found := strings.Cut(transcript, prompt+exchanges[0].command+"\n")
	for i, e := range exchanges {
		if !found {
			return append(problems, fmt.Sprintf("never reached: %s\n%s", e.command, tail(transcript)))
		}
		output := rest
		if i+1 < len(exchanges) {
			output, rest, found = strings.Cut(rest, prompt+exchanges[i+1].command+"\n")
		}
		if why := e.mismatch(output); why != "" {
			problems = append(problems, fmt.Sprintf("%s%s\n  %s, in:\n%s", prompt, e.command, why, tail(output)))
		}
	}
	return problems
}

func (e exchange) mismatch(output string) string {
	rest, wantsError := output, false
	for _, line := range e.patterns {
		pattern, negated := strings.CutPrefix(line, "! ")
		re, err := regexp.Compile("(?m)" + pattern)
		if err != nil {
			return err.Error()
		}
		if negated {
			if re.MatchString(output) {
				return "unwanted match for " + pattern
			}
			continue
		}
		at := re.FindStringIndex(rest)
		if at == nil {
			return "no match for " + pattern
		}
		rest, wantsError = rest[at[1]:], wantsError || strings.Contains(pattern, "error")
	}
	if !wantsError && errorLine.MatchString(output) {
		return "unexpected error"
	}
	return ""
}

func tail(text string) string { return text[max(0, len(text)-3000):] }
