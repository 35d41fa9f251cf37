package reader

import (
	"cmp"
	"debug/dwarf"
	"slices"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/internal/names"
	"github.com/dbg/dbg/internal/types"
)

// A Function is a function that the debug information describes. It may have no code.
type Function struct {
	Name          string // "send", "larger<int>"
	QualifiedName string // "app::Socket::send"
	LinkageName   string
	Language      types.Language
	External      bool
	Decl          Position // of the definition, if there is one

	file      *File
	entry     die.Entry
	signature *types.Func
	root      *block
	calls     []callSite
}

func (f *File) function(e die.Entry) *Function {
	if fn := f.functions[e]; fn != nil {
		return fn
	}
	name := strings.Clone(e.Name())
	fn := &Function{
		Name: name, QualifiedName: f.pathOf(e).qualify(name), LinkageName: strings.Clone(cmp.Or(e.LinkageName(), name)),
		Language: languageOf(e.Declaration()), External: e.Inherited(dwarf.AttrExternal).Flag(), Decl: f.declared(e),
		file: f, entry: e,
	}
	// The linkage name tells which lambda is meant, and which type a Rust method belongs to.
	if fn.LinkageName != name && (fn.Language == types.LangRust || name == "" || strings.Contains(fn.QualifiedName, unnamedClass)) {
		fn.QualifiedName = names.Demangle(fn.LinkageName, false)
	}
	fn.root = f.newBlock(e, nil, fn)
	f.functions[e] = fn
	return fn
}

// FunctionAt returns the function, never an inlined one, whose code holds pc, or nil.
func (f *File) FunctionAt(pc Addr) *Function {
	if u := f.unitAt(pc); u != nil {
		return u.functionAt(pc)
	}
	return nil
}

// Ranges lists the function's code.
func (fn *Function) Ranges() []Range { return fn.root.ranges }

// Entry returns where the function's code starts, if it has any.
func (fn *Function) Entry() (Addr, bool) { return fn.root.start, len(fn.root.ranges) > 0 }

// Callable reports whether the function has code that takes the declared
// parameters as the ABI says, which an optimizer's clone may not.
func (fn *Function) Callable() bool {
	const conventionNoCall = 3
	entry, ok := fn.Entry()
	if !ok || fn.entry.Inherited(dwarf.AttrCalling).Uint() == conventionNoCall {
		return false
	}
	symbol := fn.cloneSymbol(entry)
	return !slices.ContainsFunc([]string{".isra", ".constprop", ".part"}, func(mark string) bool { return strings.Contains(symbol, mark) })
}

// cloneSymbol returns the symbol at the entry of a function that may be a clone, or "".
func (fn *Function) cloneSymbol(entry Addr) string {
	if !fn.entry.Has(dwarf.AttrAbstractOrigin) {
		return ""
	}
	s, _ := fn.file.symbols().At(uint64(entry))
	return s.Name
}

// Type returns the signature. That of a method leaves out `this`.
func (fn *Function) Type() *types.Func {
	if fn.signature == nil {
		fn.signature = fn.file.types.signature(fn.entry)
	}
	return fn.signature
}

// Class returns the class that the function is a member of, or nil.
func (fn *Function) Class() types.Type {
	if p := fn.file.pathOf(fn.entry); p != nil && isRecord(p.entry.Tag()) {
		return fn.file.types.read(p.entry)
	}
	return nil
}

// TemplateArgs lists the arguments of a function template's instance.
func (fn *Function) TemplateArgs() (args []types.TemplateArg) {
	for _, e := range origins(fn.entry) {
		if args = fn.file.types.templateArgs(e); args != nil {
			break
		}
	}
	return args
}

// origins lists an entry, then those that it is an instance or the definition of.
func origins(e die.Entry) (chain []die.Entry) {
	for ; e.Valid() && len(chain) < 8; e = e.Origin() {
		chain = append(chain, e)
	}
	return chain
}
