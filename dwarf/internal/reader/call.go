package reader

import (
	"cmp"
	"debug/dwarf"

	"github.com/dbg/dbg/internal/debuginfo"
)

func (f *File) call(site callSite) debuginfo.Call {
	c := debuginfo.Call{At: site.returnTo - 1}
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
func (fn *Function) CallReturningTo(addr Addr) (debuginfo.Call, bool) {
	for _, site := range fn.callSites() {
		if site.returnTo == addr && !site.tail {
			return fn.file.call(site), true
		}
	}
	return debuginfo.Call{}, false
}

// TailCalls lists the jumps by which the function leaves for others.
func (fn *Function) TailCalls() (calls []debuginfo.Call) {
	for _, site := range fn.callSites() {
		if site.tail {
			calls = append(calls, fn.file.call(site))
		}
	}
	return calls
}
