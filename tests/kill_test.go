package tests

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

var killRuns = flag.Int("kills", 10, "how many seeded runs TestKilledDebugger makes")

// A run of TestKilledDebugger prepares some of the settings, and then is killed during one activity.
var (
	killSettings = []string{
		"b blend",
		"b blend if a == -1",
		"b round_of if blend(id, 1) == -1",
		"breakpoint set -p SUM -f soak.c -c 'i < 0'",
		"breakpoint set -n blend --log '{a} {page}'",
		"breakpoint set -n on_message --log '{sig}'",
		"b on_tick if ticks < 0",
		"b plugin_twice if n < 0",
		"watchpoint set variable rounds[5]",
		"process handle SIGRTMIN --stop true",
	}
	killActivities = []string{
		"", // at the prompt
		"continue", "continue", "continue",
		"next", "stepi", "step\nfinish\ncontinue",
		"p blend(1, 2)\ncontinue",
		"expr for (;;) {}",
		"expr for (;;) with_lock(20000);",
		"b with_lock\nexpr --ignore-breakpoints false -- with_lock(9)\nnext\nnext\n" + thenWait,
		"expr --unwind-on-error false -- *(volatile long *)blend(0, 0) += 1\n" + thenWait,
		"breakpoint disable\ncontinue\nbreakpoint enable\ncontinue",
	}
)

// thenWait ends an activity that is not repeated.
const thenWait = "# wait"

// TestKilledDebugger ends dbg at a random moment. The program that it is attached to must not notice.
func TestKilledDebugger(t *testing.T) {
	t.Parallel()
	programs := buildSoakPrograms(t)
	for seed := range *killRuns {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			victim := programs.start(t, seed)
			killDebugger(t, random, victim.Process.Pid, killActivities[seed*5%len(killActivities)])
			awaitRelease(victim.Process.Pid)
			victim.finish(t)
		})
	}
}

func killDebugger(t *testing.T, random *rand.Rand, pid int, activity string) {
	args := []string{"-p", strconv.Itoa(pid)}
	if random.IntN(4) == 0 {
		args = []string{"-o", "gdb-remote unix:" + serveProcess(t, pid)}
	}
	for range 1 + random.IntN(3) {
		args = append(args, "-o", killSettings[random.IntN(len(killSettings))])
	}
	args = append(args, "-o", "tbreak spawn", "-o", "continue", "-o", "version")
	cmd := exec.Command(dbgPath(t), args...)
	cmd.Env = append(os.Environ(), "HOME="+t.TempDir(), "TERM=dumb")
	terminal, err := pty.Start(cmd) // which makes it a group leader
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	ready, deaf := make(chan struct{}), random.IntN(4) == 0 // An unread terminal lets a log's buffer fill.
	go func() {
		lines := bufio.NewScanner(terminal)
		for lines.Scan() && !strings.Contains(lines.Text(), "dbg version") {
		}
		close(ready)
		for !deaf && lines.Scan() {
			if strings.Contains(lines.Text(), "internal error") {
				t.Error(lines.Text())
			}
		}
	}()
	if random.IntN(10) > 0 { // Otherwise it may still be attaching.
		<-ready
	}
	script := activity + "\n"
	if !strings.HasSuffix(activity, thenWait) {
		script += strings.Repeat(activity+"\n", 2000/(1+len(activity)))
	}
	go io.WriteString(terminal, script)
	time.Sleep(time.Duration(random.IntN(300_000)) * time.Microsecond)

	signal := []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGHUP}[random.IntN(5)]
	t.Logf("%q, then %q, then %v", args, activity, signal)
	if signal == syscall.SIGHUP {
		terminal.Close()
	}
	syscall.Kill(-cmd.Process.Pid, signal)
	cmd.Wait()
}

// serveProcess starts "dbg server" on a process, and returns its socket.
func serveProcess(t *testing.T, pid int) string {
	socket := filepath.Join(t.TempDir(), "s")
	server := exec.Command(dbgPath(t), "server", "unix:"+socket, "--attach", strconv.Itoa(pid))
	said, _ := server.StderrPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	bufio.NewReader(said).ReadString('\n')
	// A client that is killed before it connects leaves the server waiting.
	unused := time.AfterFunc(3*time.Second, func() {
		if _, err := os.Stat(socket); err == nil {
			server.Process.Signal(syscall.SIGTERM)
		}
	})
	t.Cleanup(func() { unused.Stop(); server.Process.Kill(); server.Wait() })
	return socket
}

// awaitRelease waits, for a limited time, until no debugger has the process.
func awaitRelease(pid int) {
	for range 6000 {
		if status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)); err != nil || strings.Contains(string(status), "TracerPid:\t0\n") {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}
