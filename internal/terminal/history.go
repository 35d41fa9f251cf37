package terminal

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dbg/dbg/internal/textio"
)

// The history is a text file of commands, one to a line. Lines that start with # are
// skipped, which leaves later releases room for more. Failing to use it is no reason to trouble the user.

// historyTail is how much of the file's end is read: more than the line editor keeps.
const historyTail = 1 << 20

// historyPath is "" if the user has no home.
func historyPath() string {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil || !filepath.IsAbs(home) {
			return ""
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "dbg", "history")
}

// loadHistory returns the latest lines. Damage, such as the zeros that a crash leaves, costs only the lines that it is in.
func loadHistory(path string) (lines []string) {
	recodeHistory(path)
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	start, err := f.Seek(-historyTail, io.SeekEnd)
	data, _ := io.ReadAll(io.LimitReader(f, historyTail))
	if err == nil && start > 0 {
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	for line := range strings.FieldsFuncSeq(string(data), func(r rune) bool { return r == '\n' || r == '\r' || r == 0 }) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && textio.IsVisible(strings.ReplaceAll(line, "\t", " ")) {
			lines = append(lines, line)
		}
	}
	return lines
}

// recodeHistory rewrites as plain UTF-8 a file that an editor has saved with a byte-order mark, so that it can be appended to.
func recodeHistory(path string) {
	if !textio.HasByteOrderMark(path) {
		return
	}
	if text, err := textio.ReadFile(path, 64<<20); err == nil {
		textio.WriteBytes(path, []byte(text))
	}
}

// saveHistory appends a line in one write, so that sessions side by side and crashes lose nothing.
func saveHistory(path, line string) {
	if path == "" || os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	defer f.Close()
	if end, err := f.Seek(-1, io.SeekEnd); err == nil {
		var last [1]byte
		if f.ReadAt(last[:], end); last[0] != '\n' {
			line = "\n" + line
		}
	}
	f.WriteString(line + "\n")
}
