package tests

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/dbg/dbg"

// layers lists the project from the top down. A folder includes those below
// it, and may import only itself and later rows, short of the exceptions.
var layers = []struct {
	folder string
	never  []string
}{
	{folder: "tests"},
	{folder: "examples"},
	{folder: "cmd"},
	{folder: ".", never: []string{"internal/terminal"}},
	{folder: "internal/terminal", never: []string{"gdbremote", "dwarf"}},
	{folder: "internal/dap", never: []string{"gdbremote", "dwarf"}},
	{folder: "internal/script", never: []string{"gdbremote", "dwarf"}},
	{folder: "internal/command", never: []string{"gdbremote", "dwarf"}},
	{folder: "internal/session"},
	{folder: "expr", never: []string{"gdbremote"}},
	{folder: "formatters", never: []string{"process"}},
	{folder: "process", never: []string{"compiler"}},
	{folder: "internal/value"},
	{folder: "internal/probe"},
	{folder: "internal/program", never: []string{"gdbremote", "internal/target"}},
	{folder: "dwarf", never: []string{"gdbremote", "internal/target"}},
	{folder: "internal/debuginfo"},
	{folder: "internal/names"},
	{folder: "gdbremote"},
	{folder: "internal/core"},
	{folder: "internal/regset"},
	{folder: "internal/target"},
	{folder: "compiler"},
	{folder: "internal/ir", never: []string{"internal/asm", "internal/arch"}},
	{folder: "internal/asm"},
	{folder: "internal/arch"},
	{folder: "internal/container"},
	{folder: "internal/types"},
	{folder: "internal/abi"},
	{folder: "internal/softfloat"},
	{folder: "internal/textio"},
	{folder: "internal/fault"},
	{folder: "internal/testenv"},
}

func TestImportsPointDown(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		from := layerOf(paths[0])
		if from < 0 {
			t.Errorf("%s is in no layer", paths[0])
			continue
		}
		for _, imported := range paths[1:] {
			if to := layerOf(imported); to >= 0 && (to < from || slices.Contains(layers[from].never, layers[to].folder)) {
				t.Errorf("%s must not import %s", paths[0], imported)
			}
		}
	}
}

func layerOf(path string) int {
	for i, layer := range layers {
		if path == module && layer.folder == "." || strings.HasPrefix(path+"/", module+"/"+layer.folder+"/") {
			return i
		}
	}
	return -1
}
