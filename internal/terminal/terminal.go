// Package terminal is dbg at a terminal: the prompt with its history and completion,
// the multi-line editor, the progress line, and a pseudo-terminal for the program.
//
// The keyboard has one reader at a time: the line editor at the prompt, or the relay
// while the program runs. Writers and Progress are safe for concurrent use; the
// rest belongs to the goroutine that runs commands.
package terminal

import (
	"bytes"
	"io"
	"os"
	"sync"

	"github.com/go-delve/liner"
	"golang.org/x/sys/unix"
)

// A Terminal is the one on standard input and output. It is a command.Console.
type Terminal struct {
	original *unix.Termios
	editor   *liner.State // made at the first prompt, so that a batch run leaves the modes alone
	program  *programTerminal
	// reclaim is set while the keyboard has another reader. It ends that, and returns the keys left over.
	reclaim func() string
	// typeahead was typed while the program ran, but the program did not read it.
	typeahead string

	lastRemembered string

	mu         sync.Mutex // orders all writes to the screen
	raw        bool       // the screen does not turn "\n" into "\r\n"
	progress   bool       // a progress line is showing
	ownMidLine bool       // dbg's last output did not, as after printf
	midLine    bool       // the program's last output did not end its line
}

// IsTerminal reports whether f is a terminal.
func IsTerminal(f *os.File) bool {
	_, err := getModes(int(f.Fd()))
	return err == nil
}

// Open returns the terminal, or nil unless both standard input and standard output are one.
func Open() *Terminal {
	modes, err := getModes(unix.Stdin)
	if err != nil || !IsTerminal(os.Stdout) {
		return nil
	}
	// Serial lines and some containers report no size, and the line editor gives up without one.
	if size, err := unix.IoctlGetWinsize(unix.Stdout, unix.TIOCGWINSZ); err == nil && size.Col == 0 {
		unix.IoctlSetWinsize(unix.Stdout, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 80})
	}
	return &Terminal{original: modes}
}

// Close shows the program's last output and leaves the terminal as it was found.
func (t *Terminal) Close() {
	t.takeKeyboard()
	if t.editor != nil {
		t.editor.Close()
	}
	t.RestoreModes()
}

// RestoreModes is the part of Close that any goroutine may call, on the way to an abrupt exit.
func (t *Terminal) RestoreModes() { setModes(unix.Stdin, t.original) }

// Lend runs f, which hands the terminal to another program, with the modes that dbg found.
func (t *Terminal) Lend(f func()) {
	t.takeKeyboard()
	if modes, err := getModes(unix.Stdin); err == nil {
		defer setModes(unix.Stdin, modes)
	}
	t.RestoreModes()
	f()
}

// Writer returns a writer to f that keeps dbg's output in order with the program's.
func (t *Terminal) Writer(f *os.File) io.Writer { return &screenWriter{t, f} }

type screenWriter struct {
	t    *Terminal
	file *os.File
}

func (w *screenWriter) Write(b []byte) (int, error) {
	t := w.t
	t.mu.Lock()
	defer t.mu.Unlock()
	t.startLine()
	text := b
	if len(b) > 0 {
		t.ownMidLine = b[len(b)-1] != '\n'
	}
	if t.raw && IsTerminal(w.file) {
		text = bytes.ReplaceAll(b, []byte("\n"), []byte("\r\n"))
	}
	if _, err := w.file.Write(text); err != nil {
		return 0, err
	}
	return len(b), nil
}

// startLine shows what the program has written and moves to an empty line. t.mu is held.
func (t *Terminal) startLine() {
	t.showProgramOutput()
	t.clearProgress()
	if t.midLine {
		os.Stdout.WriteString("\r\n")
		t.midLine = false
	}
}

// Progress shows a line that the next output replaces. Empty text removes it.
func (t *Terminal) Progress(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if text == "" || !liner.TerminalSupported() {
		t.clearProgress()
		return
	}
	t.startLine()
	// A line that wrapped could not be erased.
	if size, err := unix.IoctlGetWinsize(int(os.Stdout.Fd()), unix.TIOCGWINSZ); err == nil {
		runes := []rune(text)
		text = string(runes[:min(len(runes), max(int(size.Col), 1)-1)])
	}
	os.Stdout.WriteString(text)
	t.progress = true
}

func (t *Terminal) clearProgress() {
	if t.progress {
		os.Stdout.WriteString("\r\x1b[K")
		t.progress = false
	}
}
