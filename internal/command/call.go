package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/process"
)

// A call is one use of a command.
type call struct {
	cmdline.Args
	ctx     context.Context
	in      *Interpreter
	session *session.Session
	command *command
	path    string // the command that gave the result, which forward changes
	operand string // the free text of a raw or verbatim command
	suffix  string // what followed a slash in the command's name, as in x/4gx
}

// parse reads the text that follows the command's name.
func (c *call) parse(text string) (err error) {
	switch c.command.syntax {
	case verbatim:
		c.operand = text
		return nil
	case raw:
		c.Args, c.operand, err = cmdline.ParseRaw(text, c.command.options)
		if c.command.path == "expression" && strings.TrimSpace(text) == "--" {
			c.operand = "$" // 'p' alone shows the last result, as in gdb.
		}
		return err
	}
	words, err := cmdline.Split(text)
	if err != nil {
		return err
	}
	for i, w := range words {
		if w.Quote == '`' {
			if words[i].Text, err = c.substitute(w.Text); err != nil {
				return err
			}
		}
	}
	if c.Args, err = cmdline.Parse(words, c.command.options, c.command.syntax == optionsFirst); err != nil {
		return err
	}
	return c.command.checkOperands(c.Words)
}

// substitute gives the word that an expression in backticks stands for.
func (c *call) substitute(expression string) (string, error) {
	n, err := c.session.Address(c.ctx, expression)
	return strconv.FormatInt(int64(n), 10), err
}

// forward hands the call over to another command.
func (c *call) forward(line string) (r result, err error) {
	r, c.path, err = c.in.dispatch(c.ctx, line)
	return r, err
}

// address evaluates an argument that names a place in memory.
func (c *call) address(text string) (uint64, error) {
	// A plain number needs no program to be loaded.
	if n, err := strconv.ParseUint(text, 0, 64); err == nil {
		return n, nil
	}
	return c.session.Address(c.ctx, text)
}

// endAddress evaluates the end of a range. "+N" is its length.
func (c *call) endAddress(text string, start uint64) (uint64, error) {
	end, err := c.address(text)
	if strings.HasPrefix(text, "+") {
		end += start
	}
	if err == nil && end <= start {
		err = errors.New("the end address must be after the start")
	}
	return end, err
}

func (c *call) process() (*process.Process, error) {
	if p := c.session.Process(); p != nil {
		return p, nil
	}
	return nil, session.ErrNoProcess
}

// program returns the program, if one is loaded.
func (c *call) program() (*program.Program, error) {
	if p := c.session.Program(); len(p.Modules()) > 0 {
		return p, nil
	}
	return nil, session.ErrNoProgram
}

// optionalBool returns the value of a Boolean option, or nil if it was not given.
func (c *call) optionalBool(long string) *bool {
	if !c.Has(long) {
		return nil
	}
	return new(c.Bool(long, false))
}

// number reads an operand that counts or numbers something.
func number(word, what string) (int, error) {
	n, err := strconv.ParseUint(word, 0, 31)
	if err != nil {
		return 0, fmt.Errorf("'%s' is not %s", word, what)
	}
	return int(n), nil
}

// lazyRegexp spares start-up the compiling.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func compileRegexp(pattern string) (*regexp.Regexp, error) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("'%s' is not a regular expression: %w", pattern, err)
	}
	return re, nil
}

// confirm asks the user, if there is one who typed the command. Otherwise the answer is yes.
func (c *call) confirm(question string) bool {
	in := c.in
	if !in.typed || in.depth > 1 || c.session.Settings().AutoConfirm {
		return true
	}
	in.Flush()
	return in.console.Confirm(question)
}

// exactlyOne returns which of a set of rival options was given.
func (c *call) exactlyOne(options ...string) (string, error) {
	given, err := c.atMostOne(options...)
	if err == nil && given == "" {
		dashed := make([]string, len(options))
		for i, name := range options {
			dashed[i] = "--" + name
		}
		err = fmt.Errorf("'%s' needs %s", c.command.path, cmdline.Or(dashed))
	}
	return given, err
}

// atMostOne is exactlyOne, but returns "" if none was given.
func (c *call) atMostOne(options ...string) (string, error) {
	given := ""
	for _, name := range options {
		if !c.Has(name) {
			continue
		}
		if given != "" {
			return "", fmt.Errorf("--%s and --%s cannot be used together", given, name)
		}
		given = name
	}
	return given, nil
}

// expandHome gives "~" its usual meaning at the start of a path.
func expandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return home + path[1:]
		}
	}
	return path
}
