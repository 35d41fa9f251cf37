package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/dbg/dbg/internal/testenv"
)

// TestExampleSession runs the session that the README starts with.
func TestExampleSession(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "orders")
	testenv.Run(t, "..", "gcc", "-g", "examples/orders.c", "-o", program)
	transcript := testenv.Run(t, "..", dbgPath(t), "-x", "-b", "-s", "examples/session.dbg", program)
	want := `(?s)breakpoint 1\.1.*id = 876543.*\(long\) \$1 = 1\n.*total: \d+ cents\n.*exited with status = 0`
	if !regexp.MustCompile(want).MatchString(transcript) {
		t.Errorf("no match for %s in:\n%s", want, transcript)
	}
}

func TestExampleJSONHarness(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "orders")
	testenv.Run(t, "..", "gcc", "-g", "examples/orders.c", "-o", program)
	path := "PATH=" + filepath.Dir(dbgPath(t)) + string(os.PathListSeparator) + os.Getenv("PATH")
	got := testenv.Run(t, "..", "env", path, "python3", "examples/drive.py", program)
	want := `^price got order 876543 with quantity -4\ntotal: \d+ cents\nexit status 0\n$`
	if !regexp.MustCompile(want).MatchString(got) {
		t.Errorf("no match for %s in:\n%s", want, got)
	}
}

func TestExampleEditor(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	testenv.Run(t, "..", "gcc", "-g", "examples/orders.c", "-o", filepath.Join(folder, "orders"))
	path := "PATH=" + filepath.Dir(dbgPath(t)) + string(os.PathListSeparator) + os.Getenv("PATH")
	if got := testenv.Run(t, "..", "env", path, "python3", "examples/dap/editor.py", folder); got != "price got order 876543\n" {
		t.Errorf("got %q", got)
	}
}
