package ir

// Effects says what running a module may do, so that an engine can be chosen
// beforehand. Its own memory is its slots, its aggregate parameters and result,
// and those of its data that have no address in the target.
type Effects struct {
	Calls  bool // it calls code that it does not define
	Loops  bool // it has a loop, or calls its own functions
	Stores bool // it writes outside its own memory
	Atomic bool // it has an atomic operation, which the interpreter would not make so
	Leaks  bool // an address in its own memory is stored, passed or returned
}

// Effects sums up the functions that m defines.
func (m *Module) Effects() Effects {
	var e Effects
	for _, s := range m.Symbols {
		switch {
		case s.Linkage == Available:
		case s.Func != nil:
			e.add(s.Func)
		case s.Data != nil:
			for _, r := range s.Data.Relocs {
				e.Leaks = e.Leaks || r.Sym.interpreted()
			}
		}
	}
	return e
}

// interpreted reports whether s exists only inside the interpreter.
func (s *Symbol) interpreted() bool {
	return s.Addr == 0 && (s.Linkage == Exported || s.Linkage == Private)
}

func (e *Effects) add(f *Func) {
	e.Loops = e.Loops || f.hasCycle()
	for _, b := range f.Blocks {
		for _, v := range b.Instrs {
			e.Atomic = e.Atomic || v.Flags&Atomic != 0 || v.Op >= OpAtomicRMW && v.Op <= OpFence
			addresses := 0 // leading operands that are dereferenced or compared, and go no further
			switch v.Op {
			case OpLoad:
				addresses = 1
			case OpAdd, OpCmp:
				addresses = 2
			case OpSub:
				if addresses = 1; f.owns(v.Args[0]) {
					addresses = 2
				}
			case OpStore, OpMemset, OpAtomicRMW, OpCmpXchg, OpVaStart:
				addresses, e.Stores = 1, e.Stores || !f.owns(v.Args[0])
			case OpMemcpy, OpMemmove, OpVaArg:
				addresses, e.Stores = len(v.Args), e.Stores || !f.owns(v.Args[0])
			case OpCall, OpInvoke:
				if callee := v.Callee(); callee != nil && callee.Func != nil && callee.Linkage != Available {
					addresses, e.Loops = 1, true
					e.Stores = e.Stores || v.Sig().Hidden() == 1 && !f.owns(v.Args[1])
				} else {
					e.Calls = true
				}
			}
			for _, a := range v.Args[addresses:] {
				e.Leaks = e.Leaks || f.mayOwn(a, ownDepth)
			}
		}
	}
}

// owns reports whether addr is certainly an offset from f's own memory.
func (f *Func) owns(addr *Value) bool {
	for addr.Op == OpAdd || addr.Op == OpSub {
		addr = addr.Args[0]
	}
	switch addr.Op {
	case OpSlot, OpAlloca:
		return true
	case OpAddr:
		return addr.Sym().interpreted()
	case OpParam:
		i := addr.Index() - f.Sig.Hidden()
		return i < 0 || f.Sig.Params[i].Shape != nil && !f.Sig.Params[i].Shape.Indirect
	}
	return false
}

// ownDepth bounds the search through sums for an address.
const ownDepth = 4

// mayOwn reports whether x may be an offset from f's own memory.
func (f *Func) mayOwn(x *Value, depth int) bool {
	for x.Type == Ptr && (x.Op == OpAdd || x.Op == OpSub) {
		if x.Op == OpSub && f.owns(x.Args[1]) {
			return false
		}
		if x.Op == OpAdd && depth > 0 && f.mayOwn(x.Args[1], depth-1) {
			return true
		}
		x = x.Args[0]
	}
	return f.owns(x)
}

func (f *Func) hasCycle() bool {
	if len(f.Blocks) == 1 {
		return false
	}
	finished := make([]bool, f.numBlocks)
	for _, b := range f.Postorder() {
		for _, s := range b.Succs {
			if !finished[s.ID] {
				return true
			}
		}
		finished[b.ID] = true
	}
	return false
}
