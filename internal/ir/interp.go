package ir

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Errors that end a run.
var (
	ErrDivideByZero = errors.New("division by zero")
	ErrBudget       = errors.New("the interpreter's step budget is spent")
	ErrUnreachable  = errors.New("control reached code that was marked unreachable")
	ErrStack        = errors.New("the expression overflowed its stack")
)

// MaxAlloca is the most that an OpAlloca may take, in either engine. Beyond it, the run fails with AllocaTooLarge.
const (
	MaxAlloca      = 1 << 30
	AllocaTooLarge = "an array of %d bytes does not fit on the stack: the limit is 1 GiB"
)

// A Failure is the error exit, OpFail, as an error.
type Failure struct {
	Message string // each %d and %u stands for the next argument, signed or unsigned
	Args    [2]uint64
}

func (f *Failure) Error() string {
	var text strings.Builder
	args := f.Args[:]
	for s := f.Message; s != ""; {
		switch {
		case len(args) > 0 && strings.HasPrefix(s, "%d"):
			text.WriteString(strconv.FormatInt(int64(args[0]), 10))
		case len(args) > 0 && strings.HasPrefix(s, "%u"):
			text.WriteString(strconv.FormatUint(args[0], 10))
		default:
			text.WriteByte(s[0])
			s = s[1:]
			continue
		}
		s, args = s[2:], args[1:]
	}
	return text.String()
}

// An Interp runs IR against a target's memory. Slots, and data that has no address
// in the target, live in private memory (see IsPrivate). The zero Interp has no target.
type Interp struct {
	Memory Memory
	// Resolve gives the address of an External symbol whose Addr is not set.
	Resolve func(*Symbol) (uint64, error)
	// Budget, if positive, is the number of instructions after which a Call fails with ErrBudget.
	Budget int64

	stack, heap []byte
	funcs       []*Func // by address, from funcBase
	addrs       map[*Symbol]uint64
	buf         [maxVectorSize]byte // for target accesses, which would make a local escape

	ctx             context.Context
	steps, nextPoll int64
	depth, values   int // of the calls in progress
}

const (
	maxCallDepth = 10_000
	maxValues    = 1 << 24 // in all frames together: 256 MiB
	pollInterval = 1 << 12 // instructions between looks at the context
)

// A frame is one activation. Leaves other than constants are bound on entry.
type frame struct {
	*Interp
	regs    []Bits   // by value ID
	lanes   [][]Bits // likewise, for vectors; made on first use
	varargs uint64
}

// Call runs f with one argument for each of f.Params, and returns its scalar result, if any.
// It may call functions that have a body, and no others.
func (in *Interp) Call(ctx context.Context, f *Func, args ...Bits) (Bits, error) {
	if len(args) != len(f.Params) {
		return Bits{}, fmt.Errorf("%s takes %d arguments, not %d", f.Sym.Name, len(f.Params), len(args))
	}
	in.ctx, in.steps, in.nextPoll, in.stack = ctx, 0, 0, in.stack[:0]
	return in.run(f, args, 0)
}

// Steps returns how many instructions the last Call ran.
func (in *Interp) Steps() int64 { return in.steps }

func (in *Interp) run(f *Func, args []Bits, varargs uint64) (Bits, error) {
	fr := frame{Interp: in, regs: make([]Bits, f.numValues), varargs: varargs}
	for i, p := range f.Params {
		fr.regs[p.ID] = args[i].Truncate(p.Type)
	}
	for _, s := range f.Slots {
		addr, err := in.push(uint64(s.SlotSize()), int(s.Align))
		if err != nil {
			return Bits{}, err
		}
		fr.regs[s.ID].Lo = addr
	}
	for b := f.Entry(); ; {
		if in.steps += int64(len(b.Instrs)); in.steps > in.nextPoll {
			if err := in.poll(); err != nil {
				return Bits{}, err
			}
		}
		for _, v := range b.Instrs {
			if v.Op == OpPhi {
				continue
			}
			if err := fr.step(v); err != nil {
				return Bits{}, err
			}
		}
		term := b.Instrs[len(b.Instrs)-1]
		if term.Op == OpReturn {
			return fr.regs[term.ID], nil
		}
		next := b.Succs[fr.successor(term)]
		if next.Instrs[0].Op == OpPhi {
			if err := fr.enter(next, next.PredIndex(b)); err != nil {
				return Bits{}, err
			}
		}
		b = next
	}
}

func (in *Interp) poll() error {
	in.nextPoll = in.steps + pollInterval
	if in.Budget > 0 {
		if in.steps > in.Budget {
			return ErrBudget
		}
		in.nextPoll = min(in.nextPoll, in.Budget)
	}
	if in.ctx.Err() != nil {
		return context.Cause(in.ctx)
	}
	return nil
}

// operand returns a scalar's value. A symbol is resolved when it is first reached,
// so that one which has no address spoils only the paths that use it.
func (fr *frame) operand(v *Value) (Bits, error) {
	if v.Op == OpConst {
		return v.Bits, nil
	}
	var err error
	if v.Op == OpAddr && fr.regs[v.ID].Lo == 0 {
		fr.regs[v.ID].Lo, err = fr.Address(v.Sym())
	}
	return fr.regs[v.ID], err
}

// successor picks the edge out of a terminator, whose operand step has put in its register.
func (fr *frame) successor(term *Value) int {
	x := fr.regs[term.ID].Lo
	switch term.Op {
	case OpBranch:
		return int(1 - x)
	case OpSwitch:
		for i, c := range term.Cases() {
			if c == x {
				return i + 1
			}
		}
	}
	return 0
}

// enter assigns b's phis, all at once.
func (fr *frame) enter(b *Block, edge int) error {
	var space [8]Bits
	var vectors [][]Bits
	scalars, phis := space[:0], b.Phis()
	for _, phi := range phis {
		x, err := fr.operand(phi.Args[edge])
		if err != nil {
			return err
		}
		if scalars = append(scalars, x); phi.Type.IsVector() {
			vectors = append(vectors, fr.lanes[phi.Args[edge].ID])
		}
	}
	for i, phi := range phis {
		if fr.regs[phi.ID] = scalars[i]; phi.Type.IsVector() {
			fr.lanes[phi.ID], vectors = vectors[0], vectors[1:]
		}
	}
	return nil
}

func (fr *frame) step(v *Value) (err error) {
	if v.Op.IsCall() {
		return fr.call(v)
	}
	var x [3]Bits
	for i, a := range v.Args {
		if x[i], err = fr.operand(a); err != nil {
			return err
		}
	}
	if v.Type.IsVector() || v.Op == OpStore && v.Args[1].Type.IsVector() {
		return fr.stepVector(v, x[0])
	}
	r := &fr.regs[v.ID]
	switch v.Op {
	case OpCmp:
		*r = boolBits(Compare(v.Cond, v.Args[0].Type, x[0], x[1]))
	case OpSelect:
		*r = choose(x[0].Lo != 0, x[1], x[2])
	case OpLoad:
		*r, err = fr.load(v.Type, x[0].Lo)
	case OpStore:
		err = fr.store(v.Args[1].Type, x[0].Lo, x[1])
	case OpMemcpy, OpMemmove:
		err = fr.move(x[0].Lo, x[1].Lo, x[2].Lo)
	case OpMemset:
		err = fr.fill(x[0].Lo, byte(x[1].Lo), x[2].Lo)
	case OpAtomicRMW, OpCmpXchg:
		*r, err = fr.exchange(v, x)
	case OpAlloca:
		if x[0].Lo > MaxAlloca {
			return &Failure{AllocaTooLarge, [2]uint64{x[0].Lo}}
		}
		r.Lo, err = fr.push(x[0].Lo, int(v.Align))
	case OpStackSave:
		r.Lo = uint64(len(fr.stack))
	case OpStackRestore:
		fr.stack = fr.stack[:min(x[0].Lo, uint64(len(fr.stack)))]
	case OpVaStart:
		err = fr.store(Ptr, x[0].Lo, Bits{Lo: fr.varargs})
	case OpVaArg:
		*r, err = fr.vaArg(v, x[0].Lo, x[1].Lo)
	case OpFence, OpAssume, OpJump:
	case OpBranch, OpSwitch, OpReturn:
		*r = x[0]
	case OpFail:
		err = &Failure{v.Message(), [2]uint64{x[0].Lo, x[1].Lo}}
	case OpUnreachable:
		err = ErrUnreachable
	case OpResume, OpLandingPad, OpSelector:
		err = errors.New("the interpreter cannot unwind exceptions")
	default:
		var ok bool
		if *r, ok = Eval(v.Op, v.Type, v.Args[0].Type, x[0], x[1]); !ok {
			err = ErrDivideByZero
		}
	}
	return err
}

func (fr *frame) exchange(v *Value, x [3]Bits) (Bits, error) {
	old, err := fr.load(v.Type, x[0].Lo)
	update := x[1]
	switch {
	case err != nil, v.Op == OpCmpXchg && old != x[1]:
		return old, err
	case v.Op == OpCmpXchg:
		update = x[2]
	case v.RMW() != OpCopy:
		update = evalInt(v.RMW(), v.Type, old, x[1])
	}
	return old, fr.store(v.Type, x[0].Lo, update)
}

// stepVector runs an instruction on vectors; scalar is its first operand, if that is one.
func (fr *frame) stepVector(v *Value, scalar Bits) error {
	if fr.lanes == nil {
		fr.lanes = make([][]Bits, len(fr.regs))
	}
	if v.Op == OpStore {
		elem := v.Args[1].Type.Elem()
		for i, x := range fr.lanes[v.Args[1].ID] {
			if err := fr.store(elem, scalar.Lo+uint64(i*elem.Size()), x); err != nil {
				return err
			}
		}
		return nil
	}
	elem, from := v.Type.Elem(), v.Args[0].Type.Elem()
	result := make([]Bits, v.Type.Lanes())
	for i := range result {
		x := [3]Bits{scalar}
		for j, a := range v.Args {
			if a.Type.IsVector() {
				x[j] = fr.lanes[a.ID][i]
			}
		}
		var err error
		switch v.Op {
		case OpLoad:
			result[i], err = fr.load(elem, scalar.Lo+uint64(i*elem.Size()))
		case OpCmp:
			result[i] = boolBits(Compare(v.Cond, from, x[0], x[1])).neg().Truncate(elem)
		case OpSelect:
			result[i] = choose(x[0].Lo != 0, x[1], x[2])
		default:
			var ok bool
			if result[i], ok = Eval(v.Op, elem, from, x[0], x[1]); !ok {
				err = ErrDivideByZero
			}
		}
		if err != nil {
			return err
		}
	}
	fr.lanes[v.ID] = result
	return nil
}
