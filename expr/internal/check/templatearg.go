package check

import (
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// A templateArg is a type, a constant or a template.
type templateArg struct {
	typ      types.Type
	value    *typed.Const
	template entity

	name   string // of the parameter, in an instance of the program
	expand bool   // in a pattern, it is followed by ...
}

func (a templateArg) entity() entity {
	switch {
	case a.value != nil:
		return &alias{x: a.value}
	case a.typ != nil:
		return a.typ
	}
	return a.template
}

func (a templateArg) equals(b templateArg) bool {
	switch {
	case a.value != nil && b.value != nil:
		m, _ := intValue(a.value)
		n, _ := intValue(b.value)
		return m == n
	case a.typ != nil && b.typ != nil:
		return types.Identical(a.typ, b.typ)
	}
	return a.template != nil && a.String() == b.String()
}

func (a templateArg) String() string {
	switch t := a.template.(type) {
	case *template:
		return t.name
	case *instances:
		return t.name
	}
	switch {
	case a.value != nil && isBool(a.value.T):
		return strconv.FormatBool(!isZero(a.value))
	case a.value != nil:
		n, _ := intValue(a.value)
		return strconv.FormatInt(n, 10)
	case a.typ != nil:
		return canonical(a.typ).String()
	}
	return "?"
}

// canonical removes the typedefs from a type, as the name of an instance must.
func canonical(t types.Type) types.Type {
	return mapType(t, func(leaf types.Type) types.Type {
		if named, ok := leaf.(*types.Typedef); ok {
			return canonical(named.Type)
		}
		return leaf
	})
}

func spellArgs(args []templateArg) string {
	words := make([]string, len(args))
	for i, a := range args {
		words[i] = a.String()
	}
	return "<" + strings.Join(words, ", ") + ">"
}

func sameArgs(a, b []templateArg) bool { return slices.EqualFunc(a, b, templateArg.equals) }

var hashSeed = maphash.MakeSeed()

// hashArgs is equal for lists that sameArgs accepts. It looks only at numbers, and at the classes that pointers lead to.
func hashArgs(args []templateArg) (hash uint64) {
	const prime = 1099511628211
	for _, a := range args {
		if hash *= prime; a.value != nil {
			n, _ := intValue(a.value)
			hash += uint64(n)
			continue
		}
		t := a.typ
		for ; isPointer(t); t = pointee(t) {
			hash++
		}
		if r := recordOf(t); r != nil {
			hash += maphash.String(hashSeed, r.Name)
		}
	}
	return hash
}

func startsWith(args, prefix []templateArg) bool {
	return len(args) >= len(prefix) && sameArgs(args[:len(prefix)], prefix)
}

func fromTemplateArg(a types.TemplateArg) templateArg {
	if a.IsValue && a.Type != nil && isScalar(a.Type) {
		return templateArg{name: a.Name, value: integer(types.Unqualified(a.Type), a.Value)}
	}
	return templateArg{name: a.Name, typ: a.Type}
}

func fromTemplateArgs(list []types.TemplateArg) []templateArg {
	args := make([]templateArg, len(list))
	for i, a := range list {
		args[i] = fromTemplateArg(a)
	}
	return args
}

// argsOf returns the template arguments of a class.
func argsOf(r *types.Record) []templateArg {
	if cl := classOf(r); cl != nil {
		return cl.args
	}
	if r.Body() == nil {
		return nil
	}
	return fromTemplateArgs(r.Body().TemplateArgs)
}

func (c *Checker) templateArgs(written []syntax.TemplateArg) (args []templateArg) {
	for _, w := range written {
		add := func() {
			arg := templateArg{typ: notDeduced}
			if !c.pattern {
				arg = c.templateArg(w)
			} else {
				c.try(func() { arg = c.templateArg(w) })
				arg.expand = w.Expand
			}
			args = append(args, arg)
		}
		if w.Expand {
			c.expand(w, add)
		} else {
			add()
		}
	}
	return args
}

func (c *Checker) templateArg(w syntax.TemplateArg) templateArg {
	// The parser cannot tell what every name is.
	name, _ := w.Expr.(*syntax.Name)
	if w.Type != nil && len(w.Type.Derived) == 0 && w.Type.Quals == 0 {
		name, _ = w.Type.Type.(*syntax.Name)
	}
	if name != nil {
		switch e := c.resolveName(name, wantAny).(type) {
		case *template, *instances:
			return templateArg{template: e}
		case types.Type:
			return templateArg{typ: e}
		case *variable, *alias:
			return templateArg{value: c.integerConstant(name)}
		}
	}
	if w.Type != nil {
		return templateArg{typ: c.typeName(w.Type)}
	}
	return templateArg{value: c.integerConstant(w.Expr)}
}
