package tests

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/testenv"
)

// TestDAP drives "dbg dap" with the client that VS Code's own adapters are tested with.
func TestDAP(t *testing.T) {
	t.Parallel()
	testenv.Run(t, "dap", "env", "DBG="+dbgPath(t), "node", "--test", "dap.test.js")
}

func TestStarlarkHarnessExample(t *testing.T) {
	t.Parallel()
	exe := filepath.Join(t.TempDir(), "stock")
	testenv.Run(t, "../examples/starlark", "gcc", "-g", "stock.c", "-o", exe)
	if out := testenv.Run(t, "../examples/starlark", dbgPath(t), "script", "stock_test.star", exe); !strings.Contains(out, "2 passed, 0 failed") {
		t.Error(out)
	}
}

func TestCPythonFormatterExample(t *testing.T) {
	t.Parallel()
	out := testenv.Run(t, "../examples/starlark", dbgPath(t), "-b", "-O", "command script import cpython.star",
		"-o", "b builtin_ascii", "-o", "run", "-o", "p obj",
		"--", "/usr/bin/python3.11d", "-I", "-S", "-c", `ascii([-2**70, "abc", "\xe9\u20ac", None])`)
	if !strings.Contains(out, "[-1180591620717411303424, 'abc', 'é€', <NoneType>]") {
		t.Error(out)
	}
}
