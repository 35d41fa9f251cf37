package target

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"iter"
	"os"
)

// HeadSize is how much of the start of an ELF file BuildID needs. Linkers put
// the note there so that core files, which keep one page of each file, have it.
const HeadSize = 4096

// BuildID returns the build-id of the 64-bit ELF file that starts with head, or nil.
func BuildID(head []byte) []byte {
	const gnuBuildID, maxSize = 3, 64
	var header elf.Header64
	if _, err := binary.Decode(head, binary.LittleEndian, &header); err != nil || !bytes.HasPrefix(head, []byte(elf.ELFMAG)) {
		return nil
	}
	from := func(offset uint64) []byte { return head[min(offset, uint64(len(head))):] }
	for i := range uint64(header.Phnum) {
		var p elf.Prog64
		if _, err := binary.Decode(from(header.Phoff+i*uint64(header.Phentsize)), binary.LittleEndian, &p); err != nil {
			break
		}
		if notes := from(p.Off); elf.ProgType(p.Type) == elf.PT_NOTE {
			for kind, id := range Notes(notes[:min(p.Filesz, uint64(len(notes)))]) {
				if kind == gnuBuildID && len(id) > 0 && len(id) <= maxSize {
					return id
				}
			}
		}
	}
	return nil
}

// FileBuildID returns the build-id of a regular file, or nil.
func FileBuildID(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	head := make([]byte, HeadSize)
	n, _ := io.ReadFull(f, head)
	return BuildID(head[:n])
}

// Notes iterates over the whole ELF notes in b, giving each one's type and contents.
func Notes(b []byte) iter.Seq2[uint32, []byte] {
	padded := func(n uint32) uint64 { return (uint64(n) + 3) &^ 3 }
	return func(yield func(uint32, []byte) bool) {
		for len(b) >= 12 {
			start, size := 12+padded(binary.LittleEndian.Uint32(b)), binary.LittleEndian.Uint32(b[4:])
			if start+uint64(size) > uint64(len(b)) || !yield(binary.LittleEndian.Uint32(b[8:]), b[start:start+uint64(size)]) {
				return
			}
			b = b[min(start+padded(size), uint64(len(b))):]
		}
	}
}
