// Package tests debugs real programs with the dbg command. See README.md.
package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "dbg-tests"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

var buildOnce = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-o", binDir, "../cmd/dbg").CombinedOutput()
})

// dbgPath builds the command on first use.
func dbgPath(t testing.TB) string {
	t.Helper()
	if out, err := buildOnce(); err != nil {
		t.Fatalf("building dbg: %v\n%s", err, out)
	}
	return filepath.Join(binDir, "dbg")
}

func TestScripts(t *testing.T) {
	files, err := filepath.Glob("testdata/*/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	path := filepath.Dir(dbgPath(t)) + string(os.PathListSeparator) + os.Getenv("PATH")
	for _, file := range files {
		for _, env := range variants(t, file) {
			t.Run(filepath.Base(filepath.Dir(file)), func(t *testing.T) {
				t.Parallel()
				testscript.Run(t, testscript.Params{
					Files: []string{file},
					Setup: func(e *testscript.Env) error {
						e.Vars = append(e.Vars, "PATH="+path, "HOME="+e.WorkDir, "XDG_CACHE_HOME="+e.WorkDir+"/cache", "TERM=dumb")
						e.Vars = append(append(e.Vars, toolchainEnv()...), env...)
						e.T().Log(env)
						return nil
					},
					Cmds: map[string]func(*testscript.TestScript, bool, []string){"sh": shell, "debug": debug},
				})
			})
		}
	}
}

// toolchainEnv lets go and rustc find their files though the scripts get a new HOME.
var toolchainEnv = sync.OnceValue(func() []string {
	home, _ := os.UserHomeDir()
	rustup := os.Getenv("RUSTUP_HOME")
	if rustup == "" {
		rustup = filepath.Join(home, ".rustup")
	}
	cache, _ := exec.Command("go", "env", "GOCACHE").Output()
	return []string{"RUSTUP_HOME=" + rustup, "GOCACHE=" + strings.TrimSpace(string(cache))}
})

var forLine = regexp.MustCompile(`(?m)^# for (\w+) in (.*)$`)

// variants returns the extra environment of each run that a script asks for.
func variants(t *testing.T, file string) [][]string {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	runs := [][]string{nil}
	for i, m := range forLine.FindAllStringSubmatch(string(text), -1) {
		values := strings.Split(m[2], " | ")
		if i == 0 {
			runs = make([][]string, len(values))
		} else if len(values) != len(runs) {
			t.Fatalf("%s: %s has %d values, want %d", file, m[1], len(values), len(runs))
		}
		for k, v := range values {
			runs[k] = append(runs[k], m[1]+"="+strings.TrimSpace(v))
		}
	}
	return runs
}

func shell(ts *testscript.TestScript, neg bool, args []string) {
	if err := ts.Exec("sh", "-c", strings.Join(args, " ")); (err != nil) != neg {
		ts.Fatalf("unexpected outcome: %v", err)
	}
}
