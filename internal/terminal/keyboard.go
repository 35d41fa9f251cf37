package terminal

import (
	"iter"
	"os"
	"strings"
	"unicode"

	"golang.org/x/sys/unix"
)

// RelayKeys sends keys to the launched program until dbg next needs the keyboard.
func (t *Terminal) RelayKeys() {
	p := t.program
	if p == nil || t.reclaim != nil {
		return
	}
	// The program's terminal does the editing and echoing. Only Ctrl-C is still ours.
	raw := *t.original
	raw.Iflag &^= unix.ICRNL | unix.INLCR | unix.IGNCR | unix.IXON
	raw.Oflag &^= unix.OPOST
	raw.Lflag = raw.Lflag&^(unix.ECHO|unix.ICANON|unix.IEXTEN) | unix.ISIG | unix.NOFLSH
	raw.Cc[unix.VQUIT], raw.Cc[unix.VSUSP] = noKey, noKey
	raw.Cc[unix.VMIN], raw.Cc[unix.VTIME] = 1, 0
	t.lendKeyboard(&raw, func(stop int) string {
		p.relayKeys(stop)
		return p.unread()
	})
}

// Listen collects lines for the prompt until dbg next needs the keyboard, and tells heard of each.
func (t *Terminal) Listen(heard func(line string)) {
	if t.reclaim != nil {
		return
	}
	t.lendKeyboard(t.original, func(stop int) (all string) {
		for keys := range typed(stop) {
			all += string(keys)
			heard(strings.TrimSpace(string(keys)))
		}
		return all
	})
}

// lendKeyboard runs a reader of the keyboard, under other modes, until takeKeyboard.
// The reader returns once stop is readable, with the keys that are left for the prompt.
func (t *Terminal) lendKeyboard(modes *unix.Termios, read func(stop int) string) {
	before, err := getModes(unix.Stdin)
	if err != nil {
		return
	}
	stopped, stop, err := os.Pipe()
	if err != nil {
		return
	}
	t.switchModes(modes)
	left := make(chan string)
	go func() { left <- read(int(stopped.Fd())) }()
	t.reclaim = func() string {
		defer t.switchModes(before)
		defer stopped.Close()
		defer stop.Close()
		stop.Write([]byte{0})
		return <-left
	}
}

// takeKeyboard ends any other use of the keyboard, and moves to an empty line.
func (t *Terminal) takeKeyboard() {
	if t.reclaim != nil {
		t.typeahead += strings.Map(plainKey, t.reclaim())
		t.reclaim = nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.midLine, t.ownMidLine = t.midLine || t.ownMidLine, false
	t.startLine()
}

func plainKey(r rune) rune {
	switch {
	case r == '\r' || r == '\n':
		return '\n'
	case unicode.IsControl(r):
		return -1
	}
	return r
}

func (t *Terminal) switchModes(modes *unix.Termios) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.showProgramOutput()
	setModes(unix.Stdin, modes)
	t.raw = modes.Oflag&unix.OPOST == 0
}

// typed yields keys as they come, until stop is readable or the input ends.
func typed(stop int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var buf [4096]byte
		for await(stop, unix.Stdin) == 1 {
			n, err := unix.Read(unix.Stdin, buf[:])
			if err != unix.EINTR && (n <= 0 || !yield(buf[:n])) {
				return
			}
		}
	}
}
