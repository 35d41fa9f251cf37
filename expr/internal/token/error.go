package token

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An Error is a fault in source text.
type Error struct {
	Pos Pos
	Msg string
	Err error // the cause, if Msg was made with %w
}

// maxMessage bounds a message, which may quote a name or type of any length.
const maxMessage = 8192

// Errorf returns an Error at pos, formatted as by fmt.Errorf. The message is safe to show on a terminal.
func Errorf(pos Pos, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	message := err.Error()
	if len(message) > maxMessage {
		message = message[:maxMessage/16] + "..." + message[len(message)-maxMessage/16:]
	}
	return &Error{Pos: pos, Msg: printable(message), Err: err}
}

func (e *Error) Unwrap() error { return e.Err }

// excerptReach is how much of a long line is quoted on each side of an error.
const excerptReach = 72

// Error returns the message, then the line at fault with a caret under the place.
func (e *Error) Error() string {
	file := e.Pos.File
	if file == nil {
		return e.Msg
	}
	before := file.Text[:e.Pos.Offset]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ := strings.Cut(file.Text[e.Pos.Offset:], "\n")
	where := ""
	if file.Name != "" {
		where = fmt.Sprintf("%s:%d:%d: ", printable(file.Name), e.Pos.Line(), e.Pos.Column())
	}
	if len(before) > excerptReach {
		before = "..." + before[len(before)-excerptReach:]
	}
	if len(after) > excerptReach {
		after = after[:excerptReach] + "..."
	}
	before, after = printable(before), printable(strings.TrimSuffix(after, "\r"))
	indent := strings.Repeat(" ", utf8.RuneCountInString(before))
	return fmt.Sprintf("%s%s\n    %s%s\n    %s^", where, e.Msg, before, after, indent)
}

// printable makes each character of s take one column. Control characters but
// the newline become spaces, and bytes that are not UTF-8 the replacement character.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return ' '
		}
		return r
	}, s)
}
