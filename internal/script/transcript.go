package script

import (
	"fmt"
	"strings"
	"sync"

	"go.starlark.net/starlark"
)

// maxTranscript bounds what is kept of one stream, since a program may write without end.
const maxTranscript = maxMemory / 4

// transcript collects one of the program's output streams, or the lines of its logpoints.
type transcript struct {
	mu     sync.Mutex
	pieces []string
	size   int
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.size += len(p) + elementSize; t.size <= maxTranscript {
		t.pieces = append(t.pieces, string(p))
	}
	return len(p), nil
}

func (t *transcript) all() ([]string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.size > maxTranscript {
		return nil, fmt.Errorf("the program has written more than %d MiB; send that to a file with the setting target.output-path", maxTranscript>>20)
	}
	return t.pieces, nil
}

func (t *transcript) text() (starlark.Value, error) {
	pieces, err := t.all()
	return starlark.String(strings.Join(pieces, "")), err
}

func (t *transcript) lines() (starlark.Value, error) {
	pieces, err := t.all()
	return listOf(pieces, func(line string) starlark.Value { return starlark.String(line) }), err
}

// streams holds what one run has written.
type streams struct{ stdout, stderr, log transcript }
