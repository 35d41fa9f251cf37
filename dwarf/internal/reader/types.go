package reader

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"slices"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/cursor"
	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/internal/types"
)

// A typeReader turns entries into types, each once. Records are read lazily, so
// a cycle among the other types is damage, and is cut.
type typeReader struct {
	file      *File
	model     *types.Model
	known     map[die.Entry]types.Type // nil while being read
	weight    map[types.Type]int       // of composite types: how many nodes their spelling has
	instances map[die.Entry]string     // see name
	depth     int
	runtime   map[Addr]die.Entry // see DescribedType
}

const (
	maxTypeDepth  = 4096 // Compilers nest templates 1,024 deep, and a variant takes two levels for each alternative.
	maxTypeWeight = 4096
)

// unknownType stands for a type that is damaged, or that DWARF has and C lacks.
var unknownType = &types.Basic{Kind: types.KindOpaque, Name: "<unknown type>"}

func newTypeReader(f *File) typeReader {
	r := typeReader{file: f, model: types.AMD64, known: map[die.Entry]types.Type{}, weight: map[types.Type]int{}, instances: map[die.Entry]string{}}
	switch f.elf.Machine {
	case elf.EM_AARCH64:
		r.model = types.ARM64
	case elf.EM_RISCV:
		r.model = types.RISCV64
	}
	return r
}

// Model returns the fundamental types that depend on the file's CPU.
func (f *File) Model() *types.Model { return f.types.model }

// of returns the type that an entry's DW_AT_type names, which is void if it has none.
func (r *typeReader) of(e die.Entry) types.Type {
	if v := e.Inherited(dwarf.AttrType); v.Valid() {
		return r.read(v.Entry())
	}
	return types.Void
}

func (r *typeReader) read(e die.Entry) types.Type {
	if t, seen := r.known[e]; t != nil {
		return t
	} else if !e.Valid() || overwritten(e) {
		return unknownType
	} else if seen {
		return damagedType(e, "refers to itself")
	} else if r.depth > maxTypeDepth {
		return damagedType(e, "is nested too deeply")
	}
	r.known[e] = nil
	r.depth++
	t := r.weigh(r.build(e))
	r.depth--
	r.known[e] = t
	return t
}

func damagedType(e die.Entry, problem string) types.Type {
	e.Unit.File.Damaged("the type %s at %#x in its debug information %s", cmp.Or(e.Name(), "with no name"), e.Unit.Offset+uint64(e.Offset), problem)
	return unknownType
}

// weigh refuses a type so deep or so bushy that walking it would not end, as a
// few function types that each take the next twice are.
func (r *typeReader) weigh(t types.Type) types.Type {
	var parts []types.Type
	switch t := t.(type) {
	case *types.Pointer:
		parts = append(parts, t.Elem)
	case *types.Reference:
		parts = append(parts, t.Elem)
	case *types.MemberPointer:
		parts = append(parts, t.Class, t.Elem)
	case *types.Array:
		parts = append(parts, t.Elem)
	case *types.Qualified:
		parts = append(parts, t.Type)
	case *types.Typedef:
		parts = append(parts, t.Type)
	case *types.Func:
		parts = append(append(parts, t.Result), t.Params...)
	default:
		return t
	}
	weight := 1
	for _, part := range parts {
		weight += r.weight[part]
	}
	if weight > maxTypeWeight {
		r.file.elf.Damaged("a type in its debug information has more than %d parts", maxTypeWeight)
		return unknownType
	}
	r.weight[t] = weight
	return t
}

var qualifierOf = map[dwarf.Tag]types.Qualifiers{
	dwarf.TagConstType: types.Const, dwarf.TagVolatileType: types.Volatile,
	dwarf.TagRestrictType: types.Restrict, dwarf.TagAtomicType: types.Atomic,
}

func (r *typeReader) build(e die.Entry) types.Type {
	if unit := e.Attr(dwarf.AttrSignature).Entry(); unit.Valid() {
		return r.read(unit)
	}
	switch e.Tag() {
	case dwarf.TagBaseType:
		return r.base(e)
	case dwarf.TagPointerType:
		return &types.Pointer{Elem: r.of(e), Name: strings.Clone(e.Name())}
	case dwarf.TagReferenceType, dwarf.TagRvalueReferenceType:
		return &types.Reference{Elem: r.of(e), RValue: e.Tag() == dwarf.TagRvalueReferenceType}
	case dwarf.TagPtrToMemberType:
		return &types.MemberPointer{Class: r.read(e.Attr(dwarf.AttrContainingType).Entry()), Elem: r.of(e)}
	case dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagRestrictType, dwarf.TagAtomicType:
		return types.Qualify(r.of(e), qualifierOf[e.Tag()])
	case dwarf.TagTypedef, dwarf.TagTemplateAlias:
		if strings.HasPrefix(e.Name(), ".param") { // Go's stand-in for a type parameter
			return r.of(e)
		}
		return &types.Typedef{Name: strings.Clone(e.Name()), Scope: r.file.pathOf(e).typeScope(), Type: r.of(e), Align: alignment(e)}
	case dwarf.TagArrayType:
		return r.array(e)
	case dwarf.TagSubroutineType:
		if languageOf(e) == types.LangGo { // A func value points to a closure, which starts with the code's address.
			return &types.Pointer{Elem: types.PointerTo(r.signature(e)), Name: strings.Clone(e.Name())}
		}
		return r.signature(e)
	case dwarf.TagEnumerationType:
		return r.enum(e)
	case dwarf.TagStructType, dwarf.TagClassType, dwarf.TagUnionType:
		return r.record(e)
	case dwarf.TagUnspecifiedType:
		if name := e.Name(); name == "decltype(nullptr)" {
			return types.Nullptr
		} else if name == "void" {
			return types.Void
		}
	}
	return opaque(e)
}

func opaque(e die.Entry) *types.Basic {
	return &types.Basic{Kind: types.KindOpaque, Name: cmp.Or(strings.Clone(e.Name()), unknownType.Name), Size: byteSize(e)}
}

// maxSize keeps sums and products of sizes and offsets from overflowing.
const maxSize = 1 << 56

func byteSize(e die.Entry) int64 {
	if v := e.Attr(dwarf.AttrByteSize); v.IsConstant() {
		return int64(min(v.Uint(), maxSize))
	}
	return 0
}

func alignment(e die.Entry) int64 {
	if n := e.Attr(dwarf.AttrAlignment).Uint(); n&(n-1) == 0 && n < 1<<32 {
		return int64(n)
	}
	return 0
}

func (r *typeReader) array(e die.Entry) types.Type {
	var subranges []die.Entry
	for c := range e.Children() {
		if c.Tag() == dwarf.TagSubrangeType && len(subranges) < types.MaxDepth {
			subranges = append(subranges, c)
		}
	}
	t := r.of(e)
	if len(subranges) == 0 {
		return types.ArrayOf(t, types.UnknownLen)
	}
	for _, s := range slices.Backward(subranges) {
		array := &types.Array{Elem: t, Len: types.UnknownLen, Vector: e.Has(die.AttrGNUVector)}
		switch count, upper := s.Attr(dwarf.AttrCount), s.Attr(dwarf.AttrUpperBound); {
		case count.IsConstant():
			array.Len = max(int64(count.Uint()), types.UnknownLen)
		case upper.IsConstant():
			array.Len = max(int64(upper.Uint()+1-s.Attr(dwarf.AttrLowerBound).Uint()), types.UnknownLen)
		case count.Valid() || upper.Valid():
			array.Bound = s
		}
		t = r.weigh(array)
	}
	return t
}

func (r *typeReader) enum(e die.Entry) types.Type {
	t := &types.Enum{
		Name: strings.Clone(e.Name()), Scope: r.file.pathOf(e).typeScope(),
		Base: types.IntegerOf(r.of(e)), Scoped: e.Has(dwarf.AttrEnumClass),
	}
	negative := false
	for c := range e.Children() {
		if c.Tag() == dwarf.TagEnumerator {
			data := c.Attr(dwarf.AttrConstValue).Constant(16)
			value, high := int64(cursor.Uint(data)), int64(cursor.Uint(data[8:]))
			if b := t.Base; b != nil && b.Size > 8 && (b.Signed && high != value>>63 || !b.Signed && high != 0) {
				continue // An Enumerator cannot hold it, and its low half may be another's value.
			}
			t.Enumerators = append(t.Enumerators, types.Enumerator{Name: strings.Clone(c.Name()), Value: value})
			negative = negative || value < 0
		}
	}
	if t.Base == nil || e.Has(dwarf.AttrByteSize) && t.Base.Size != byteSize(e) {
		t.Base = cmp.Or(types.IntegerOfSize(byteSize(e), negative), types.UInt)
	}
	for i := range t.Enumerators {
		t.Enumerators[i].Value = extend(t.Enumerators[i].Value, t.Base)
	}
	return t
}

// extend gives the low bytes of n the value that they have in an integer type.
func extend(n int64, b *types.Basic) int64 {
	switch {
	case b == nil || b.Size >= 8:
		return n
	case b.Signed:
		return cursor.SignExtend(uint64(n), int(b.Size))
	}
	return n & (1<<(8*b.Size) - 1)
}
