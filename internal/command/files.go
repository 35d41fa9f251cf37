package command

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// maxInput bounds a command line, and a file that a command reads whole.
const maxInput = 256 << 20

// expandHome gives "~" its usual meaning at the start of a path.
func expandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return home + path[1:]
		}
	}
	return path
}

// withoutPath strips the operation and file name from an error, for a message that has its own.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func readFile(path string) (data []byte, err error) {
	f, err := os.Open(path)
	if err == nil {
		defer f.Close()
		if data, err = io.ReadAll(io.LimitReader(f, maxInput+1)); len(data) > maxInput {
			err = fmt.Errorf("it is larger than %d MiB", maxInput>>20)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read '%s': %w", path, withoutPath(err))
	}
	return data, nil
}

func writeFile(path string, data []byte) error {
	if err := os.WriteFile(path, data, 0o666); err != nil {
		return fmt.Errorf("cannot write '%s': %w", path, withoutPath(err))
	}
	return nil
}
