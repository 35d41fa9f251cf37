// Package token splits C and C++ text into preprocessing tokens, and says
// where in the text an error lies.
//
// Keywords are identifiers here: macros may redefine them, and which words are
// reserved depends on the dialect. Files and tokens are immutable once made,
// so they may be shared between goroutines; a Lexer may not.
package token

import (
	"slices"
	"strings"
	"sync"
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

	index    sync.Once
	newlines []int // their offsets, found when a line is first asked for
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
	p.File.index.Do(p.File.findNewlines)
	before, _ := slices.BinarySearch(p.File.newlines, p.Offset)
	return 1 + before
}

func (f *File) findNewlines() {
	for i := range len(f.Text) {
		if f.Text[i] == '\n' {
			f.newlines = append(f.newlines, i)
		}
	}
}

// Column returns the number of the byte that p is at in its line, counted from 1.
func (p Pos) Column() int {
	if p.File == nil {
		return 0
	}
	return p.Offset - strings.LastIndexByte(p.File.Text[:p.Offset], '\n')
}
