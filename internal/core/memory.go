package core

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"sort"

	"github.com/dbg/dbg/internal/target"
)

const (
	pageSize       = 4096
	maxCachedPages = 4096
)

// A segment is memory of which the core is meant to hold the first dumped bytes, at Offset.
type segment struct {
	target.Region
	dumped uint64
}

// segmentPerms gives the meaning of each bit of a segment's flags: PF_X, PF_W and PF_R.
var segmentPerms = [...]target.Perm{target.Execute, target.Write, target.Read}

func newSegment(h elf.Prog64) segment {
	s := segment{target.Region{Start: h.Vaddr, End: h.Vaddr + h.Memsz, Offset: h.Off}, h.Filesz}
	for i, perm := range segmentPerms {
		if h.Flags&(1<<i) != 0 {
			s.Perm |= perm
		}
	}
	return s
}

// A mapping is memory that was mapped from a file.
type mapping struct {
	target.Region
	local *localFile // nil if there is no trustworthy copy
}

// A localFile is opened when first read.
type localFile struct {
	path string
	file *os.File
}

func (f *localFile) readAt(p []byte, offset uint64) int {
	if f.file == nil {
		if info, err := os.Stat(f.path); err != nil || !info.Mode().IsRegular() {
			return 0
		}
		f.file, _ = os.Open(f.path)
	}
	n, _ := f.file.ReadAt(p, int64(offset))
	return n
}

func (c *core) segmentAt(addr uint64) *segment {
	if i := sort.Search(len(c.segments), func(i int) bool { return c.segments[i].Start > addr }); i > 0 && addr < c.segments[i-1].End {
		return &c.segments[i-1]
	}
	return nil
}

func (c *core) mappingAt(addr uint64) *mapping {
	if i := sort.Search(len(c.mappings), func(i int) bool { return c.mappings[i].Start > addr }); i > 0 && addr < c.mappings[i-1].End {
		return &c.mappings[i-1]
	}
	return nil
}

// readDumped reads from the core itself, within one segment.
func (c *core) readDumped(p []byte, addr uint64) int {
	s := c.segmentAt(addr)
	if s == nil || addr-s.Start >= s.dumped {
		return 0
	}
	n, _ := c.file.ReadAt(p[:min(uint64(len(p)), s.dumped-(addr-s.Start))], int64(s.Offset+addr-s.Start))
	return n
}

// page returns as much as is known of the page at addr.
func (c *core) page(addr uint64) []byte {
	if page, ok := c.pages[addr]; ok {
		return page
	}
	page := make([]byte, pageSize)
	n := c.readDumped(page, addr)
	// What was dumped and then cut off may differ from its file, unless it is code.
	s, m := c.segmentAt(addr), c.mappingAt(addr)
	if unchanged := s == nil || addr-s.Start >= s.dumped || s.Perm == target.Read|target.Execute; n == 0 && unchanged && m != nil && m.local != nil {
		n = m.local.readAt(page, m.Offset+addr-m.Start)
	}
	if len(c.pages) >= maxCachedPages {
		clear(c.pages)
	}
	c.pages[addr] = page[:n]
	return page[:n]
}

func (c *core) ReadMemory(p []byte, addr uint64) (int, error) {
	for done := 0; done < len(p); {
		at := addr + uint64(done)
		page := c.page(at &^ (pageSize - 1))
		if at%pageSize >= uint64(len(page)) {
			return done, &target.MemoryError{Addr: at}
		}
		done += copy(p[done:], page[at%pageSize:])
	}
	return len(p), nil
}

// findFiles finds the local copy of each mapped file, and checks it against the build-id in the core.
func (c *core) findFiles(executable, sysroot string) {
	if m := c.mappingAt(c.auxv[target.AtEntry]); m != nil {
		c.info.Executable = m.Path
	}
	files := map[string]*localFile{}
	for i := range c.mappings {
		m := &c.mappings[i]
		local, seen := files[m.Path]
		if !seen {
			local = &localFile{path: filepath.Join(sysroot, filepath.Join("/", m.Path))}
			if m.Path == c.info.Executable && executable != "" {
				local.path = executable
			}
			head := make([]byte, target.HeadSize)
			if want := target.BuildID(head[:c.readDumped(head, m.Start)]); want != nil {
				if _, err := os.Stat(local.path); err == nil && !bytes.Equal(target.FileBuildID(local.path), want) {
					c.warn("%s does not match the core file, which is from another build (build-id %x): "+
						"names, lines and values from it may be wrong", local.path, want)
					local = nil
				}
			}
			files[m.Path] = local
		}
		m.local = local
	}
}

// guessAuxv stands in for the notes of a cut-off gcore file, which come last.
// The executable is the first ELF image in memory.
func (c *core) guessAuxv() {
	for _, s := range c.segments {
		head := make([]byte, target.HeadSize)
		head = head[:c.readDumped(head, s.Start)]
		var h elf.Header64
		if _, err := binary.Decode(head, binary.LittleEndian, &h); err != nil || !bytes.HasPrefix(head, []byte(elf.ELFMAG)) {
			continue
		}
		c.auxv = target.Auxv{target.AtPhdr: s.Start + h.Phoff, target.AtPhnum: uint64(h.Phnum), target.AtEntry: h.Entry}
		if elf.Type(h.Type) == elf.ET_DYN {
			c.auxv[target.AtEntry] += s.Start
		}
		return
	}
}
