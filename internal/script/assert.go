package script

import (
	"errors"
	"fmt"
	"regexp"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/dbg/dbg/internal/fault"
)

var assertions = map[string]function{
	"assert_eq":      comparison(syntax.EQL, "got %s, want %s"),
	"assert_ne":      comparison(syntax.NEQ, "got %s, want anything but %s"),
	"assert_lt":      comparison(syntax.LT, "got %s, want less than %s"),
	"assert_le":      comparison(syntax.LE, "got %s, want at most %s"),
	"assert_ge":      comparison(syntax.GE, "got %s, want at least %s"),
	"assert_gt":      comparison(syntax.GT, "got %s, want more than %s"),
	"assert_in":      comparison(syntax.IN, "%s is not in %s"),
	"assert_true":    truth(true),
	"assert_false":   truth(false),
	"assert_matches": assertMatches,
	"assert_fails":   assertFails,
}

func (c *call) fail(note, format string, args ...any) error {
	if note != "" {
		note = ": " + note
	}
	return fmt.Errorf("%s failed: %s%s", c.name, fmt.Sprintf(format, args...), note)
}

func comparison(op syntax.Token, format string) function {
	return func(c *call) (starlark.Value, error) {
		var got, want starlark.Value
		var note string
		err := c.unpack("got", &got, "want", &want, "message?", &note)
		for _, operand := range []*starlark.Value{&got, &want} {
			if err == nil {
				*operand, err = unwrap(*operand)
			}
		}
		if err != nil {
			return nil, err
		}
		var holds bool
		if op == syntax.IN {
			holds, err = contains(want, got)
		} else {
			holds, err = compare(op, likeOther(got, want), likeOther(want, got))
		}
		if err == nil && !holds {
			err = c.fail(note, format, got, want)
		}
		return nil, err
	}
}

func truth(want starlark.Bool) function {
	return func(c *call) (starlark.Value, error) {
		var got starlark.Value
		var note string
		err := c.unpack("got", &got, "message?", &note)
		if err == nil {
			got, err = unwrap(got)
		}
		if err == nil && got.Truth() != want {
			err = c.fail(note, "got %s, want %s", got, want)
		}
		return nil, err
	}
}

func assertMatches(c *call) (starlark.Value, error) {
	var text, pattern, note string
	if err := c.unpack("text", &text, "pattern", &pattern, "message?", &note); err != nil {
		return nil, err
	}
	matches, err := regexp.MatchString(pattern, text)
	if err == nil && !matches {
		err = c.fail(note, "%q does not match %q", text, pattern)
	}
	return nil, err
}

// assertFails is the one way for a script to survive an error. It returns the message.
func assertFails(c *call) (starlark.Value, error) {
	var f starlark.Callable
	var pattern string
	if err := c.unpack("function", &f, "pattern?", &pattern); err != nil {
		return nil, err
	}
	result, failure := starlark.Call(c.thread, f, nil, nil)
	if failure == nil {
		return nil, c.fail("", "got %s, want an error", result)
	}
	if _, isBug := errors.AsType[*fault.Error](failure); isBug {
		return nil, failure
	}
	matches, err := regexp.MatchString(pattern, failure.Error())
	if err == nil && !matches {
		err = c.fail("", "the error %q does not match %q", failure, pattern)
	}
	return starlark.String(failure.Error()), err
}
