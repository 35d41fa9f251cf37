package session

import (
	"cmp"
	"crypto/md5"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/textio"
	"github.com/dbg/dbg/process"
)

// Source is the text of a source file.
type Source struct {
	// Path is where it was read from, after the source map.
	Path string
	// Changed says that the file is not the one that the code was built from.
	Changed bool

	text     string
	starts   []int32 // of each line
	modified time.Time
}

// Len counts the lines.
func (s *Source) Len() int { return len(s.starts) }

// Line returns line n, from 1, in UTF-8 and without its end. It may hold control characters.
func (s *Source) Line(n int) string {
	line := s.rawLine(n)
	return decodeAs(line, line)
}

// Before returns the part of line n that stands before a column, which counts the file's bytes from 1.
func (s *Source) Before(n, column int) (text string, ok bool) {
	line := s.rawLine(n)
	if column < 1 || column > len(line) {
		return "", false
	}
	return decodeAs(line, line[:column-1]), true
}

func (s *Source) rawLine(n int) string {
	line, _, _ := strings.Cut(s.text[s.starts[n-1]:], "\n")
	return line
}

// decodeAs takes a part of a line that is not UTF-8 for Latin-1, as Windows extends that.
func decodeAs(line, part string) string {
	if !utf8.ValidString(line) {
		part, _ = charmap.Windows1252.NewDecoder().String(part)
	}
	return part
}

// maxKeptSource bounds all the files that are kept together.
const maxKeptSource = textio.MaxSource

// SourcePath returns where a file is now that module's debug information names. module may be nil for the executable.
func (s *Session) SourcePath(file string, module *program.Module) string {
	path := s.program.SourcePath(file)
	candidates := []string{path}
	for _, dir := range s.settings.SourceSearchPaths {
		for tail, more := filepath.Clean("/"+file), true; more; _, tail, more = strings.Cut(tail, "/") {
			candidates = append(candidates, filepath.Join(dir, tail))
		}
	}
	// A project that was moved or unpacked often has its sources beside the program.
	if main := s.program.Main(); main != nil && cmp.Or(module, main) == main {
		candidates = append(candidates, filepath.Join(filepath.Dir(main.Path), filepath.Base(path)))
	}
	for _, candidate := range candidates {
		if _, err := os.Stat(candidate); err == nil {
			return candidate
		}
	}
	return path
}

// Source reads a file by the path that module's debug information gives for
// it. module may be nil for the executable. It warns once of a file that has changed.
func (s *Session) Source(file string, module *program.Module) (*Source, error) {
	path, module := s.SourcePath(file, module), cmp.Or(module, s.program.Main())
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("cannot find the source file '%s'; target.source-map can say where it has moved", path)
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("'%s' is not a source file", path)
	}
	if cached := s.sources[path]; cached != nil && cached.modified.Equal(info.ModTime()) {
		return cached, nil
	}
	source := &Source{Path: path, modified: info.ModTime()}
	if source.text, err = textio.ReadFile(path, textio.MaxSource); err != nil {
		return nil, err
	}
	at := 0
	for line := range strings.Lines(source.text) {
		source.starts, at = append(source.starts, int32(at)), at+len(line)
	}
	if source.Changed = module != nil && s.hasChanged(source, file, module); source.Changed {
		s.warn("%s has changed since the program was built, so its lines may not match", path)
	}
	s.cacheSource(source)
	return source, nil
}

func (s *Session) hasChanged(source *Source, recorded string, module *program.Module) bool {
	if want, known := module.SourceMD5(recorded); known {
		data, err := textio.ReadBytes(source.Path, textio.MaxSource)
		return err == nil && md5.Sum(data) != want
	}
	// The sources of a distribution's library, which has a separate debug file, are unpacked long after its build.
	if module != s.program.Main() && module.DebugPath() != module.Path {
		return false
	}
	built, err := os.Stat(module.Path)
	return err == nil && (source.modified.After(built.ModTime()) || module.Changed() && source.modified.After(s.loaded))
}

func (s *Session) cacheSource(source *Source) {
	size := len(source.text)
	for _, cached := range s.sources {
		size += len(cached.text)
	}
	if size > maxKeptSource {
		clear(s.sources)
	}
	s.sources[source.Path] = source
}

// CheckSource gives Source's warning, for a front end that shows no source itself.
func (s *Session) CheckSource(f *process.Frame) {
	if at := f.Scope.Position; at.Line > 0 {
		s.Source(at.File, f.Scope.Module)
	}
}

// RecordedPath returns the path that debug information has for a local source
// file, which may have moved since the build or be reached through a link.
func (s *Session) RecordedPath(local string) string {
	info, err := os.Stat(local)
	if err != nil {
		return local
	}
	for _, m := range s.program.Modules() {
		if m != s.program.Main() && len(s.settings.SourceMap)+len(s.settings.SourceSearchPaths) == 0 {
			continue // Not worth reading a library's debug information for.
		}
		for _, recorded := range m.FindSources(filepath.Base(local)) {
			if other, err := os.Stat(s.SourcePath(recorded, m)); err == nil && os.SameFile(info, other) {
				return recorded
			}
		}
	}
	return local
}
