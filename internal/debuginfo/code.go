// Package debuginfo is the vocabulary in which package dwarf answers questions
// about one file: addresses, symbols, locations and unwind rules. It is plain
// data, and reads nothing.
package debuginfo

import (
	"regexp"

	"github.com/dbg/dbg/internal/types"
)

// An Addr is an address as the linker assigned it.
type Addr uint64

// A Range is the addresses from Low up to, but without, High.
type Range struct{ Low, High Addr }

// Contains reports whether pc is in the range.
func (r Range) Contains(pc Addr) bool { return r.Low <= pc && pc < r.High }

// A Line is a row of the line table, with the addresses that it covers.
type Line struct {
	types.Position
	Range
	Statement bool // Low is a recommended place to stop
}

// A Call is a call instruction, or the jump of a tail call, as the compiler describes it.
type Call struct {
	// At is an address within the instruction.
	At Addr
	// Callee is the entry of the function called, if this file describes its
	// code; otherwise Name is its linkage name. An indirect call has neither.
	Callee Addr
	Name   string
}

// A Site is an address for a breakpoint.
type Site struct {
	Address  Addr
	Function string // the qualified name of the function, or of the inlined one that was asked for
	Position types.Position
	Inlined  bool
	Indirect bool // Address is an IFUNC's resolver
	// Depth is the index, in ScopesAt(Address), of the scope that was asked for.
	// The inlined calls before it start at Address too, and have not been entered.
	Depth int
}

// A SiteQuery selects functions, by Name or else by Regexp.
type SiteQuery struct {
	// Name is plain, qualified in part or whole, with template arguments or parameters, or mangled.
	Name string
	// Regexp is matched against qualified names.
	Regexp       *regexp.Regexp
	SkipPrologue bool
	// SymbolsOnly spares indexing, and so misses inlined calls.
	SymbolsOnly bool
}
