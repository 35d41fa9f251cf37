package check

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/types"
)

var basicManglings = map[types.Kind]string{
	types.KindVoid: "v", types.KindNullptr: "Dn", types.KindBool: "b", types.KindChar: "c", types.KindSChar: "a",
	types.KindUChar: "h", types.KindChar8: "Du", types.KindChar16: "Ds", types.KindChar32: "Di", types.KindWChar: "w",
	types.KindShort: "s", types.KindUShort: "t", types.KindInt: "i", types.KindUInt: "j", types.KindLong: "l",
	types.KindULong: "m", types.KindLongLong: "x", types.KindULongLong: "y", types.KindInt128: "n", types.KindUInt128: "o",
	types.KindFloat: "f", types.KindDouble: "d", types.KindLongDouble: "e", types.KindFloat128: "g",
}

// mangle returns a type's name under the Itanium ABI. It does without the ABI's
// table of substitutions: a class that needs one has its name read off a method's.
func (c *Checker) mangle(t types.Type) string {
	name := ""
	switch u := types.Underlying(t).(type) {
	case *types.Basic:
		name = basicManglings[u.Kind]
	case *types.Pointer:
		name = "P" + [...]string{"", "K", "V", "VK"}[cv(u.Elem)] + c.mangle(u.Elem)
	case *types.Enum:
		name = mangleName(u.Scope, u.Name, "")
	case *types.Record:
		if name = c.mangleByMethod(u); name == "" {
			name = mangleClass(u)
		}
	}
	if name == "" {
		c.unsupported(fmt.Sprintf("run-time type information for '%s'", t))
	}
	return name
}

func mangleClass(r *types.Record) string {
	switch {
	case r.Name == r.TemplateName():
		return mangleName(r.Scope, r.Name, "")
	case classOf(r) != nil:
		return sourceName(r.QualifiedName()) // no other compiler has to agree
	case r.Body() == nil || len(r.Body().TemplateArgs) == 0:
		return ""
	}
	args := ""
	for _, arg := range r.Body().TemplateArgs {
		b := types.As[*types.Basic](arg.Type)
		switch {
		case b == nil || cv(arg.Type) != 0 || arg.Value < 0:
			return ""
		case arg.IsValue:
			args += fmt.Sprint("L", basicManglings[b.Kind], arg.Value, "E")
		default:
			args += basicManglings[b.Kind]
		}
	}
	return mangleName(r.Scope, r.TemplateName(), "I"+args+"E")
}

func sourceName(name string) string {
	if name == "(anonymous namespace)" {
		name = "_GLOBAL__N_1"
	}
	return strconv.Itoa(len(name)) + name
}

func mangleName(scope, name, args string) string {
	switch {
	case name == "" || strings.Contains(scope, "<"):
		return ""
	case scope == "":
		return sourceName(name) + args
	case scope == "std":
		return "St" + sourceName(name) + args
	}
	prefix := ""
	for part := range strings.SplitSeq(scope, "::") {
		if part == "std" && prefix == "" {
			prefix = "St"
		} else {
			prefix += sourceName(part)
		}
	}
	return "N" + prefix + sourceName(name) + args + "E"
}

// mangleByMethod cuts a class's name out of the linkage name of one of its
// methods. It returns "" unless the program has a type_info by that name.
func (c *Checker) mangleByMethod(r *types.Record) string {
	if r.Body() == nil {
		return ""
	}
	for _, m := range r.Body().Methods {
		nested, ok := strings.CutPrefix(m.LinkageName, "_ZN")
		nested = strings.TrimLeft(nested, "KVRO")
		own := sourceName(m.Name)
		if m.Name == "~"+r.TemplateName() {
			own = "D"
		}
		if i := strings.LastIndex(nested, own); ok && i > 0 {
			for _, name := range []string{nested[:i], "N" + nested[:i] + "E"} {
				if c.program.HasLink("_ZTI" + name) {
					return name
				}
			}
		}
	}
	return ""
}
