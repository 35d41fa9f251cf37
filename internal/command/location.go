package command

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/session"
)

const locationHelp = "A location is FUNCTION, FILE:LINE, FILE:LINE:COLUMN, FILE:FUNCTION, LINE (in the current file), +N or -N (lines from the current one), " +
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
	spec := session.ParseLocation(unquote(text))
	var options []string
	add := func(name string, values ...string) {
		for _, v := range values {
			if v != "0" {
				options = append(options, name, v)
			}
		}
	}
	add("--file", spec.Files...)
	add("--shlib", spec.Modules...)
	add("--name", spec.Names...)
	add("--line", strconv.Itoa(spec.Line))
	add("--column", strconv.Itoa(spec.Column))
	if len(options) == 0 {
		return nil, fmt.Errorf("'%s' is not a location", text)
	}
	return options, nil
}

// sitesAt finds the code at a location, with more options of "breakpoint set".
func (c *call) sitesAt(location string, more ...string) ([]program.Site, error) {
	options, err := c.locationOptions(location)
	if err != nil {
		return nil, err
	}
	set, _, _, _ := c.in.table.resolve("breakpoint set")
	asSet := &call{ctx: c.ctx, in: c.in, session: c.session, command: set}
	if err := asSet.parse(cmdline.Join(append(options, more...)...)); err != nil {
		return nil, err
	}
	spec, err := asSet.breakpointSpec()
	if err != nil {
		return nil, err
	}
	return c.session.Sites(c.ctx, spec)
}

// withoutColumn is for the commands that go by whole lines.
func withoutColumn(options []string) []string {
	if at := slices.Index(options, "--column"); at >= 0 {
		return options[:at]
	}
	return options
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
