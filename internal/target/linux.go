package target

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Auxv is the auxiliary vector, by tag.
type Auxv map[uint64]uint64

// Tags of the auxiliary vector.
const (
	AtPhdr   = 3
	AtPhnum  = 5
	AtBase   = 7 // where the dynamic linker is loaded
	AtEntry  = 9
	AtHwcap  = 16
	AtExecfn = 31
	AtVdso   = 33 // AT_SYSINFO_EHDR
)

// ParseAuxv decodes a 64-bit auxiliary vector.
func ParseAuxv(b []byte) Auxv {
	auxv := Auxv{}
	for ; len(b) >= 16 && binary.LittleEndian.Uint64(b) != 0; b = b[16:] {
		auxv[binary.LittleEndian.Uint64(b)] = binary.LittleEndian.Uint64(b[8:])
	}
	return auxv
}

// ParseMaps decodes /proc/PID/maps.
func ParseMaps(text string) []Region {
	var regions []Region
	for line := range strings.Lines(text) {
		f := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 6)
		if len(f) < 5 {
			continue
		}
		start, end, _ := strings.Cut(f[0], "-")
		r := Region{Perm: ParsePerm(f[1])}
		r.Start, _ = strconv.ParseUint(start, 16, 64)
		r.End, _ = strconv.ParseUint(end, 16, 64)
		r.Offset, _ = strconv.ParseUint(f[2], 16, 64)
		if len(f) == 6 {
			r.Path = strings.TrimLeft(f[5], " ")
		}
		regions = append(regions, r)
	}
	return regions
}

// ParsePerm decodes permissions written with the letters r, w and x.
func ParsePerm(letters string) (perm Perm) {
	for i, c := range "rwx" {
		if strings.ContainsRune(letters, c) {
			perm |= 1 << i
		}
	}
	return perm
}

// Letters spells p with the letters r, w and x.
func (p Perm) Letters() string {
	return [...]string{"", "r", "w", "rw", "x", "rx", "wx", "rwx"}[p&7]
}

// Limits on what is believed of a program's own loader data.
const (
	MaxLibraries   = 1 << 14
	maxDynamicTags = 1 << 12
	maxPath        = 4096
)

// ErrManyLibraries ends a list that is too long to be true.
var ErrManyLibraries = fmt.Errorf("the dynamic linker's list has more than %d libraries", MaxLibraries)

// WalkLinkMap reads the dynamic linker's list from memory. It returns the
// address of the executable's entry and the libraries that follow it.
func WalkLinkMap(mem Memory, auxv Auxv) (main uint64, libs []Library, err error) {
	debug, err := findRDebug(mem, auxv)
	if debug == 0 {
		return 0, nil, err
	}
	seen := map[uint64]bool{}
	// Since version 2 of r_debug, each dlmopen namespace has its own, chained.
	for entries := 0; debug != 0 && !seen[debug] && entries <= MaxLibraries; entries++ {
		seen[debug] = true
		var head [2]uint64 // r_version, r_map
		if err := readWords(mem, debug, head[:]); err != nil {
			return main, libs, err
		}
		for next := head[1]; next != 0; {
			if entries++; entries > MaxLibraries {
				return main, libs, ErrManyLibraries
			}
			if seen[next] {
				return main, libs, fmt.Errorf("the dynamic linker's list of libraries has a cycle at %#x", next)
			}
			seen[next] = true
			var entry [4]uint64 // l_addr, l_name, l_ld, l_next
			if err := readWords(mem, next, entry[:]); err != nil {
				return main, libs, err
			}
			if main == 0 {
				main = next
			} else if path := ReadString(mem, entry[1]); path != "" && !seen[entry[2]] {
				seen[entry[2]] = true // the linker itself is in every namespace
				libs = append(libs, Library{Path: path, Bias: entry[0], Dynamic: entry[2], LinkMap: next})
			}
			next = entry[3]
		}
		var link [1]uint64
		if uint32(head[0]) < 2 || readWords(mem, debug+40, link[:]) != nil {
			break
		}
		debug = link[0]
	}
	return main, libs, nil
}

// findRDebug returns the executable's DT_DEBUG, which is 0 before the dynamic
// linker has run and in a static program.
func findRDebug(mem Memory, auxv Auxv) (uint64, error) {
	const phdrWords = 7
	headers := make([]uint64, phdrWords*min(auxv[AtPhnum], 1<<10))
	if err := readWords(mem, auxv[AtPhdr], headers); err != nil {
		return 0, err
	}
	var bias, dynamic uint64
	biased := false
	for h := headers; len(h) > 0; h = h[phdrWords:] {
		switch elf.ProgType(uint32(h[0])) {
		case elf.PT_PHDR:
			bias, biased = auxv[AtPhdr]-h[2], true
		case elf.PT_DYNAMIC:
			dynamic = h[2]
		}
	}
	if dynamic == 0 || !biased {
		return 0, nil
	}
	for i := range uint64(maxDynamicTags) {
		var entry [2]uint64
		if err := readWords(mem, bias+dynamic+16*i, entry[:]); err != nil {
			return 0, err
		}
		switch elf.DynTag(entry[0]) {
		case elf.DT_DEBUG:
			return entry[1], nil
		case elf.DT_NULL:
			return 0, nil
		}
	}
	return 0, errors.New("the program's dynamic section has no end")
}

func readWords(mem Memory, addr uint64, words []uint64) error {
	b := make([]byte, 8*len(words))
	if _, err := mem.ReadMemory(b, addr); err != nil {
		return err
	}
	for i := range words {
		words[i] = binary.LittleEndian.Uint64(b[8*i:])
	}
	return nil
}

// ReadString reads a NUL-terminated path. It is empty if unreadable.
func ReadString(mem Memory, addr uint64) string {
	var text []byte
	for len(text) < maxPath {
		var chunk [128]byte
		n, err := mem.ReadMemory(chunk[:], addr+uint64(len(text)))
		if end := bytes.IndexByte(chunk[:n], 0); end >= 0 {
			return string(append(text, chunk[:end]...))
		}
		if err != nil {
			break
		}
		text = append(text, chunk[:]...)
	}
	return ""
}
