// Package dwarf answers questions about one ELF file and its debug
// information: symbols, lines, functions, variables, types, macros and call frames.
//
// The file is mapped, its debug files are found when first needed, and a unit
// is decoded on first use. Addresses are link-time addresses; callers add the
// load bias. Malformed input yields errors, warnings or fewer answers, never a
// panic. A File and all that it returns belong to one goroutine at a time.
//
// The methods of these types speak the vocabulary of internal/debuginfo, and are
// for dbg's own use. Programs that debug others use the root package.
package dwarf

import "github.com/dbg/dbg/dwarf/internal/reader"

type (
	// A File is an ELF file with its debug information.
	File = reader.File
	// Config is how a File finds things outside itself.
	Config = reader.Config
	// A Function is a function that the debug information describes.
	Function = reader.Function
	// A Scope is a function or an inlined call, at one address.
	Scope = reader.Scope
	// A Variable is a parameter, a local, a global or a static member.
	Variable = reader.Variable
	// Found is what a name means in one scope.
	Found = reader.Found
	// A Frame is the activation of a function that a Variable is located in.
	Frame = reader.Frame
)

// Open maps an ELF file and reads its headers. The config may be nil.
func Open(name string, config *Config) (*File, error) { return reader.Open(name, config) }

// OpenImage is Open for an ELF image that is held in memory.
func OpenImage(name string, image []byte, config *Config) (*File, error) {
	return reader.OpenImage(name, image, config)
}
