package reader

import (
	"debug/dwarf"
	"strconv"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/cursor"
	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/internal/types"
)

func (r *typeReader) templateArgs(e die.Entry) (args []types.TemplateArg) {
	add := func(c die.Entry, name string) {
		arg := types.TemplateArg{Name: strings.Clone(name)}
		switch value := c.Attr(dwarf.AttrConstValue); c.Tag() {
		case dwarf.TagTemplateTypeParameter:
			arg.Type = r.of(c)
		case dwarf.TagTemplateValueParameter:
			arg.Type, arg.IsValue = r.of(c), true
			arg.Value = extend(int64(cursor.Uint(value.Constant(8))), types.IntegerOf(arg.Type))
			if !value.Valid() { // The argument is an address, which its name must not pass for 0.
				arg.Name = ""
			}
		case die.TagGNUTemplateTemplate:
		default:
			return
		}
		args = append(args, arg)
	}
	for c := range e.Children() {
		if c.Tag() != die.TagGNUTemplatePack {
			add(c, c.Attr(dwarf.AttrName).String())
			continue
		}
		for member := range c.Children() {
			add(member, c.Name())
		}
	}
	return args
}

// name returns an entry's name, with the arguments of a class template's
// instance, which clang's -gsimple-template-names leaves to the entry's children.
func (r *typeReader) name(e die.Entry) string {
	name := e.Name()
	if !isRecord(e.Tag()) || name == "" || strings.Contains(name, "<") || languageOf(e) != types.LangCXX {
		return name
	}
	if unit := e.Attr(dwarf.AttrSignature).Entry(); unit.Valid() {
		e = unit
	}
	if known, ok := r.instances[e]; ok {
		return known
	}
	args, isInstance := r.spellArgs(e, 0)
	if !isInstance {
		return name
	}
	const maxLength = 1 << 20 // Each argument may double it.
	list := strings.Join(args, ", ")
	if len(list) > maxLength {
		list = "..."
	}
	r.instances[e] = name + "<" + list + ">"
	return r.instances[e]
}

// spellArgs spells the template arguments that e's children start with.
func (r *typeReader) spellArgs(e die.Entry, depth int) (args []string, found bool) {
	const attrGNUTemplateName = 0x2110
	for c := range e.Children() {
		switch tag := c.Tag(); {
		case tag == dwarf.TagTemplateTypeParameter:
			args = append(args, withoutTypedefs(r.of(c)).String())
		case tag == dwarf.TagTemplateValueParameter:
			args = append(args, spellConstant(r.of(c), int64(cursor.Uint(c.Attr(dwarf.AttrConstValue).Constant(8)))))
		case tag == die.TagGNUTemplateTemplate:
			args = append(args, c.Attr(attrGNUTemplateName).String())
		case tag == die.TagGNUTemplatePack && depth == 0:
			members, _ := r.spellArgs(c, 1)
			args = append(args, members...)
		default:
			return args, found
		}
		found = true
	}
	return args, found
}

func spellConstant(t types.Type, n int64) string {
	switch integer := types.IntegerOf(t); {
	case integer == types.Bool:
		return strconv.FormatBool(n != 0)
	case integer != nil && !integer.Signed:
		return strconv.FormatUint(uint64(extend(n, integer)), 10)
	default:
		return strconv.FormatInt(extend(n, integer), 10)
	}
}
