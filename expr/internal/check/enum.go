package check

import (
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

func (c *Checker) enumSpec(spec *syntax.Enum) types.Type {
	if !spec.Defined && spec.Underlying == nil && !spec.Scoped {
		t, _ := c.resolveName(spec.Name, wantTag).(types.Type)
		if !isEnum(t) {
			c.errorf("no enumeration named '%s'", spec.Name)
		}
		return t
	}
	e := &types.Enum{Scope: string(c.qualifier()), Scoped: spec.Scoped, Fixed: spec.Underlying != nil}
	if spec.Name != nil {
		e.Name = spec.Name.Ident
	}
	if spec.Underlying != nil {
		if e.Base = types.IntegerOf(c.typeName(spec.Underlying)); e.Base == nil {
			c.errorf("an enumeration must be based on an integer type")
		}
	} else if spec.Scoped {
		e.Base = types.Int
	}

	// Until the type is complete, the enumerators are integers.
	c.push(inBlock)
	var next, low, high int64
	var t types.Type = types.Int
	huge := false
	for _, item := range spec.Enumerators {
		c.pos = item.Pos
		if item.Value != nil {
			k := c.integerConstant(item.Value)
			next, _ = intValue(k)
			t = types.IntegerOf(k.T)
			huge = huge || next < 0 && !typed.IsSigned(k.T)
		}
		low, high = min(low, next), max(high, next)
		e.Enumerators = append(e.Enumerators, types.Enumerator{Name: item.Name, Value: next})
		switch held, _ := intValue(integer(t, next)); {
		case e.Base != nil:
			t = e.Base
		case fitsInt(next) && !huge && (!c.cxx || held != next):
			t = types.Int
		case held != next:
			t = types.Long
		}
		c.declare(item.Name, &alias{x: integer(t, next)})
		next++
	}
	c.pop()
	switch {
	case e.Base != nil:
	case huge:
		e.Base = types.ULong
	default:
		e.Base = enumBase(low, high, syntax.Find(spec.Attrs, "packed") != nil)
	}

	if e.Name != "" {
		c.declareTag(e.Name, e)
	}
	for _, item := range e.Enumerators {
		switch {
		case e.Scoped:
		case !c.cxx && fitsInt(item.Value):
			c.declare(item.Name, &alias{x: integer(types.Int, item.Value)})
		default:
			c.declare(item.Name, &alias{x: integer(e, item.Value)})
		}
	}
	return e
}

// enumBase returns the type that gcc picks for a range of values.
func enumBase(low, high int64, packed bool) *types.Basic {
	size := int64(4)
	if packed {
		size = 1
	}
	for ; size < 8; size *= 2 {
		if limit := int64(1) << (8 * size); low == 0 && high < limit || low >= -limit/2 && high < limit/2 {
			break
		}
	}
	return types.IntegerOfSize(size, low < 0)
}
