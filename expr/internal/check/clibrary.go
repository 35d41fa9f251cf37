package check

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/libc"
	"github.com/dbg/dbg/expr/internal/parser"
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// standardTypedef returns a typedef that every supported target's headers agree on, or nil.
func standardTypedef(name string) types.Type {
	var t types.Type
	switch name {
	case "size_t", "uintptr_t", "uint64_t", "uintmax_t":
		t = types.ULong
	case "ssize_t", "ptrdiff_t", "intptr_t", "int64_t", "intmax_t":
		t = types.Long
	case "int8_t":
		t = types.SChar
	case "uint8_t":
		t = types.UChar
	case "int16_t":
		t = types.Short
	case "uint16_t":
		t = types.UShort
	case "int32_t":
		t = types.Int
	case "uint32_t":
		t = types.UInt
	default:
		return nil
	}
	return &types.Typedef{Name: name, Type: t}
}

// lastResort gives a meaning to names that headers define as macros, which debug information seldom has.
func (c *Checker) lastResort(name string, w want) entity {
	if w != wantAny {
		return nil
	}
	switch name {
	case "NULL":
		if c.cxx {
			return &alias{x: zero(types.Nullptr)}
		}
		return &alias{x: zero(voidPointer)}
	case "true", "false":
		return &alias{x: truth(types.Bool, name == "true")}
	case "assert":
		return form(assertion)
	case "bool":
		return types.Bool
	case "wchar_t":
		return c.model.WChar
	case "va_list":
		return c.vaList()
	case "va_start", "va_end", "va_copy", "alloca",
		"fabs", "fabsf", "fabsl", "sqrt", "sqrtf", "sqrtl", "abs", "labs", "llabs", "memcpy", "memmove", "memset":
		return c.builtin("__builtin_" + name)
	case "creal", "cimag":
		return taking(1, func(c *Checker, args []typed.Expr) typed.Expr {
			return c.complexPart(c.convertAsC(args[0], &types.Complex{Elem: types.Double}), name == "cimag")
		})
	}
	if slices.Contains(floatClasses, name) {
		return taking(1, func(c *Checker, args []typed.Expr) typed.Expr {
			x := c.builtin("__builtin_"+name).(intrinsic)(c, args)
			if c.cxx {
				return nonzero(types.Bool, x)
			}
			return x
		})
	}
	return nil
}

// floatClasses are the tests that are macros in C, and give a bool in C++.
var floatClasses = []string{"isnan", "isinf", "isfinite", "isnormal", "signbit"}

func (c *Checker) meansStd(n *syntax.Name) bool {
	if n.Qualifier != nil {
		return n.Qualifier.Ident == "std"
	}
	return c.usesStd()
}

func isLibraryFunction(name string) bool { return libc.Declaration(name) != "" }

// mathOverload returns the C function that C++ calls for one of <cmath> or for abs, or "" if the call is of no such function.
// Debug information has at most the few overloads that the program uses.
func (c *Checker) mathOverload(n *syntax.Name, e entity, args []typed.Expr) string {
	own := func(f *function) bool {
		if !f.fromProgram() {
			return f.def != nil || f.template != nil || f.class != nil // and not a header's prototype
		}
		return f.class != nil || f.outer != "std" && (f.outer != "" || !f.loose && c.isMangled(f))
	}
	switch set, isSet := e.(*overloads); {
	case !c.cxx || len(args) == 0 || slices.ContainsFunc(args, func(x typed.Expr) bool { return !isReal(x.Type()) }):
		return ""
	case n.Ident != "abs" && !slices.Contains(floatClasses, n.Ident) && !(libc.IsMath(n.Ident) && c.meansStd(n)):
		return ""
	case isSet && slices.ContainsFunc(set.funcs, own):
		return ""
	}
	if _, builtIn := e.(intrinsic); !builtIn && e != nil && !isOverloads(e) {
		return ""
	}
	name := n.Ident
	if slices.Contains(floatClasses, name) {
		return name
	}
	if name == "abs" && isInteger(args[0].Type()) {
		return map[int64]string{4: "abs", 8: "labs"}[c.sizeof(c.promotedType(args[0]))]
	} else if name == "abs" {
		name = "fabs"
	}
	var widest types.Type = types.Float
	for i, p := range funcOf(c.libraryType(name)).Params {
		switch {
		case i >= len(args) || !isFloat(p):
		case isFloat(args[i].Type()):
			widest = commonType(widest, args[i].Type())
		default:
			widest = commonType(widest, types.Double)
		}
	}
	return name + map[types.Kind]string{types.KindFloat: "f", types.KindLongDouble: "l"}[types.As[*types.Basic](widest).Kind]
}

type libraryKey struct {
	model *types.Model
	name  string
}

// libraryType returns the type that the C library declares a name with, or nil.
func (c *Checker) libraryType(name string) types.Type {
	key := libraryKey{c.model, name}
	t, ok := c.session.library[key]
	if ok {
		return t
	}
	if text := libc.Declaration(name); text != "" {
		decls, err := parser.File(token.Scan(&token.File{Text: text}, token.C), token.C, func(n *syntax.Name) syntax.NameKind {
			if n.Ident == "size_t" {
				return syntax.TypeNameKind
			}
			return syntax.UnknownName
		})
		if err != nil {
			panic(err)
		}
		d := decls[0].(*syntax.Declaration)
		c.within(&scope{kind: inQuote, table: table{names: map[string]entity{"size_t": standardTypedef("size_t")}}}, func() {
			c.cxx = false
			t = c.declaratorType(c.specifiedType(&d.Specifiers), &d.Items[0].Declarator)
		})
	}
	made(&c.session.library)[key] = t
	return t
}

// assertion expands assert, which abandons the evaluation where the program would abort.
func assertion(c *Checker, args []syntax.Expr) typed.Expr {
	if len(args) != 1 {
		c.errorf("'assert' takes one argument")
	}
	return require(c.condition(c.expr(args[0])), "an assertion failed")
}
