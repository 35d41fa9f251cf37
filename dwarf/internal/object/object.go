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
	"strings"

	"golang.org/x/sys/unix"

	"github.com/dbg/dbg/dwarf/internal/cursor"
)

// A File is a 64-bit little-endian ELF file.
type File struct {
	elf.FileHeader
	Path     string
	Info     fs.FileInfo // nil for an image in memory
	Segments []elf.ProgHeader
	Sections []*Section
	Data     []byte

	code []*Section
}

// Open maps a file and reads its headers.
func Open(path string) (*File, error) {
	// A path from debug information may name a FIFO, on which open would block.
	fd, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer fd.Close()
	info, err := fd.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, unix.EISDIR
	case !info.Mode().IsRegular() || info.Size() == 0:
		return nil, errNotELF
	}
	data, err := unix.Mmap(int(fd.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path, Info: info, Data: data}
	if err := f.readHeaders(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Parse reads the headers of an image in memory.
func Parse(name string, data []byte) (*File, error) {
	f := &File{Path: name, Data: data}
	if err := f.readHeaders(); err != nil {
		return nil, err
	}
	return f, nil
}

var errNotELF = errors.New("not an ELF file")

const headerSize = 64

func (f *File) readHeaders() error {
	switch {
	case !bytes.HasPrefix(f.Data, []byte(elf.ELFMAG)):
		return errNotELF
	case len(f.Data) < headerSize:
		return errors.New("the ELF header is cut off")
	case elf.Class(f.Data[elf.EI_CLASS]) != elf.ELFCLASS64 || elf.Data(f.Data[elf.EI_DATA]) != elf.ELFDATA2LSB:
		return errors.New("only 64-bit little-endian ELF files are supported")
	}
	parsed, err := elf.NewFile(bytes.NewReader(f.Data))
	if err != nil {
		return fmt.Errorf("the ELF headers are damaged or cut off: %w", err)
	}
	f.FileHeader = parsed.FileHeader
	for _, p := range parsed.Progs {
		f.Segments = append(f.Segments, p.ProgHeader)
	}
	for _, h := range parsed.Sections {
		s := newSection(f, h.SectionHeader)
		f.Sections = append(f.Sections, s)
		if h.Flags&elf.SHF_EXECINSTR != 0 {
			f.code = append(f.code, s)
		}
	}
	return nil
}

// Close unmaps the file and its inflated sections.
func (f *File) Close() error {
	var err error
	for _, s := range f.Sections {
		err = errors.Join(err, s.release())
	}
	if f.Info != nil {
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
	for _, s := range f.code {
		if addr-s.Addr < s.Size {
			return true
		}
	}
	return false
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
			return strings.TrimRight(string(f.Slice(p.Off, p.Filesz)), "\x00")
		}
	}
	return ""
}

// BuildID returns a copy of the GNU build ID, or nil.
func (f *File) BuildID() []byte {
	if id := buildID(f.Section(".note.gnu.build-id").All()); id != nil {
		return id
	}
	for _, p := range f.Segments {
		if p.Type != elf.PT_NOTE {
			continue
		}
		if id := buildID(f.Slice(p.Off, p.Filesz)); id != nil {
			return id
		}
	}
	return nil
}

func buildID(notes []byte) []byte {
	const noteGNUBuildID = 3
	for c := cursor.New(notes, 0); c.More(); {
		nameSize, descSize, kind := c.Uint(4), c.Uint(4), c.Uint(4)
		name := c.Bytes((nameSize + 3) &^ 3)
		desc := c.Bytes(descSize)
		if kind == noteGNUBuildID && string(name) == "GNU\x00" {
			return bytes.Clone(desc)
		}
		c.Bytes(-descSize & 3)
	}
	return nil
}

// ReadInitial fills p with what a segment holds from addr on, and returns how
// many bytes it has there. Pointers get the values that the loader would store.
func (f *File) ReadInitial(p []byte, addr, bias uint64) int {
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
