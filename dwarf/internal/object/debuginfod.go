package object

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	stallLimit  = 15 * time.Second // how long a debuginfod server may stay silent
	maxDownload = 32 << 30         // keeps a reply that never ends from filling the disk
)

// Download returns the path of a debug file from the cache, or from the first
// of some debuginfod servers to have it. The error is fs.ErrNotExist if none does.
func Download(ctx context.Context, servers []string, buildID []byte) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	id := hex.EncodeToString(buildID)
	path := filepath.Join(cache, "dbg", "debuginfod", id+".debug")
	if isBuild(path, buildID) {
		return path, nil
	}
	failure := fs.ErrNotExist
	for _, server := range servers {
		err := fetch(ctx, strings.TrimRight(server, "/")+"/buildid/"+id+"/debuginfo", path, buildID)
		if err == nil {
			return path, nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			failure = err
		}
	}
	return "", failure
}

func isBuild(path string, buildID []byte) bool {
	f, err := Open(path, nil)
	if err != nil {
		return false
	}
	defer f.Close()
	return string(f.BuildID()) == string(buildID)
}

func fetch(ctx context.Context, url, path string, buildID []byte) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stallLimit, func() { cancel(errors.New("the server stalled")) })
	defer watchdog.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	switch reply.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound:
		return fs.ErrNotExist
	default:
		return fmt.Errorf("%s: %s", url, reply.Status)
	}

	// The file gets its name only when it is whole, so that two debuggers can share the cache.
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(path), "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	for body := http.MaxBytesReader(nil, reply.Body, maxDownload); err == nil; {
		watchdog.Reset(stallLimit)
		_, err = io.CopyN(partial, body, 64<<10)
	}
	if err == io.EOF {
		err = nil
	}
	if err = errors.Join(err, partial.Close()); err != nil {
		return fmt.Errorf("%s: %w", url, err)
	}
	if !isBuild(partial.Name(), buildID) {
		return fmt.Errorf("%s: the reply is not the file that was asked for", url)
	}
	return os.Rename(partial.Name(), path)
}
