package reader

import (
	"cmp"
	"debug/dwarf"
	"slices"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/dwarf/internal/op"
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

// A block is a function's body, an inlined call or a lexical block. Its children are read on first use.
type block struct {
	file     *File
	entry    die.Entry
	parent   *block
	function *Function // nil in a lexical block
	ranges   []Range
	start    Addr

	expanded  bool
	children  []*block
	variables []*Variable
	declared  []die.Entry // types, and using-directives and -declarations
}

func (f *File) newBlock(e die.Entry, parent *block, fn *Function) *block {
	b := &block{file: f, entry: e, parent: parent, function: fn}
	if e.HasCode() {
		b.ranges = f.keptRanges(e)
	}
	if len(b.ranges) == 0 {
		return b
	}
	b.start = b.ranges[0].Low
	v := e.Attr(dwarf.AttrEntrypc)
	if pc, ok := v.Address(); ok && f.elf.IsCode(pc) {
		b.start = Addr(pc)
	} else if v.IsConstant() {
		b.start += Addr(v.Uint())
	}
	return b
}

func (b *block) contains(pc Addr) bool {
	return slices.ContainsFunc(b.ranges, func(r Range) bool { return r.Contains(pc) })
}

func (b *block) expand() *block {
	if !b.expanded {
		b.expanded = true
		b.gather(b.entry, 0)
		b.inherit()
		b.admitEntries()
	}
	return b
}

func (b *block) gather(parent die.Entry, depth int) {
	for e := range parent.Children() {
		switch e.Tag() {
		case dwarf.TagFormalParameter, dwarf.TagVariable, dwarf.TagConstant:
			b.addVariable(e)
		case dwarf.TagInlinedSubroutine:
			if origin := e.Origin(); origin.Valid() {
				b.children = append(b.children, b.file.newBlock(e, b, b.file.function(origin)))
			}
		case dwarf.TagLexDwarfBlock, dwarf.TagTryDwarfBlock, dwarf.TagCatchDwarfBlock, die.TagGNUParameterPack:
			if e.HasCode() {
				b.children = append(b.children, b.file.newBlock(e, b, nil))
			} else if depth < types.MaxDepth {
				b.gather(e, depth+1)
			}
		default:
			b.addDeclared(e)
		}
	}
}

func (b *block) addVariable(e die.Entry) {
	// A local `extern` declaration only repeats a global.
	if !e.Has(dwarf.AttrDeclaration) {
		b.variables = append(b.variables, b.file.newVariable(e, b.physical()))
	}
}

func (b *block) addDeclared(e die.Entry) {
	switch tag := e.Tag(); {
	case isTag(tag), tag == dwarf.TagTypedef, tag == dwarf.TagImportedModule, tag == dwarf.TagImportedDeclaration:
		b.declared = append(b.declared, e)
	}
}

// inherit adds what an instance leaves to its abstract origin: types, statics,
// and the variables that were optimized out. It also restores the order of the source.
func (b *block) inherit() {
	origin := b.entry.Attr(dwarf.AttrAbstractOrigin).Entry()
	if !origin.Valid() {
		return
	}
	if abstract := origin.Attr(dwarf.AttrAbstractOrigin).Entry(); abstract.Valid() {
		origin = abstract
	}
	own := b.variables
	b.variables = nil
	for e := range origin.Children() {
		if tag := e.Tag(); tag != dwarf.TagFormalParameter && tag != dwarf.TagVariable {
			b.addDeclared(e)
			continue
		}
		if i := slices.IndexFunc(own, func(v *Variable) bool { return slices.Contains(origins(v.entry), e) }); i >= 0 {
			b.variables = append(b.variables, own[i])
			own = slices.Delete(own, i, i+1)
		} else if name := e.Name(); !slices.ContainsFunc(own, func(v *Variable) bool { return v.Name == name }) {
			b.addVariable(b.placedStatic(e))
		}
	}
	b.variables = append(b.variables, own...)
}

// placedStatic returns the entry that gives an abstract static local its address, or else e.
// After link-time optimization gcc has it in just one instance of the function, which may have no code.
func (b *block) placedStatic(e die.Entry) die.Entry {
	if e.Unit == b.entry.Unit || e.Tag() != dwarf.TagVariable || isDefined(e) {
		return e
	}
	u := b.file.unit(b.entry.Unit)
	if u.statics == nil {
		u.statics = map[die.Entry]die.Entry{}
		for w := b.entry.Unit.Root().Walk(); w.Next(); {
			if v := w.Entry; v.Tag() == dwarf.TagVariable && v.Has(dwarf.AttrAbstractOrigin) {
				if expr, ok := v.Attr(dwarf.AttrLocation).Block(); ok && op.IsStatic(expr) {
					u.statics[v.Origin()] = v
				}
			}
		}
	}
	return cmp.Or(u.statics[e], e)
}

// admitEntries makes each inlined call hold its own entry. gcc may put that at
// an instruction of the caller, where a breakpoint on the callee must still show the callee.
func (b *block) admitEntries() {
	for _, c := range b.children {
		if c.function == nil || len(c.ranges) == 0 || c.contains(c.start) {
			continue
		}
		if b.contains(c.start) && b.childAt(c.start) == nil {
			c.ranges = append(c.ranges, Range{Low: c.start, High: c.start + 1})
		} else {
			c.start = c.ranges[0].Low
		}
	}
}

func (b *block) childAt(pc Addr) *block {
	for _, c := range b.children {
		if c.contains(pc) {
			return c
		}
	}
	return nil
}

// blockAt returns the innermost block at pc, or nil.
func (u *unit) blockAt(pc Addr) *block {
	fn := u.functionAt(pc)
	if fn == nil {
		return nil
	}
	b := fn.root
	for inner := b; inner != nil; inner = b.expand().childAt(pc) {
		b = inner
	}
	return b
}

// call returns the body or inlined call that the block is part of. A nil block has none.
func (b *block) call() *block {
	for b != nil && b.function == nil {
		b = b.parent
	}
	return b
}

// physical returns the function whose frame the block runs in.
func (b *block) physical() *Function {
	for b.parent != nil {
		b = b.parent
	}
	return b.function
}

// owner returns the call, from b outward, whose function a source line most
// likely belongs to: the one that starts nearest above it. It is nil if none does.
func (b *block) owner(pos Position) (best *block) {
	for ; b != nil; b = b.parent.call() {
		decl := b.function.Decl
		if sameFile(decl.File, pos.File) && decl.Line <= pos.Line && (best == nil || decl.Line > best.function.Decl.Line) {
			best = b
		}
	}
	return best
}

func (b *block) callPosition() Position {
	return b.file.position(b.entry, dwarf.AttrCallFile, dwarf.AttrCallLine, dwarf.AttrCallColumn)
}
