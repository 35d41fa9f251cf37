package check

import (
	"errors"
	"fmt"

	"github.com/dbg/dbg/expr/internal/lower"
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// constantIn returns the value of the object x if that is a constant variable or a part of one, else nil.
func (c *Checker) constantIn(x typed.Expr) typed.Expr {
	var offset int64
	t := types.Unqualified(x.Type())
	if f, ok := x.(*typed.Field); ok && f.BitSize == 0 {
		x, offset = f.X, f.Offset
	}
	switch x := x.(type) {
	case *typed.VarRef:
		if value := c.known[x.Var]; value != nil {
			return c.partOf(value, offset, t)
		}
	case *typed.String:
		if size := int64(typed.MachineType(t).Size()); isInteger(t) && offset >= 0 && offset+size <= int64(len(x.Bytes)) {
			return constant(t, ir.LoadBits([]byte(x.Bytes[offset:offset+size])))
		}
	}
	return nil
}

// partOf returns the scalar of type t at an offset in a static value, or nil if that is not plain to see.
func (c *Checker) partOf(value typed.Expr, offset int64, t types.Type) typed.Expr {
	switch value := value.(type) {
	case *typed.Const:
		if offset == 0 && typed.MachineType(value.T) == typed.MachineType(t) {
			return constant(t, value.Bits)
		}
	case *typed.Aggregate:
		want, _ := types.Sizeof(t)
		for i := len(value.Parts) - 1; i >= 0; i-- {
			c.spend(1)
			p := value.Parts[i]
			size, _ := types.Sizeof(p.Value.Type())
			if p.Offset >= offset+want || offset >= p.Offset+size+min(p.BitSize, 1) {
				continue
			}
			if p.BitSize != 0 {
				return nil
			}
			return c.partOf(p.Value, offset-p.Offset, t)
		}
	}
	return nil
}

// integerConstant checks an expression whose value must be known now.
func (c *Checker) integerConstant(x syntax.Expr) *typed.Const {
	was := c.unevaluated
	c.unevaluated = false
	value := c.integerOperand(c.expr(x))
	c.unevaluated = was
	k, ok := c.mustEvaluate(value).(*typed.Const)
	if !ok {
		c.errorAt(value, "expression is not an integer constant")
	}
	return k
}

func (c *Checker) int64Constant(x syntax.Expr) int64 {
	n, _ := intValue(c.integerConstant(x))
	return n
}

// integerOperand converts x to a value of an integer or enumeration type.
func (c *Checker) integerOperand(x typed.Expr) typed.Expr {
	x = c.rvalue(c.builtinOperand(x))
	if types.IntegerOf(x.Type()) == nil {
		c.errorAt(x, "expected an integer, not '%s'", x.Type())
	}
	return x
}

// evaluate returns x as a constant if running it now can tell its value, as for a call
// of a constexpr function. Otherwise it returns x, and an error if x was run and failed.
func (c *Checker) evaluate(x typed.Expr) (typed.Expr, error) {
	t := x.Type()
	if _, folded := x.(*typed.Const); folded || !isPRValue(x) || !isReal(t) && !isEnum(t) || !c.isClosed(x) {
		return x, nil
	}
	const name = "$constant"
	m, err := lower.Module(lower.Unit{Funcs: []*typed.Func{{
		Global: typed.Global{Symbol: name, Linkage: ir.Exported},
		Result: t, Body: &typed.Block{Stmts: []typed.Stmt{&typed.Return{X: x}}},
	}}})
	if err != nil {
		c.giveUp("%w", err)
	}
	closed := true
	for _, s := range m.Symbols {
		closed = closed && s.Linkage != ir.External && (s.Data == nil || s.Data.ReadOnly)
		if s.Func != nil {
			c.spend(nodeCost / 2 * s.Func.NumValues())
		} else if s.Data != nil {
			c.spend(int(s.Data.Size / 16))
		}
	}
	if !closed {
		return x, nil
	}
	machine := ir.Interp{Memory: noMemory{}, Budget: max(maxInstructions-c.instructions, 1)}
	bits, err := machine.Call(c.ctx, m.Lookup(name).Func)
	c.instructions += machine.Steps()
	switch {
	case err == nil:
		return constant(t, bits), nil
	case errors.Is(err, ir.ErrBudget):
		return x, fmt.Errorf("it runs for more than %d million instructions", maxInstructions/1_000_000)
	case errors.Is(err, errors.ErrUnsupported):
		return x, nil
	}
	return x, err
}

// mustEvaluate is evaluate where the language wants a constant, so that a failure is an error.
func (c *Checker) mustEvaluate(x typed.Expr) typed.Expr {
	value, err := c.evaluate(x)
	if err != nil {
		c.errorAt(x, "cannot evaluate the constant expression: %w", err)
	}
	return value
}

// isClosed reports whether x uses no variable or operand of the code around it.
func (c *Checker) isClosed(x typed.Expr) bool {
	own := map[any]bool{}
	return !c.contains(x, func(node any) bool {
		switch node := node.(type) {
		case *typed.Temp:
			own[node.Var] = true
		case *typed.Let:
			own[node.Name] = true
		case *typed.Construct:
			own[node.Self] = true
		case *typed.Update:
			own[node.Old] = true
		case *typed.Bound:
			return !own[node]
		case *typed.VarRef:
			return !own[node.Var] && !node.Var.ReadOnly
		case *typed.Goto, *typed.Return:
			return true
		}
		return false
	})
}

// noMemory is all the program that a constant expression may see.
type noMemory struct{}

func (noMemory) ReadMemory([]byte, uint64) (int, error) { return 0, errors.ErrUnsupported }
func (noMemory) WriteMemory([]byte, uint64) error       { return errors.ErrUnsupported }
