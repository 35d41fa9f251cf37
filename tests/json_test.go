package tests

import (
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dbg/dbg/internal/testenv"
)

const jsonSource = `
#include <stdio.h>
struct item { int count; const char *name; } item = {7, "bolt"};
volatile int spinning = 1;
int weigh(int grams) { return grams * item.count; }
int main(void) {
	printf("größe %d\n", weigh(3));
	fflush(stdout);
	while (spinning) {}
	return 5;
}
`

// A jsonClient drives "dbg --json" over pipes, as a harness would.
type jsonClient struct {
	t       *testing.T
	input   io.Writer
	records *json.Decoder
	events  []any
}

func startJSON(t *testing.T) *jsonClient {
	t.Parallel()
	cmd := exec.Command(dbgPath(t), "--json", "-x", testenv.Build(t, "gcc -g", "shop.c", jsonSource))
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	watchdog := time.AfterFunc(time.Minute, func() { cmd.Process.Kill() })
	t.Cleanup(func() {
		input.Close()
		if err := cmd.Wait(); err != nil {
			t.Errorf("at the end of input: %v", err)
		}
		watchdog.Stop()
	})
	c := &jsonClient{t: t, input: input, records: json.NewDecoder(output)}
	c.until("command", "target create")
	return c
}

// field follows a path such as "result.children.0.name".
func field(v any, path string) string {
	for key := range strings.SplitSeq(path, ".") {
		switch parent := v.(type) {
		case map[string]any:
			v = parent[key]
		case []any:
			if i, err := strconv.Atoi(key); err == nil && i < len(parent) {
				v = parent[i]
			}
		}
	}
	return fmt.Sprint(v)
}

// until reads up to the record with a field of that value, and keeps the events on the way.
func (c *jsonClient) until(path, value string) any {
	c.t.Helper()
	for {
		var record any
		if err := c.records.Decode(&record); err != nil {
			c.t.Fatalf("waiting for %s = %q: %v", path, value, err)
		}
		if field(record, "type") == "event" {
			c.events = append(c.events, record)
		}
		if field(record, path) == value {
			return record
		}
	}
}

// check takes pairs of a path and its value.
func (c *jsonClient) check(record any, want ...string) {
	c.t.Helper()
	for i := 0; i < len(want); i += 2 {
		if got := field(record, want[i]); got != want[i+1] {
			c.t.Errorf("%s = %q, want %q, in %v", want[i], got, want[i+1], record)
		}
	}
}

func (c *jsonClient) run(line string, want ...string) {
	c.t.Helper()
	c.events = nil
	fmt.Fprintln(c.input, line)
	c.check(c.until("input", line), want...)
}

func TestJSONRecords(t *testing.T) {
	c := startJSON(t)
	c.run("b weigh", "command", "breakpoint set", "ok", "true", "result.id", "1", "result.locations.0.function", "weigh")
	c.run("run", "result.state", "stopped", "result.thread.stop.reason", "breakpoint", "result.thread.stop.breakpoints.0", "1.1",
		"result.frame.function", "weigh", "result.frame.line", "5", "result.frame.arguments.0.value", "3")
	c.check(c.events[len(c.events)-1], "event", "stopped", "data.frame.function", "weigh")
	c.run("p item", "result.name", "$0", "result.children.0.value", "7", "result.children.1.summary", `"bolt"`)
	c.run("v", "result.variables.0.value.type", "int", "result.variables.0.scope", "arg")
	c.run("bt", "result.stacks.0.frames.1.function", "main")
	c.run("x/1dw &item", "result.bytes", "07000000", "result.items.0", "7")
	c.run("p gramz", "ok", "false", "error.message", "use of undeclared identifier 'gramz'; did you mean 'grams'?")
	c.run("finish", "result.returned.value", "21")
	c.run("set var spinning = 0", "ok", "true")
	c.run("continue", "result.state", "exited", "result.status", "5")
	c.check(c.events[1], "event", "output", "data.stream", "stdout", "data.text", "größe 21\n")
}

func TestPipeCanStopARunningProgram(t *testing.T) {
	c := startJSON(t)
	fmt.Fprintln(c.input, "run")
	c.until("event", "output")
	fmt.Fprintln(c.input, "process interrupt")
	c.check(c.until("input", "run"), "result.thread.stop.reason", "interrupted")
	c.check(c.until("input", "process interrupt"), "ok", "true")

	fmt.Fprintln(c.input, "continue")
	c.until("event", "resumed")
	time.Sleep(time.Second) // A line that comes at once waits for a stop.
	c.run("kill", "result.state", "exited", "result.signal", "SIGKILL")
}
