package compiler

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/abi"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

// A cType is a C type, and how the IR passes it.
type cType struct {
	name  string
	param ir.Param
	shape abi.Shape
}

// An abiSuite writes, for random signatures, a caller and a callee in both C
// and IR. Callers take the arguments from the input and callees the result;
// the other side copies them to the output.
type abiSuite struct {
	r       *rand.Rand
	cpu     *arch.CPU
	c       strings.Builder
	module  ir.Module
	entry   *ir.Builder
	size    int64
	records int
	values  []abiValue
}

type abiValue struct {
	cType
	at        int64 // of the input; what C received and what the IR received follow
	signature string
}

func (v abiValue) address(copy int64) int64 { return memoryBase + v.at + copy*v.shape.Size }
func (v abiValue) lvalue(copy int64) string {
	return fmt.Sprintf("*(%s *)%#x", v.name, v.address(copy))
}

func (s *abiSuite) scalar() cType {
	long, class := ir.F128, abi.Float
	if s.cpu == arch.X86_64 {
		long, class = ir.F80, abi.X87
	}
	all := []struct {
		name  string
		t     ir.Type
		ext   ir.Ext
		class abi.Class
	}{
		{"signed char", ir.I8, ir.SignExt, 0}, {"unsigned char", ir.I8, ir.ZeroExt, 0}, {"short", ir.I16, ir.SignExt, 0},
		{"unsigned short", ir.I16, ir.ZeroExt, 0}, {"int", ir.I32, ir.SignExt, 0}, {"unsigned", ir.I32, ir.ZeroExt, 0},
		{"long", ir.I64, 0, 0}, {"__int128", ir.I128, 0, 0}, {"long double", long, 0, class}, {"_Float128", ir.F128, 0, abi.Float},
		{"float", ir.F32, 0, abi.Float}, {"double", ir.F64, 0, abi.Float},
	}
	all = append(all, all[10], all[11], all[10], all[11])
	pick := all[s.r.IntN(len(all))]
	size := int64(pick.t.Size())
	if pick.t == ir.F80 {
		size = 16
	}
	return cType{pick.name, ir.Param{Type: pick.t, Ext: pick.ext}, abi.Shape{Size: size, Align: size, Leaves: []abi.Leaf{{Size: size, Class: pick.class}}}}
}

func (s *abiSuite) randomType() cType {
	t := s.scalar()
	if s.r.IntN(2) == 0 {
		return t
	}
	complex := t.param.Type.IsFloat() && s.r.IntN(4) == 0
	shape, members, count := abi.Shape{Align: 1, Complex: complex, HasUnion: !complex && s.r.IntN(6) == 0}, "", 1+s.r.IntN(4)
	if complex {
		count = 1
	}
	for i := range count {
		if i > 0 && s.r.IntN(2) == 0 {
			t = s.scalar()
		}
		at, n := shape.Size+-shape.Size&(t.shape.Align-1), []int64{1, 1, 1, 1, 1, 2, 3, 7}[s.r.IntN(8)]
		if shape.HasUnion {
			at = 0
		} else if complex {
			n = 2
		}
		for range n {
			leaf := t.shape.Leaves[0]
			leaf.Offset, at = at, at+leaf.Size
			shape.Leaves = append(shape.Leaves, leaf)
		}
		shape.Size, shape.Align = max(shape.Size, at), max(shape.Align, t.shape.Align)
		members += fmt.Sprintf("%s m%d[%d]; ", t.name, i, n)
	}
	shape.Size += -shape.Size & (shape.Align - 1)
	s.records++
	name := fmt.Sprint("T", s.records)
	switch {
	case complex:
		fmt.Fprintf(&s.c, "typedef _Complex %s %s;\n", t.name, name)
	case shape.HasUnion:
		fmt.Fprintf(&s.c, "typedef union { %s} %s;\n", members, name)
	default:
		fmt.Fprintf(&s.c, "typedef struct { %s} %s;\n", members, name)
	}
	return cType{name, ir.Param{Shape: &shape}, shape}
}

func (s *abiSuite) addSignature(id int) {
	sig := &ir.Signature{Variadic: s.r.IntN(3) == 0, Fixed: 1 + s.r.IntN(4)}
	values := make([]abiValue, 1+sig.Fixed+s.r.IntN(12)) // the result, then the arguments
	var declared, arguments []string
	for i := range values {
		t := s.randomType()
		promoted := func() bool { return t.param.Shape == nil && (t.param.Type < ir.I32 || t.param.Type == ir.F32) }
		for sig.Variadic && i >= sig.Fixed && promoted() {
			t = s.randomType()
		}
		values[i] = abiValue{cType: t, at: s.size}
		if s.size += (3*t.shape.Size + 15) &^ 15; i == 0 {
			sig.Result = t.param
			continue
		}
		sig.Params, arguments = append(sig.Params, t.param), append(arguments, values[i].lvalue(0))
		if !sig.Variadic || i <= sig.Fixed {
			declared = append(declared, fmt.Sprint(t.name, " a", i))
		}
	}
	own := *sig
	if sig.Variadic {
		declared, own.Params = append(declared, "..."), sig.Params[:sig.Fixed]
	}
	prototype := fmt.Sprintf("%s callee%d(%s)", values[0].name, id, strings.Join(declared, ", "))
	for _, v := range values {
		v.signature = prototype
		s.values = append(s.values, v)
	}

	// Comparing an integer shows whether it was extended as gcc assumes.
	receive := func(v abiValue, name string) {
		if fmt.Fprintf(&s.c, "  __builtin_memcpy(&%s, &%s, sizeof %[2]s);\n", v.lvalue(1), name); v.param.Type.IsInt() {
			fmt.Fprintf(&s.c, "  if (%s != %s) ++%s;\n", name, v.lvalue(0), v.lvalue(1))
		}
	}
	fmt.Fprintf(&s.c, "%s {\n", prototype)
	for i, v := range values[1:] {
		if i == len(own.Params) {
			fmt.Fprintf(&s.c, "  __builtin_va_list list;\n  __builtin_va_start(list, a%d);\n", i)
		}
		if i >= len(own.Params) {
			fmt.Fprintf(&s.c, "  %s a%d = __builtin_va_arg(list, %[1]s);\n", v.name, i+1)
		}
		receive(v, fmt.Sprint("a", i+1))
	}
	fmt.Fprintf(&s.c, "  return %s;\n}\nvoid caller%d(typeof(callee%[2]d) *f) {\n", values[0].lvalue(0), id)
	fmt.Fprintf(&s.c, "  %s result = f(%s);\n", values[0].name, strings.Join(arguments, ", "))
	receive(values[0], "result")
	s.c.WriteString("}\n")

	s.call(sig, s.module.Declare(fmt.Sprint("callee", id)), values)
	s.entry.Call(signature(ir.Void, ir.Ptr), s.entry.Addr(s.module.Declare(fmt.Sprint("caller", id))), s.entry.Addr(s.define(&own, values)))
}

func input(b *ir.Builder, v abiValue) *ir.Value {
	if v.param.Shape != nil {
		return b.Int(ir.Ptr, v.address(0))
	}
	return b.Load(v.param.Type, b.Int(ir.Ptr, v.address(0)))
}

func (s *abiSuite) call(sig *ir.Signature, callee *ir.Symbol, values []abiValue) {
	b, out := s.entry, s.entry.Int(ir.Ptr, values[0].address(2))
	args := []*ir.Value{out}[:sig.Hidden()]
	for _, v := range values[1:] {
		args = append(args, input(b, v))
	}
	if result := b.Call(sig, b.Addr(callee), args...); sig.Result.Shape == nil {
		b.Store(out, result)
	}
}

func (s *abiSuite) define(sig *ir.Signature, values []abiValue) *ir.Symbol {
	f := s.module.NewFunc(s.module.UniqueName("callee"), ir.Exported, sig)
	b, params := ir.NewBuilder(f), f.Params[sig.Hidden():]
	list := b.Slot(32, 8)
	if sig.Variadic {
		b.Emit(ir.OpVaStart, ir.Void, list)
	}
	for i, v := range values[1:] {
		switch out := b.Int(ir.Ptr, v.address(2)); {
		case i < len(params) && v.param.Shape != nil:
			b.Memcpy(out, params[i], b.Int(ir.I64, v.shape.Size))
		case i < len(params):
			b.Store(out, params[i])
		case v.param.Shape != nil:
			b.VaArgAggregate(v.param.Shape, list, out)
		default:
			b.Store(out, b.VaArg(v.param.Type, list))
		}
	}
	result := input(b, values[0])
	if sig.Result.Shape != nil {
		b.Memcpy(f.Params[0], result, b.Int(ir.I64, values[0].shape.Size))
		result = nil
	}
	b.Return(result)
	return f.Sym
}

func TestRandomSignaturesMatchGCC(t *testing.T) {
	onEachCPU(t, func(t *testing.T, p platform) {
		s := &abiSuite{r: rand.New(rand.NewPCG(3, 4)), cpu: p.CPU}
		s.entry = ir.NewBuilder(s.module.NewFunc("entry", ir.Exported, signature(ir.Void, ir.Ptr)))
		for id := range 80 {
			s.addSignature(id)
		}
		s.entry.Return(nil)
		initial := make([]byte, s.size)
		rand.NewChaCha8([32]byte{}).Read(initial)
		got := p.driver(t, "gcc -Og", "driver.c", s.c.String()).run(t, p.generate(t, &s.module), s.entry.Func.Sym, initial)
		for _, v := range s.values {
			for i, receiver := range []string{"C", "the IR"} {
				for _, leaf := range v.shape.Leaves {
					if leaf.Class == abi.X87 {
						leaf.Size = 10
					}
					sent := got[v.at+leaf.Offset:]
					if received := sent[int64(i+1)*v.shape.Size:]; !bytes.Equal(sent[:leaf.Size], received[:leaf.Size]) {
						t.Errorf("%s: %s received a wrong %s %+v", v.signature, receiver, v.name, v.shape)
						break
					}
				}
			}
		}
	})
}
