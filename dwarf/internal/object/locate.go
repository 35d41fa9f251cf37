package object

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
)

// A Locator finds the files that hold a program's debug information.
type Locator struct {
	Dirs []string // roots of debug trees, which are also searched directly
	// Fetch, if set, gets a debug file by build ID from elsewhere, and returns its path or "".
	Fetch func(buildID []byte) string
	Warn  func(string)
}

// open returns the first candidate that passes check, and warns of those that exist but do not.
func (l *Locator) open(paths []string, owner *File, check func(*File) bool) *File {
	for _, path := range paths {
		if path == "" || path == owner.Path {
			continue
		}
		f, err := Open(path, l.Warn)
		if err != nil {
			if isFile(path) {
				l.Warn(fmt.Sprintf("ignoring %s: %v", path, err))
			}
			continue
		}
		if check(f) {
			return f
		}
		l.Warn(fmt.Sprintf("ignoring %s: it is from another build than %s", path, owner.Path))
		f.Close()
	}
	return nil
}

// isFile reports whether there is something other than a folder at a path.
func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func (l *Locator) byBuildID(id []byte) (paths []string) {
	if name := hex.EncodeToString(id); len(name) > 2 {
		for _, dir := range l.Dirs {
			paths = append(paths, filepath.Join(dir, ".build-id", name[:2], name[2:]+".debug"))
		}
	}
	return paths
}

func (l *Locator) openOrFetch(paths []string, owner *File, id []byte, check func(*File) bool) *File {
	if f := l.open(paths, owner, check); f != nil || l.Fetch == nil || len(id) == 0 {
		return f
	}
	return l.open([]string{l.Fetch(id)}, owner, check)
}

// realDir is the folder that the file is really in; its companions are not beside a link to it.
func (f *File) realDir() string {
	path, err := filepath.EvalSymlinks(f.Path)
	if err != nil {
		path = f.Path
	}
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	return filepath.Dir(path)
}

// Separate finds the debug file of a stripped file, by build ID or by .gnu_debuglink.
func (l *Locator) Separate(f *File) *File {
	id := f.BuildID()
	sameID := func(d *File) bool { return bytes.Equal(d.BuildID(), id) }
	if d := l.open(l.byBuildID(id), f, sameID); d != nil {
		return d
	}
	// A root may be a debug file itself, of this file or of another.
	quiet := Locator{Warn: func(string) {}}
	if d := quiet.open(l.Dirs, f, func(d *File) bool { return id != nil && sameID(d) }); d != nil {
		d.warn = l.Warn
		return d
	}
	link := f.Section(".gnu_debuglink").At(0)
	name := link.CString()
	link.Bytes(uint64(-link.Pos & 3))
	sum := uint32(link.Uint(4))
	var paths []string
	if !link.Failed {
		dir := f.realDir()
		paths = []string{filepath.Join(dir, name), filepath.Join(dir, ".debug", name)}
		for _, root := range l.Dirs {
			paths = append(paths, filepath.Join(root, dir, name), filepath.Join(root, name))
		}
	}
	return l.openOrFetch(paths, f, id, func(d *File) bool {
		if id != nil && d.BuildID() != nil {
			return sameID(d)
		}
		return crc32.ChecksumIEEE(d.Data) == sum
	})
}

// Supplement finds the file that dwz moved shared entries to, if f names one.
func (l *Locator) Supplement(f *File) *File {
	var name string
	var id []byte
	if s := f.Section(".gnu_debugaltlink"); s != nil {
		c := s.At(0)
		name = c.CString()
		id = c.Data[c.Pos:]
	} else if s := f.Section(".debug_sup"); s != nil {
		c := s.At(3)
		name = c.CString()
	}
	if name == "" {
		return nil
	}
	dir := f.realDir()
	paths := []string{name}
	if !filepath.IsAbs(name) {
		paths[0] = filepath.Join(dir, name)
	}
	paths = append(append(paths, l.byBuildID(id)...), filepath.Join(dir, filepath.Base(name)))
	for _, root := range l.Dirs {
		if rel, err := filepath.Rel("/usr/lib/debug", name); err == nil {
			paths = append(paths, filepath.Join(root, rel))
		}
		paths = append(paths, filepath.Join(root, filepath.Base(name)))
	}
	found := l.openOrFetch(slices.Compact(paths), f, id, func(d *File) bool { return id == nil || bytes.Equal(d.BuildID(), id) })
	if found == nil {
		l.warnMissing(name, f)
	}
	return found
}

// Package finds the .dwp file of a program.
func (l *Locator) Package(f *File) *File {
	name := filepath.Base(f.Path) + ".dwp"
	paths := []string{f.Path + ".dwp", filepath.Join(f.realDir(), name)}
	for _, root := range l.Dirs {
		paths = append(paths, filepath.Join(root, name))
	}
	return l.open(paths, f, func(*File) bool { return true })
}

// Split finds a .dwo file that passes check: where it was built, or where it may have been moved.
func (l *Locator) Split(f *File, compDir, name string, check func(*File) bool) *File {
	dir := f.realDir()
	var paths []string
	switch {
	case filepath.IsAbs(name):
		paths = []string{name}
	case filepath.IsAbs(compDir):
		paths = []string{filepath.Join(compDir, name)}
	default:
		paths = []string{filepath.Join(dir, compDir, name), filepath.Join(compDir, name)}
	}
	for _, root := range append([]string{dir}, l.Dirs...) {
		paths = append(paths, filepath.Join(root, name), filepath.Join(root, filepath.Base(name)))
	}
	found := l.open(slices.Compact(paths), f, check)
	if found == nil && !slices.ContainsFunc(paths, isFile) {
		l.warnMissing(name, f)
	}
	return found
}

func (l *Locator) warnMissing(name string, owner *File) {
	l.Warn(fmt.Sprintf("cannot find %s, which holds part of the debug information of %s", name, owner.Path))
}
