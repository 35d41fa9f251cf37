package session

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dbg/dbg/internal/program"
)

// Source is the text of a source file.
type Source struct {
	// Path is where it was read from, after the source map.
	Path string
	// Lines are in UTF-8, without their ends. They may hold control characters.
	Lines []string
	// Changed says that the file is newer than the code that was built from it.
	Changed bool

	modified time.Time
}

const (
	maxSourceBytes   = 64 << 20
	maxCachedSources = 64
)

// Source reads a file by the path that module's debug information gives for
// it. module may be nil for the executable.
func (s *Session) Source(file string, module *program.Module) (*Source, error) {
	path := file
	if s.program != nil {
		if path = s.program.SourcePath(file); module == nil {
			module = s.program.Main()
		}
	}
	info, err := os.Stat(path)
	if err != nil && module != nil {
		// A project that was moved or unpacked often has its sources beside the program.
		beside := filepath.Join(filepath.Dir(module.Path), filepath.Base(path))
		if found, missing := os.Stat(beside); missing == nil && module == s.program.Main() {
			path, info, err = beside, found, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot find the source file '%s'; target.source-map can say where it has moved", path)
	}
	if !info.Mode().IsRegular() || info.Size() > maxSourceBytes {
		return nil, fmt.Errorf("'%s' is not a source file", path)
	}
	if cached := s.sources[path]; cached != nil && cached.modified.Equal(info.ModTime()) {
		return cached, nil
	}
	source := &Source{Path: path, modified: info.ModTime()}
	if source.Lines, err = readLines(path); err != nil {
		return nil, err
	}
	if module != nil && module == s.program.Main() {
		built, err := os.Stat(module.Path)
		source.Changed = err == nil && (info.ModTime().After(built.ModTime()) || module.Changed() && info.ModTime().After(s.loaded))
	}
	if len(s.sources) >= maxCachedSources {
		clear(s.sources)
	}
	s.sources[path] = source
	return source, nil
}

func readLines(path string) ([]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSourceBytes))
	if err != nil {
		return nil, err
	}
	var lines []string
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		lines = append(lines, decodeLine(bytes.TrimRight(line, "\r\n")))
	}
	return lines, nil
}

// decodeLine takes what is not UTF-8 for Latin-1.
func decodeLine(line []byte) string {
	if utf8.Valid(line) {
		return string(line)
	}
	var text strings.Builder
	for _, b := range line {
		text.WriteRune(rune(b))
	}
	return text.String()
}

// RecordedPath returns the path that debug information has for a local source
// file, which may have moved since the build or be reached through a link.
func (s *Session) RecordedPath(local string) string {
	info, err := os.Stat(local)
	if err != nil {
		return local
	}
	for _, m := range s.program.Modules() {
		if m != s.program.Main() && len(s.settings.SourceMap) == 0 {
			continue // Not worth reading a library's debug information for.
		}
		for _, recorded := range m.FindSources(filepath.Base(local)) {
			if other, err := os.Stat(s.program.SourcePath(recorded)); err == nil && os.SameFile(info, other) {
				return recorded
			}
		}
	}
	return local
}
