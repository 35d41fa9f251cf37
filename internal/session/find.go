package session

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// FindProcess returns the id of the one local process with a name. With wait,
// it is the next such process to start.
func FindProcess(ctx context.Context, name string, wait bool) (int, error) {
	pids := processesNamed(name)
	switch {
	case wait:
	case len(pids) == 0:
		return 0, fmt.Errorf("no process is named '%s'", name)
	case len(pids) > 1:
		return 0, fmt.Errorf("several processes are named '%s': %v; attach by pid", name, pids)
	default:
		return pids[0], nil
	}
	old := map[int]bool{}
	for _, pid := range pids {
		old[pid] = true
	}
	// The kernel tells only privileged listeners of new processes, so this polls.
	tick := time.NewTicker(5 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return 0, fmt.Errorf("stopped waiting for '%s'", name)
		case <-tick.C:
		}
		for _, pid := range processesNamed(name) {
			if !old[pid] {
				return pid, nil
			}
		}
	}
}

func processesNamed(name string) (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		folder := filepath.Join("/proc", entry.Name())
		cmdline, _ := os.ReadFile(filepath.Join(folder, "cmdline"))
		argv0, _, _ := strings.Cut(string(cmdline), "\x00")
		exe, _ := os.Readlink(filepath.Join(folder, "exe"))
		if argv0 != "" && (name == exe || name == filepath.Base(exe) || name == filepath.Base(argv0)) {
			pids = append(pids, pid)
		}
	}
	return pids
}
