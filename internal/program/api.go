// Package program is the set of modules that make up a program, at their load
// addresses, with every lookup across them. It works with no process: a module
// that is not loaded yet has a bias of zero.
//
// Every address here is a load address. Nothing is read before a lookup needs
// it, and damaged debug information gives errors or fewer answers, never a
// panic. A Program and all that it returns belong to one goroutine at a time.
package program

import (
	"context"
	"debug/elf"
	"errors"
	"regexp"

	"github.com/dbg/dbg/internal/types"
)

var errUnbuilt = errors.New("symbol lookup is not built yet")

// Options are the settings that modules are read under.
type Options struct {
	DebugDirs []string       // searched for separate debug files, before /usr/lib/debug
	SourceMap [][2]string    // prefix of a recorded source path, and its replacement
	Progress  func(Progress) // called during long indexing, from the goroutine that asked
	Warn      func(string)   // told once of debug information that is missing or damaged
}

// Progress reports on the indexing of one module. The last report has Done == Total.
type Progress struct {
	Module      string
	Done, Total int64
}

// A Program is a set of modules. The first file added is the executable.
type Program struct{}

// New returns an empty program.
func New(opts Options) *Program { return &Program{} }

// SetOptions replaces the options. Debug files that are already open stay so.
func (p *Program) SetOptions(opts Options) {}

// Close unmaps every file. Nothing obtained from the program may be used afterwards.
func (p *Program) Close() error { return nil }

// Add reads the headers of an ELF file and adds it with the given load bias.
// A file that was removed earlier and has not changed is not read again.
func (p *Program) Add(path string, bias uint64) (*Module, error) { return nil, errUnbuilt }

// AddImage adds an ELF image copied from memory at address base, such as the vdso.
func (p *Program) AddImage(name string, image []byte, base uint64) (*Module, error) {
	return nil, errUnbuilt
}

// Synthetic describes code and data that exist only in the process.
type Synthetic struct {
	Name    string
	Symbols []Symbol    // Name, Address, Size and Kind are used
	Unwind  []UnwindRow // Low, High, CFA, Registers and ReturnAddress are used
	Lines   []Line
}

// AddSynthetic adds a module for compiled code. It covers the addresses of its symbols and rows.
func (p *Program) AddSynthetic(s Synthetic) *Module { return nil }

// Remove drops a module.
func (p *Program) Remove(m *Module) {}

// Relocate gives a module a new load bias.
func (p *Program) Relocate(m *Module, bias uint64) {}

// Modules lists the modules in the order they were added.
func (p *Program) Modules() []*Module { return nil }

// Main returns the executable, or nil.
func (p *Program) Main() *Module { return nil }

// ModuleAt returns the module that covers addr, or nil.
func (p *Program) ModuleAt(addr uint64) *Module { return nil }

// Generation changes whenever a module is added, removed or moved, which ends
// the life of cached lookups. Synthetic modules do not count.
func (p *Program) Generation() uint64 { return 0 }

// ReadMemory reads the initial contents of the modules, from their files.
func (p *Program) ReadMemory(buf []byte, addr uint64) (int, error) { return 0, errUnbuilt }

// SourcePath returns where to read a source file, after the source map.
func (p *Program) SourcePath(file string) string { return file }

// A Module is an executable, a shared library, the vdso or compiled code.
type Module struct {
	Path        string
	Name        string // the last element of Path
	Machine     elf.Machine
	BuildID     []byte
	Interpreter string // PT_INTERP; empty in a static program
	Relocatable bool   // ET_DYN
	Synthetic   bool
}

// A Range is the addresses from Low up to, but without, High.
type Range struct{ Low, High uint64 }

// A Segment is a program header.
type Segment struct {
	Type                             elf.ProgType
	Flags                            elf.ProgFlag
	Address, Physical                uint64
	Offset, FileSize, MemSize, Align uint64
}

// A Section is an allocated ELF section.
type Section struct {
	Name string
	Range
	Flags elf.SectionFlag
}

// Bias is what is added to the file's addresses.
func (m *Module) Bias() uint64 { return 0 }

// Entry is the address of the entry point. With auxv: bias = AT_ENTRY - (Entry - Bias).
func (m *Module) Entry() uint64 { return 0 }

// Extent spans the module's loaded segments.
func (m *Module) Extent() Range { return Range{} }

// Segments lists the program headers.
func (m *Module) Segments() []Segment { return nil }

// Segment returns the first program header of a type, such as PT_DYNAMIC or PT_TLS.
func (m *Module) Segment(t elf.ProgType) (Segment, bool) { return Segment{}, false }

// Sections lists the allocated sections.
func (m *Module) Sections() []Section { return nil }

// SectionAt returns the section that holds addr.
func (m *Module) SectionAt(addr uint64) (Section, bool) { return Section{}, false }

// Changed reports whether the file on disk is no longer the one that was read.
func (m *Module) Changed() bool { return false }

// DebugPath names the file that holds the module's DWARF; it is empty if there is none.
func (m *Module) DebugPath() string { return "" }

// Symbol finds a defined symbol by its linkage name, preferring a global one.
func (m *Module) Symbol(name string) (Symbol, bool) { return Symbol{}, false }

// SymbolKind says what a symbol names.
type SymbolKind uint8

const (
	SymbolCode     SymbolKind = iota
	SymbolIndirect            // an IFUNC: Address is its resolver, which returns the function
	SymbolStub                // a PLT entry: Name is its target, and Slot its GOT entry
	SymbolData
	SymbolTLS // Address is an offset in the module's TLS block
)

// A Symbol is an entry of an ELF symbol table, or a PLT stub.
type Symbol struct {
	Module  *Module
	Name    string // the linkage name, with no version
	Address uint64
	Size    uint64
	Slot    uint64
	Kind    SymbolKind
	Global  bool
}

// Demangle returns a linkage name as the source spells it, with parameters if asked.
func Demangle(name string, params bool) string { return name }

// SymbolAt returns the symbol that covers addr.
func (p *Program) SymbolAt(addr uint64) (Symbol, bool) { return Symbol{}, false }

// Symbol finds a definition by linkage name, as the dynamic linker would:
// global symbols in load order, then local ones. It never gives a PLT stub.
func (p *Program) Symbol(name string) (Symbol, bool) { return Symbol{}, false }

// MatchSymbols lists the symbols whose linkage or demangled name matches.
func (p *Program) MatchSymbols(re *regexp.Regexp) []Symbol { return nil }

// A Position is a place in the source. File is the whole path as recorded; Line 0 means none.
type Position = types.Position

// A Line is a row of the line table, with the addresses that it covers.
type Line struct {
	Position
	Range
	Statement bool // Low is a recommended place to stop
}

// LineAt returns the line table's row for pc.
func (p *Program) LineAt(pc uint64) (Line, bool) { return Line{}, false }

// LinesIn lists the rows that overlap r, in address order.
func (p *Program) LinesIn(r Range) []Line { return nil }

// A Function is a function that the debug information describes. It may have no code.
type Function struct {
	Module        *Module
	Name          string // "send", "larger<int>"
	QualifiedName string // "app::Socket::send"
	LinkageName   string
	Language      types.Language
	Decl          Position // of the definition, if there is one
}

// Entry returns the address to call, if the function has code of its own that follows the ABI.
func (f *Function) Entry() (uint64, bool) { return 0, false }

// Ranges lists the function's code.
func (f *Function) Ranges() []Range { return nil }

// Type returns the signature. That of a method leaves out `this`.
func (f *Function) Type() *types.Func { return nil }

// Class returns the class that the function is a member of, or nil.
func (f *Function) Class() types.Type { return nil }

// TemplateArgs lists the arguments of a function template's instance.
func (f *Function) TemplateArgs() []types.TemplateArg { return nil }

// FunctionAt returns the function, never an inlined one, whose code holds pc, or nil.
func (p *Program) FunctionAt(pc uint64) *Function { return nil }

// SkipPrologue returns where the body of the function that starts at entry
// begins, or entry if that is not known.
func (p *Program) SkipPrologue(entry uint64) uint64 { return entry }

// A Scope is one source-level frame at an address: a function or an inlined call.
type Scope struct {
	Module   *Module
	PC       uint64
	Function *Function // nil without debug information
	Inlined  bool
	Position Position // the line of PC in the innermost scope, and of the inlined call in the others
	Language types.Language
}

// ScopesAt returns the inlined calls at pc, innermost first, then the function
// that holds them. There is always at least one scope; its Module is nil if
// none covers pc. For a caller's frame, pass the return address less one.
// Results are cached, so scopes can be compared and used as keys.
func (p *Program) ScopesAt(pc uint64) []*Scope { return []*Scope{{PC: pc}} }

// Name is the qualified name of the function or, failing that, its demangled symbol, or "".
func (s *Scope) Name() string { return "" }

// Entry is the first address executed in the function or inlined call.
func (s *Scope) Entry() uint64 { return 0 }

// Ranges lists the code of the function or inlined call.
func (s *Scope) Ranges() []Range { return nil }

// Same reports whether both scopes are in the same function and the same inlined call.
func (s *Scope) Same(t *Scope) bool { return false }

// Parameters lists the function's parameters.
func (s *Scope) Parameters() []*Variable { return nil }

// Variables lists the parameters, then the locals in scope, outermost block first.
func (s *Scope) Variables() []*Variable { return nil }

// AllVariables lists the parameters and the locals of every block.
func (s *Scope) AllVariables() []*Variable { return nil }

// Globals lists the global and static variables that the scope's unit defines.
func (s *Scope) Globals() []*Variable { return nil }

// Namespace is the qualified name of the namespace or class around the function.
func (s *Scope) Namespace() string { return "" }

// A Macro is a preprocessor definition.
type Macro struct {
	Name     string
	Function bool     // it takes arguments
	Params   []string // the last may be "..." or "name..."
	Body     string
}

// Macro returns the definition in force at the scope's line.
func (s *Scope) Macro(name string) (Macro, bool) { return Macro{}, false }

// A Variable is a parameter, a local, a global or a static member.
type Variable struct {
	Module        *Module
	Name          string
	QualifiedName string
	Parameter     bool
	Artificial    bool // made by the compiler, as `this` is
	Static        bool // not on the stack
	Decl          Position
}

// Type returns the declared type, in which a variable-length array has no length.
func (v *Variable) Type() types.Type { return nil }

// TypeIn returns the type with the lengths that its arrays have in a frame.
func (v *Variable) TypeIn(f Frame) types.Type { return nil }

// Locate says where the variable is. The frame may be nil for a static one.
// An optimized-out variable is no error: its piece is Missing.
func (v *Variable) Locate(f Frame) (Location, error) { return Location{}, errUnbuilt }

// Available lists the addresses at which the variable has a location, if it has a list of them.
func (v *Variable) Available() []Range { return nil }

// A Formula says how to find a variable at one address in any activation, for code that will run there.
type Formula struct {
	Kind     FormulaKind
	Register int   // DWARF number
	Offset   int64 // added to the register, the CFA or the TLS block; or the address
	Bytes    []byte
	BitSize  int64 // of this piece; 0 for the whole variable
}

// FormulaKind says how a Formula is read.
type FormulaKind uint8

const (
	FormulaMissing       FormulaKind = iota
	FormulaAddress                   // in memory at Offset
	FormulaAtRegister                // in memory at Register + Offset
	FormulaAtCFA                     // in memory at CFA + Offset
	FormulaTLS                       // in memory at Offset in the TLS block of the variable's module
	FormulaRegister                  // in Register
	FormulaRegisterValue             // the value is Register + Offset
	FormulaCFAValue                  // the value is CFA + Offset
	FormulaConstant                  // the value is Bytes
)

// Formulas returns one formula for each piece of the variable at pc, or an
// error that says why its location has no such simple form.
func (v *Variable) Formulas(pc uint64) ([]Formula, error) { return nil, errUnbuilt }

// Machine is the state that DWARF expressions read.
type Machine interface {
	// Register returns the bytes of a register, by DWARF number, little-endian.
	// It fails with an error that wraps ErrUnavailable if the frame did not save it.
	Register(number int) ([]byte, error)
	ReadMemory(p []byte, addr uint64) (int, error)
}

// ErrUnavailable marks a value that the program no longer holds.
var ErrUnavailable = errors.New("optimized out")

// A Frame is one activation of a function that is not inlined.
type Frame interface {
	Machine
	// PC is the address for lookups: in a caller, the return address less one.
	PC() uint64
	CFA() (uint64, error)
	// TLSAddress returns the address of an offset in the thread's block for a module.
	TLSAddress(m *Module, offset uint64) (uint64, error)
	// Caller returns the calling frame, or nil. It is asked only for entry values.
	Caller() Frame
}

// A Location is the pieces of a value, lowest bits first.
type Location struct{ Pieces []Piece }

// PieceKind says where a piece is.
type PieceKind uint8

const (
	Missing         PieceKind = iota // optimized out
	InMemory                         // at Address
	InRegister                       // in Register
	Computed                         // nowhere, but known to be Bytes
	ImplicitPointer                  // a pointer that does not exist, to Offset bytes into what Target finds
)

// A Piece is a run of a value's bits.
type Piece struct {
	Kind      PieceKind
	BitSize   int64 // 0 in a sole piece that is the whole value
	BitOffset int64 // where the bits start in the memory, register or bytes
	Address   uint64
	Register  int    // DWARF number
	Bytes     []byte // little-endian; at least as long as the piece, or as the variable's type
	Offset    int64
	Target    func() (Location, error)
}

// RuleKind says how an unwind rule recovers a value.
type RuleKind uint8

const (
	RuleSame          RuleKind = iota // unchanged
	RuleUndefined                     // lost; for the return address, the stack ends here
	RuleOffset                        // saved at CFA + Offset
	RuleValOffset                     // is CFA + Offset
	RuleRegister                      // is Register + Offset; the usual rule for the CFA
	RuleExpression                    // saved at the address that Expression gives
	RuleValExpression                 // is what Expression gives; the other rule for the CFA
)

// A Rule recovers the CFA or one of the caller's registers.
type Rule struct {
	Kind       RuleKind
	Register   int
	Offset     int64
	Expression []byte
}

// Eval runs the rule's expression, with cfa on the stack. Pass 0 when it is the rule for the CFA.
func (r Rule) Eval(m Machine, cfa uint64) (uint64, error) { return 0, errUnbuilt }

// A RegisterRule is the rule for one register, by DWARF number.
type RegisterRule struct {
	Number int
	Rule
}

// An UnwindRow says how to find the caller's frame from a range of addresses.
type UnwindRow struct {
	Low, High     uint64
	CFA           Rule
	Registers     []RegisterRule // those that have a rule
	ReturnAddress int            // the DWARF column of the return address
	Signal        bool           // a signal trampoline: the caller's PC is not a return address
	Signed        bool           // the return address carries an AArch64 authentication code
}

// UnwindAt returns the call frame information for pc, or nil. Rows are cached; do not change them.
func (p *Program) UnwindAt(pc uint64) *UnwindRow { return nil }

// UnwindExtent returns the code covered by the CFI entry for pc, which bounds a function with no symbol.
func (p *Program) UnwindExtent(pc uint64) (Range, bool) { return Range{}, false }

// Want selects the kinds of thing that a lookup may find.
type Want uint8

const (
	WantVariable Want = 1 << iota
	WantFunction
	WantEnumerator
	WantTypedef
	WantTag // a struct, class, union or enum
	WantNamespace
	WantTemplate // the instances of a class template, when the name has no arguments
	WantSymbol   // an ELF symbol, where no debug information describes the name

	WantType     = WantTypedef | WantTag
	WantOrdinary = WantVariable | WantFunction | WantEnumerator | WantTypedef | WantSymbol // C's ordinary identifiers
	WantAny      = WantOrdinary | WantTag | WantNamespace | WantTemplate
)

// Found is what a name means in the nearest scope that declares it. More than
// one field is set where C and C++ allow that, as for `stat`.
type Found struct {
	Variable   *Variable
	Functions  []*Function // the overload set, with the instances of function templates
	Enumerator *Enumerator
	Typedef    types.Type
	Tag        types.Type
	Namespace  string       // its qualified name
	Instances  []types.Type // of a class template
	Symbol     *Symbol
}

// Empty reports whether nothing was found.
func (f Found) Empty() bool { return true }

// An Enumerator is a constant of an enumeration.
type Enumerator struct {
	Type  types.Type
	Value int64
}

// Local finds a name among the function's blocks, innermost first, then its
// parameters and template parameters. It never builds an index.
func (s *Scope) Local(name string, want Want) Found { return Found{} }

// Lookup finds an unqualified name outside any function: in the namespaces
// around from, outward, with their using-directives. At each level from's own
// unit comes first, then its module, then the others in load order. from may be
// nil. It searches neither locals (Scope.Local) nor the data members and
// methods of the class, which the caller finds in Function.Class.
//
// A name may carry template arguments, spelled as any compiler would. The
// error is that of ctx.
func (p *Program) Lookup(ctx context.Context, from *Scope, name string, want Want) (Found, error) {
	return Found{}, nil
}

// LookupIn finds a name in one namespace or class, given by its qualified name ("" is the global one).
func (p *Program) LookupIn(ctx context.Context, from *Scope, scope, name string, want Want) (Found, error) {
	return Found{}, nil
}

// Types finds the distinct types with a name, qualified or not, in the first module that has any.
func (p *Program) Types(ctx context.Context, name string) ([]types.Type, error) { return nil, nil }

// Globals finds the global and static variables with a name, qualified or not, in the first module that has any.
func (p *Program) Globals(ctx context.Context, name string) ([]*Variable, error) { return nil, nil }

// Functions finds the functions with code that have a name, qualified or not, in all modules.
func (p *Program) Functions(ctx context.Context, name string) ([]*Function, error) { return nil, nil }

// Method finds the definition of a method, in any module. Failing that it
// describes the declaration, whose Entry may still come from a symbol.
func (p *Program) Method(ctx context.Context, m *types.Method) (*Function, error) {
	return nil, errUnbuilt
}

// Static finds the definition of a static data member or, failing that, describes its declaration.
func (p *Program) Static(ctx context.Context, s *types.Static) (*Variable, error) {
	return nil, errUnbuilt
}

// Nested finds a type or enumerator declared in a class from debug information, but not in its bases.
func (p *Program) Nested(class *types.Record, name string, want Want) Found { return Found{} }

// DynamicType returns the class whose virtual table vptr points into, or nil.
func (p *Program) DynamicType(vptr uint64) types.Type { return nil }

// Complete lists, sorted, at most limit global names that start with prefix.
func (p *Program) Complete(ctx context.Context, prefix string, want Want, limit int) []string {
	return nil
}

// Suggest returns the known name nearest to a misspelt one, or "". It covers from's locals.
func (p *Program) Suggest(ctx context.Context, from *Scope, name string, want Want) string { return "" }

// SourceFiles lists the source files of the executable's units.
func (p *Program) SourceFiles() []string { return nil }

// A Site is an address for a breakpoint.
type Site struct {
	Module   *Module
	Address  uint64
	Function string // the qualified name of the function, or of the inlined one that was asked for
	Position Position
	Inlined  bool
	Indirect bool // Address is an IFUNC's resolver
}

// FunctionSites finds the functions and inlined calls in a module that have a
// name: plain, qualified in part or whole, with template arguments or
// parameters, or mangled.
func (m *Module) FunctionSites(ctx context.Context, name string, skipPrologue bool) ([]Site, error) {
	return nil, nil
}

// RegexSites finds the functions in a module whose qualified names match.
func (m *Module) RegexSites(ctx context.Context, re *regexp.Regexp, skipPrologue bool) ([]Site, error) {
	return nil, nil
}

// LineSites finds the code of a line, once for each function or inlined call.
// file is a path or its last elements. A line with no code moves to the next
// that has some, unless exact is set.
func (m *Module) LineSites(ctx context.Context, file string, line int, exact bool) ([]Site, error) {
	return nil, nil
}

// FindSources lists the whole paths of the module's source files that end in file.
func (m *Module) FindSources(file string) []string { return nil }
