package process

import (
	"context"
	"fmt"
	"time"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/target"
)

// helperTimeout bounds the calls that run control makes for its own ends.
const helperTimeout = 5 * time.Second

// ResolveIndirect calls the resolver of an IFUNC, once, and returns the function that it picks.
func (t *Thread) ResolveIndirect(ctx context.Context, resolver uint64) (uint64, error) {
	p := t.p
	if addr, ok := p.indirect[resolver]; ok {
		return addr, nil
	}
	c := Call{Function: resolver, Timeout: helperTimeout}
	if p.cpu != arch.X86_64 {
		c.Args = []uint64{p.loader.auxv[target.AtHwcap], 0}
	}
	addr, err := t.Call(ctx, c)
	if err == nil && !p.mayBeCode(addr) {
		err = fmt.Errorf("its answer, %#x, is not code", addr)
	}
	if err != nil {
		return 0, fmt.Errorf("cannot resolve the indirect function at %#x: %w", resolver, err)
	}
	p.indirect[resolver] = addr
	return addr, nil
}

// canResolveIndirect reports whether resolvers can be trusted yet. A static
// program detects the CPU's features in its start-up code, and calls them all then.
func (p *Process) canResolveIndirect() bool {
	t, main := p.anyThread(), p.program.Main()
	if t == nil || main == nil {
		return false
	}
	pc, err := t.pc()
	return err == nil && (main.Interpreter != "" || pc != main.Entry())
}

// retarget points a breakpoint at what its IFUNC picks. If the resolver cannot
// run, as before its library is relocated, the breakpoint waits on it for the
// dynamic linker's call.
func (p *Process) retarget(ctx context.Context, t *Thread, b *Breakpoint) {
	addr, err := t.ResolveIndirect(ctx, b.Site.Address)
	if err != nil {
		return
	}
	b.Site.Address, b.Site.Indirect, b.Site.Depth = addr, false, 0
	b.Site.Module = p.program.ModuleAt(addr)
	line, _ := p.program.LineAt(addr)
	b.Site.Position = line.Position
}

func (p *Process) moveOffResolver(ctx context.Context, t *Thread, b *Breakpoint) {
	err := p.RemoveBreakpoint(b)
	if err == nil {
		p.retarget(ctx, t, b)
		err = p.arm(b)
	}
	if err != nil {
		p.notify("warning: %v", err)
	}
}
