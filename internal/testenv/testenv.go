// Package testenv builds programs for tests, with real compilers.
// A missing tool fails the test: nothing is skipped.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Run runs a tool in dir and returns its standard output.
func Run(t testing.TB, dir string, argv ...string) string {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", strings.Join(argv, " "), err, out, stderr.String())
	}
	return string(out)
}

// WriteFile writes text to a file of that name in a fresh folder, and returns its path.
func WriteFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// Build compiles source, as a file of that name, with a command such as
// "gcc -g -O2". It returns the path of the program, which lies beside the source.
func Build(t testing.TB, compiler, name, source string, libraries ...string) string {
	t.Helper()
	path := WriteFile(t, name, source)
	exe := strings.TrimSuffix(path, filepath.Ext(path))
	argv := append(strings.Fields(compiler), path, "-o", exe)
	Run(t, filepath.Dir(path), append(argv, libraries...)...)
	return exe
}

// Line returns the number of the line of source that ends in the comment "// marker".
func Line(t testing.TB, source, marker string) int {
	t.Helper()
	for i, line := range strings.Split(source, "\n") {
		if strings.HasSuffix(strings.TrimSpace(line), "// "+marker) {
			return i + 1
		}
	}
	t.Fatalf("no line is marked %q", marker)
	return 0
}
