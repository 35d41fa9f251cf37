package macro

import (
	"embed"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/token"
)

// builtinHeaders are the headers that come with a compiler and not with the C library.
//
//go:embed include/*.h
var builtinHeaders embed.FS

// builtinDir stands for builtinHeaders in the search path.
const builtinDir = "<built-in>"

// libraryHeaders are those of C++ that count as empty: what they declare comes from the program, or is built in.
var libraryHeaders = strings.Fields(`algorithm array atomic bitset chrono compare deque exception forward_list functional
	initializer_list iostream iterator limits list map memory new numeric optional ostream queue set span sstream stack
	stdexcept string string_view tuple typeinfo unordered_map unordered_set utility variant vector`)

// A header is a file that has been read.
type header struct {
	file  *token.File
	guard string // the macro whose #ifndef encloses the whole file, if any
}

func (e *expander) searchPath() []string {
	dirs := append(slices.Clone(e.includeDirs), builtinDir)
	if e.cpu == nil {
		return dirs
	}
	triple := e.cpu.Name + "-linux-gnu"
	if cross := "/usr/" + triple + "/include"; isRegular(cross + "/stdio.h") {
		return append(dirs, cross)
	}
	return append(dirs, "/usr/local/include", "/usr/include/"+triple, "/usr/include")
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() <= maxTextSize
}

// headerName reads the "name" or <name> of an #include.
func (e *expander) headerName(pos token.Pos, args []token.Token) (name string, quoted bool) {
	if len(args) > 0 && args[0].Kind == token.Ident {
		args = e.expandAll(pos, args)
	}
	text := spell(args)
	if n := len(text); n > 2 && (text[0] == '"' && text[n-1] == '"' || text[0] == '<' && text[n-1] == '>') {
		return text[1 : n-1], text[0] == '"'
	}
	fail(pos, `expected "file" or <file>`)
	return "", false
}

// find searches for a header, and returns it with its place in the search path.
func (e *expander) find(name string, quoted, next bool) (*header, int) {
	if filepath.IsAbs(name) {
		return e.read(name), -1
	}
	if quoted && !next {
		if h := e.read(filepath.Join(filepath.Dir(e.source.file.Name), name)); h != nil {
			return h, e.source.dir
		}
	}
	for i, dir := range e.searchPath() {
		if next && i <= e.source.dir {
			continue
		}
		if h := e.read(filepath.Join(dir, name)); h != nil {
			return h, i
		}
	}
	return nil, -1
}

// read returns the file at path, or nil.
func (e *expander) read(path string) *header {
	if h, ok := e.files[path]; ok {
		return h
	}
	var text []byte
	err := os.ErrNotExist
	if name, ok := strings.CutPrefix(path, builtinDir); ok {
		text, err = builtinHeaders.ReadFile("include" + name)
	} else if isRegular(path) {
		text, err = os.ReadFile(path)
	}
	if e.files == nil {
		e.files = map[string]*header{}
	}
	if e.files[path] = nil; err == nil {
		file := &token.File{Name: path, Text: string(text)}
		e.files[path] = &header{file, includeGuard(file)}
	}
	return e.files[path]
}

// includeGuard returns NAME if all of file lies within #ifndef NAME.
func includeGuard(file *token.File) string {
	lexer := token.NewLexer(file, token.C)
	if lexer.Next().Kind != token.Hash || lexer.Next().Text != "ifndef" {
		return ""
	}
	guard, depth := lexer.Next().Text, 1
	for t := lexer.Next(); t.Kind != token.EOF; t = lexer.Next() {
		if depth == 0 {
			return ""
		}
		if t.Kind != token.Hash || !t.LineStart {
			continue
		}
		switch name := lexer.Next().Text; {
		case strings.HasPrefix(name, "if"):
			depth++
		case name == "endif":
			depth--
		case depth == 1 && strings.HasPrefix(name, "el"):
			return ""
		}
	}
	return guard
}

func (e *expander) include(directive token.Token, args []token.Token) {
	name, quoted := e.headerName(directive.Pos, args)
	h, dir := e.find(name, quoted, directive.Text == "include_next")
	if h == nil && e.dialect == token.CXX {
		if slices.Contains(libraryHeaders, name) {
			return
		}
		if inC, ok := strings.CutPrefix(name, "c"); ok && filepath.Ext(name) == "" {
			h, dir = e.find(inC+".h", false, false)
		}
	}
	switch {
	case h == nil && e.dialect == token.CXX && filepath.Ext(name) == "":
		fail(args[0].Pos, "cannot include <%s>: dbg has nothing of that part of the C++ library", name)
	case h == nil:
		fail(args[0].Pos, "cannot find the header '%s'; name its folder with --include-dir", name)
	case len(e.includers) >= maxIncludeDepth:
		fail(directive.Pos, "#include is nested too deeply (the limit is %d)", maxIncludeDepth)
	case e.table.once[h.file.Name], e.table.macros[h.guard] != nil:
		return
	}
	e.spend(directive.Pos, len(h.file.Text)/16) // so that a file which includes itself twice ends
	e.includers = append(e.includers, e.source)
	e.source = source{file: h.file, lexer: token.NewLexer(h.file, e.dialect), dir: dir}
}
