package types

import (
	"strconv"
	"strings"
)

func (t *Basic) String() string         { return t.Name }
func (t *Complex) String() string       { return "_Complex " + t.Elem.Name }
func (t *Pointer) String() string       { return Declare(t, "") }
func (t *Reference) String() string     { return Declare(t, "") }
func (t *MemberPointer) String() string { return Declare(t, "") }
func (t *Array) String() string         { return Declare(t, "") }
func (t *Func) String() string          { return Declare(t, "") }
func (t *Qualified) String() string     { return Declare(t, "") }
func (t *Typedef) String() string       { return displayName(t.Scope, t.Name) }

func (t *Record) String() string {
	if t.Name == "" {
		return displayName(t.Scope, "(unnamed "+t.Tag.String()+")")
	}
	return displayName(t.Scope, t.Name)
}

func (t *Enum) String() string {
	if t.Name == "" {
		return displayName(t.Scope, "(unnamed enum)")
	}
	return displayName(t.Scope, t.Name)
}

func displayName(scope, name string) string { return shortenStd(qualify(scope, name)) }

func (q Qualifiers) String() string {
	var words []string
	for i, word := range [...]string{"const", "volatile", "restrict", "_Atomic"} {
		if q&(1<<i) != 0 {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

// Declare spells a declaration of name with type t, as in "char *argv[4]".
func Declare(t Type, name string) string {
	switch u := t.(type) {
	case *Pointer:
		if u.Name == "" {
			return declareIndirect(u.Elem, "*"+name)
		}
		return joinDeclarator(u.Name, name)
	case *Reference:
		if u.RValue {
			return declareIndirect(u.Elem, "&&"+name)
		}
		return declareIndirect(u.Elem, "&"+name)
	case *MemberPointer:
		return declareIndirect(u.Elem, u.Class.String()+"::*"+name)
	case *Array:
		switch size, _ := Sizeof(u); {
		case u.Vector:
			return joinDeclarator(u.Elem.String()+" __attribute__((vector_size("+strconv.FormatInt(size, 10)+")))", name)
		case u.Len < 0:
			return Declare(u.Elem, name+"[]")
		}
		return Declare(u.Elem, name+"["+strconv.FormatInt(u.Len, 10)+"]")
	case *Func:
		return Declare(u.Result, name+u.Signature())
	case *Qualified:
		switch inner := u.Type.(type) {
		case *Pointer, *MemberPointer:
			return Declare(inner, joinDeclarator(u.Quals.String(), name))
		case *Array:
			if !inner.Vector {
				return Declare(Qualify(inner, u.Quals), name)
			}
		case *Qualified:
			return Declare(&Qualified{Quals: u.Quals | inner.Quals, Type: inner.Type}, name)
		}
		return u.Quals.String() + " " + Declare(u.Type, name)
	}
	return joinDeclarator(t.String(), name)
}

// Signature spells the parameter list and any qualifiers, as in "(int, char) const".
func (t *Func) Signature() string {
	params := make([]string, len(t.Params), len(t.Params)+1)
	for i, p := range t.Params {
		params[i] = p.String()
	}
	if t.Variadic {
		params = append(params, "...")
	}
	text := "(" + strings.Join(params, ", ") + ")"
	if t.Quals != 0 {
		text += " " + t.Quals.String()
	}
	return text + [...]string{NoRef: "", LValueRef: " &", RValueRef: " &&"}[t.Ref]
}

func declareIndirect(elem Type, declarator string) string {
	inner := elem
	if q, ok := inner.(*Qualified); ok {
		inner = q.Type
	}
	switch u := inner.(type) {
	case *Func:
		declarator = "(" + declarator + ")"
	case *Array:
		if !u.Vector {
			declarator = "(" + declarator + ")"
		}
	}
	return Declare(elem, declarator)
}

func joinDeclarator(specifier, declarator string) string {
	if declarator == "" || declarator[0] == '[' {
		return specifier + declarator
	}
	return specifier + " " + declarator
}
