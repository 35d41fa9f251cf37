package reader

import (
	"context"
	"debug/dwarf"
	"regexp"
	"strings"
	"sync"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/dwarf/internal/index"
	"github.com/dbg/dbg/internal/debuginfo"
	"github.com/dbg/dbg/internal/names"
	"github.com/dbg/dbg/internal/types"
)

// structorVariant finds the digit that tells the variants of a constructor or destructor apart in a mangled name.
var structorVariant = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[CD]([0-5])(?:[EI]|B\d)`) })

// Method returns the file's best description of a method: the complete-object
// variant with code, or else a definition with none. It is nil if there is neither.
func (f *File) Method(ctx context.Context, m *types.Method) (*Function, error) {
	o, ok := m.Origin.(*origin)
	x, err := f.indexed(ctx)
	if !ok || err != nil {
		return nil, err
	}
	declared := o.file.function(o.entry)
	var scope []string
	if class := o.file.pathOf(o.entry); class != nil && class.name != unnamedClass {
		scope = []string{class.name}
	}
	var best *Function
	bestFlaws := 0
	for match := range x.Find(declared.Name, index.Function|index.Abstract, scope, true) {
		if match.Tag() != dwarf.TagSubprogram || !f.defines(match.Entry, declared) {
			continue
		}
		fn, flaws := f.function(match.Entry), 0
		if variant := structorVariant().FindStringSubmatch(fn.LinkageName); variant != nil && fn.isStructor() {
			// Variant 0 also frees the object. Variant 2 leaves out virtual bases, and is otherwise the same as 1.
			if flaws = int(variant[1][0] - '1'); variant[1] == "0" {
				continue
			}
		}
		if !fn.Callable() {
			flaws = 10
		}
		if best == nil || flaws < bestFlaws {
			best, bestFlaws = fn, flaws
		}
	}
	return best, nil
}

func (fn *Function) isStructor() bool {
	p := fn.file.pathOf(fn.entry)
	return p != nil && strings.TrimPrefix(names.Base(fn.Name), "~") == names.Base(p.name)
}

// defines reports whether e is a definition of a method, which another unit or file may have declared.
func (f *File) defines(e die.Entry, declared *Function) bool {
	declaration := e.Declaration()
	if declaration == declared.entry || e == declared.entry {
		return true
	}
	if a, b := declaration.LinkageName(), declared.entry.LinkageName(); a != "" && b != "" && (a == b || !declared.isStructor()) {
		return a == b
	}
	fn := f.function(declaration)
	return declared.External && names.Same(fn.QualifiedName, declared.QualifiedName) && types.Identical(fn.Type(), declared.Type())
}

// DeclaredMethod describes the declaration of one of the file's methods.
// A constructor or destructor gets the linkage name of its complete-object variant.
func (f *File) DeclaredMethod(m *types.Method) *Function {
	fn := f.function(m.Origin.(*origin).entry)
	if at := structorVariant().FindStringSubmatchIndex(fn.LinkageName); at != nil && fn.isStructor() {
		fn.LinkageName = fn.LinkageName[:at[2]] + "1" + fn.LinkageName[at[3]:]
	}
	return fn
}

// CompleteStructor finds, by its demangled name, the symbol of a constructor's or destructor's complete-object variant.
func (f *File) CompleteStructor(fn *Function) (debuginfo.Symbol, bool) {
	if !fn.isStructor() {
		return debuginfo.Symbol{}, false
	}
	signature := withoutTypedefs(fn.Type()).(*types.Func).Signature()
	for _, s := range f.SymbolsNamed("::" + fn.QualifiedName + signature) {
		if variant := structorVariant().FindStringSubmatch(s.Name); variant != nil && variant[1] == "1" && s.Global {
			return s, true
		}
	}
	return debuginfo.Symbol{}, false
}

// withoutTypedefs returns a type as mangling sees it.
func withoutTypedefs(t types.Type) types.Type {
	bare := types.Underlying(t)
	switch u := bare.(type) {
	case *types.Pointer:
		bare = types.PointerTo(withoutTypedefs(u.Elem))
	case *types.Reference:
		bare = &types.Reference{Elem: withoutTypedefs(u.Elem), RValue: u.RValue}
	case *types.Func:
		fn := &types.Func{Result: withoutTypedefs(u.Result), Variadic: u.Variadic}
		for _, param := range u.Params {
			fn.Params = append(fn.Params, withoutTypedefs(types.Underlying(param)))
		}
		bare = fn
	}
	return types.Qualify(bare, types.QualifiersOf(t))
}

// DeclaredStatic describes the declaration of one of the file's static members.
func (f *File) DeclaredStatic(s *types.Static) *Variable { return f.global(s.Origin.(*origin).entry) }
