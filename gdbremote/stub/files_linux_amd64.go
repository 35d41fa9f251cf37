package stub

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"syscall"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
)

const maxOpenFiles = 4096

// file serves the vFile packets that read. No client needs to write files to debug.
func (s *Server) file(args []byte) error {
	operation, args := rsp.Cut(args, ':')
	first, rest := rsp.Cut(args, ',')
	fd, _ := rsp.ParseHex(first)
	f := s.files[fd] // A nil file fails each method with an error.

	var data []byte
	var result uint64
	var err error
	switch string(operation) {
	case "setfs":
	case "open":
		result, err = s.openFile(rsp.Text(first), rest)
	case "close":
		err = f.Close()
		delete(s.files, fd)
	case "pread":
		count, offset, _ := rsp.ParsePair(rest)
		data = make([]byte, min(count, maxPacket/2))
		var n int
		if n, err = f.ReadAt(data, int64(offset)); err == io.EOF || n > 0 {
			err = nil
		}
		data = data[:n]
	case "fstat":
		data, err = fileStatus(f)
	case "readlink":
		var link string
		link, err = os.Readlink(rsp.Text(first))
		data = []byte(link)
	default:
		return errUnsupported
	}
	switch {
	case err != nil:
		errno := syscall.EINVAL
		errors.As(err, &errno) // The protocol's numbers are Linux's, for the common ones.
		s.putf("F-1,%x", int(errno))
	case data != nil:
		s.putf("F%x;", len(data))
		s.reply = rsp.AppendEscaped(s.reply, data)
	default:
		s.putf("F%x", result)
	}
	return nil
}

func (s *Server) openFile(path string, flagsAndMode []byte) (uint64, error) {
	if flags, _, _ := rsp.ParsePair(flagsAndMode); flags&3 != 0 {
		return 0, syscall.EROFS
	}
	if len(s.files) >= maxOpenFiles {
		return 0, syscall.EMFILE
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // A FIFO must not hang the stub.
	if err != nil {
		return 0, err
	}
	fd := uint64(1)
	for s.files[fd] != nil {
		fd++
	}
	s.files[fd] = f
	return fd, nil
}

// fileStatus returns the protocol's struct stat, with the mode, size and time filled in.
func fileStatus(f *os.File) ([]byte, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	status := make([]byte, 64)
	binary.BigEndian.PutUint32(status[8:], info.Sys().(*syscall.Stat_t).Mode)
	binary.BigEndian.PutUint64(status[28:], uint64(info.Size()))
	binary.BigEndian.PutUint32(status[56:], uint32(info.ModTime().Unix()))
	return status, nil
}
