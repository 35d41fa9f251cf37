package command

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/testenv"
	"github.com/dbg/dbg/internal/textio"
)

// hostileSource has a mark wherever a name or a text can stand. After the build, and in the
// source, that becomes an escape, a bell, a form feed, a DEL, a C1 control and a bidi override.
const hostileSource = `
#include <sys/prctl.h>
enum kindZZZZZZZZZ { firstZZZZZZZZZ };
typedef struct tagZZZZZZZZZ { char textZZZZZZZZZ[16]; const char *p; enum kindZZZZZZZZZ k; } typeZZZZZZZZZ;
typeZZZZZZZZZ item = {"ZZZZZZZZZ", "ZZZZZZZZZ"}, globalZZZZZZZZZ;
__attribute__((section(".sZZZZZZZZZ"))) int leafZZZZZZZZZ(typeZZZZZZZZZ *argZZZZZZZZZ) {
	int localZZZZZZZZZ = item.k; /* ZZZZZZZZZ */
	return localZZZZZZZZZ + argZZZZZZZZZ->k;
}
int (*hook)(typeZZZZZZZZZ *) = leafZZZZZZZZZ;
int main(void) {
	prctl(PR_SET_NAME, "ZZZZZZZZZ");
	for (int i = 0; i < 100000; i++) leafZZZZZZZZZ(&globalZZZZZZZZZ);
}
`

const hostileMark, hostileText = "ZZZZZZZZZ", "\x1b\a\x0c\x7f\u009b\u202e"

// buildHostile returns a program that has hostileText in its path too.
func buildHostile(t *testing.T) string {
	built := testenv.Build(t, "gcc -g", "file"+hostileMark+".c", hostileSource)
	dir := filepath.Dir(built)
	data, err := os.ReadFile(built)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "odd"+hostileText)
	if err := errors.Join(
		os.WriteFile(filepath.Join(dir, "file"+hostileText+".c"), []byte(strings.ReplaceAll(hostileSource, hostileMark, hostileText)), 0o644),
		os.WriteFile(path, bytes.ReplaceAll(data, []byte(hostileMark), []byte(hostileText)), 0o755),
	); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestNoCommandPrintsAControlCharacter(t *testing.T) {
	path := buildHostile(t)
	t.Chdir(filepath.Dir(path))
	for _, asJSON := range []bool{false, true} {
		in, out := newInterpreter(t, Options{JSON: asJSON, Color: true})
		run := func(lines ...string) {
			for _, line := range lines {
				in.Execute(t.Context(), line)
				_, candidates := in.Complete(t.Context(), line)
				fmt.Fprintln(in.sink, candidates)
			}
		}
		run("file "+Quote(path), "log enable gdb-remote", "b 7 --log '{item} {hook} {lea}' -o true", "b 8", "run", "log disable", "watch item.k", "display item",
			"next", "finish", "c", "bt full", "v -T -L -c -g", "p -F -- item", "x/16c &item", "x/s item.p", "x/a &hook", "di -m -b", "p item.", "p lea", "b lea",
			"image lookup -v -a $pc", "image lookup -r -n leaf", "image dump sections", "ta v -r global", `printf "%s %c", item.p, *item.p`, "shell cat *.c")
		confine(in.table)
		in.table.walk(func(c *command) {
			if !c.resumes && c.expansion == "" && c.path != "quit" && c.path != "while" && !strings.Contains(c.path, "delete") {
				run(c.path, c.path+" item", c.path+" "+Quote(hostileText))
			}
		})
		in.Flush()
		text := regexp.MustCompile(`\x1b\[[0-9;]*m`).ReplaceAllString(out.String(), "")
		for line := range strings.Lines(text) {
			if textio.Visible(line) != line || strings.Contains(line, "internal error") {
				t.Errorf("printed %q", line)
			}
		}
		for _, name := range []string{"odd", "file", "leaf", "arg", "local", "text", "first", "type", "global", ".s", "name = '", "/* "} {
			if !asJSON && !strings.Contains(text, name+`\x1b`) && !strings.Contains(text, name+`\e`) {
				t.Errorf("the name that starts with %q was never shown", name)
			}
		}
	}
}
