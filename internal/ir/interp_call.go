package ir

import (
	"fmt"
	"slices"
)

// The interpreter's va_list points into an array of cells, each of which holds one
// scalar or the address of one aggregate.
const vaCell = 16

func (fr *frame) call(v *Value) error {
	callee, err := fr.callee(v.Args[0])
	if err != nil {
		return err
	}
	sig := v.Sig()
	if len(v.Args)-1 < len(callee.Params) || sig.Hidden() != callee.Sig.Hidden() {
		return fmt.Errorf("%s is called with arguments that do not match its definition", callee.Sym.Name)
	}
	if fr.depth == maxCallDepth || fr.values > maxValues {
		return ErrStack
	}
	mark := len(fr.stack)
	fr.depth, fr.values = fr.depth+1, fr.values+callee.NumValues()
	defer func() {
		fr.depth, fr.values, fr.stack = fr.depth-1, fr.values-callee.NumValues(), fr.stack[:min(mark, len(fr.stack))]
	}()

	args := make([]Bits, len(v.Args)-1)
	for i, a := range v.Args[1:] {
		if args[i], err = fr.operand(a); err != nil {
			return err
		}
	}
	for i, p := range sig.Params {
		if p.Shape == nil || p.Shape.Indirect {
			continue
		}
		arg, size := &args[i+sig.Hidden()], uint64(p.Shape.Size)
		own, err := fr.push(size, int(p.Shape.Align))
		if err != nil {
			return err
		}
		if err := fr.move(own, arg.Lo, size); err != nil {
			return err
		}
		arg.Lo = own
	}
	extra := args[len(callee.Params):]
	varargs, err := fr.push(uint64(len(extra)*vaCell), vaCell)
	if err != nil {
		return err
	}
	for i, x := range extra {
		x.Store(fr.stack[varargs-stackBase+uint64(i*vaCell):][:vaCell])
	}
	result, err := fr.run(callee, args, varargs)
	fr.regs[v.ID] = result.Truncate(v.Type)
	return err
}

func (fr *frame) callee(target *Value) (*Func, error) {
	if target.Op == OpAddr {
		if f := target.Sym().Func; f != nil {
			return f, nil
		}
		return nil, fmt.Errorf("the interpreter cannot call %s, which is code in the program", target.Sym().Name)
	}
	addr, err := fr.operand(target)
	if err != nil {
		return nil, err
	}
	if i := (addr.Lo - funcBase) / funcSpacing; i < uint64(len(fr.funcs)) {
		return fr.funcs[i], nil
	}
	return nil, fmt.Errorf("the interpreter cannot call the program's code at %#x", addr.Lo)
}

func (in *Interp) funcAddress(f *Func) uint64 {
	i := slices.Index(in.funcs, f)
	if i < 0 {
		i, in.funcs = len(in.funcs), append(in.funcs, f)
	}
	return funcBase + uint64(i)*funcSpacing
}

func (fr *frame) vaArg(v *Value, list, to uint64) (Bits, error) {
	next, err := fr.load(Ptr, list)
	if err != nil {
		return Bits{}, err
	}
	cell, err := fr.load(I128, next.Lo)
	if shape := v.Shape(); err == nil && shape != nil {
		err = fr.move(to, cell.Lo, uint64(shape.Size))
	}
	if err != nil {
		return Bits{}, err
	}
	return cell.Truncate(v.Type), fr.store(Ptr, list, Bits{Lo: next.Lo + vaCell})
}
