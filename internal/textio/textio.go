// Package textio is the edge between dbg and text that it did not write. It reads what users
// save and type, writes the files that they keep, and makes a target's text safe to show.
//
// It holds no state.
package textio

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLine bounds one line of input.
const MaxLine = 16 << 20

// MaxSource bounds a source file.
const MaxSource = 64 << 20

// ErrBinary is the error for input that has a NUL in it.
var ErrBinary = errors.New("it is not text: it is binary, or UTF-16 with no byte-order mark")

// decode follows a byte-order mark, and leaves all other text as it is.
func decode(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	// The decoder waits for three bytes, which is more than a first command on a pipe may have.
	if first, _ := buffered.Peek(1); len(first) == 0 || first[0] < 0xef {
		return buffered
	}
	return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
}

// Lines returns a function that gives each line of r without its ending, and io.EOF after the last.
// It never reads beyond the line that it is asked for.
func Lines(r io.Reader) func() (string, error) {
	scanner := sync.OnceValue(func() *bufio.Scanner {
		s := bufio.NewScanner(decode(r))
		s.Buffer(make([]byte, 64<<10), MaxLine)
		s.Split(anyLineEnding())
		return s
	})
	return func() (string, error) {
		switch s := scanner(); {
		case s.Scan():
			return s.Text(), nil
		case s.Err() == bufio.ErrTooLong:
			return "", fmt.Errorf("a line is longer than %d MiB", MaxLine>>20)
		default:
			return "", cmp.Or(s.Err(), io.EOF)
		}
	}
}

// anyLineEnding splits at LF, CRLF or CR, and never waits to see what follows a CR.
func anyLineEnding() bufio.SplitFunc {
	afterCR, searched := false, 0
	return func(data []byte, atEOF bool) (advance int, line []byte, err error) {
		if afterCR && bytes.HasPrefix(data, []byte("\n")) {
			advance, data = 1, data[1:]
		}
		end := bytes.IndexAny(data[searched:], "\r\n\x00")
		switch {
		case end >= 0:
			if end += searched; data[end] == 0 {
				return 0, nil, ErrBinary
			}
			afterCR, searched = data[end] == '\r', 0
			return advance + end + 1, data[:end], nil
		case atEOF && len(data) > 0:
			searched = 0
			return advance + len(data), data, nil
		}
		searched = len(data)
		return 0, nil, nil
	}
}

// ParseBool reads a truth value in any of LLDB's spellings.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("'%s' is not true or false", text)
}
