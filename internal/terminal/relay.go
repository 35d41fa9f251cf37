package terminal

import (
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// A programTerminal is the pseudo-terminal of launched programs. With one of its own, a program
// can change modes as it likes and Ctrl-C still reaches dbg. It lasts as long as dbg does.
type programTerminal struct {
	master, slave *os.File
	masterFD      int
	stopRelay     func() // nil unless keys are being relayed
}

// ProgramTerminal returns the terminal for a program that is about to be launched.
func (t *Terminal) ProgramTerminal() (*os.File, error) {
	if t.program == nil {
		master, slave, err := pty.Open()
		if err != nil {
			return nil, fmt.Errorf("cannot make a terminal for the program: %w", err)
		}
		p := &programTerminal{master: master, slave: slave, masterFD: int(master.Fd())}
		unix.SetNonblock(p.masterFD, true)
		t.mu.Lock()
		t.program = p
		t.mu.Unlock()
		go t.relayOutput(p)
		go p.followSize()
	}
	setModes(int(t.program.slave.Fd()), t.original)
	t.program.copySize()
	return t.program.slave, nil
}

func (p *programTerminal) copySize() {
	if size, err := unix.IoctlGetWinsize(unix.Stdout, unix.TIOCGWINSZ); err == nil {
		unix.IoctlSetWinsize(p.masterFD, unix.TIOCSWINSZ, size)
	}
}

func (p *programTerminal) followSize() {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, unix.SIGWINCH)
	for range resized {
		p.copySize()
	}
}

// await blocks until a descriptor can be read, and returns the index of the first that can.
// It returns -1 if one has failed.
func await(fds ...int) int {
	polled := make([]unix.PollFd, len(fds))
	for i, fd := range fds {
		polled[i] = unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}
	}
	for {
		if _, err := unix.Poll(polled, -1); err != unix.EINTR {
			break
		}
	}
	for i, p := range polled {
		if p.Revents&unix.POLLIN != 0 {
			return i
		}
	}
	return -1
}

func (t *Terminal) relayOutput(p *programTerminal) {
	for await(p.masterFD) == 0 {
		t.mu.Lock()
		t.showProgramOutput()
		t.mu.Unlock()
	}
}

// showProgramOutput copies what the program has written so far. t.mu is held.
func (t *Terminal) showProgramOutput() {
	if t.program == nil {
		return
	}
	var buf [4096]byte
	// The kernel holds less than this much, and the bound keeps a chatty program from holding the lock.
	for range 32 {
		n, _ := unix.Read(t.program.masterFD, buf[:])
		if n <= 0 {
			return
		}
		t.clearProgress()
		os.Stdout.Write(buf[:n])
		t.midLine = buf[n-1] != '\n'
	}
}

// ProgramResumed sends keys to the program until dbg next needs the keyboard.
func (t *Terminal) ProgramResumed() {
	p := t.program
	if p == nil || p.stopRelay != nil {
		return
	}
	before, err := getModes(unix.Stdin)
	if err != nil {
		return
	}
	stopped, stop, err := os.Pipe()
	if err != nil {
		return
	}
	// The program's terminal does the editing and echoing. Only Ctrl-C is still ours.
	raw := *before
	raw.Iflag &^= unix.ICRNL | unix.INLCR | unix.IGNCR | unix.IXON
	raw.Oflag &^= unix.OPOST
	raw.Lflag = raw.Lflag&^(unix.ECHO|unix.ICANON|unix.IEXTEN) | unix.ISIG | unix.NOFLSH
	raw.Cc[unix.VQUIT], raw.Cc[unix.VSUSP] = noKey, noKey
	raw.Cc[unix.VMIN], raw.Cc[unix.VTIME] = 1, 0
	t.switchModes(&raw, true)

	done := make(chan struct{})
	go func() {
		defer close(done)
		p.relayKeys(int(stopped.Fd()))
	}()
	p.stopRelay = func() {
		stop.Write([]byte{0})
		<-done
		stop.Close()
		stopped.Close()
		t.switchModes(before, false)
	}
}

func (t *Terminal) switchModes(modes *unix.Termios, raw bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.showProgramOutput()
	setModes(unix.Stdin, modes)
	t.raw = raw
}

func (p *programTerminal) relayKeys(stop int) {
	var buf [1024]byte
	for await(stop, unix.Stdin) == 1 {
		n, err := unix.Read(unix.Stdin, buf[:])
		if n <= 0 && err != unix.EINTR {
			return
		}
		for keys := buf[:max(n, 0)]; len(keys) > 0; {
			// A long paste waits for the program to read it.
			room := []unix.PollFd{{Fd: int32(stop), Events: unix.POLLIN}, {Fd: int32(p.masterFD), Events: unix.POLLOUT}}
			unix.Poll(room, -1)
			n, _ := unix.Write(p.masterFD, keys)
			if n <= 0 && room[0].Revents != 0 {
				return
			}
			keys = keys[max(n, 0):]
		}
	}
}

// takeKeyboard ends the relay. Keys that the program left unread were typed ahead for the prompt.
func (t *Terminal) takeKeyboard() {
	if p := t.program; p != nil && p.stopRelay != nil {
		p.stopRelay()
		p.stopRelay = nil
		t.typeahead += p.unread()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.startLine()
}

func (p *programTerminal) unread() string {
	fd := int(p.slave.Fd())
	modes, err := getModes(fd)
	if err != nil {
		return ""
	}
	defer setModes(fd, modes)
	// Outside canonical mode a read also yields an unfinished line, and with VMIN 0 it never waits.
	polling := *modes
	polling.Lflag &^= unix.ICANON
	polling.Cc[unix.VMIN], polling.Cc[unix.VTIME] = 0, 0
	setModes(fd, &polling)
	var buf [4096]byte
	n, _ := unix.Read(fd, buf[:])
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r' || r == '\n':
			return '\n'
		case r < ' ':
			return -1
		}
		return r
	}, string(buf[:max(n, 0)]))
}
