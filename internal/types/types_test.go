package types

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/testenv"
)

func TestDeclare(t *testing.T) {
	char := AMD64.Char
	unary := &Func{Result: Int, Params: []Type{Int}}
	node := &Record{Name: "node", Scope: "app"}
	for _, tc := range []struct {
		t          Type
		name, want string
	}{
		{PointerTo(Qualify(char, Const)), "", "const char *"},
		{Qualify(PointerTo(char), Const), "p", "char *const p"},
		{PointerTo(Qualify(PointerTo(char), Const)), "", "char *const *"},
		{ArrayOf(ArrayOf(Int, 3), 2), "", "int[2][3]"},
		{ArrayOf(PointerTo(char), 4), "argv", "char *argv[4]"},
		{PointerTo(ArrayOf(Int, 3)), "", "int (*)[3]"},
		{Qualify(ArrayOf(Int, UnknownLen), Const), "a", "const int a[]"},
		{PointerTo(unary), "", "int (*)(int)"},
		{&Func{Result: PointerTo(unary), Params: []Type{Double}, Variadic: true}, "f", "int (*f(double, ...))(int)"},
		{&Reference{Elem: node, RValue: true}, "", "app::node &&"},
		{&MemberPointer{Class: node, Elem: &Func{Result: Void, Quals: Const}}, "", "void (app::node::*)() const"},
		{&Typedef{Name: "string", Scope: "std::__cxx11", Type: node}, "", "std::string"},
		{&Record{Scope: "std", Name: "map<int, std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >, std::less<int>, std::allocator<X> >"}, "", "std::map<int, std::string>"},
		{&Record{Scope: "std", Name: "set<int, std::less<void>, std::allocator<int> >"}, "", "std::set<int, std::less<void>>"},
		{&Record{Scope: "std", Name: "function<int (const std::vector<int, std::allocator<int> > &, int)>"}, "", "std::function<int (const std::vector<int> &, int)>"},
	} {
		if got := Declare(tc.t, tc.name); got != tc.want {
			t.Errorf("got %q, want %q", got, tc.want)
		}
	}
}

func TestIdentical(t *testing.T) {
	record := func(language Language, field Type) *Record {
		r := &Record{Name: "item", Language: language}
		r.Define(AMD64.Layout([]Member{{Name: "x", Type: field}}, LayoutOptions{}))
		return r
	}
	for i, tc := range []struct {
		a, b Type
		want bool
	}{
		{&Typedef{Name: "word", Type: Int}, Int, true},
		{Long, LongLong, false},
		{Qualify(Int, Const), Int, false},
		{&Qualified{Quals: Const, Type: ArrayOf(Int, 2)}, ArrayOf(Qualify(Int, Const), 2), true},
		{&Func{Result: Int, Params: []Type{Qualify(Int, Const)}}, &Func{Result: Int, Params: []Type{Int}}, true},
		{record(LangC, Int), record(LangC, Int), true},
		{record(LangC, Int), record(LangC, Float), false},
		{record(LangC, Int), &Record{Name: "item"}, true},
	} {
		if got := Identical(tc.a, tc.b); got != tc.want {
			t.Errorf("case %d: Identical(%s, %s) = %v", i, tc.a, tc.b, got)
		}
	}
}

// TestLayoutMatchesGCC has each CPU's compiler assert the sizes and offsets that Layout gives.
func TestLayoutMatchesGCC(t *testing.T) {
	for compiler, model := range map[string]*Model{"gcc": AMD64, "aarch64-linux-gnu-gcc": ARM64, "riscv64-linux-gnu-gcc": RISCV64} {
		random := rand.New(rand.NewPCG(1, 2))
		var source strings.Builder
		for i := range 400 {
			writeRandomRecord(&source, random, model, fmt.Sprint("r", i))
		}
		testenv.Run(t, "", compiler, "-fsyntax-only", "-w", testenv.WriteFile(t, "layout.c", source.String()))
	}
}

func writeRandomRecord(w *strings.Builder, random *rand.Rand, model *Model, name string) {
	integers := []*Basic{UChar, Short, UInt, Long}
	others := []Type{Double, model.LongDouble, ArrayOf(Short, 3), PointerTo(Void)}
	opts := LayoutOptions{Tag: []Tag{Struct, Struct, Union}[random.IntN(3)], Packed: random.IntN(4) == 0}
	members := []Member{{Name: "first", Type: UChar}}
	for k := range random.IntN(7) {
		integer := integers[random.IntN(len(integers))]
		m := Member{Name: fmt.Sprint("m", k), Type: integer}
		switch random.IntN(4) {
		case 0:
			m.Type = others[random.IntN(len(others))]
		case 1, 2:
			m.IsBitField, m.BitSize = true, random.Int64N(8*integer.Size+1)
			if m.BitSize == 0 || random.IntN(5) == 0 {
				m.Name = ""
			}
		}
		members = append(members, m)
	}
	tag := opts.Tag.String() + " " + name
	fmt.Fprintf(w, "%s {", tag)
	for _, m := range members {
		if fmt.Fprint(w, Declare(m.Type, m.Name)); m.IsBitField {
			fmt.Fprint(w, ":", m.BitSize)
		}
		w.WriteString("; ")
	}
	if w.WriteString("}"); opts.Packed {
		w.WriteString(" __attribute__((packed))")
	}
	body := model.Layout(members, opts)
	fmt.Fprintf(w, "; _Static_assert(sizeof(%s) == %d && _Alignof(%[1]s) == %[3]d", tag, body.Size, body.Align)
	for _, f := range body.Fields {
		if f.BitSize == 0 {
			fmt.Fprintf(w, " && __builtin_offsetof(%s, %s) == %d", tag, f.Name, f.Offset)
		}
	}
	w.WriteString(", \"\");\n")
}

func TestRecordThatHoldsItself(t *testing.T) {
	r := &Record{Name: "loop"}
	r.Define(&Body{Size: 8, Fields: []Field{{Name: "a", Type: r}, {Name: "b", Type: r}}})
	if shape := ShapeOf(r); shape.Size != 8 || shape.Align != 1 {
		t.Errorf("got %+v", shape)
	}
}
