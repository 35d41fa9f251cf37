package names

import (
	"slices"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for _, want := range [][]string{
		{"f"},
		{"std", "map<a::b, c<d::e>>", "at(a::b const&)"},
		{Anonymous, "T", "operator<"},
		{"T", "operator<< <a::b>"},
		{"T", "operator->"},
		{"T", "operator a::b"},
		{"T", "operator()(int)", "Local"},
		{"core", "<fn() -> a::B as c::D>", "{impl#0}", "call"},
	} {
		if got := Split(strings.Join(want, "::")); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestBaseAndParams(t *testing.T) {
	for _, tc := range []struct{ name, base, params string }{
		{"vector<int>", "vector", ""},
		{"call<void (*)(int)>(int) const &", "call", "(int) const &"},
		{"name[abi:cxx11]()", "name", "()"},
		{"operator<", "operator<", ""},
		{"operator<< <char>(int)", "operator<<", "(int)"},
		{"operator==<int>", "operator==", ""},
		{"operator()", "operator()", ""},
		{"operator()<int>(int)", "operator()", "(int)"},
		{"operator new[]", "operator new[]", ""},
		{"operator Box<int>", "operator Box<int>", ""},
		{"operators<int>", "operators", ""},
		{"main.(*T).Method", "main.(*T).Method", ""},
	} {
		if bare, params := CutParams(tc.name); Base(bare) != tc.base || params != tc.params {
			t.Errorf("%s: got %q and %q", tc.name, Base(bare), params)
		}
	}
}

func TestSame(t *testing.T) {
	for _, tc := range []struct {
		a, b string
		want bool
	}{
		{"A<long unsigned int, 3>", "A<unsigned long,3UL>", true},
		{"A<unsigned>", "A<unsigned int>", true},
		{"A<long>", "A<long long>", false},
		{"A<char>", "A<signed char>", false},
		{"A<const char *>", "A<char const*>", true},
		{"A<const char *>", "A<char *const>", false},
		{"(const B<int> &)", "(B<int> const&)", true},
		{"A<(char)120, (short)-3>", "A<'x', -3>", true},
		{"A<'X'>", "A<88>", true},
		{"A<'x'>", "A<'y'>", false},
		{"(void)", "()", true},
		{"vector<int>", "vector<int, std::allocator<int> >", true},
		{"vector<int>", "vector<int, pool<int> >", false},
		{"set<int>", "set<int, std::less<void>, std::allocator<int>>", false},
		{"A<std::string>", "A<std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> > >", true},
		{"A<(anonymous namespace)::B>", "A<B>", true},
	} {
		if Same(tc.a, tc.b) != tc.want {
			t.Errorf("%q and %q: want %v", canonical(tc.a), canonical(tc.b), tc.want)
		}
	}
}

func FuzzNames(f *testing.F) {
	f.Add("a::b<const c, std::less<d>>::operator<<(int) const")
	f.Fuzz(func(t *testing.T, name string) {
		if parts := Split(name); strings.Join(parts, "::") != name {
			t.Errorf("%q was split into %q", name, parts)
		}
		if bare, _ := CutParams(name); !strings.HasPrefix(name, Base(bare)) {
			t.Errorf("%q has the base %q", name, Base(bare))
		}
		canonical(name)
	})
}
