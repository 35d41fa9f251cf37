package expr

import (
	"strings"
	"testing"
	"time"

	"github.com/dbg/dbg/internal/testenv"
)

// FuzzEvaluate takes text through every stage, with no process. Any text may fail; none may panic or hang.
func FuzzEvaluate(f *testing.F) {
	for _, text := range []string{
		"int s = 0; for (int i = 0; i < 4; i++) s += table[i] << (i & 1); s ? s : -1.5L",
		"struct q { int a : 3; long b[2]; } x = {.b[1] = 2}, *p = &x; switch (p->a) { case 0 ... 2: goto l; default: l: ; } *p->b@2",
		"_Complex double z = 1 + 2i; _Generic(z, float: 1, default: ({ typeof(z) w[table[0]]; sizeof w; })) + (__int128)__real__ z",
		"template <class T, int... N> struct S : Box { T v; S(T t) : v(t) {} auto f() const { return (v + ... + N); } };",
		"auto f = [&, k = 2](auto x) mutable { return x * k++ + box.size(); }; for (auto &[a, b] : pairs) f(a); try { throw f(1); } catch (int &) {}",
		`names["a"] + (text == "x") + *(text.begin() + 1) + std::get<0>(pairs[1]) + (new Box[2])->*&Box::n + dynamic_cast<Box &>(box).n`,
	} {
		f.Add(text)
	}
	s := open(f, testenv.Build(f, "g++ -g", "fuzzed.cpp", `
		#include <map>
		#include <string>
		struct Box { int n = 1; virtual int size() const { return n; } } box;
		int table[4] = {1, 2, 3, 4};
		std::pair<int, char> pairs[2];
		std::map<std::string, int> names;
		std::string text;
		int main() {}`))
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "include") {
			return // it would read this machine's files
		}
		for _, language := range []string{"c", "c++"} {
			e, opts := New(s.program), Options{Language: language, Timeout: 50 * time.Millisecond}
			for _, topLevel := range []bool{false, true} {
				src := Source{Text: text, TopLevel: topLevel}
				if _, err := e.Emit(t.Context(), nil, src, StageIR, opts); err != nil {
					continue
				}
				if _, err := e.Emit(t.Context(), nil, src, StageAsm, opts); err != nil && strings.Contains(err.Error(), "internal") {
					t.Errorf("%s compiles to IR, but no further: %v", text, err)
				}
			}
			if v, err := e.Evaluate(t.Context(), nil, text, opts); err == nil && v.Type != nil {
				_, _ = e.Record(v)
			}
		}
	})
}
