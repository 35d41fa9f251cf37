package tests

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dbg/dbg/internal/testenv"
)

var badStubRuns = flag.Int("badstubs", 12, "how many seeded runs TestStubGoesBad makes")

const badStubSource = `
#include <stdlib.h>
__thread int own = 4;
int total;
int add(int n) { return total += n; }
int main(void) {
  for (int i = 0; i < 4; i++) add(i);
  return total;
}
`

const badStubSession = `b add if n == 2
continue
bt
thread list
frame variable
p add(0) + own
watchpoint set variable total
next
finish
register read
image list
process kill
expr 6 * 7000
`

// stubFaults spoil one reply. Those that return false then hang up.
var stubFaults = map[string]func(w io.Writer, reply string, random *rand.Rand) bool{
	"hangs up": func(io.Writer, string, *rand.Rand) bool { return false },
	"stops half-way": func(w io.Writer, reply string, _ *rand.Rand) bool {
		io.WriteString(w, "$"+reply[:len(reply)/2])
		return false
	},
	"refuses":        func(w io.Writer, _ string, _ *rand.Rand) bool { return sendPacket(w, "E01") },
	"knows nothing":  func(w io.Writer, _ string, _ *rand.Rand) bool { return sendPacket(w, "") },
	"cuts it short":  func(w io.Writer, reply string, r *rand.Rand) bool { return sendPacket(w, reply[:r.IntN(len(reply)+1)]) },
	"says it exited": func(w io.Writer, _ string, _ *rand.Rand) bool { return sendPacket(w, "W00") },
	"sends noise": func(w io.Writer, _ string, r *rand.Rand) bool {
		for {
			if _, err := fmt.Fprintf(w, "%%Stop:T05#%x%s", r.Int(), strings.Repeat("\x1b", 4000)); err != nil {
				return false
			}
		}
	},
	"floods": func(w io.Writer, _ string, r *rand.Rand) bool {
		for junk := []string{"O", "OK", "junk", "m1"}[r.IntN(4)]; sendPacket(w, junk); {
		}
		return false
	},
}

func sendPacket(w io.Writer, payload string) bool {
	var sum byte
	for _, c := range []byte(payload) {
		sum += c
	}
	_, err := fmt.Fprintf(w, "$%s#%02x", payload, sum)
	return err == nil
}

// TestStubGoesBad spoils a real stub's reply at a random point of a session, which has to outlive that.
func TestStubGoesBad(t *testing.T) {
	t.Parallel()
	exe := testenv.Build(t, "gcc -g", "demo.c", badStubSource)
	names := slices.Sorted(maps.Keys(stubFaults))
	for seed := range *badStubRuns {
		name := names[seed%len(names)]
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 2))
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // only to turn a hang into a failure
			var relay sync.WaitGroup
			defer relay.Wait()
			defer cancel()
			server := exec.CommandContext(ctx, dbgPath(t), "server", "--stdio", "--", exe)
			if random.IntN(2) == 0 {
				server = exec.CommandContext(ctx, "gdbserver", "--once", "--no-startup-with-shell", "-", exe)
			}
			socket := filepath.Join(t.TempDir(), "s")
			listener, err := net.Listen("unix", socket)
			if err != nil {
				t.Fatal(err)
			}
			defer listener.Close()
			at := random.IntN(130)
			relay.Go(func() {
				spoilReply(listener, server, at, func(w io.Writer, reply string) bool { return stubFaults[name](w, reply, random) })
			})
			client := exec.CommandContext(ctx, dbgPath(t), exe, "-o", "gdb-remote unix:"+socket)
			client.Stdin, client.Env = strings.NewReader(badStubSession), append(os.Environ(), "HOME="+t.TempDir(), "XDG_CACHE_HOME=")
			out, _ := client.CombinedOutput()
			if text := string(out); !strings.Contains(text, "42000") || strings.Contains(text, "internal error") || strings.Contains(text, "\x1b") {
				t.Errorf("%s %s at reply %d:\n%s", server.Args[0], name, at, text)
			}
		})
	}
}

// spoilReply relays between one client and a stub, and has fault send the reply with a given index.
func spoilReply(listener net.Listener, server *exec.Cmd, at int, fault func(w io.Writer, reply string) bool) {
	conn, err := listener.Accept()
	if err != nil {
		return
	}
	server.Stdin = conn
	output, _ := server.StdoutPipe()
	if server.Start() == nil {
		defer server.Wait()
	}
	defer conn.Close()
	for replies, alive := bufio.NewReader(output), true; alive; at-- {
		before, _ := replies.ReadString('$')
		reply, err := replies.ReadString('#')
		if err != nil {
			return
		}
		replies.Discard(2)
		io.WriteString(conn, strings.TrimSuffix(before, "$"))
		if reply = strings.TrimSuffix(reply, "#"); at == 0 {
			alive = fault(conn, reply)
		} else {
			alive = sendPacket(conn, reply)
		}
	}
}
