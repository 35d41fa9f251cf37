package lower

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

func (m *module) varSymbol(v *typed.Var) *ir.Symbol {
	sym, undefined := m.symbol(&v.Global)
	if undefined {
		// The symbol is defined first, since the initializer may refer to it.
		data := &ir.Data{Size: sizeof(v.Type), Align: int(max(v.Align, types.Alignof(v.Type)))}
		m.IR.NewData(sym.Name, v.Linkage, data)
		if v.Init != nil {
			data.ReadOnly = v.ReadOnly
			m.fill(data, typed.Part{Value: v.Init})
		}
	}
	return sym
}

func (m *module) stringSymbol(s *typed.String) *ir.Symbol {
	align := int(types.Alignof(s.T))
	if sym := m.strings[s.Bytes]; sym != nil {
		sym.Data.Align = max(sym.Data.Align, align)
		return sym
	}
	if m.strings == nil {
		m.strings = map[string]*ir.Symbol{}
	}
	data := &ir.Data{Size: int64(len(s.Bytes)), Align: align, Bytes: []byte(s.Bytes), ReadOnly: true}
	m.strings[s.Bytes] = m.IR.NewData(m.IR.UniqueName("string"), ir.Private, data)
	return m.strings[s.Bytes]
}

// constantSymbol makes a read-only copy of the static value x.
func (m *module) constantSymbol(x typed.Expr) *ir.Symbol {
	data := &ir.Data{Size: sizeof(x.Type()), Align: int(types.Alignof(x.Type())), ReadOnly: true}
	m.fill(data, typed.Part{Value: x})
	return m.IR.NewData(m.IR.UniqueName("constant"), ir.Private, data)
}

// baseSymbol returns the symbol of a typed.Address's base.
func (m *module) baseSymbol(base typed.Expr) *ir.Symbol {
	switch base := base.(type) {
	case *typed.VarRef:
		return m.varSymbol(base.Var)
	case *typed.FuncRef:
		return m.funcSymbol(base.Func)
	}
	return m.stringSymbol(base.(*typed.String))
}

// fill writes a value that satisfies typed.IsStatic into data, over whatever an earlier designator put there.
func (m *module) fill(data *ir.Data, p typed.Part) {
	size := sizeof(p.Value.Type())
	if p.BitSize != 0 {
		fillBits(m.reserve(data, p.Offset, (p.BitOffset+p.BitSize+7)/8), p)
		return
	}
	if written := int64(len(data.Bytes)); p.Offset < written {
		old := data.Bytes[p.Offset:min(p.Offset+size, written)]
		m.spend(len(data.Relocs)>>9 + len(old)>>14)
		clear(old)
		data.Relocs = slices.DeleteFunc(data.Relocs, func(r ir.Reloc) bool {
			return r.Offset+types.PointerSize > p.Offset && r.Offset < p.Offset+size
		})
	}
	switch x := p.Value.(type) {
	case *typed.Const:
		x.Bits.Store(m.reserve(data, p.Offset, size))
	case *typed.Load:
		copy(m.reserve(data, p.Offset, size), x.X.(*typed.String).Bytes)
	case *typed.Aggregate:
		for _, part := range x.Parts {
			part.Offset += p.Offset
			m.fill(data, part)
		}
	default:
		addr, _ := typed.AddressIn(x)
		if bytes := m.reserve(data, p.Offset, size); addr.Base == nil {
			ir.IntBits(addr.Offset).Store(bytes)
		} else {
			data.Relocs = append(data.Relocs, ir.Reloc{Offset: p.Offset, Sym: m.baseSymbol(addr.Base), Addend: addr.Offset})
		}
	}
}

func fillBits(bytes []byte, p typed.Part) {
	var value [16]byte
	p.Value.(*typed.Const).Bits.Store(value[:])
	for i := range p.BitSize {
		at := p.BitOffset + i
		bytes[at/8] = bytes[at/8]&^(1<<(at%8)) | value[i/8]>>(i%8)&1<<(at%8)
	}
}

// reserve returns a range of data's contents. The size grows to hold the elements of a flexible array.
func (m *module) reserve(data *ir.Data, offset, size int64) []byte {
	if short := offset + size - int64(len(data.Bytes)); short > 0 {
		m.spendData(short)
		data.Bytes = append(data.Bytes, make([]byte, short)...)
	}
	data.Size = max(data.Size, offset+size)
	return data.Bytes[offset : offset+size]
}
