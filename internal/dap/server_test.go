package dap

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/testenv"
)

// brokenDebugger has a bug in every command.
type brokenDebugger struct{ session *session.Session }

func (d brokenDebugger) Session() *session.Session { return d.session }
func (d brokenDebugger) Close() error              { return d.session.Close() }

func (brokenDebugger) Capture(context.Context, string) (string, error)  { panic("broken invariant") }
func (brokenDebugger) Complete(context.Context, string) (int, []string) { return 0, nil }

func framed(messages ...string) (input string) {
	for _, m := range messages {
		input += fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(m), m)
	}
	return input
}

func serve(input io.Reader) (string, error) {
	var out strings.Builder
	err := Serve(input, &out, func(c Client) Debugger { return brokenDebugger{session.New(session.Config{Notify: c.Notify})} })
	return out.String(), err
}

const lastRequest, lastResponse = `{"seq":9,"command":"threads"}`, `"request_seq":9,"seq":\d+,"success":true`

func TestBadRequestsEndNoSession(t *testing.T) {
	for message, want := range map[string]string{
		`{"seq":1,"command":"evaluate","arguments":{"expression":"` + commandMark + `bt"}}`: `internal error: broken invariant.*Please report.*server_test.go`,
		`{"seq":1,"command":"\u001b\u009b"}`:                                                `the request '\\\\x1b\\\\u009b' is not supported`,
		`{"seq":1,"command":7}`:                                                             `malformed.*"request_seq":1`,
		`{"seq":1,"comm`:                                                                    `"output":"error: a request is malformed`,
		strings.Repeat("[", 200_000):                                                        `malformed.*depth`,
	} {
		out, err := serve(strings.NewReader(framed(message, lastRequest)))
		if err != nil || !regexp.MustCompile("(?s)"+want+".*"+lastResponse).MatchString(out) || strings.ContainsAny(out, "\x1b\u009b") {
			t.Errorf("%.40s gives %v and %q", message, err, out)
		}
	}
}

func TestNamesAreEscaped(t *testing.T) {
	program := testenv.Build(t, "gcc -g", "main.c", "int main(void) { return 0; }")
	if err := os.Rename(program, program+"\x1b"); err != nil {
		t.Fatal(err)
	}
	path, _ := json.Marshal(program + "\x1b")
	out, err := serve(strings.NewReader(framed(
		`{"seq":1,"command":"launch","arguments":{"program":`+string(path)+`}}`, `{"seq":2,"command":"modules"}`, lastRequest)))
	if err != nil || regexp.MustCompile(`"name":"[^"]*\\u001b`).MatchString(out) || len(regexp.MustCompile(`"name":"[^"]*\\x1b`).FindAllString(out, -1)) < 3 {
		t.Errorf("the process, its module and its thread are not all named with an escape: %v, %s", err, out)
	}
}

// endless repeats a byte.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestBadFraming(t *testing.T) {
	for input, want := range map[io.Reader]string{
		strings.NewReader("Content-Length: 99999999999\r\n\r\n"): "larger than 32 MiB",
		strings.NewReader("Content-Length: -1\r\n\r\n"):          "no valid Content-Length",
		strings.NewReader("Content-Length: 9\r\n\r\n{}"):         "cut off",
		endless('a'): "not the Debug Adapter Protocol",
		endless(0):   "not the Debug Adapter Protocol",
	} {
		if _, err := serve(input); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if out, err := serve(strings.NewReader("Content-Type: text/json\r\n" + framed(lastRequest))); err != nil || !strings.Contains(out, `"success":true`) {
		t.Errorf("a second header gives %v and %q", err, out)
	}
}

// FuzzReadRequests decodes requests, and answers none.
func FuzzReadRequests(f *testing.F) {
	f.Add(framed(lastRequest, `{"seq":2,"arguments":{"a":[1]}}`))
	f.Fuzz(func(t *testing.T, input string) {
		requests := make(chan request, len(input))
		readRequests(strings.NewReader(input), requests, nil)
		if len(requests) > strings.Count(strings.ToLower(input), "content-length") {
			t.Errorf("%q gives %d requests", input, len(requests))
		}
	})
}
