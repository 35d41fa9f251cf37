package process

import (
	"context"
	"slices"

	"github.com/dbg/dbg/internal/asm"
	"github.com/dbg/dbg/internal/program"
)

// StepInstruction runs one instruction. With over, a call counts as one.
func (t *Thread) StepInstruction(ctx context.Context, over bool) (*Stop, error) {
	reason := SteppedInstruction
	if over {
		reason = SteppedOverInstruction
	}
	return t.carryOut(reason, func() error { return t.stepInstruction(ctx, over) })
}

func (t *Thread) stepInstruction(ctx context.Context, over bool) error {
	top, err := t.innermost()
	if err != nil {
		return err
	}
	if inst, err := t.p.decode(top.pc); over && err == nil && inst.Flow == asm.Call {
		return t.runTo(ctx, top, top.pc+uint64(inst.Len))
	}
	return t.singleStep(ctx)
}

// StepOver runs to the next line of the innermost frame, or until that frame returns.
// Where there are no lines it steps over one instruction.
func (t *Thread) StepOver(ctx context.Context) (*Stop, error) {
	return t.carryOut(SteppedOver, func() error { return t.stepLine(ctx, false) })
}

// StepIn is StepOver, but stops in the first function that the line calls. It
// passes over functions with no lines, and through linkage stubs, thunks and
// the standard library's templates.
func (t *Thread) StepIn(ctx context.Context) (*Stop, error) {
	return t.carryOut(SteppedIn, func() error { return t.stepLine(ctx, true) })
}

// carryOut runs an outermost plan for the thread.
func (t *Thread) carryOut(reason Reason, plan func() error) (*Stop, error) {
	if err := t.checkLive(); err != nil {
		return nil, err
	}
	t.p.rereadWatched()
	t.place()
	return t.p.conclude(plan(), &Stop{Reason: reason, Thread: t})
}

// A stepper takes a thread from one line to the next. After each move it looks
// afresh at where the thread is, so exceptions and tail calls need no cases of their own.
type stepper struct {
	thread *Thread
	into   bool
	// The step began in this scope and line, in the activation at this level.
	scope *program.Scope
	line  program.Position
	level uint64
	// function is the scope of that activation: the one around any inlined calls.
	function *program.Scope
	// budget is how many more moves may be spent inside library templates.
	budget int
	// viaStub is set while the last move was through a linkage stub.
	viaStub bool
	// row is the last row of the line table that was looked up.
	row program.Line
}

func (t *Thread) stepLine(ctx context.Context, into bool) error {
	f, err := t.Frame(0)
	if err != nil {
		return err
	}
	s := &stepper{thread: t, into: into, budget: plumbingBudget}
	scopes := f.act.scopes()
	s.begin(f.act, scopes, t.hidden)
	if s.line.Line == 0 && f.Scope.Function == nil && !t.p.inLinkageTable(f.PC) {
		return t.stepInstruction(ctx, true)
	}
	if into && t.hidden > 0 && !s.avoids(scopes[t.hidden-1]) {
		t.hide(t.hidden - 1) // an inlined call starts here, so there is nothing to run
		return nil
	}
	for done := false; !done; {
		if err = t.cross(ctx, region{inside: s.inLine, stopAtCalls: into}); err != nil {
			return err
		}
		if done, err = s.settle(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *stepper) begin(a *activation, scopes []*program.Scope, depth int) {
	s.scope, s.function = scopes[min(depth, len(scopes)-1)], scopes[len(scopes)-1]
	s.line, s.level = s.scope.Position, a.level()
}

// settle moves the thread until it is back in the step's own function, or has
// arrived elsewhere, and reports whether the step is done.
func (s *stepper) settle(ctx context.Context) (done bool, err error) {
	t := s.thread
	for {
		top, err := t.innermost()
		if err != nil {
			return false, err
		}
		_, inGlue := s.trampolineAt(top.pc)
		switch {
		case inGlue:
		case top.level() > s.level && !top.guessed || top.cfaErr != nil:
			return s.returned(top), nil
		case top.level() >= s.level && s.inFunction(top.pc):
			depth, done := s.endsAt(top.pc)
			t.hide(depth)
			return done, nil
		}
		if done, err := s.moveInCallee(ctx, top); done || err != nil {
			return done, err
		}
	}
}

// returned handles the step's frame being gone, and reports whether the step ends in the one that is left.
func (s *stepper) returned(top *activation) bool {
	t := s.thread
	t.hideEntered()
	scopes := top.scopes()
	if scope := scopes[t.hidden]; scope.Function == nil || scope.Position.Line != 0 {
		return true
	}
	s.begin(top, scopes, t.hidden)
	return false
}

// hideEntered hides the inlined calls that start at the thread's PC: nothing of them has run.
func (t *Thread) hideEntered() {
	top, err := t.innermost()
	if err != nil {
		return
	}
	n := 0
	for scopes := top.scopes(); scopes[n].Inlined && scopes[n].Entry() == top.pc; {
		n++
	}
	t.hide(n)
}

func (s *stepper) inFunction(addr uint64) bool {
	ranges := s.function.Ranges()
	if len(ranges) == 0 {
		row, ok := s.thread.p.program.LineAt(addr) // assembly has lines, but no functions
		return ok && row.File == s.line.File
	}
	return slices.ContainsFunc(ranges, func(r program.Range) bool { return contains(r, addr) })
}

// inLine reports whether the step goes on at addr.
func (s *stepper) inLine(addr uint64) bool {
	if !s.inFunction(addr) {
		return false
	}
	_, done := s.endsAt(addr)
	return !done
}

// startsStatement reports whether addr is a recommended place to stop.
func (s *stepper) startsStatement(addr uint64) bool {
	if !contains(s.row.Range, addr) {
		s.row, _ = s.thread.p.program.LineAt(addr)
	}
	return s.row.Low == addr && s.row.Statement && s.row.Line != 0
}

// endsAt reports whether the step ends at an address of its own function, and
// how many inlined calls there the user has not entered.
func (s *stepper) endsAt(addr uint64) (hidden int, done bool) {
	if !s.startsStatement(addr) {
		return 0, false
	}
	scopes := s.thread.p.program.ScopesAt(addr)
	depth := slices.IndexFunc(scopes, s.scope.Same)
	if depth < 0 {
		// The inlined call that the step began in is over.
		around := s.thread.p.program.ScopesAt(s.scope.PC)
		depth = slices.IndexFunc(scopes, func(scope *program.Scope) bool { return slices.ContainsFunc(around, scope.Same) })
		return max(depth, 0), true
	}
	if at := scopes[depth].Position; at.Line != 0 && (at.Line != s.line.Line || at.File != s.line.File) {
		return depth, true
	}
	for s.into && depth > 0 {
		if depth--; !s.avoids(scopes[depth]) {
			return depth, true
		}
	}
	return 0, false
}
