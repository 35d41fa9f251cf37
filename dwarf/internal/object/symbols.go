package object

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"iter"
	"slices"
	"sort"
	"strings"
)

// A Symbol is a defined function or object.
type Symbol struct {
	Name        string // with no version
	Value, Size uint64
	Type        elf.SymType // STT_FUNC, STT_GNU_IFUNC, STT_OBJECT or STT_TLS
	Bind        elf.SymBind
	Old         bool // a version that only programs linked earlier get
}

// A SymbolTable is .symtab or .dynsym, read in place. A nil table is empty.
type SymbolTable struct {
	file                    *File
	entries, names, version []byte
	strings                 *Section     // which names are the contents of
	rest                    *SymbolTable // holds the symbols that this table leaves out
	byAddress               []symbolStart
	scans                   int
}

type symbolStart struct {
	addr  uint64
	index int
}

const symbolSize = 24

// Symbols returns the table of a type, SHT_SYMTAB or SHT_DYNSYM, or nil.
func (f *File) Symbols(kind elf.SectionType) *SymbolTable {
	for _, s := range f.Sections {
		if s.Type != kind {
			continue
		}
		if int(s.Link) >= len(f.Sections) || f.Sections[s.Link].Type != elf.SHT_STRTAB {
			f.Damaged("symbol table %s has no names", s.Name)
			continue
		}
		t := &SymbolTable{file: f, entries: s.All(), names: f.Sections[s.Link].All(), strings: f.Sections[s.Link]}
		if kind == elf.SHT_DYNSYM {
			t.version = f.Section(".gnu.version").All()
		}
		return t
	}
	return nil
}

func (t *SymbolTable) len() int {
	if t == nil {
		return 0
	}
	return len(t.entries) / symbolSize
}

func (t *SymbolTable) nameOffset(i int) int {
	return int(binary.LittleEndian.Uint32(t.entries[i*symbolSize:]))
}

func (t *SymbolTable) name(i int) string { return t.strings.StringAt(uint64(t.nameOffset(i))) }

// header decodes all of a symbol but its name, and reports whether it defines anything.
func (t *SymbolTable) header(i int) (Symbol, *Section, bool) {
	raw := t.entries[i*symbolSize:][:symbolSize]
	s := Symbol{
		Type: elf.ST_TYPE(raw[4]), Bind: elf.ST_BIND(raw[4]),
		Value: binary.LittleEndian.Uint64(raw[8:]), Size: binary.LittleEndian.Uint64(raw[16:]),
	}
	n := int(binary.LittleEndian.Uint16(raw[6:]))
	if n == 0 || n >= int(elf.SHN_LORESERVE) || n >= len(t.file.Sections) {
		return s, nil, false
	}
	section := t.file.Sections[n]
	switch s.Type {
	case elf.STT_FUNC, elf.STT_GNU_IFUNC, elf.STT_OBJECT, elf.STT_TLS:
	case elf.STT_NOTYPE:
		// $x and $d mark code and data on AArch64 and RISC-V; .L names are the assembler's.
		if at := t.nameOffset(i); at == 0 || at >= len(t.names) || t.names[at] == '$' || t.names[at] == '.' {
			return s, nil, false
		}
		if s.Type = elf.STT_OBJECT; section.Flags&elf.SHF_EXECINSTR != 0 {
			s.Type = elf.STT_FUNC
		}
	default:
		return s, nil, false
	}
	return s, section, section.Flags&elf.SHF_ALLOC != 0
}

func (t *SymbolTable) symbol(i int) (Symbol, bool) {
	s, _, ok := t.header(i)
	if !ok {
		return s, false
	}
	name, version, versioned := strings.Cut(t.name(i), "@")
	s.Name = name
	s.Old = versioned && !strings.HasPrefix(version, "@") || 2*i+1 < len(t.version) && t.version[2*i+1]&0x80 != 0
	return s, name != ""
}

// Containing yields the symbols whose names contain text. It searches the
// string table, which takes microseconds and so spares building a hash table.
func (t *SymbolTable) Containing(text string) iter.Seq[Symbol] {
	return func(yield func(Symbol) bool) {
		if t == nil {
			return
		}
		for s := range t.rest.Containing(text) {
			if !yield(s) {
				return
			}
		}
		// Linkers merge a name into the tail of a longer one, so a symbol may start anywhere in a span.
		type span struct{ first, last int }
		var spans []span
		needle := []byte(text)
		for at := 0; text != ""; at++ {
			n := bytes.Index(t.names[at:], needle)
			if n < 0 {
				break
			}
			first := bytes.LastIndexByte(t.names[at:at+n], 0) + 1 + at
			at += n
			spans = append(spans, span{first, at})
		}
		if text == "" {
			spans = []span{{0, len(t.names)}}
		}
		if len(spans) == 0 {
			return
		}
		for i := range t.len() {
			at := t.nameOffset(i)
			if at < spans[0].first || at > spans[len(spans)-1].last {
				continue
			}
			if n := sort.Search(len(spans), func(n int) bool { return spans[n].last >= at }); at < spans[n].first {
				continue
			}
			if s, ok := t.symbol(i); ok && !yield(s) {
				return
			}
		}
	}
}

// Named finds a symbol, preferring a global one in its default version.
func (t *SymbolTable) Named(name string) (best Symbol, found bool) {
	for s := range t.Containing(name + "\x00") {
		if s.Name == name && (!found || preference(s, best) < 0) {
			best, found = s, true
		}
	}
	return best, found
}

// preference orders aliases so that the name a programmer would use comes first.
func preference(a, b Symbol) int {
	rank := func(s Symbol) int {
		n := len(s.Name) - len(strings.TrimLeft(s.Name, "_"))
		for i, bad := range [...]bool{s.Old, s.Bind == elf.STB_LOCAL, s.Size == 0} {
			if bad {
				n += 256 << i
			}
		}
		return n
	}
	return cmp.Compare(rank(a), rank(b))
}

// At returns the symbol that covers addr. A label with no size reaches to the
// next symbol or to the end of its section, and is given that size.
func (t *SymbolTable) At(addr uint64) (Symbol, bool) {
	if t == nil {
		return Symbol{}, false
	}
	s, ok := t.ownAt(addr)
	if other, found := t.rest.At(addr); found && (!ok || other.Value >= s.Value) {
		return other, true
	}
	return s, ok
}

func (t *SymbolTable) ownAt(addr uint64) (best Symbol, found bool) {
	if t.byAddress == nil {
		// Sorting costs as much as dozens of scans, and many sessions ask only a few times.
		const fewScans = 32
		if t.scans++; t.scans <= fewScans {
			if best, found = t.scanFor(addr); found {
				return best, true
			}
		}
		t.sortByAddress()
	}
	end := sort.Search(len(t.byAddress), func(i int) bool { return t.byAddress[i].addr > addr })
	// A few labels may lie between addr and the start of the function that holds it.
	const lookBack = 32
	for i := end - 1; i >= max(0, end-lookBack); i-- {
		s, ok := t.symbol(t.byAddress[i].index)
		if found && best.Size != 0 && s.Value != best.Value {
			break
		}
		label := s.Size == 0 && s.Value == t.byAddress[end-1].addr && (s.Type == elf.STT_FUNC || s.Value == addr)
		if ok && (label || addr-s.Value < s.Size) && (!found || preference(s, best) < 0) {
			best, found = s, true
		}
	}
	if !found || best.Size != 0 || best.Type != elf.STT_FUNC {
		return best, found
	}
	_, section, _ := t.header(t.byAddress[end-1].index)
	limit := section.Addr + section.Size
	if end < len(t.byAddress) {
		limit = min(limit, t.byAddress[end].addr)
	}
	best.Size = limit - best.Value
	return best, addr < limit
}

// scanFor finds the innermost symbol with a size that covers addr.
func (t *SymbolTable) scanFor(addr uint64) (best Symbol, found bool) {
	for i := range t.len() {
		raw := t.entries[i*symbolSize:][:symbolSize]
		if addr-binary.LittleEndian.Uint64(raw[8:]) >= binary.LittleEndian.Uint64(raw[16:]) {
			continue
		}
		s, ok := t.symbol(i)
		if ok && s.Type != elf.STT_TLS && (!found || s.Value > best.Value || s.Value == best.Value && preference(s, best) < 0) {
			best, found = s, true
		}
	}
	return best, found
}

func (t *SymbolTable) sortByAddress() {
	t.byAddress = make([]symbolStart, 0, t.len())
	for i := range t.len() {
		if s, _, ok := t.header(i); ok && s.Type != elf.STT_TLS {
			t.byAddress = append(t.byAddress, symbolStart{s.Value, i})
		}
	}
	slices.SortFunc(t.byAddress, func(a, b symbolStart) int {
		if a.addr == b.addr {
			return b.index - a.index
		}
		return cmp.Compare(a.addr, b.addr)
	})
}
