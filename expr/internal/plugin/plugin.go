// Package plugin is the interface between the expression engine and a language.
//
// A language turns text into IR and never touches the process. To it every
// variable and function is an external symbol of the module. The engine gives
// those symbols addresses; it copies variables that live in registers or
// pieces, follows implicit pointers, and refuses loads of missing bytes.
//
// A Language and a Scope are used by one goroutine at a time.
package plugin

import (
	"context"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// A Language compiles text. One value lives as long as the debugging session,
// and remembers the types, templates and functions defined at the top level.
type Language interface {
	// Compile has no effect on the Language until the unit's Commit is called.
	Compile(ctx context.Context, req *Request) (*Unit, error)
}

// A Mode says what a text is.
type Mode uint8

// The modes.
const (
	// Expression is statements, of which the last may give a result.
	Expression Mode = iota
	// Condition is like Expression, but the result is converted to a one-byte truth value.
	Condition
	// TopLevel is definitions. Its entry, if any, runs their dynamic initializers.
	TopLevel
	// Describe is an expression or a type name. Only the unit's Result.Type is wanted.
	Describe
)

// A Request is a text to compile and its surroundings.
type Request struct {
	Mode    Mode
	Dialect string // the name that the Language was chosen by: "c" or "c++"
	Text    string
	CPU     *arch.CPU
	Scope   Scope

	File        string // the path that Text was read from, if any
	IncludeDirs []string
}

// EntryName names the function that the engine runs. It takes one pointer, to
// Result.Size bytes that are suitably aligned, and returns nothing.
const EntryName = "$entry"

// A Unit is a compiled text.
type Unit struct {
	// Module is nil if there is nothing to run or load. Its external symbols are
	// the Link names of Symbols, linkage names that Scope.HasLink accepts, or
	// the exported definitions of earlier TopLevel units, the latest of each name.
	Module *ir.Module
	Result Result

	// Commit, if set, is called once the unit has been loaded without error.
	Commit func()
}

// A Result describes what the entry function stores through its parameter.
type Result struct {
	Type types.Type // nil or void for no result

	// Indirect is set if the entry stores the object's address and not its
	// value. It suits an lvalue that outlives the expression, and is the only
	// way for missing members to show as missing. A bit-field is stored by value.
	Indirect bool

	// Counted is set, with Indirect, for an array whose length is known only at
	// run time. The entry stores that length after the address.
	Counted bool

	// Pinned is set for an object that may point into itself, like a
	// std::string: the engine then keeps the buffer that it was made in.
	Pinned bool

	// Owned is set, with Pinned, if the object is a new one, whose destructor
	// nothing else will run. Otherwise it is a bitwise copy of the program's.
	Owned bool
}

// Size returns how many bytes the entry function stores.
func (r Result) Size() int64 {
	switch {
	case r.Type == nil:
		return 0
	case r.Counted:
		return 2 * arch.WordSize
	case r.Indirect:
		return arch.WordSize
	}
	size, _ := types.Sizeof(r.Type)
	return size
}

// A Scope resolves names, lazily, as seen from one place in the program.
type Scope interface {
	// Local finds a variable of the frame's blocks, innermost first, or one
	// of the debugger's: $0, $name, $rax. It returns nil if there is none.
	Local(name string) *Symbol

	// Lookup finds what a namespace or class, given by its qualified name or
	// "" for the global one, declares under name. The instances of a template
	// are found under its bare name as well as their own. Types that the
	// frame's function declares count as global. It does not search outward.
	Lookup(qualifier, name string) []*Symbol

	// Nested finds the types, enumerators and static members that a class from
	// debug information declares under name. It does not search the bases.
	Nested(class *types.Record, name string) []*Symbol

	// Method and Static find the definition of a member of a class from debug
	// information. The Symbol's Link is empty if the program holds none.
	Method(class *types.Record, m *types.Method) *Symbol
	Static(class *types.Record, s *types.Static) *Symbol

	// InFile finds the variables and functions of a name that a source file defines,
	// and InFunction a variable of a function: a static one, or that of its innermost call.
	InFile(file, name string) []*Symbol
	InFunction(function *Symbol, name string) (*Symbol, error)

	// Tag finds the type that a struct, union, class or enum tag names, or nil.
	Tag(name string) types.Type

	// Context describes the function that the frame is in.
	Context() Context
	// Usings lists the namespaces that the program's using-directives make visible in the frame.
	Usings() []string

	// HasLink reports whether the program has code or data with this linkage name.
	HasLink(name string) bool

	// Declare makes a persistent variable, for int $name. It starts as zeros,
	// is visible to Local at once, and lasts only if the unit runs to its end.
	Declare(name string, t types.Type) *Symbol

	// Macro returns the definition that debug information gives a macro here.
	Macro(name string) (Macro, bool)

	// Suggest returns the visible name closest to a misspelt one, or "".
	Suggest(name string) string

	// Source returns the text of a source file that debug information names.
	// It fails if the file is missing or has changed since the build.
	Source(file string) (string, error)
}

// A Context is what surrounds the frame's code.
type Context struct {
	Function  *Symbol // nil with no frame or no debug information
	Namespace string  // qualified name of the namespace or class around the function
}

// A Macro is a preprocessor definition.
type Macro struct {
	Function bool     // it takes arguments
	Params   []string // the last may be "..." or "name..."
	Body     string
}

// A SymbolKind says what a Symbol is.
type SymbolKind uint8

// The kinds of symbol.
const (
	Variable SymbolKind = iota
	Function
	Type // a typedef, or in C++ also a class or enumeration
	Enumerator
	Namespace
)

// A Symbol is something that a name means.
type Symbol struct {
	Kind SymbolKind
	Name string // qualified, with template arguments: "geo::cube<int>"

	// Type is nil for a namespace, and for a variable or function with no debug
	// information. A method's leaves out this. Variable-length arrays have the
	// lengths that they have in the frame.
	Type types.Type

	// Link is the external symbol whose address is the variable's or the
	// function's. It is empty for a function that has no code.
	Link string

	Value int64 // an enumerator's

	// Untyped is for a language to set on a persistent variable that was declared with no type.
	Untyped bool
	// Foreign is set if a global name was found in another file than that of the frame's code.
	Foreign bool

	// For a function.
	Class        types.Type // the class that it is a member of, or nil
	TemplateArgs []types.TemplateArg
	File         string // where it is defined
	Line         int
}
