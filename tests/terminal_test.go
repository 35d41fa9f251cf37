package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/dbg/dbg/internal/testenv"
)

const promptSource = `
#include <stdio.h>
#include <unistd.h>
struct account { int balance; const char *owner; } savings = {70, "ada"};
volatile int spinning = 1;
int deposit(int amount) {
	savings.balance += amount; // ONE
	savings.balance *= 2; // TWO
	savings.balance += 1; // THREE
	return savings.balance; // FOUR
}
int main(void) {
	char name[32];
	deposit(5);
	printf("tty %d, name? ", isatty(0) && isatty(1));
	fflush(stdout);
	scanf("%31s", name);
	printf("hello %s\n", name);
	while (spinning) {}
	return 3;
}
`

// A screen is dbg on a pseudo-terminal.
type screen struct {
	t      *testing.T
	cmd    *exec.Cmd
	pty    *os.File
	output chan string
	unread string
}

func startScreen(t *testing.T, home string, env []string, args ...string) *screen {
	t.Helper()
	cmd := exec.Command(dbgPath(t), args...)
	cmd.Dir, cmd.Env = home, append([]string{"HOME=" + home, "TERM=xterm"}, env...)
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	s := &screen{t: t, cmd: cmd, pty: terminal, output: make(chan string, 1024)}
	t.Cleanup(func() {
		cmd.Process.Kill()
		cmd.Wait()
		terminal.Close()
	})
	go func() {
		defer close(s.output)
		buf := make([]byte, 4096)
		for {
			n, err := terminal.Read(buf)
			if s.output <- string(buf[:n]); err != nil {
				return
			}
		}
	}()
	return s
}

// expect waits for a pattern, and returns all that came up to the end of it.
func (s *screen) expect(pattern string) string {
	s.t.Helper()
	re, timeout := regexp.MustCompile(pattern), time.After(30*time.Second)
	for {
		if at := re.FindStringIndex(s.unread); at != nil {
			seen := s.unread[:at[1]]
			s.unread = s.unread[at[1]:]
			return seen
		}
		select {
		case text, open := <-s.output:
			if s.unread += text; !open {
				s.t.Fatalf("dbg ended before %q; it wrote %q", pattern, s.unread)
			}
		case <-timeout:
			s.t.Fatalf("no %q in %q", pattern, s.unread)
		}
	}
}

func (s *screen) send(keys string) { s.pty.WriteString(keys) }

// command types keys at the prompt, and expects a pattern and then the next prompt.
func (s *screen) command(keys, pattern string) string {
	s.t.Helper()
	s.send(keys)
	return s.expect(pattern) + s.expect(`\n\(dbg\) `)
}

func startPrompt(t *testing.T, env ...string) *screen {
	t.Parallel()
	program := testenv.Build(t, "gcc -g", "bank.c", promptSource)
	s := startScreen(t, filepath.Dir(program), env, program)
	s.expect(`executable set to.*\n\(dbg\) `)
	return s
}

func TestPromptRepeatsStepsAndKeepsTypeahead(t *testing.T) {
	s := startPrompt(t, "NO_COLOR=1")
	s.command("b deposit\r", "Breakpoint 1")
	s.command("run\r", `-> +\d+.*// ONE`)
	s.command("next\r", `-> +\d+.*// TWO`)
	s.command("\r", `-> +\d+.*// THREE`)
	s.command("p amount\r", `= 5`)
	if seen := s.command("\rp 40 + 2\r", `= 42`); strings.Contains(seen, "= 5") {
		t.Errorf("Enter repeated an expression: %q", seen)
	}
	// What is typed during a call that does not read it is for the prompt.
	s.send("p (int)usleep(300000)\r")
	time.Sleep(100 * time.Millisecond)
	s.command("p 50 + 5\r", `= 55`)
}

func TestPromptGivesTheProgramATerminal(t *testing.T) {
	s := startPrompt(t, "NO_COLOR=1")
	s.send("run\r")
	s.expect(`tty 1, name\? `)
	s.send("gracx\x7fe\r")
	s.expect(`hello grace\r\n`)
	s.command("\x03", `stop reason = signal SIGSTOP \(interrupted\)`)
	s.send("p puts(\"looping\"); for (;;) {}\r")
	s.expect(`looping\r\n`)
	s.command("\x03", `error: .*interrupted`)
	s.send("half a line")
	s.expect("half a line")
	s.command("\x03", `\^C`)
	s.command("p spinning = 0\r", `= 0`)
	s.command("c\r", `exited with status = 3`)
	s.send("\x04")
	if err := s.cmd.Wait(); err != nil {
		t.Errorf("after Ctrl-D: %v", err)
	}
}

func TestPromptDetachesFromARunningProgram(t *testing.T) {
	t.Parallel()
	const source = `
#include <stdio.h>
#include <sys/prctl.h>
int finish(int c) { return c - '0'; }
int main(void) {
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	puts("ready");
	fflush(stdout);
	return finish(getchar());
}`
	program := exec.Command(testenv.Build(t, "gcc -g", "waiter.c", source))
	input, _ := program.StdinPipe()
	output, _ := program.StdoutPipe()
	if err := program.Start(); err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	output.Read(make([]byte, 16))

	s := startScreen(t, t.TempDir(), []string{"NO_COLOR=1"}, "-p", strconv.Itoa(program.Process.Pid))
	s.expect(`stopped(?s:.*)\n\(dbg\) `)
	s.command("b finish\r", "Breakpoint 1")
	s.send("c\r")
	s.expect("resuming")
	time.Sleep(time.Second) // A line that comes at once waits for a stop.
	s.command("detach\r", `Process \d+ detached`)
	input.Write([]byte("7"))
	if program.Wait(); program.ProcessState.ExitCode() != 7 {
		t.Errorf("the program ended with %v", program.ProcessState)
	}
}

func TestPromptAsksBeforeKilling(t *testing.T) {
	s := startPrompt(t, "NO_COLOR=1")
	s.command("start\r", `stop reason`)
	s.send("quit\r")
	s.expect(`kills process \d+.*\[Y/n\] `)
	s.command("n\r", ``)
	s.command("bt\r", `main`)
}

func TestPromptCompletes(t *testing.T) {
	s := startPrompt(t, "NO_COLOR=1")
	if err := os.WriteFile(filepath.Join(s.cmd.Dir, "my commands.txt"), []byte("p 6 * 7\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	s.command("breakp\tse\t--na\tdepo\t\r", "Breakpoint 1: .*deposit")
	s.command("run\r", `// ONE`)
	s.command("p amo\t + savi\t.bal\t\r", `= 75`)
	s.command("command sou\tmy\t\r", `my\\ commands\.txt(?s:.*)= 42`)
	s.send("thread st\t\t")
	s.expect(`step-in .*step-out +step-over`)
}

func TestPromptEditsSeveralLines(t *testing.T) {
	s := startPrompt(t, "NO_COLOR=1")
	s.command("start\r", `stop reason`)
	s.send("expression\r")
	s.expect(`  1: `)
	// All at once: no key may be lost on the way back to the prompt.
	s.command("int n = 0;\rfor (int i = 0; i < 3; i++) {\rn += savi\t.balance;\r}\rn\r\rp 1 + 1\r", `= 210(?s:.*)= 2\b`)
	s.command("p int\x1b[A\r", `= 210`)
	s.send("expression\rspinning = 9\r")
	s.expect(`  2: .*`)
	s.send("x")
	s.expect("x")
	s.command("\x03", `interrupted`)
	s.command("p spinning\r", `= 1`)
}

func TestPromptRemembersCommands(t *testing.T) {
	s := startPrompt(t, "NO_COLOR=1")
	s.command("p 1000 + 1\r", `= 1001`)
	s.command("p 2000 + 2\r", `= 2002`)
	s.command("\x1b[A\x1b[A\r", `= 1001`)
	later := startScreen(t, s.cmd.Dir, nil)
	later.expect(`\(dbg\) `)
	later.command("\x122000\r", `= 2002`)
}

func TestColourOnlyWhereWanted(t *testing.T) {
	colour := regexp.MustCompile(`\x1b\[[0-9;]*m`)
	for env, want := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false, "TERM=dumb": false} {
		t.Run(env, func(t *testing.T) {
			s := startPrompt(t, env)
			if seen := s.command("start\r", `stop reason`); colour.MatchString(seen) != want {
				t.Errorf("colour wanted: %t; got %q", want, seen)
			}
		})
	}
}
