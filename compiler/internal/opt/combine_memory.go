package opt

import "github.com/dbg/dbg/internal/ir"

// load reads constant data at compile time.
func (c *combiner) load(v *ir.Value) *ir.Value {
	base, offset := splitOffset(v.Args[0])
	if base.Op != ir.OpAddr || !isPlain(v) || v.Type.IsVector() {
		return nil
	}
	data, size := base.Sym().Data, int64(v.Type.Size())
	if data == nil || !data.ReadOnly || offset < 0 || offset > data.Size-size {
		return nil
	}
	for _, r := range data.Relocs {
		switch {
		case r.Offset == offset && v.Type == ir.Ptr:
			return c.withInt(ir.OpAdd, c.Addr(r.Sym), r.Addend)
		case r.Offset < offset+size && offset < r.Offset+8:
			return nil
		}
	}
	stored := int64(len(data.Bytes))
	return c.Const(v.Type, ir.LoadBits(data.Bytes[min(offset, stored):min(offset+size, stored)]))
}

// blockOp drops an empty copy or fill, and makes one of a word's size a plain move.
func (c *combiner) blockOp(v *ir.Value) *ir.Value {
	size := blockSize(v)
	switch t := ir.Int(int(size)); {
	case !isPlain(v):
		return nil
	case size == 0 || v.Op != ir.OpMemset && v.Args[0] == v.Args[1]:
		v.Remove()
	case !isWord(t):
		return nil
	case v.Op == ir.OpMemset:
		v.Reset(ir.OpStore, v.Args[0], c.withInt(ir.OpMul, c.resize(ir.OpZExt, t, v.Args[1]), 0x0101010101010101))
	default:
		v.Reset(ir.OpStore, v.Args[0], c.emit(ir.OpLoad, t, v.Args[1]))
	}
	return v
}

// absolute opens up a call to the library's abs, fabs or their kin.
func (c *combiner) absolute(v *ir.Value) *ir.Value {
	if len(v.Args) != 2 || v.Args[1].Type != v.Type || !v.Attrs().Has(ir.ReadNone) || v.Callee().Linkage != ir.External {
		return nil
	}
	switch name, x := v.Callee().Name, v.Args[1]; {
	case (name == "abs" || name == "labs" || name == "llabs") && x.Type.IsInt():
		return c.binary(ir.OpSMax, x, c.unary(ir.OpNeg, x))
	case (name == "fabs" || name == "fabsf") && x.Type.IsFloat():
		return c.unary(ir.OpFAbs, x)
	}
	return nil
}

var blockFuncs = map[string]ir.Op{"memcpy": ir.OpMemcpy, "memmove": ir.OpMemmove, "memset": ir.OpMemset}

// call forwards an argument that is returned, and opens up short calls to memcpy and its kin.
func (c *combiner) call(v *ir.Value) *ir.Value {
	if w := c.absolute(v); w != nil {
		return w
	}
	if !v.Attrs().Has(ir.Returned) || len(v.Args) < 2 || v.Args[1].Type != v.Type {
		return nil
	}
	op, known := blockFuncs[v.Callee().Name]
	if known && v.Callee().Linkage == ir.External && v.Attrs().Has(ir.ArgMemOnly) && len(v.Args) == 4 && v.Type == ir.Ptr {
		to, from, size := v.Args[1], v.Args[2], v.Args[3]
		fill := op == ir.OpMemset && from.Type.IsInt()
		if size.IsConst() && size.Type == ir.I64 && size.Uint() <= maxExpandedCopy && (fill || op != ir.OpMemset && from.Type == ir.Ptr) {
			if fill {
				from = c.resize(ir.OpZExt, ir.I8, from)
			}
			c.b.Emit(op, ir.Void, to, from, size)
			return to
		}
	}
	if c.uses[v.ID] == 0 {
		return nil
	}
	c.b.Block().Append(c.CopyValue(v))
	return v.Args[1]
}
