package gdbremote

import (
	"bytes"
	"context"
	"crypto/sha256"
	"debug/elf"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/internal/target"
)

// maxFileSize bounds a fetched file, so that a stub cannot fill the disk.
const maxFileSize = 8 << 30

// A remoteFile reads a file on the target through vFile packets.
type remoteFile struct {
	c      *client
	ctx    context.Context
	fd     uint64
	offset int64
	parts  *series
}

// fileRequest returns the result of a vFile packet, and its attached data.
func (c *client) fileRequest(format string, args ...any) (uint64, []byte, error) {
	reply, err := c.queryf("vFile:"+format, args...)
	if err != nil {
		return 0, nil, err
	}
	head, data := rsp.Cut(reply[1:], ';')
	result, errno := rsp.Cut(head, ',')
	n, ok := rsp.ParseHex(result)
	if code, _ := rsp.ParseHex(errno); reply[0] == 'F' && string(result) == "-1" {
		return 0, nil, syscall.Errno(code)
	} else if reply[0] != 'F' || !ok {
		return 0, nil, unexpected(reply)
	}
	return n, data, nil
}

func (c *client) openFile(ctx context.Context, name string) (*remoteFile, error) {
	if c.can.noFiles {
		return nil, target.ErrUnsupported
	}
	if c.info.Stub == gdbserver { // See the program's own mounts, as in a container.
		c.post(rsp.AppendHex(c.begin("vFile:setfs:"), c.info.PID))
	}
	fd, _, err := c.fileRequest("open:%x,0,0", name)
	c.can.noFiles = errors.Is(err, target.ErrUnsupported)
	return &remoteFile{c: c, ctx: ctx, fd: fd, parts: newSeries("file")}, err
}

func (f *remoteFile) Read(p []byte) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	if f.offset > maxFileSize {
		return 0, fmt.Errorf("it is larger than %d GiB", maxFileSize>>30)
	}
	_, data, err := f.c.fileRequest("pread:%x,%x,%x", f.fd, min(len(p), f.c.can.maxData), f.offset)
	n := copy(p, rsp.AppendUnescaped(p[:0:len(p)], data))
	if f.offset += int64(n); n == 0 && err == nil {
		err = io.EOF
	} else if err == nil {
		err = f.parts.pace(data)
	}
	return n, err
}

func (f *remoteFile) close() { f.c.post(rsp.AppendHex(f.c.begin("vFile:close:"), f.fd)) }

func (c *client) readFile(name string) ([]byte, error) {
	f, err := c.openFile(context.Background(), name)
	if err != nil {
		return nil, err
	}
	defer f.close()
	var text bytes.Buffer
	text.Grow(c.can.maxData)
	_, err = text.ReadFrom(io.LimitReader(f, maxDocument))
	return text.Bytes(), err
}

// readMappedFile reads code from the file that is mapped at addr. If there is none, p stays as it is.
func (c *client) readMappedFile(p []byte, addr uint64) {
	maps, _ := c.readFile(fmt.Sprintf("/proc/%d/maps", c.info.PID))
	for _, r := range target.ParseMaps(string(maps)) {
		if r.Start <= addr && addr < r.End && r.Perm&target.Write == 0 && path.IsAbs(r.Path) {
			if f, err := c.openFile(context.Background(), r.Path); err == nil {
				f.offset = int64(r.Offset + addr - r.Start)
				f.Read(p)
				f.close()
			}
		}
	}
}

func (c *client) LocalFile(ctx context.Context, name string) (local string, err error) {
	if c.info.Local {
		return c.throughProc(name), nil
	}
	if local = c.files[name]; local == "" {
		if local, err = c.fetchFile(ctx, name); err != nil {
			return "", fmt.Errorf("cannot fetch %q from the target: %w", name, err)
		}
		c.files[name] = local
	}
	return local, nil
}

// throughProc finds a file of a local program, which may have other mounts or
// another working folder than the debugger, or have outlived the file's name.
func (c *client) throughProc(name string) string {
	proc := fmt.Sprintf("/proc/%d/", c.info.PID)
	theirs := proc + "root" + name
	switch {
	case name == c.info.Executable:
		theirs = proc + "exe"
	case !path.IsAbs(name):
		theirs = proc + "cwd/" + name
	case c.info.Attached:
		regions, _ := c.Regions()
		resolved, _ := filepath.EvalSymlinks(name)
		for _, r := range regions {
			if r.Path == name+target.Deleted || r.Path == resolved+target.Deleted {
				theirs = fmt.Sprintf("%smap_files/%x-%x", proc, r.Start, r.End)
			}
		}
	}
	a, err := os.Stat(theirs)
	if b, _ := os.Stat(name); err != nil || os.SameFile(a, b) {
		return name
	}
	return theirs
}

// fetchFile finds a file by its build-id, here or in the cache, and otherwise copies it there.
func (c *client) fetchFile(ctx context.Context, name string) (string, error) {
	f, err := c.openFile(ctx, name)
	if err != nil {
		return "", err
	}
	defer f.close()
	head := make([]byte, target.HeadSize)
	n, err := io.ReadFull(f, head)
	if head = head[:n]; err != nil && err != io.ErrUnexpectedEOF {
		return "", err
	}
	if !bytes.HasPrefix(head, []byte(elf.ELFMAG)) {
		return "", errors.New("it is not an ELF file")
	}
	id := target.BuildID(head)
	if id != nil && bytes.Equal(target.FileBuildID(name), id) {
		return name, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = filepath.Join(os.TempDir(), fmt.Sprint("cache-", os.Getuid()))
	}
	cache = filepath.Join(cache, "dbg", "remote")
	// Only the last element of the stub's path is used, so it cannot leave the cache.
	place := func(key []byte) string { return filepath.Join(cache, hex.EncodeToString(key), path.Base(name)) }
	if base := path.Base(name); base == ".." || base == "." || base == "/" {
		return "", errors.New("it is not a file's name")
	}
	if id != nil && bytes.Equal(target.FileBuildID(place(id)), id) {
		return place(id), nil
	}

	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", err
	}
	partial, err := os.CreateTemp(cache, "partial")
	if err != nil {
		return "", err
	}
	defer os.Remove(partial.Name())
	sum := sha256.New()
	_, err = io.CopyBuffer(io.MultiWriter(partial, sum), struct{ io.Reader }{io.MultiReader(bytes.NewReader(head), f)}, make([]byte, c.can.maxData))
	if id == nil {
		id = sum.Sum(nil)
	}
	if err = errors.Join(err, partial.Close()); err == nil {
		err = os.MkdirAll(filepath.Dir(place(id)), 0o700)
	}
	if err != nil {
		return "", err
	}
	return place(id), os.Rename(partial.Name(), place(id))
}
