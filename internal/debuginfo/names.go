package debuginfo

import "github.com/dbg/dbg/internal/types"

// SymbolKind says what a symbol names.
type SymbolKind uint8

// The kinds of symbol.
const (
	SymbolCode     SymbolKind = iota
	SymbolIndirect            // an IFUNC: the address is that of its resolver
	SymbolStub                // a PLT entry, named after its target
	SymbolData
	SymbolTLS // the address is an offset in the file's TLS block
)

// A Symbol is a defined entry of a symbol table, or a PLT stub.
type Symbol struct {
	Name    string // the linkage name, with no version
	Address Addr
	Size    uint64
	Slot    Addr // the GOT entry that a stub jumps through
	Kind    SymbolKind
	Global  bool
}

// Want selects the kinds of thing that a lookup may find.
type Want uint16

// The kinds of thing that have names.
const (
	WantVariable Want = 1 << iota
	WantFunction
	WantEnumerator
	WantTypedef
	WantTag // a struct, class, union or enum
	WantNamespace
	WantTemplate // the instances of a class template, when the name has no arguments
)

// An Enumerator is a constant of an enumeration, or an integer argument of a template.
type Enumerator struct {
	Type  types.Type
	Value int64
}

// A Macro is a preprocessor definition.
type Macro struct {
	Name     string
	Function bool     // it takes arguments
	Params   []string // the last may be "..." or "name..."
	Body     string
}

// Cost says what it takes to search a file's debug information by name.
type Cost uint8

// The costs, in rising order.
const (
	Cheap     Cost = iota // it is small, missing or indexed already
	Indexing              // it must be indexed
	Inflating             // it must be inflated too
)
