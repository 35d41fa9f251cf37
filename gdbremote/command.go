package gdbremote

import (
	"bytes"
	"io"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// A commandConn is a connection to a command's standard input and output.
type commandConn struct {
	net.Conn
	cmd *exec.Cmd
	// spare is set for dbg's own stub, which must not be killed while it cleans up.
	spare  bool
	stderr stderrRelay
}

// startCommand gives the command a session of its own, out of reach of the
// terminal's signals.
func startCommand(cmd *exec.Cmd, stderr io.Writer) (*commandConn, error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "stub"), os.NewFile(uintptr(pair[1]), "stub")
	defer ours.Close()
	defer theirs.Close()
	c := &commandConn{cmd: cmd, stderr: stderrRelay{to: stderr}}
	if c.Conn, err = net.FileConn(ours); err != nil {
		return nil, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs, theirs, &c.stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = 100 * time.Millisecond // A program that was let go may keep the pipe open.
	// On a thread of its own: one that traces a program must have no other children.
	started := make(chan error)
	go func() { started <- cmd.Start() }()
	if err := <-started; err != nil {
		c.Conn.Close()
		return nil, err
	}
	return c, nil
}

// Close hangs up, and gives the command time to clean up before killing it.
func (c *commandConn) Close() error {
	err := c.Conn.Close()
	exited := make(chan error, 1)
	go func() { exited <- c.cmd.Wait() }()
	select {
	case <-exited:
	case <-time.After(3 * time.Second):
		if !c.spare {
			syscall.Kill(-c.cmd.Process.Pid, syscall.SIGKILL)
			<-exited
		}
	}
	return err
}

// lastWords returns the last line of the command's standard error.
func (c *commandConn) lastWords() string {
	c.stderr.mu.Lock()
	defer c.stderr.mu.Unlock()
	text := bytes.TrimSpace(c.stderr.tail)
	return string(text[bytes.LastIndexByte(text, '\n')+1:])
}

type stderrRelay struct {
	to   io.Writer
	mu   sync.Mutex
	tail []byte
}

func (r *stderrRelay) Write(p []byte) (int, error) {
	const keep = 1024
	r.mu.Lock()
	r.tail = append(r.tail, p...)
	r.tail = r.tail[max(0, len(r.tail)-keep):]
	r.mu.Unlock()
	if r.to != nil {
		r.to.Write(p)
	}
	return len(p), nil
}
