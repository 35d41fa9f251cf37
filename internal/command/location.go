package command

import (
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/program"
)

const locationHelp = "A location is FUNCTION, FILE:LINE, FILE:FUNCTION, LINE (in the current file), +N or -N (lines from the current one), " +
	"0xADDRESS, *EXPRESSION, &FUNCTION (before its prologue), MODULE`FUNCTION, or /REGEX/ (lines of the current file)."

func isDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

func isHex(s string) bool {
	_, err := strconv.ParseUint(s, 0, 64)
	return err == nil && strings.HasPrefix(strings.ToLower(s), "0x")
}

func isOffset(s string) bool { return s != "" && (s[0] == '+' || s[0] == '-') && isDigits(s[1:]) }

// unquote removes quotes and escapes from text that is one word. Several, as in "f(int, char)", stay as typed.
func unquote(text string) string {
	if words, err := cmdline.Split(text); err == nil && len(words) == 1 {
		return words[0].Text
	}
	return text
}

// cutFileLine splits "FILE:LINE". A column after it, as pasted from a backtrace or a compiler's message, is dropped.
func cutFileLine(location string) (file, line string, ok bool) {
	for file = location; ; {
		colon := strings.LastIndexByte(file, ':')
		if colon <= 0 || !isDigits(strings.TrimSpace(file[colon+1:])) {
			return unquote(strings.TrimSpace(file)), line, line != ""
		}
		file, line = file[:colon], strings.TrimSpace(file[colon+1:])
	}
}

// locationOptions turns a location into the options of "breakpoint set".
func (c *call) locationOptions(text string) ([]string, error) {
	switch {
	case text == "":
		return nil, c.command.usageError()
	case len(text) > 2 && text[0] == '/' && text[len(text)-1] == '/':
		return []string{"--source-pattern-regexp", text[1 : len(text)-1]}, nil
	case text[0] == '*':
		return []string{"--address", text[1:]}, nil
	case isHex(text):
		return []string{"--address", text}, nil
	case isDigits(text):
		return []string{"--line", text}, nil
	case isOffset(text):
		here, err := c.session.DefaultPosition(c.ctx)
		offset, _ := strconv.Atoi(text)
		return []string{"--file", here.File, "--line", strconv.Itoa(here.Line + offset)}, err
	case text[0] == '&':
		return []string{"--name", text[1:], "--skip-prologue", "false"}, nil
	}
	text = unquote(text)
	if file, line, ok := cutFileLine(text); ok {
		return []string{"--file", file, "--line", line}, nil
	}
	if module, name, ok := strings.Cut(text, "`"); ok {
		return []string{"--shlib", module, "--name", name}, nil
	}
	if file, name, ok := strings.Cut(text, ":"); ok && strings.Contains(file, ".") && !strings.HasPrefix(name, ":") {
		return []string{"--file", file, "--name", name}, nil
	}
	return []string{"--name", text}, nil
}

func completeFunction(c *completion) (int, []string) {
	return 0, c.in.session.Program().Complete(c.ctx, c.word, program.WantFunction, maxCompletions)
}

// completeLocation completes a function or a file, and in the condition after them an expression.
func completeLocation(c *completion) (int, []string) {
	if strings.Contains(c.word, " if ") || strings.HasPrefix(c.word, "*") {
		return completeExpression(c)
	}
	_, candidates := completeFunction(c)
	for _, name := range sourceFileNames(c.in.session.Program()) {
		candidates = append(candidates, cmdline.Escape(name, 0)+":")
	}
	return 0, candidates
}
