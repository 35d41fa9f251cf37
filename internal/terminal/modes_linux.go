package terminal

import "golang.org/x/sys/unix"

// noKey, as a special character, turns its function off.
const noKey = 0

func getModes(fd int) (*unix.Termios, error) { return unix.IoctlGetTermios(fd, unix.TCGETS) }
func setModes(fd int, modes *unix.Termios)   { unix.IoctlSetTermios(fd, unix.TCSETS, modes) }
