package ir

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

// script spells a function @f(i64 %p) on one line, with | between instructions.
func script(result, body string) string {
	return "exported func " + result + " @f(i64 %p) {\n" + strings.NewReplacer(": ", ":\n", "|", "\n").Replace(body) + "\n}\n"
}

// ram is a target whose memory starts at address 0x1000.
type ram []byte

func (m ram) at(addr uint64, n int) ([]byte, error) {
	if addr < 0x1000 || addr-0x1000+uint64(n) > uint64(len(m)) {
		return nil, fmt.Errorf("nothing at %#x", addr)
	}
	return m[addr-0x1000:], nil
}

func (m ram) ReadMemory(p []byte, addr uint64) (int, error) {
	from, err := m.at(addr, len(p))
	return copy(p, from), err
}

func (m ram) WriteMemory(p []byte, addr uint64) error {
	to, err := m.at(addr, len(p))
	copy(to, p)
	return err
}

const helpers = `
private data @self size 16 align 8 "*" [8 @self 0]
private func i64 @sum(i32 %n, ...) {
  %list = slot 24 align 8
  %pair = slot 16 align 8
a:
  vastart %list
  %x = vaarg i64 %list
  vaarg {size 8 align 8} %list, %pair
  %y = load i64 %pair
  %r = add i64 %x, %y
  return i64 %r
}
private func void @clear({size 8 align 8} %own) {
a:
  store i64 %own, 0
  return
}
`

func TestInterpret(t *testing.T) {
	for _, tc := range []struct{ result, body, want string }{
		{"i8", "a: %x = sdiv i8 -128, -1|return i8 %x", "-128"},
		{"i32", "a: %x = srem i32 -7, 2|return i32 %x", "-1"},
		{"i32", "a: %x = shl i32 1, 33|return i32 %x", "2"},
		{"i16", "a: %x = ctz i16 0|%y = bswap i16 %x|return i16 %y", "4096"},
		{"i64", "a: %x = smulhi i64 -2, 0x7fffffffffffffff|return i64 %x", "-1"},
		{"i128", "a: %x = mul i128 0xffffffffffffffff, -1000|%y = sdiv i128 %x, 7|return i128 %y", "-2635249153387078802142"},
		{"f32", "a: %x = uitof f32 i64:0x8000008000000001|return f32 %x", "9.223373e+18"},
		{"i64", "a: %x = ftoui i64 f64:1.8e19|%y = udiv i64 %x, 1000|return i64 %y", "18000000000000000"},
		{"i64", "a: %x = sitof f80 i64:-9223372036854775807|%y = fadd f80 %x, 1|%z = ftosi i64 %y|return i64 %z", "-9223372036854775806"},
		{"i8", "a: %n = fdiv f128 0, 0|%c = cmp fge f128 %n, %n|%x = zext i8 %c|return i8 %x", "0"},
		{"i32", "a: jump b|b: %x = phi i32 [a 1], [b %y]|%y = phi i32 [a 2], [b %x]|%c = cmp eq i32 %x, 1|branch %c, b, c|c: return i32 %y", "1"},
		{"i32", "a: %q = add i64 %p, 1|memmove %q, %p, 3|%x = load i32 %p|return i32 %x", "50462977"},
		{"i8", "a: %x = atomicrmw add i8 %p, 4|%y = cmpxchg i8 %p, 5, 9|%z = load i8 %p|return i8 %z", "9"},
		{"i8", "a: %a = add i64 @self, 8|%q = load i64 %a|%x = load i8 %q|return i8 %x", "42"},
		{"i8", "a: call void @clear({size 8 align 8} %p)|%x = load i8 %p|return i8 %x", "1"},
		{"i64", "a: %x = call i64 @sum(i32 2, ..., i64 -0x04030200, {size 8 align 8} %p)|return i64 %x", "1"},
		{"i32", "a: %x = urem i32 1, 0|return i32 %x", "division by zero"},
		{"i32", "a: %x = load i32 8|return i32 %x", "nothing at 0x8"},
		{"i32", "%s = slot 2 align 2|a: %x = load i32 %s|return i32 %x", "cannot read outside the expression's own variables"},
		{"void", `a: fail "index %d is not below %u (100%)" -1, -1`, "index -1 is not below 18446744073709551615 (100%)"},
		{"void", "a: jump b|b: jump b", ErrBudget.Error()},
		{"void", "a: call void @f(i64 0)|return", ErrStack.Error()},
		{"void", "a: %x = alloca i64 0x20000000 align 1|return", ErrStack.Error()},
		{"void", "a: %x = alloca i64 0x10000000000 align 1|return", "an array of 1099511627776 bytes does not fit on the stack: the limit is 1 GiB"},
		{"void", "a: call void @puts()|return", "the interpreter cannot call puts, which is code in the program"},
	} {
		f := mustParse(t, helpers+script(tc.result, tc.body)).Lookup("f").Func
		in := Interp{Memory: ram{1, 2, 3, 4, 0, 0, 0, 0}, Budget: 100_000}
		result, err := in.Call(t.Context(), f, Bits{Lo: 0x1000})
		got := fmt.Sprint(err)
		if err == nil {
			got = constText(f.Sig.Result.Type, result)
		}
		if got != tc.want {
			t.Errorf("%s\n got %s, want %s", tc.body, got, tc.want)
		}
	}
}

// cancelOnRead is a target that cancels the run when it is read.
type cancelOnRead struct {
	ram
	cancel func()
}

func (m cancelOnRead) ReadMemory(p []byte, _ uint64) (int, error) {
	m.cancel()
	return len(p), nil
}

func TestInterpretCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	in := Interp{Memory: cancelOnRead{cancel: cancel}}
	f := mustParse(t, script("void", "a: %x = load i8 %p|jump b|b: jump b")).Lookup("f").Func
	if _, err := in.Call(ctx, f, Bits{}); !errors.Is(err, context.Canceled) {
		t.Errorf("an endless loop ended with %v", err)
	}
}

func TestEffects(t *testing.T) {
	for body, want := range map[string]Effects{
		"%s = slot 8 align 8|a: %q = add i64 %s, 4|%x = load i32 %p|store i32 %q, %x|return": {},
		"a: branch 1, b, c|b: jump c|c: return":                                              {},
		"a: memcpy @data, %p, 8|return":                                                      {},
		"a: memcpy %p, @data, 8|return":                                                      {Stores: true},
		"a: store i8 @program, 1|return":                                                     {Stores: true},
		"%s = slot 8 align 8|a: %q = add i64 4, %s|store i64 %p, %q|return":                  {Stores: true, Leaks: true},
		"a: %x = atomicrmw add i8 %p, 1|return":                                              {Stores: true, Atomic: true},
		"a: jump b|b: jump b":                                                                {Loops: true},
		"a: call void @f(i64 0)|return":                                                      {Loops: true},
		"a: call void @puts(i64 @data)|return":                                               {Calls: true, Leaks: true},
	} {
		if got := mustParse(t, "private data @data size 8 align 8\n"+script("void", body)).Effects(); got != want {
			t.Errorf("%s: %+v, want %+v", body, got, want)
		}
	}
}

// BenchmarkTinyExpression builds and interprets x + 1.
func BenchmarkTinyExpression(b *testing.B) {
	memory, sig := Memory(ram{1, 0, 0, 0}), &Signature{Result: Param{Type: I32}}
	b.ReportAllocs()
	for b.Loop() {
		var m Module
		build := NewBuilder(m.NewFunc("f", Exported, sig))
		build.Return(build.Binary(OpAdd, build.Load(I32, build.Int(Ptr, 0x1000)), build.Int(I32, 1)))
		in := Interp{Memory: memory}
		if x, err := in.Call(b.Context(), build.Func); x.Lo != 2 || m.Effects().Stores {
			b.Fatal(x, err)
		}
	}
}
