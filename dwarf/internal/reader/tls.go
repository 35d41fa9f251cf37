package reader

import (
	"debug/elf"
	"slices"

	"github.com/dbg/dbg/internal/debuginfo"
)

func (ev *evaluation) TLSAddress(n uint64) (uint64, error) {
	return ev.Frame.TLSAddress(ev.tlsOffset(n))
}

// tlsOffset returns the offset in the TLS block that an expression means by n.
// In split units gcc 12 gives the variable's address in the block's image instead.
func (ev *evaluation) tlsOffset(n uint64) uint64 {
	segments := ev.file.elf.Segments
	i := slices.IndexFunc(segments, func(s elf.ProgHeader) bool { return s.Type == elf.PT_TLS })
	if !ev.unit.IsSplit() || i < 0 || n-segments[i].Vaddr >= segments[i].Memsz {
		return n
	}
	if n < segments[i].Memsz { // In a large block it could be either.
		for s := range ev.file.Symbols("") {
			if s.Kind == debuginfo.SymbolTLS && uint64(s.Address) == n {
				return n
			}
		}
	}
	return n - segments[i].Vaddr
}
