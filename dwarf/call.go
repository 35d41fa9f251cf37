package dwarf

import (
	"cmp"
	"debug/dwarf"
)

// A Call is a call instruction, or the jump of a tail call, as the compiler describes it.
type Call struct {
	// At is an address within the instruction.
	At Addr
	// Callee is the entry of the function called, if this file describes its
	// code; otherwise Name is its linkage name. An indirect call has neither.
	Callee Addr
	Name   string
}

func (f *File) call(site callSite) Call {
	c := Call{At: site.returnTo - 1}
	if at, ok := site.entry.Attr(dwarf.AttrCallPC).Address(); ok {
		c.At = Addr(at)
	}
	switch origin := site.origin(); {
	case !origin.Valid():
	case origin.HasCode():
		c.Callee, _ = f.function(origin).Entry()
	default:
		c.Name = cmp.Or(origin.LinkageName(), origin.Name())
	}
	return c
}

// CallReturningTo finds the function's call that has a return address.
func (fn *Function) CallReturningTo(addr Addr) (Call, bool) {
	for _, site := range fn.callSites() {
		if site.returnTo == addr && !site.tail {
			return fn.file.call(site), true
		}
	}
	return Call{}, false
}

// TailCalls lists the jumps by which the function leaves for others.
func (fn *Function) TailCalls() (calls []Call) {
	for _, site := range fn.callSites() {
		if site.tail {
			calls = append(calls, fn.file.call(site))
		}
	}
	return calls
}
