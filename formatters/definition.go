package formatters

import (
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/types"
)

// Definition spells out a type as source code would: a record with its members,
// an enumeration with its constants, a typedef with what it stands for.
func Definition(t types.Type) string {
	var d definer
	for {
		alias, ok := t.(*types.Typedef)
		if !ok {
			break
		}
		if isUnnamed(alias.Type) {
			d.WriteString("typedef ")
			d.definition(alias.Type, 0)
			d.put(" ", alias.String())
			return d.String()
		}
		d.put("typedef ", keywordOf(alias.Type), types.Declare(alias.Type, alias.String()))
		switch t = alias.Type; t.(type) {
		case *types.Typedef, *types.Record, *types.Enum:
			d.WriteString("\n")
		default:
			return d.String()
		}
	}
	d.definition(t, 0)
	return d.String()
}

// keywordOf returns the word that C needs in front of a type's name.
func keywordOf(t types.Type) string {
	switch t := t.(type) {
	case *types.Record:
		return t.Tag.String() + " "
	case *types.Enum:
		return "enum "
	}
	return ""
}

// maxDefinition is the length past which unnamed records are left closed. Each may hold several of the next.
const maxDefinition = 1 << 20

type definer struct{ strings.Builder }

func (d *definer) put(words ...string) {
	for _, w := range words {
		d.WriteString(printable(w))
	}
}

func (d *definer) newLine(depth int) { d.WriteString("\n" + strings.Repeat("    ", depth)) }

func isUnnamed(t types.Type) bool {
	switch t := t.(type) {
	case *types.Record:
		return t.Name == ""
	case *types.Enum:
		return t.Name == ""
	}
	return false
}

func (d *definer) definition(t types.Type, depth int) {
	switch u := t.(type) {
	case *types.Qualified:
		if _, isPointer := u.Type.(*types.Pointer); isPointer {
			d.put(t.String())
			return
		}
		d.put(u.Quals.String(), " ")
		d.definition(u.Type, depth)
	case *types.Record:
		d.record(u, depth)
	case *types.Enum:
		d.enum(u, depth)
	default:
		d.put(t.String())
	}
}

func (d *definer) enum(e *types.Enum, depth int) {
	d.put("enum ")
	if e.Scoped {
		d.put("class ")
	}
	if e.Name != "" {
		d.put(e.String(), " ")
	}
	if e.Scoped || e.Base.Size != 4 {
		d.put(": ", e.Base.Name, " ")
	}
	d.put("{")
	var next int64
	for i, c := range e.Enumerators {
		d.newLine(depth + 1)
		d.put(c.Name)
		if c.Value != next && e.Base.Signed {
			d.put(" = ", strconv.FormatInt(c.Value, 10))
		} else if c.Value != next {
			d.put(" = ", strconv.FormatUint(uint64(c.Value), 10))
		}
		if next = c.Value + 1; i < len(e.Enumerators)-1 {
			d.put(",")
		}
	}
	d.newLine(depth)
	d.put("}")
}

var accessNames = [...]string{types.Public: "public", types.Protected: "protected", types.Private: "private"}

func (d *definer) record(r *types.Record, depth int) {
	d.put(r.Tag.String())
	if r.Name != "" {
		d.put(" ", r.String())
	}
	body := r.Body()
	switch {
	case body == nil:
		d.put(" { /* incomplete */ }")
		return
	case depth > 8 || d.Len() > maxDefinition:
		d.put(" {...}")
		return
	}
	separator := " : "
	for _, base := range body.Bases {
		if d.put(separator); base.Virtual {
			d.put("virtual ")
		}
		d.put(accessNames[base.Access], " ", base.Type.String())
		separator = ", "
	}
	d.put(" {")
	current := types.Public
	if r.Tag == types.Class {
		current = types.Private
	}
	member := func(access types.Access) {
		if access != current && r.Language == types.LangCXX {
			current = access
			d.newLine(depth)
			d.put(accessNames[access], ":")
		}
		d.newLine(depth + 1)
	}
	for _, f := range body.Fields {
		if !f.Artificial {
			member(f.Access)
			d.field(f, depth+1)
		}
	}
	if body.Variants != nil {
		for _, variant := range body.Variants.Variants {
			for _, f := range variant.Fields {
				d.newLine(depth + 1)
				d.definition(f.Type, depth+1)
			}
		}
	}
	for _, s := range body.Statics {
		member(s.Access)
		d.put("static ", types.Declare(s.Type, s.Name), ";")
	}
	for _, m := range body.Methods {
		if !m.Artificial {
			member(m.Access)
			d.method(r, m)
		}
	}
	d.newLine(depth)
	d.put("}")
}

func (d *definer) field(f types.Field, depth int) {
	if isUnnamed(f.Type) {
		d.definition(f.Type, depth)
		d.put(strings.TrimRight(" "+f.Name, " "))
	} else {
		d.put(types.Declare(f.Type, f.Name))
	}
	if f.BitSize != 0 {
		d.put(" : ", strconv.FormatInt(f.BitSize, 10))
	}
	d.put(";")
}

func (d *definer) method(r *types.Record, m types.Method) {
	switch {
	case m.Static:
		d.put("static ")
	case m.Virtual:
		d.put("virtual ")
	case m.Explicit:
		d.put("explicit ")
	}
	plain, _, _ := strings.Cut(strings.TrimPrefix(m.Name, "~"), "<")
	if plain == r.TemplateName() {
		d.put(m.Name, m.Type.Signature())
	} else {
		d.put(types.Declare(m.Type, m.Name))
	}
	if m.Deleted {
		d.put(" = delete")
	}
	d.put(";")
}
