package tests

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dbg/dbg/internal/testenv"
)

var updateAPI = flag.Bool("update-api", false, "rewrite testdata/api.txt")

// TestExportedAPI keeps what other modules can import from changing by accident.
// A line may be added to api.txt, but a released one must stay.
func TestExportedAPI(t *testing.T) {
	t.Parallel()
	const golden = "testdata/api.txt"
	got := exportedAPI(t)
	if *updateAPI {
		if err := os.WriteFile(golden, []byte(strings.Join(got, "")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(slices.Collect(strings.Lines(string(want))), got); diff != "" {
		t.Errorf("the exported API has changed (-%s +now); -update-api accepts that:\n%s", golden, diff)
	}
}

// exportedAPI returns a line for each exported name, field and method outside internal folders.
func exportedAPI(t *testing.T) (lines []string) {
	exportData := map[string]string{}
	list := testenv.Run(t, "..", "go", "list", "-export", "-f", `{{if ne .Name "main"}}{{.ImportPath}} {{.Export}}{{end}}`, "./...")
	for line := range strings.Lines(list) {
		if pkg, file, _ := strings.Cut(strings.TrimSpace(line), " "); file != "" && !strings.Contains(pkg, "/internal/") {
			exportData[pkg] = file
		}
	}
	imports := importer.ForCompiler(token.NewFileSet(), "gc", func(pkg string) (io.ReadCloser, error) { return os.Open(exportData[pkg]) })
	for importPath := range exportData {
		pkg, err := imports.Import(importPath)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			for _, declaration := range describe(pkg.Scope().Lookup(name)) {
				lines = append(lines, fmt.Sprintf("%s: %s\n", path.Base(importPath), declaration))
			}
		}
	}
	slices.Sort(lines)
	return lines
}

// describe spells an exported object, and the exported members of a type.
func describe(object types.Object) (declarations []string) {
	if !object.Exported() {
		return nil
	}
	qualifier := func(pkg *types.Package) string {
		if pkg == object.Pkg() {
			return ""
		}
		return pkg.Name()
	}
	named, isNamed := object.Type().(*types.Named)
	if _, isType := object.(*types.TypeName); !isType || !isNamed {
		return []string{types.ObjectString(object, qualifier)}
	}
	if record, ok := named.Underlying().(*types.Struct); ok {
		declarations = append(declarations, "type "+object.Name()+" struct")
		for field := range record.Fields() {
			if field.Exported() {
				declarations = append(declarations, fmt.Sprintf("field %s.%s %s", object.Name(), field.Name(), types.TypeString(field.Type(), qualifier)))
			}
		}
	} else {
		declarations = append(declarations, types.ObjectString(object, qualifier))
	}
	for method := range named.Methods() {
		declarations = append(declarations, describe(method)...)
	}
	return declarations
}
