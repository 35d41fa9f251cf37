package textio

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// FileError says that something could not be done to a file, and names the file once.
func FileError(verb, path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot %s '%s': %w", verb, path, err)
}

// ReadBytes returns a file's contents, unless it has more than limit bytes.
func ReadBytes(path string, limit int) ([]byte, error) {
	return read(path, limit, func(r io.Reader) io.Reader { return r })
}

// ReadFile returns the text of a file that has no more than limit bytes. It follows
// a byte-order mark, and every line of the result ends in LF, whatever it ended in.
func ReadFile(path string, limit int) (string, error) {
	data, err := read(path, limit, decode)
	text := string(data)
	if strings.Contains(text, "\r") {
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	}
	return text, err
}

// HasByteOrderMark reports whether a file starts with one.
func HasByteOrderMark(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	var start [3]byte
	f.Read(start[:])
	return string(start[:]) == "\ufeff" || string(start[:2]) == "\xff\xfe" || string(start[:2]) == "\xfe\xff"
}

func read(path string, limit int, through func(io.Reader) io.Reader) (data []byte, err error) {
	f, err := os.Open(path)
	if err == nil {
		defer f.Close()
		if data, err = io.ReadAll(io.LimitReader(through(f), int64(limit)+1)); len(data) > limit {
			err = fmt.Errorf("it is larger than %d MiB", limit>>20)
		}
	}
	if err != nil {
		return nil, FileError("read", path, err)
	}
	return data, nil
}

// WriteFile has write make a file's contents. A regular file keeps its old ones until
// the new are whole on disk. If the file is new, it gets perm less the umask.
func WriteFile(path string, perm fs.FileMode, write func(*os.File) error) error {
	if err := replace(path, perm, write); err != nil {
		return FileError("write", path, err)
	}
	return nil
}

func replace(path string, perm fs.FileMode, write func(*os.File) error) error {
	// Opening it first honours a file that is read-only, and finds one that is a device or a pipe.
	if old, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
		defer old.Close()
		info, err := old.Stat()
		if err != nil || !info.Mode().IsRegular() {
			return cmp.Or(err, write(old))
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	pending, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(perm), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer pending.Cleanup()
	if err := write(pending.File); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

// WriteBytes is WriteFile for contents that are at hand.
func WriteBytes(path string, data []byte) error {
	return WriteFile(path, 0o666, func(f *os.File) error {
		_, err := f.Write(data)
		return err
	})
}
