package process

import "errors"

// A call ignores the breakpoints that its own thread reaches, yet each costs a trap: enough to time
// out a recursion, or to starve a call whose signal handler has one. So while no other thread
// runs, the traps that it keeps reaching are lifted.

// liftAfter is how many ignored hits a call takes before that is worth the packets.
const liftAfter = 4

// ignoreHit notes that the leg's call has passed a site of breakpoints.
func (p *Process) ignoreHit(l *leg, addr uint64) error {
	s := p.sites[addr]
	if l.ignored++; l.ignored < liftAfter || !l.alone || s.lifted || s.holds != len(s.breakpoints) {
		return nil
	}
	// A probe leaves every hit to the debugger during a call.
	if err := p.uninstallOver(addr, 1); err != nil {
		return err
	}
	s.lifted, l.lifted = true, append(l.lifted, addr)
	return p.target.RemoveBreakpoint(addr)
}

// lowerTraps puts back those that the leg has lifted.
func (p *Process) lowerTraps(l *leg) (err error) {
	for _, addr := range l.lifted {
		err = errors.Join(err, p.lowerTrap(addr))
	}
	l.lifted = nil
	return err
}

func (p *Process) lowerTrap(addr uint64) error {
	s := p.sites[addr]
	if s == nil || !s.lifted || p.ended {
		return nil
	}
	s.lifted = false
	return p.target.InsertBreakpoint(addr)
}
