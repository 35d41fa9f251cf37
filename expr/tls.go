package expr

import (
	"fmt"
	"slices"

	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/program"
)

// followThreads makes m find thread-local variables through whichever thread
// runs it, as code that stays in the program must. The storage that a thread
// starts with is one block, so each lies at a fixed distance from its errno.
func (b *binder) followThreads(m *ir.Module) error {
	for _, s := range slices.Clone(m.Symbols) {
		module, isLocal := b.threadLocalHome(s)
		if !isLocal {
			continue
		}
		errno, err := b.frame.Thread.Errno()
		if err != nil {
			return err
		}
		v, err := b.bind(s.Name)
		if err != nil {
			return err
		}
		addr, ok := v.Address()
		if !ok {
			return cannotRead(v.Name, v.Err())
		}
		if module != nil && !b.process.HasStaticTLS(module) {
			return fmt.Errorf("code that stays in the program cannot use '%s', a thread-local variable of a library that was opened at run time", displayName(s.Name))
		}
		for _, f := range m.Funcs() {
			replaceAddress(f, s, m.Declare("__errno_location"), int64(addr-errno))
		}
	}
	return nil
}

// threadLocalHome reports whether s is a thread-local variable, and in which module, unless it is errno.
func (b *binder) threadLocalHome(s *ir.Symbol) (*program.Module, bool) {
	if s.Linkage != ir.External || s.Name == errnoLink || b.definition(s.Name) != nil {
		return nil, s.Name == errnoLink
	}
	r, ok := b.names.referents[s.Name]
	if !ok {
		r.symbol, _ = b.program.Symbol(s.Name)
	}
	if r.variable == nil {
		return r.symbol.Module, r.symbol.Kind == program.SymbolTLS
	}
	formulas, _ := r.variable.Formulas(b.frame.Scope.PC)
	return r.variable.Module, len(formulas) == 1 && formulas[0].Kind == program.FormulaTLS
}

// replaceAddress makes f use locate() + offset in place of the address of s.
func replaceAddress(f *ir.Func, s, locate *ir.Symbol, offset int64) {
	var addr *ir.Value
	isAddress := addressOf(s)
	for _, block := range f.Blocks {
		for _, v := range block.Instrs {
			for i, a := range v.Args {
				if !isAddress(a) {
					continue
				}
				if addr == nil {
					call := f.NewValue(ir.OpCall, ir.Ptr, f.Addr(locate))
					call.Aux = &ir.Signature{Result: ir.Param{Type: ir.Ptr}}
					addr = f.NewValue(ir.OpAdd, ir.Ptr, call, f.Int(ir.Ptr, offset))
					call.Block, addr.Block = f.Entry(), f.Entry()
				}
				v.Args[i] = addr
			}
		}
	}
	if addr != nil {
		f.Entry().Instrs = slices.Insert(f.Entry().Instrs, 0, addr.Args[0], addr)
	}
}
