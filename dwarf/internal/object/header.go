package object

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dbg/dbg/dwarf/internal/cursor"
)

var errNotELF = errors.New("not an ELF file")

// The sizes of a program header and of a section header.
const segmentSize, sectionSize = 56, 64

const (
	maxSegments    = 1 << 12
	maxSectionName = 256 // A longer name, as -ffunction-sections makes, is cut.
)

type extent struct{ start, end uint64 }

// readHeaders does without debug/elf, to which one bad section spoils the file,
// and which inflates and copies the names of sections without bound.
func (f *File) readHeaders() error {
	if !bytes.HasPrefix(f.Data, []byte(elf.ELFMAG)) {
		return errNotELF
	}
	var h elf.Header64
	if _, err := binary.Decode(f.Data, binary.LittleEndian, &h); err != nil {
		return errors.New("the ELF header is cut off")
	}
	f.FileHeader = elf.FileHeader{
		Class: elf.Class(h.Ident[elf.EI_CLASS]), Data: elf.Data(h.Ident[elf.EI_DATA]),
		Type: elf.Type(h.Type), Machine: elf.Machine(h.Machine), Entry: h.Entry,
	}
	if f.Class != elf.ELFCLASS64 || f.FileHeader.Data != elf.ELFDATA2LSB {
		return errors.New("only 64-bit little-endian ELF files are supported")
	}
	if f.Type == elf.ET_CORE { // Its tables may be of any size, and callers only need to tell what it is.
		return nil
	}
	if err := cmp.Or(f.readSegments(h), f.readSections(h)); err != nil {
		return err
	}
	f.findCode()
	f.buildID = f.findBuildID()
	return nil
}

// table returns a cursor over count entries of a size.
func (f *File) table(what string, offset, count, size, statedSize uint64) (cursor.Cursor, error) {
	data := f.Slice(offset, min(count, math.MaxUint32)*size)
	switch {
	case count > 0 && statedSize != size:
		return cursor.Cursor{}, fmt.Errorf("the ELF header is damaged: it gives %s headers %d bytes each", what, statedSize)
	case uint64(len(data))/size < count:
		return cursor.Cursor{}, fmt.Errorf("the file is cut off or damaged: its %s headers reach past its end, at %d bytes", what, len(f.Data))
	}
	return cursor.New(data, 0), nil
}

func (f *File) readSegments(h elf.Header64) error {
	if h.Phnum > maxSegments {
		return fmt.Errorf("the ELF header is damaged: it claims %d program headers", h.Phnum)
	}
	c, err := f.table("program", h.Phoff, uint64(h.Phnum), segmentSize, uint64(h.Phentsize))
	for c.More() {
		f.Segments = append(f.Segments, elf.ProgHeader{
			Type: elf.ProgType(c.Uint(4)), Flags: elf.ProgFlag(c.Uint(4)),
			Off: c.Uint(8), Vaddr: c.Uint(8), Paddr: c.Uint(8), Filesz: c.Uint(8), Memsz: c.Uint(8), Align: c.Uint(8),
		})
	}
	return err
}

func readSectionHeader(c *cursor.Cursor) (name uint64, h elf.SectionHeader) {
	name = c.Uint(4)
	h = elf.SectionHeader{
		Type: elf.SectionType(c.Uint(4)), Flags: elf.SectionFlag(c.Uint(8)), Addr: c.Uint(8), Offset: c.Uint(8),
		Size: c.Uint(8), Link: uint32(c.Uint(4)), Info: uint32(c.Uint(4)), Addralign: c.Uint(8), Entsize: c.Uint(8),
	}
	h.FileSize = h.Size
	return name, h
}

func (f *File) readSections(h elf.Header64) error {
	if h.Shoff == 0 {
		return nil
	}
	// What does not fit the ELF header's fields is in the first section's.
	_, first := readSectionHeader(new(cursor.New(f.Data, h.Shoff)))
	count, namesIndex := cmp.Or(uint64(h.Shnum), first.Size, 1), uint64(h.Shstrndx)
	if h.Shstrndx == uint16(elf.SHN_XINDEX) {
		namesIndex = uint64(first.Link)
	}
	c, err := f.table("section", h.Shoff, count, sectionSize, uint64(h.Shentsize))
	if err != nil {
		return err
	}
	_, table := readSectionHeader(new(cursor.New(c.Data, namesIndex*sectionSize)))
	names := f.Slice(table.Offset, table.Size)
	for c.More() {
		at, header := readSectionHeader(&c)
		if at < uint64(len(names)) {
			name, _, _ := bytes.Cut(names[at:min(at+maxSectionName, uint64(len(names)))], []byte{0})
			header.Name = string(name)
		} else if at != 0 {
			f.Damaged("the names of some sections are missing")
		}
		f.Sections = append(f.Sections, newSection(f, header))
	}
	return nil
}

func (f *File) findCode() {
	var all []extent
	for _, s := range f.Sections {
		if s.Flags&elf.SHF_EXECINSTR == 0 || s.Addr+s.Size <= s.Addr {
			continue
		}
		all = append(all, extent{s.Addr, s.Addr + s.Size})
		if names := []string{".plt", ".plt.sec", ".plt.got", ".iplt"}; slices.Contains(names, s.Name) && len(f.linkage) < len(names) {
			f.linkage = append(f.linkage, s)
		}
	}
	slices.SortFunc(all, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	for _, e := range all {
		if last := len(f.code) - 1; last >= 0 && e.start <= f.code[last].end {
			f.code[last].end = max(f.code[last].end, e.end)
		} else {
			f.code = append(f.code, e)
		}
	}
}
