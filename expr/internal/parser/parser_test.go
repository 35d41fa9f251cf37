package parser

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
)

// classify stands for a program's debug information.
func classify(n *syntax.Name) syntax.NameKind {
	switch n.Ident {
	case "T", "type":
		return syntax.TypeNameKind
	case "Box":
		return syntax.TypeTemplateName
	case "cube":
		return syntax.ValueTemplateName
	case "ns":
		return syntax.NamespaceName
	case "a", "b", "c", "f", "p":
		return syntax.ValueName
	}
	return syntax.UnknownName
}

func scan(text string, dialect token.Dialect) []token.Token {
	return token.Scan(&token.File{Text: text}, dialect)
}

// outline shows the shape of a tree: each node's type, then its names, operators and children.
func outline(v reflect.Value) string {
	switch x := v.Interface().(type) {
	case *syntax.Name:
		if x != nil && x.IsPlain() {
			return x.Ident
		}
	case *syntax.IntLit:
		return fmt.Sprint(x.Value)
	case *syntax.ExprStmt:
		return outline(reflect.ValueOf(x.X))
	case *syntax.Basic:
		return "basic"
	case token.Pos:
		return ""
	case token.Kind:
		if x != token.EOF {
			return x.String()
		}
	case string:
		return x
	}
	var parts []string
	switch v.Kind() {
	case reflect.Interface:
		if !v.IsNil() {
			return outline(v.Elem())
		}
	case reflect.Pointer:
		if !v.IsNil() {
			return v.Elem().Type().Name() + "(" + outline(v.Elem()) + ")"
		}
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, outline(v.Index(i)))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			parts = append(parts, outline(v.Field(i)))
		}
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

func TestBody(t *testing.T) {
	const c, cxx = token.C, token.CXX
	for _, tc := range []struct {
		dialect    token.Dialect
		text, want string
	}{
		{c, "a - b - c * 2", "Binary(- Binary(- a b) Binary(* c 2))"},
		{c, "a = b += c ?: 1", "Assign(= a Assign(+= b Cond(c 1)))"},
		{c, "*p@a+1", "Binary(@ Unary(* p) Binary(+ a 1))"},
		{c, "T * a; b * a", "Declaration(T Item(a Pointer())) Binary(* b a)"},
		{c, "int T; T * a", "Declaration(basic Item(T)) Binary(* T a)"},
		{c, "{ int T; } T * a", "Block(Declaration(basic Item(T))) Declaration(T Item(a Pointer()))"},
		{c, "(T)-a, (b)-a", "Binary(, Cast(TypeName(T) Unary(- a)) Binary(- Paren(b) a))"},
		{c, "int (*x[3])(T)", "Declaration(basic Item(x Func(Param(T)) Pointer() Array(3)))"},
		{c, "sizeof (T){1}.x", "Sizeof(Member(CompoundLit(TypeName(T) InitList(1)) x))"},
		{c, "(missing *)p", "Cast(TypeName(missing Pointer()) p)"},
		{c, "class + new", "Binary(+ class new)"},
		{c, "int x[] = {[1 ... 2].y = 3}", "Declaration(basic Item(x Array() InitList(1 2 y 3)))"},
		{c, "offsetof(T, x[1].y)", "Offsetof(TypeName(T) x 1 y)"},
		{c, `"a\x62" "\143"`, "StringLit(abc)"},
		{cxx, "T(1).x", "Member(Construct(TypeName(T) 1) x)"},
		{cxx, "T x(a), y(T)", "Declaration(T Item(x a) Item(y Func(Param(T))))"},
		{cxx, "T (*x)(int)", "Declaration(T Item(x Func(Param(basic)) Pointer()))"},
		{cxx, "(int(a) + 1)", "Paren(Binary(+ Construct(TypeName(basic) a) 1))"},
		{cxx, "cube<2>(a) < b", "Binary(< Call(Name(cube 2) a) b)"},
		{cxx, "p->as<T>()", "Call(Member(p Name(as TypeName(T))))"},
		{cxx, "f(p->x < b, c > a)", "Call(f Binary(< Member(p x) b) Binary(> c a))"},
		{cxx, "Box<Box<T>>::type x", "Declaration(Name(type Name(Box TypeName(Name(Box TypeName(T))))) Item(x))"},
		{cxx, "Box<T(int), (a > b)> x", "Declaration(Name(Box TypeName(T Func(Param(basic))) Paren(Binary(> a b))) Item(x))"},
		{cxx, "int T::*m = &T::x; a.*m", "Declaration(basic Item(m Pointer(T) Unary(& Name(x T)))) Binary(.* a m)"},
		{cxx, "for (auto &[k, v] : a) k;", "RangeFor(Declaration(Auto() Item(Reference() k v)) a k)"},
		{cxx, "if (T x = a; int y = x) y;", "If(Declaration(T Item(x a)) Declaration(basic Item(y x)) y y)"},
		{cxx, "[&, k = 1](auto v) mutable -> T { return v; }(2)", "Call(Lambda(& k 1 Func(Param(Auto() v) TypeName(T)) Block(Return(v))) 2)"},
		{cxx, "delete[] new (p) T *[a]{}", "Delete(New(p TypeName(T Pointer() Array(a)) InitList()))"},
		{cxx, "try { throw a; } catch (T &e) {} catch (...) {}", "Try(Block(Throw(a)) Handler(Param(T e Reference()) Block()) Handler(Block()))"},
		{cxx, "(a + ... + 0), (... && b)", "Binary(, Fold(+ a 0) Fold(&& b))"},
		{cxx, "a.operator[](1), p->~T()", "Binary(, Call(Member(a operator[]) 1) Call(Member(p ~T)))"},
	} {
		body, err := Body(scan(tc.text, tc.dialect), tc.dialect, classify)
		if err != nil {
			t.Errorf("%s: %v", tc.text, err)
		} else if got := outline(reflect.ValueOf(body.Stmts)); got != tc.want {
			t.Errorf("%s\n got %s\nwant %s", tc.text, got, tc.want)
		}
	}
}

func TestFile(t *testing.T) {
	for _, tc := range []struct {
		dialect    token.Dialect
		text, want string
	}{
		{token.C, "old(x, y) char *y; { return x; }", "FuncDef(basic old Func(Param(basic x) Param(basic y Pointer())) Block(Return(x)))"},
		{token.C, "struct s { int : 0, x : 3; } __attribute__((packed))", "Declaration(Record(s Declaration(basic Item(0) Item(x 3)) packed))"},
		{token.CXX, "struct S : T { S(int n) : x{n}, T(1) { U *u; } ~S() = default; operator bool() const; using U = int; }",
			"Declaration(Record(S T FuncDef(S Func(Param(basic n)) x InitList(n) T 1 Block(Declaration(U Item(u Pointer())))) FuncDef(~S Func()) " +
				"Declaration(Item(Name(operator TypeName(basic)) Func())) Declaration(basic Item(U))))"},
		{token.CXX, "template <int N> struct F { enum { v = N * F<N - 1>::v }; }; template <> struct F<0> {};",
			"Template(TemplateParam(N Param(basic N)) Declaration(Record(F Declaration(Enum(v Binary(* N Name(v Name(F Binary(- N 1)))))))))" +
				" Template(Declaration(Record(Name(F 0))))"},
		{token.CXX, "template <class... A> int g(A &&...x) { return g<A...>(x...); }",
			"Template(TemplateParam(A) FuncDef(basic g Func(Param(A x Reference())) Block(Return(Call(Name(g TypeName(A)) PackExpansion(x))))))"},
		{token.CXX, "namespace n::m { struct S; } n::m::S::S() {}", "Namespace(n Namespace(m Declaration(Record(S)))) FuncDef(Name(S Name(S Name(m n))) Func() Block())"},
	} {
		decls, err := File(scan(tc.text, tc.dialect), tc.dialect, classify)
		if err != nil {
			t.Errorf("%s: %v", tc.text, err)
		} else if got := outline(reflect.ValueOf(decls)); got != tc.want {
			t.Errorf("%s\n got %s\nwant %s", tc.text, got, tc.want)
		}
	}
}

func TestFunctionsAt(t *testing.T) {
	const line = "int twice() { return size() * 2; } EXPORT int size() const noexcept { return a; } int size() { return b; }"
	defs, err := FunctionsAt(scan(line, token.CXX), token.CXX, 1, "size", classify)
	if err != nil || len(defs) != 2 {
		t.Fatalf("got %d definitions, %v", len(defs), err)
	}
	if got := outline(reflect.ValueOf(defs[0])); got != "FuncDef(size Func() Block(Return(a)))" {
		t.Errorf("got %s", got)
	}
}

func TestLambdaAt(t *testing.T) {
	const line = "auto f = [&](int i) { return a[i]; };"
	if LambdaAt(scan(line, token.CXX), 1, classify) == nil {
		t.Error("the lambda was not found")
	}
	if LambdaAt(scan(line+line, token.CXX), 1, classify) != nil {
		t.Error("one of two lambdas on a line was picked")
	}
}

func TestErrors(t *testing.T) {
	for _, tc := range []struct{ text, want string }{
		{"a +", "expected an expression at the end of the input\n    a +\n       ^"},
		{"a;\n\tf(é b)", "expected ')' before 'b'\n     f(é b)\n         ^"},
		{`"open`, "missing closing quote"},
		{"a /* b", "unterminated comment"},
		{"09", "invalid digit"},
		{"99999999999999999999", "does not fit"},
		{"1e+", "exponent has no digits"},
		{"'word!'", "double quotes"},
		{"long char x", "do not go together"},
		{"int g() { return 1; }", "--top-level"},
		{strings.Repeat("(", 200_000), "nested too deeply"},
		{strings.Repeat("{", 200_000), "nested too deeply"},
		{strings.Repeat("!", 200_000), "nested too deeply"},
		{strings.Repeat("a=", 200_000), "nested too deeply"},
		{"int" + strings.Repeat("*", 200_000) + "x", "nested too deeply"},
		{strings.Repeat("a+", 200_000), "too many operators"},
	} {
		for _, dialect := range []token.Dialect{token.C, token.CXX} {
			if _, err := Body(scan(tc.text, dialect), dialect, classify); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("%.30q: error %.300v, want %q", tc.text, err, tc.want)
			}
		}
	}
}

func TestAmbiguityIsBounded(t *testing.T) {
	for _, open := range []string{"Box<", "p->x<(", "Box<T(", "(T(", "x<decltype("} {
		text := strings.Repeat(open, 60) + "1" + strings.Repeat(">", 60)
		if _, err := Body(scan(text+"+", token.CXX), token.CXX, classify); err == nil {
			t.Errorf("%q parsed", text)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("for (int i = 0; i < a; i++) b += ((T *)p)[i].x ? 'a' : 1.5f; b")
	f.Add("template <class U, int... N> struct S : Box<U> { S() : x(1) {} auto g() { return [=](U u) { return (N + ...); }; } };")
	f.Add(`enum class E : int { x }; namespace n { using A = int (T::*)() const; } extern "C" int g(a) asm("h");`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, dialect := range []token.Dialect{token.C, token.CXX} {
			body, err := Body(scan(text, dialect), dialect, classify)
			if (body == nil) == (err == nil) {
				t.Errorf("got %v and %v", body, err)
			}
			if _, err := File(scan(text, dialect), dialect, classify); err != nil && err.Error() == "" {
				t.Error("an error has no message")
			}
		}
	})
}
