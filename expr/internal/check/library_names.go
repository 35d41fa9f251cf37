package check

import (
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// A libraryTemplate is a function template of the C++ library, such as std::get, whose calls the checker expands.
type libraryTemplate func(c *Checker, explicit []templateArg, args []typed.Expr) typed.Expr

// expandedTemplate returns the function of namespace std that the checker
// expands under a name, or nil. It comes before the program's few instances.
func (c *Checker) expandedTemplate(name string) entity {
	var expand libraryTemplate
	least, most := 1, 1
	switch name {
	case "move":
		expand = func(c *Checker, _ []templateArg, args []typed.Expr) typed.Expr { return moved(c.materialize(args[0])) }
	case "as_const":
		expand = func(c *Checker, _ []templateArg, args []typed.Expr) typed.Expr {
			return view(c.materialize(args[0]), types.Qualify(args[0].Type(), types.Const), typed.LValue)
		}
	case "addressof", "__addressof":
		expand = func(c *Checker, _ []templateArg, args []typed.Expr) typed.Expr { return c.takeAddress(args[0]) }
	case "forward":
		expand = (*Checker).stdForward
	case "get":
		expand = (*Checker).stdGet
	case "get_if":
		expand = (*Checker).stdGetIf
	case "holds_alternative":
		expand = (*Checker).stdHoldsAlternative
	case "min", "max":
		least, most, expand = 2, 2, func(c *Checker, explicit []templateArg, args []typed.Expr) typed.Expr {
			return c.stdExtreme(name == "max", explicit, args)
		}
	case "size", "ssize", "empty", "data", "begin", "end", "cbegin", "cend":
		expand = func(c *Checker, _ []templateArg, args []typed.Expr) typed.Expr { return c.rangeAccess(name, args[0]) }
	case "next", "prev":
		most, expand = 2, func(c *Checker, _ []templateArg, args []typed.Expr) typed.Expr {
			return c.stdNext(name == "prev", args)
		}
	case "distance":
		least, most, expand = 2, 2, (*Checker).stdDistance
	case "make_pair":
		least, most, expand = 2, 2, (*Checker).stdMakePair
	case "endl":
		if c.program.HasLink("_ZSt4cout") {
			return &alias{x: zero(endlType)}
		}
		return nil
	case "stoi", "stol", "stoll", "stoul", "stoull", "stof", "stod":
		most, expand = 3, func(c *Checker, _ []templateArg, args []typed.Expr) typed.Expr { return c.stdParse(name, args) }
	case "to_string":
		expand = (*Checker).stdToString
	default:
		return c.algorithm(name)
	}
	return libraryTemplate(func(c *Checker, explicit []templateArg, args []typed.Expr) typed.Expr {
		if list := soleList(args); list != nil && (name == "min" || name == "max") {
			return c.extremeOfList(name == "max", explicit, list)
		}
		if len(args) < least || len(args) > most {
			c.unsupported("this form of 'std::" + name + "'")
		}
		for i := range args {
			args[i] = c.resolve(args[i])
		}
		return expand(c, explicit, args)
	})
}

var memoryOrders = []string{
	"memory_order_relaxed", "memory_order_consume", "memory_order_acquire", "memory_order_release", "memory_order_acq_rel", "memory_order_seq_cst",
}

// inLibrary finds a name of namespace std that the program does not have.
func (c *Checker) inLibrary(name string, w want) entity {
	switch {
	case standardTypedef(name) != nil && w != wantTag:
		return standardTypedef(name)
	case name == "nullptr_t" && w != wantTag:
		return types.Nullptr
	case slices.Contains(standardExceptions, name):
		return &types.Record{Tag: types.Class, Name: name, Scope: "std", Language: types.LangCXX}
	case name == "string" || name == "string_view":
		return c.instanceForChar("basic_" + name)
	case slices.Contains(orderings, name):
		return ownOrdering(name)
	case w != wantAny:
		return nil
	case slices.Contains(memoryOrders, name):
		return &alias{x: integer(types.Int, int64(slices.Index(memoryOrders, name)))}
	case name == "nullopt":
		return &alias{x: zero(nulloptType)}
	case isLibraryFunction(name):
		if e := c.inNamespace("", name, w); e != nil {
			return e
		}
	}
	return c.lastResort(name, w)
}

// instanceForChar returns the program's instance of a template of the library for char, or nil. Its typedef may be missing.
func (c *Checker) instanceForChar(name string) entity {
	if all, ok := c.inProgram("std", name, wantScope).(*instances); ok {
		for _, t := range all.types {
			if r := recordOf(t); strings.HasPrefix(r.Name, name+"<char, ") && !strings.Contains(r.Name, "polymorphic_allocator") {
				return t
			}
		}
	}
	return nil
}

func (c *Checker) stdForward(explicit []templateArg, args []typed.Expr) typed.Expr {
	if len(explicit) != 1 || explicit[0].value != nil {
		c.errorf("'std::forward' takes one type")
	}
	return c.explicit(syntax.StaticCast, c.materialize(args[0]), referenceTo(explicit[0].typ, true))
}

// stdMakePair makes the program's pair of those types if it has one.
func (c *Checker) stdMakePair(_ []templateArg, args []typed.Expr) typed.Expr {
	first, second := types.Unqualified(decayed(args[0].Type())), types.Unqualified(decayed(args[1].Type()))
	if all, ok := c.inProgram("std", "pair", wantAny).(*instances); ok {
		for _, t := range all.types {
			if own := argsOf(recordOf(t)); len(own) == 2 && types.Identical(own[0].typ, first) && types.Identical(own[1].typ, second) {
				return c.directInit(t, args)
			}
		}
	}
	c.requireRoom(first)
	c.requireRoom(second)
	body := c.model.Layout([]types.Member{{Name: "first", Type: first}, {Name: "second", Type: second}}, types.LayoutOptions{})
	body.TemplateArgs, body.NonTrivial = []types.TemplateArg{{Type: first}, {Type: second}}, isNonTrivial(first) || isNonTrivial(second)
	pair := &types.Record{Name: "pair<" + first.String() + ", " + second.String() + ">", Scope: "std", Language: types.LangCXX}
	pair.Define(body)
	return c.directInit(pair, args)
}

// callMethod calls a method by its name.
func (c *Checker) callMethod(object typed.Expr, name string) typed.Expr {
	if result := c.libraryMethod(object, name, nil); result != nil {
		return result
	}
	return c.call(c.selectMember(object, &syntax.Name{Pos: c.pos, Ident: name}), nil)
}

// rangeAccess expands std::size, std::begin and their like.
func (c *Checker) rangeAccess(name string, x typed.Expr) typed.Expr {
	if name == "ssize" {
		return c.convert(c.rangeAccess("size", x), types.Long)
	}
	if !isArray(x.Type()) {
		return c.callMethod(x, name)
	}
	c.size(x.Type())
	switch length := c.length(arrayOf(x.Type())); name {
	case "size":
		return asSize(length)
	case "empty":
		return equalWords(length, word(0))
	case "end", "cend":
		return c.builtinBinary(token.Plus, c.rvalue(x), length)
	}
	return c.rvalue(x)
}

func (c *Checker) stdNext(backward bool, args []typed.Expr) typed.Expr {
	var n typed.Expr = integer(types.Long, 1)
	if len(args) == 2 {
		n = c.convert(args[1], types.Long)
	}
	if backward {
		n = negate(n)
	}
	if c.isIterator(args[0].Type()) {
		if result := c.withModel(args[0], func(m modelled) typed.Expr { return m.with(m.moved(m.lets.bind(n))) }); result != nil {
			return result
		}
	}
	return c.binary(token.Plus, args[0], n)
}

func (c *Checker) stdDistance(_ []templateArg, args []typed.Expr) typed.Expr {
	if m := c.modelOf(args[0].Type()); !c.isIterator(args[0].Type()) || !c.isIterator(args[1].Type()) || m.Nodes == nil {
		return c.binary(token.Minus, args[1], args[0])
	}
	return c.withModel(args[0], func(from modelled) typed.Expr {
		return c.withModel(args[1], func(to modelled) typed.Expr {
			return c.quote(`long n = 0; for (unsigned long p = from; p != to; p = next(p)) n++; n`, operandsOf{
				"from": from.cursor(), "to": to.cursor(),
				"next": func(args ...typed.Expr) typed.Expr { return c.neighbour(from.Nodes, c.rvalue(args[0]), true) },
			})
		})
	})
}
