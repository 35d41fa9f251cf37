// Package object reads ELF files: headers, sections, symbols and linkage
// stubs. It also finds the files that hold their debug information.
//
// Files are mapped, and strings point into the mapping until Close. Sections
// are safe for concurrent use; the rest belongs to one goroutine.
package object

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sort"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/dbg/dbg/dwarf/internal/cursor"
)

// A File is a 64-bit little-endian ELF file.
type File struct {
	elf.FileHeader
	Path     string
	Segments []elf.ProgHeader
	Sections []*Section
	Data     []byte

	info       fs.FileInfo // nil for an image in memory
	warn       func(string)
	buildID    []byte
	code       []extent // of the executable sections, sorted and merged
	linkage    []*Section
	compressed uint64        // the bytes that compressed sections take in the file
	inflated   atomic.Uint64 // and that those in use take in memory
	abandoned  bool
}

// Open maps a file and reads its headers. Damage that spoils only part of the
// file goes to warn, from the goroutine that meets it.
func Open(path string, warn func(string)) (*File, error) {
	// A path from debug information may name a FIFO, which blocks, or a device, which opening may start.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		if info.IsDir() {
			return nil, unix.EISDIR
		}
		return nil, errors.New("not an ELF file, nor even a regular file")
	}
	fd, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer fd.Close()
	info, err := fd.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() == 0:
		return nil, errNotELF
	}
	data, err := unix.Mmap(int(fd.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path, Data: data, info: info, warn: warn}
	if err := f.readHeaders(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Parse reads the headers of an image in memory.
func Parse(name string, data []byte, warn func(string)) (*File, error) {
	f := &File{Path: name, Data: data, warn: warn}
	if err := f.readHeaders(); err != nil {
		return nil, err
	}
	return f, nil
}

// Damaged reports a malformed part of the file.
func (f *File) Damaged(format string, args ...any) {
	if f.warn != nil && !f.abandoned {
		f.warn(fmt.Sprintf("%s is damaged: %s", f.Path, fmt.Sprintf(format, args...)))
	}
}

// Close unmaps the file and its inflated sections.
func (f *File) Close() error {
	var err error
	for _, s := range f.Sections {
		err = errors.Join(err, s.release())
	}
	if f.info != nil {
		err = errors.Join(err, unix.Munmap(f.Data))
	}
	f.Data, f.Sections = nil, nil
	return err
}

// Slice returns the part of the file in a range, cut at the file's end.
func (f *File) Slice(offset, size uint64) []byte {
	if offset > uint64(len(f.Data)) {
		return nil
	}
	rest := f.Data[offset:]
	return rest[:min(size, uint64(len(rest)))]
}

// Section returns the first section with a name and contents, or nil.
func (f *File) Section(name string) *Section {
	for _, s := range f.Sections {
		if s.Name == name && s.Type != elf.SHT_NOBITS {
			return s
		}
	}
	return nil
}

// IsCode reports whether addr is in an executable section. Linkers leave the
// debug information of discarded functions behind, at addresses that are not.
func (f *File) IsCode(addr uint64) bool {
	i := sort.Search(len(f.code), func(i int) bool { return f.code[i].end > addr })
	return i < len(f.code) && f.code[i].start <= addr
}

// Loaded returns the file's bytes from addr to the end of their segment.
func (f *File) Loaded(addr uint64) []byte {
	for _, p := range f.Segments {
		if at := addr - p.Vaddr; p.Type == elf.PT_LOAD && at < p.Filesz {
			return f.Slice(p.Off+at, p.Filesz-at)
		}
	}
	return nil
}

// Interpreter returns the path of the dynamic linker that the file asks for.
func (f *File) Interpreter() string {
	for _, p := range f.Segments {
		if p.Type == elf.PT_INTERP {
			c := cursor.New(f.Slice(p.Off, min(p.Filesz, unix.PathMax)), 0)
			return strings.Clone(c.CString())
		}
	}
	return ""
}

// BuildID returns the GNU build ID, or nil. Do not change it.
func (f *File) BuildID() []byte { return f.buildID }

func (f *File) findBuildID() []byte {
	if s := f.Section(".note.gnu.build-id"); !s.Compressed() {
		if id := buildID(s.All()); id != nil {
			return id
		}
	}
	for _, p := range f.Segments {
		if p.Type != elf.PT_NOTE {
			continue
		}
		if id := buildID(f.Slice(p.Off, min(p.Filesz, 4096))); id != nil {
			return id
		}
	}
	return nil
}

func buildID(notes []byte) []byte {
	const noteGNUBuildID, maxSize = 3, 128
	for c := cursor.New(notes, 0); c.More(); {
		nameSize, descSize, kind := c.Uint(4), c.Uint(4), c.Uint(4)
		name := c.Bytes((nameSize + 3) &^ 3)
		desc := c.Bytes(descSize)
		if kind == noteGNUBuildID && string(name) == "GNU\x00" && descSize <= maxSize {
			return bytes.Clone(desc)
		}
		c.Bytes(-descSize & 3)
	}
	return nil
}

// ReadInitial fills p with what a segment holds from addr on, and returns how
// many bytes it has there. Pointers get the values that the loader would store.
func (f *File) ReadInitial(p []byte, addr, bias uint64) int {
	if f.abandoned {
		return 0
	}
	for _, s := range f.Segments {
		at := addr - s.Vaddr
		if s.Type != elf.PT_LOAD || at >= s.Memsz {
			continue
		}
		p = p[:min(uint64(len(p)), s.Memsz-at)]
		stored := min(uint64(len(p)), s.Filesz-min(at, s.Filesz))
		if n := copy(p, f.Slice(s.Off+at, stored)); uint64(n) < stored {
			return n // The file is cut off.
		}
		clear(p[stored:])
		if s.Flags&elf.PF_W != 0 {
			f.relocate(p, addr, bias)
		}
		return len(p)
	}
	return 0
}

var relativeRelocation = map[elf.Machine]uint64{
	elf.EM_X86_64: uint64(elf.R_X86_64_RELATIVE), elf.EM_AARCH64: uint64(elf.R_AARCH64_RELATIVE), elf.EM_RISCV: uint64(elf.R_RISCV_RELATIVE),
}

// relocate applies the relative relocations, since some linkers leave zeros in their places.
func (f *File) relocate(p []byte, addr, bias uint64) {
	relative := relativeRelocation[f.Machine]
	for c := f.Section(".rela.dyn").At(0); c.More(); {
		slot, info, value := c.Uint(8), c.Uint(8), c.Uint(8)+bias
		for i := uint64(0); i < 8 && info == relative; i++ {
			if at := slot + i - addr; at < uint64(len(p)) {
				p[at] = byte(value >> (8 * i))
			}
		}
	}
}
