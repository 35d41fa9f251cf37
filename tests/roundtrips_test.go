package tests

import (
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/dbg/dbg/internal/testenv"
)

const roundTripSource = `
#include <stdlib.h>
struct point { int x, y; const char *name; };
int leaf(int n, struct point *p) {
  struct point q = *p;
  int sum = n + q.x;
  sum += abs(q.y);
  return sum;
}
int down(int n, struct point *p) { return n ? down(n - 1, p) + 1 : leaf(n, p); }
int main(void) { return down(10, &(struct point){1, 2, "origin"}); }
`

// On a slow link the cost of a command is the number of times that the debugger
// waits for the stub. dbg must need fewer than gdb, against the same gdbserver.
func TestRoundTrips(t *testing.T) {
	exe := testenv.Build(t, "gcc -g", "demo.c", roundTripSource)
	steps := []struct{ dbg, gdb string }{
		{"gdb-remote unix:SOCKET", "target remote SOCKET"},
		{"b leaf\ncontinue", "b leaf\ncontinue"},
		{"next\nnext\nnext", "next\nnext\nnext"},
		{"frame variable", "info args\ninfo locals"},
		{"bt", "bt"},
	}
	// gdb is spared fetching libraries, which would cost it hundreds.
	dbg := []string{dbgPath(t), "--batch", exe}
	gdb := []string{"gdb", "-nx", "-batch", "-iex", "set debug-file-directory /none", exe, "-ex", "set sysroot /"}
	var dbgBefore, gdbBefore int
	for _, step := range steps {
		for command := range strings.SplitSeq(step.dbg, "\n") {
			dbg = append(dbg, "-o", command)
		}
		for command := range strings.SplitSeq(step.gdb, "\n") {
			gdb = append(gdb, "-ex", command)
		}
		dbgTotal, gdbTotal := roundTrips(t, exe, dbg), roundTrips(t, exe, gdb)
		ours, theirs := dbgTotal-dbgBefore, gdbTotal-gdbBefore
		if t.Logf("%-28q dbg %3d, gdb %3d", step.dbg, ours, theirs); ours >= theirs && ours > 0 {
			t.Errorf("%q takes %d round trips; gdb takes %d", step.dbg, ours, theirs)
		}
		dbgBefore, gdbBefore = dbgTotal, gdbTotal
	}
}

// roundTrips runs a debugger against gdbserver through a relay, and counts the
// times that it sends packets after having received some.
func roundTrips(t *testing.T, exe string, argv []string) int {
	socket := filepath.Join(t.TempDir(), "s")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	turns := turnCounter{answered: true}
	var relay sync.WaitGroup
	relay.Go(func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		server := exec.Command("gdbserver", "--once", "--no-startup-with-shell", "-", exe)
		server.Stdin = io.TeeReader(conn, side{&turns, false})
		server.Stdout = io.MultiWriter(side{&turns, true}, conn)
		server.Run()
	})
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = strings.Replace(word, "SOCKET", socket, 1)
	}
	testenv.Run(t, filepath.Dir(exe), append([]string{"env", "HOME=" + t.TempDir(), "DEBUGINFOD_URLS="}, words...)...)
	listener.Close()
	relay.Wait()
	return turns.count
}

type turnCounter struct {
	sync.Mutex
	answered bool
	count    int
}

// A side is one direction of the relay.
type side struct {
	*turnCounter
	stub bool
}

func (s side) Write(p []byte) (int, error) {
	s.Lock()
	defer s.Unlock()
	if strings.Contains(string(p), "$") {
		if !s.stub && s.answered {
			s.count++
		}
		s.answered = s.stub
	}
	return len(p), nil
}
