package program

import (
	"os"
	"path/filepath"
	"slices"
)

// SourcePath returns where to read a source file. Of the mappings that apply,
// it takes the first that leads to a file, or else the first.
func (p *Program) SourcePath(file string) string {
	var candidates []string
	for _, pair := range p.options.SourceMap {
		if mapped, ok := replacePrefix(file, pair[0], pair[1]); ok {
			candidates = append(candidates, mapped)
		}
	}
	if candidates == nil {
		return file
	}
	for _, name := range append(candidates, file) {
		if _, err := os.Stat(name); err == nil {
			return name
		}
	}
	return candidates[0]
}

// replacePrefix replaces whole elements. The prefix "." stands for every relative path.
func replacePrefix(file, from, to string) (string, bool) {
	rest, err := filepath.Rel(from, file)
	return filepath.Join(to, rest), err == nil && (filepath.IsLocal(rest) || filepath.Clean(from) == ".")
}

// recordedPaths lists what the debug information may call a file that the user names by where it is now.
func (p *Program) recordedPaths(file string) []string {
	paths := []string{file}
	for _, pair := range p.options.SourceMap {
		if recorded, ok := replacePrefix(file, pair[1], pair[0]); ok {
			paths = append(paths, recorded)
		}
	}
	if real, err := filepath.EvalSymlinks(file); err == nil && real != file {
		paths = append(paths, real)
	}
	return paths
}

// SourceMD5 returns the checksum that a source file had when it was compiled, if the compiler recorded it.
func (m *Module) SourceMD5(recorded string) (sum [16]byte, ok bool) {
	if m.Synthetic {
		return sum, false
	}
	return m.file.SourceMD5(recorded)
}

// FindSources lists the whole paths of the module's source files that end in file.
func (m *Module) FindSources(file string) (paths []string) {
	if m.Synthetic {
		return nil
	}
	for _, recorded := range m.program.recordedPaths(file) {
		paths = append(paths, m.file.FindSources(recorded)...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// SourceFiles lists the source files of the executable's units.
func (p *Program) SourceFiles() []string {
	if p.Main() == nil {
		return nil
	}
	return p.Main().file.Sources()
}
