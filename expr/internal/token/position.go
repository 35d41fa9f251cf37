// Package token splits C and C++ text into preprocessing tokens, and says
// where in the text an error lies.
//
// Keywords are identifiers here: macros may redefine them, and which words are
// reserved depends on the dialect. Files and tokens are immutable once made,
// so they may be shared between goroutines; a Lexer may not.
package token

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A Dialect selects the rules of C11 with GNU extensions, or those of C++.
type Dialect uint8

// The dialects.
const (
	C Dialect = iota
	CXX
)

// A File is a piece of source text. Text typed at the prompt has no name.
type File struct {
	Name string
	Text string
}

// A Pos is a place in a file. The zero Pos is nowhere.
type Pos struct {
	File   *File
	Offset int
}

// Position returns p, so that a node which embeds a Pos can say where it is.
func (p Pos) Position() Pos { return p }

// Line returns the number of the line that p is on, counted from 1.
func (p Pos) Line() int {
	if p.File == nil {
		return 0
	}
	return 1 + strings.Count(p.File.Text[:p.Offset], "\n")
}

// Column returns the number of the byte that p is at in its line, counted from 1.
func (p Pos) Column() int {
	if p.File == nil {
		return 0
	}
	return p.Offset - strings.LastIndexByte(p.File.Text[:p.Offset], '\n')
}

// An Error is a fault in source text.
type Error struct {
	Pos Pos
	Msg string
	Err error // the cause, if Msg was made with %w
}

// Errorf returns an Error at pos, formatted as by fmt.Errorf.
func Errorf(pos Pos, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Pos: pos, Msg: err.Error(), Err: err}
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
		where = fmt.Sprintf("%s:%d:%d: ", file.Name, e.Pos.Line(), e.Pos.Column())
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

// printable makes each character of s take one column.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r >= 0x7f && r < 0xa0 {
			return ' '
		}
		return r
	}, s)
}
