package terminal

import (
	"fmt"
	"os"
	"os/signal"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// A programTerminal is the pseudo-terminal of launched programs. With one of its own, a program
// can change modes as it likes and Ctrl-C still reaches dbg. It lasts as long as dbg does.
type programTerminal struct {
	master, slave *os.File
	masterFD      int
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
		t.midLine, t.ownMidLine = buf[n-1] != '\n', false
	}
}

func (p *programTerminal) relayKeys(stop int) {
	for keys := range typed(stop) {
		for len(keys) > 0 {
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

// unread takes back the keys that the program has not read.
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
	return string(buf[:max(n, 0)])
}
