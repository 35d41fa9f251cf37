package opt

import "github.com/dbg/dbg/internal/ir"

// A location is a range of memory. Types play no part in aliasing: people at a
// debugger's prompt cast freely.
type location struct {
	base   *ir.Value // the address is base + offset
	offset int64
	size   int64     // or unknownSize, for anywhere in the object
	object *ir.Value // the slot or symbol that base is an offset from, if that is known
	vague  bool      // the search for the object gave up, so it may be any
}

const unknownSize = -1

// splitOffset strips the constants that are added to addr.
func splitOffset(addr *ir.Value) (base *ir.Value, offset int64) {
	for addr = addr.Resolved(); addr.Op == ir.OpAdd && addr.Type == ir.Ptr && addr.Args[1].Resolved().IsConst(); {
		offset += addr.Args[1].Resolved().Int()
		addr = addr.Args[0].Resolved()
	}
	return addr, offset
}

func locate(addr *ir.Value, size int64) location {
	at := location{size: size}
	at.base, at.offset = splitOffset(addr)
	budget := 16
	at.findObject(at.base, &budget)
	return at
}

// derivesFrom returns the operands of v whose object v also points into.
func derivesFrom(v *ir.Value) []*ir.Value {
	switch {
	case v.Op == ir.OpAdd:
		return v.Args
	case v.Op.IsCall() && v.Attrs().Has(ir.Returned) && len(v.Args) > 1:
		return v.Args[1:2]
	}
	return nil
}

func (at *location) findObject(v *ir.Value, budget *int) {
	v = v.Resolved()
	switch *budget--; {
	case *budget < 0:
		at.vague = true
	case v.Op == ir.OpSlot || v.Op == ir.OpAddr:
		at.vague, at.object = at.vague || at.object != nil, v
	default:
		for _, a := range derivesFrom(v) {
			at.findObject(a, budget)
		}
	}
}

// accessOf returns what a load or store touches.
func accessOf(v *ir.Value) location { return locate(v.Args[0], int64(accessType(v).Size())) }

// blockSize returns the length of a block copy or fill, or unknownSize.
func blockSize(v *ir.Value) int64 {
	if n := v.Args[2].Resolved(); n.IsConst() && n.Int() >= 0 {
		return n.Int()
	}
	return unknownSize
}

// objectSize returns the size of a slot or of a symbol's data, and 0 for anything else.
func objectSize(object *ir.Value) int64 {
	switch {
	case object == nil:
	case object.Op == ir.OpSlot:
		return object.SlotSize()
	case object.Op == ir.OpAddr && object.Sym().Data != nil:
		return object.Sym().Data.Size
	}
	return 0
}

// inBounds reports whether the location is certainly inside an object, and so safe to read.
func (at location) inBounds() bool {
	return at.size >= 0 && at.offset >= 0 && at.offset <= objectSize(at.base)-at.size
}

// covers reports whether at includes all of inner.
func (at location) covers(inner location) bool {
	gap := inner.offset - at.offset
	return at.base == inner.base && at.size >= 0 && inner.size >= 0 && gap >= 0 && gap <= at.size-inner.size
}

// anywhere widens the location to its whole object. That is all that can be said
// when comparing addresses from different iterations of a loop.
func (at location) anywhere() location {
	at.size = unknownSize
	return at
}

// aliases knows which slots have an address that nothing but sums in this function can hold.
type aliases struct {
	private []bool // by value ID
}

func findEscapes(f *function) *aliases {
	if len(f.Slots) == 0 || returnsTwice(f.Func) {
		return new(aliases)
	}
	a := &aliases{private: make([]bool, f.NumValues())}
	slotOf := make([]*ir.Value, f.NumValues())
	for _, s := range f.Slots {
		a.private[s.ID], slotOf[s.ID] = true, s
	}
	for v := range instrs(f.domTree().Order) {
		for _, arg := range derivesFrom(v) {
			if s := slotOf[arg.ID]; s != nil && slotOf[v.ID] != nil {
				a.private[s.ID] = false
			} else if s != nil {
				slotOf[v.ID] = s
			}
		}
	}
	for v := range instrs(f.Blocks) {
		for i, arg := range v.Args {
			if s := slotOf[arg.ID]; s != nil && captures(v, i) {
				a.private[s.ID] = false
			}
		}
	}
	return a
}

// captures reports whether v may keep its operand i, an address, other than as derivesFrom says.
func captures(v *ir.Value, i int) bool {
	switch v.Op {
	case ir.OpAdd, ir.OpCmp, ir.OpLoad:
		return false
	case ir.OpStore:
		return i == 1
	case ir.OpCall, ir.OpInvoke:
		if p := paramOf(v, i); p.Shape != nil && !p.Shape.Indirect {
			return false
		}
	}
	return !v.Attrs().Has(ir.NoCapture)
}

// paramOf describes operand i of a call.
func paramOf(call *ir.Value, i int) ir.Param {
	switch sig := call.Sig(); {
	case i == 0:
		return ir.Param{Type: ir.Ptr}
	case i <= sig.Hidden():
		return sig.Result
	default:
		return sig.Params[i-1-sig.Hidden()]
	}
}

func (a *aliases) isPrivate(at location) bool {
	return !at.vague && at.object != nil && int(at.object.ID) < len(a.private) && a.private[at.object.ID]
}

// mayAlias reports whether two locations may share a byte.
func (a *aliases) mayAlias(x, y location) bool {
	xAt, xFixed := fixedAddress(x.base)
	yAt, yFixed := fixedAddress(y.base)
	switch {
	case x.base == y.base || xFixed && yFixed:
		gap := yAt + y.offset - xAt - x.offset
		return x.size < 0 || y.size < 0 || gap < x.size && gap > -y.size
	case x.vague || y.vague:
		return true
	case x.object == nil || y.object == nil:
		return !a.isPrivate(x) && !a.isPrivate(y)
	}
	// The program may have several names for one object.
	return x.object == y.object || isForeign(x.object) && isForeign(y.object)
}

// fixedAddress returns the value of base, if it is known before linking.
func fixedAddress(base *ir.Value) (addr int64, ok bool) {
	switch base.Op {
	case ir.OpConst:
		return base.Int(), true
	case ir.OpAddr:
		return int64(base.Sym().Addr), base.Sym().Addr != 0
	}
	return 0, false
}

func isForeign(object *ir.Value) bool { return object.Op == ir.OpAddr && object.Sym().Data == nil }

// writesMemory reports whether v may write any memory.
func writesMemory(v *ir.Value) bool {
	return !isGone(v) && !v.Attrs().Has(ir.ReadOnly) || v.Op.IsCall() && v.Sig().Hidden() == 1
}

// mayWrite reports whether v may change the location.
func (a *aliases) mayWrite(v *ir.Value, at location) bool {
	switch {
	case !writesMemory(v):
		return false
	case v.Op == ir.OpStore && isPlain(v):
		return a.mayAlias(accessOf(v), at)
	case (isBlockOp(v) || v.Op == ir.OpMemmove) && isPlain(v):
		return a.mayAlias(locate(v.Args[0], blockSize(v)), at)
	}
	return a.reaches(v, at)
}

// mayRead reports whether v may look at the location.
func (a *aliases) mayRead(v *ir.Value, at location) bool {
	switch {
	case v.Op.IsCall(): // even one that reads nothing has its aggregate arguments copied
	case v.Attrs().Has(ir.WriteOnly):
		return false
	case v.Op == ir.OpLoad && isPlain(v):
		return a.mayAlias(accessOf(v), at)
	case (v.Op == ir.OpMemcpy || v.Op == ir.OpMemmove) && isPlain(v):
		return a.mayAlias(locate(v.Args[1], blockSize(v)), at)
	}
	if v.Op.IsCall() && v.Attrs().Has(ir.WriteOnly) && !passesAggregate(v.Sig()) {
		return false
	}
	return a.reaches(v, at)
}

func passesAggregate(sig *ir.Signature) bool {
	for _, p := range sig.Params {
		if p.Shape != nil {
			return true
		}
	}
	return false
}

// reaches reports whether a call or the like has any way to the location.
func (a *aliases) reaches(v *ir.Value, at location) bool {
	if !a.isPrivate(at) && !v.Attrs().Has(ir.ArgMemOnly) {
		return true
	}
	args := v.Args
	if v.Op.IsCall() {
		args = args[1:]
	}
	for _, arg := range args {
		if arg.Type == ir.Ptr && a.mayAlias(locate(arg, unknownSize), at) {
			return true
		}
	}
	return false
}
