package reader

import (
	"cmp"
	"debug/dwarf"
	"slices"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/dwarf/internal/op"
	"github.com/dbg/dbg/internal/types"
)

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
	byAddress spans // of the children, if they are many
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
		b.indexChildren()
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
	admitted := map[Addr]bool{}
	for _, c := range b.children {
		if c.function == nil || len(c.ranges) == 0 || c.contains(c.start) {
			continue
		}
		if b.contains(c.start) && b.childAt(c.start) == nil && !admitted[c.start] {
			c.ranges, admitted[c.start] = append(c.ranges, Range{Low: c.start, High: c.start + 1}), true
		} else {
			c.start = c.ranges[0].Low
		}
	}
	if len(admitted) > 0 {
		b.indexChildren()
	}
}

func (b *block) indexChildren() {
	const few = 32
	if len(b.children) <= few {
		return
	}
	b.byAddress = b.byAddress[:0]
	for i, c := range b.children {
		for _, r := range c.ranges {
			b.byAddress = append(b.byAddress, span{Range: r, offset: uint64(i)})
		}
	}
	b.byAddress.sort()
}

func (b *block) childAt(pc Addr) *block {
	if b.byAddress != nil {
		if i, ok := b.byAddress.find(pc); ok {
			return b.children[i]
		}
		return nil
	}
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
