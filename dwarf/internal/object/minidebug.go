package object

import (
	"bytes"
	"debug/elf"
	"io"

	"github.com/ulikunitz/xz"
)

// MiniSymbols returns the symbols in .gnu_debugdata, or nil. That section, which
// Fedora and Android ship, is an xz-compressed ELF file with the functions that .dynsym lacks.
func (f *File) MiniSymbols() *SymbolTable {
	s := f.Section(".gnu_debugdata")
	if s == nil {
		return nil
	}
	inner, err := f.unpack(s)
	if err != nil {
		f.Damaged("cannot read section %s: %v", s.Name, err)
		return nil
	}
	t := inner.Symbols(elf.SHT_SYMTAB)
	if t != nil {
		t.rest = f.Symbols(elf.SHT_DYNSYM)
	}
	return t
}

func (f *File) unpack(s *Section) (*File, error) {
	stream, err := xz.NewReader(bytes.NewReader(s.All()))
	if err != nil {
		return nil, err
	}
	// A file that the limit cuts off has lost its section headers, and so fails to parse.
	image, err := io.ReadAll(io.LimitReader(stream, int64(min(anyRatioSize+maxRatio*s.Len(), 256<<20))))
	if err != nil {
		return nil, err
	}
	return Parse(f.Path, image, f.warn)
}
