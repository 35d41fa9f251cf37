package reader

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"slices"

	"github.com/dbg/dbg/dwarf/internal/op"
	"github.com/dbg/dbg/internal/debuginfo"
)

// These methods, with those for entry values in callsite.go, make an evaluation an op.Context.

func (ev *evaluation) FrameBase() (uint64, error) {
	expr, err := ev.frameBase()
	if err != nil {
		return 0, err
	}
	v, err := ev.eval(ev.function.entry, expr)
	return v.Uint(), err
}

func (ev *evaluation) VariableValue(variable op.Ref) (op.Value, error) {
	return ev.integer(ev.entryOf(variable))
}

func (ev *evaluation) Procedure(ref op.Ref) ([]byte, error) {
	return expressionAt(ev.entryOf(ref), dwarf.AttrLocation, ev.PC())
}

func (ev *evaluation) BaseType(ref op.Ref) (op.Type, error) {
	e := ev.entryOf(ref)
	size, encoding := e.Attr(dwarf.AttrByteSize).Uint(), e.Attr(dwarf.AttrEncoding).Uint()
	if e.Tag() != dwarf.TagBaseType || size == 0 || size > 16 {
		return op.Type{}, fmt.Errorf("%w (its location uses a type that dbg cannot compute with)", debuginfo.ErrUnavailable)
	}
	return op.Type{Size: uint8(size), Signed: encoding == encodingSigned || encoding == encodingSignedChar, Float: encoding == encodingFloat}, nil
}

func (ev *evaluation) Indexed(index uint64) (uint64, error) {
	if addr, ok := ev.unit.Address(index); ok {
		return addr, nil
	}
	return 0, fmt.Errorf("its location is damaged: .debug_addr has no entry %d", index)
}

func (ev *evaluation) OffsetSize() int { return ev.unit.OffsetSize }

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
