package process

import (
	"slices"

	"github.com/dbg/dbg/internal/program"
)

// shownCaller is unwind as a backtrace sees it: with the functions that have
// left by tail calls, which run control has no use for.
func (a *activation) shownCaller() (*activation, error) {
	caller, err := a.unwind()
	if a.vanished {
		return a.outward, nil
	}
	if caller == nil || caller.exact || caller.calls != a.calls {
		return caller, err
	}
	next := caller
	for _, jump := range slices.Backward(a.thread.p.program.TailCalls(caller.pc, a.PC())) {
		// The stack that it had is now a's, so it has no CFA to find variables by.
		next = &activation{
			thread: a.thread, pc: jump, exact: true, calls: a.calls, vanished: true, outward: next,
			row: new(program.UnwindRow), cfa: a.cfa, cfaErr: program.ErrUnavailable, caller: caller, unwound: true,
		}
	}
	return next, nil
}
