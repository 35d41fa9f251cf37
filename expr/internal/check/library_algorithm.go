package check

import (
	"fmt"

	"github.com/dbg/dbg/expr/internal/parser"
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
)

// algorithms are the templates of namespace std that accessors and
// conditions use most. The library's own are beyond the dialect.
var algorithms = map[string]string{
	"find":     `template <class I, class T> I find(I at, I end, const T &value) { while (at != end && !(*at == value)) ++at; return at; }`,
	"find_if":  `template <class I, class F> I find_if(I at, I end, F test) { while (at != end && !test(*at)) ++at; return at; }`,
	"count":    `template <class I, class T> long count(I at, I end, const T &value) { long n = 0; for (; at != end; ++at) if (*at == value) n++; return n; }`,
	"count_if": `template <class I, class F> long count_if(I at, I end, F test) { long n = 0; for (; at != end; ++at) if (test(*at)) n++; return n; }`,
	"any_of":   `template <class I, class F> bool any_of(I at, I end, F test) { for (; at != end; ++at) if (test(*at)) return true; return false; }`,
	"all_of":   `template <class I, class F> bool all_of(I at, I end, F test) { for (; at != end; ++at) if (!test(*at)) return false; return true; }`,
	"none_of":  `template <class I, class F> bool none_of(I at, I end, F test) { for (; at != end; ++at) if (test(*at)) return false; return true; }`,
	"for_each": `template <class I, class F> F for_each(I at, I end, F visit) { for (; at != end; ++at) visit(*at); return visit; }`,
	"accumulate": `
		template <class I, class T> T accumulate(I at, I end, T sum) { for (; at != end; ++at) sum = sum + *at; return sum; }
		template <class I, class T, class F> T accumulate(I at, I end, T sum, F add) { for (; at != end; ++at) sum = add(sum, *at); return sum; }`,
	"min_element": `
		template <class I> I min_element(I at, I end) { I best = at; for (; at != end; ++at) if (*at < *best) best = at; return best; }
		template <class I, class F> I min_element(I at, I end, F less) { I best = at; for (; at != end; ++at) if (less(*at, *best)) best = at; return best; }`,
	"max_element": `
		template <class I> I max_element(I at, I end) { I best = at; for (; at != end; ++at) if (*best < *at) best = at; return best; }
		template <class I, class F> I max_element(I at, I end, F less) { I best = at; for (; at != end; ++at) if (less(*best, *at)) best = at; return best; }`,
	"clamp": `template <class T> T clamp(const T &value, const T &low, const T &high) { return value < low ? low : high < value ? high : value; }`,
	"tie": `
		template <class... T> struct tied {
			bool operator==(const tied &) const { return true; }
			bool operator<(const tied &) const { return false; }
		};
		template <class H, class... T> struct tied<H, T...> {
			const H &head;
			tied<T...> tail;
			tied(const H &head, const T &...tail) : head(head), tail(tail...) {}
			bool operator==(const tied &o) const { return head == o.head && tail == o.tail; }
			bool operator<(const tied &o) const { return head < o.head || !(o.head < head) && tail < o.tail; }
			bool operator>(const tied &o) const { return o < *this; }
			bool operator<=(const tied &o) const { return !(o < *this); }
			bool operator>=(const tied &o) const { return !(*this < o); }
		};
		template <class... T> tied<T...> tie(const T &...parts) { return tied<T...>(parts...); }`,
	"numeric_limits": `
		template <class T> struct numeric_limits {
			static constexpr T max() { return T(-1) > 0 ? T(-1) : T((T(1) << (8 * sizeof(T) - 2)) - 1) * 2 + 1; }
			static constexpr T min() { return T(-1) > 0 ? 0 : ~max(); }
			static constexpr T lowest() { return min(); }
		};
		template <> struct numeric_limits<float> {
			static constexpr float max() { return 0x1.fffffep127f; }
			static constexpr float min() { return 0x1p-126f; }
			static constexpr float lowest() { return -max(); }
			static constexpr float epsilon() { return 0x1p-23f; }
			static constexpr float infinity() { return max() * 2; }
		};
		template <> struct numeric_limits<double> {
			static constexpr double max() { return 0x1.fffffffffffffp1023; }
			static constexpr double min() { return 0x1p-1022; }
			static constexpr double lowest() { return -max(); }
			static constexpr double epsilon() { return 0x1p-52; }
			static constexpr double infinity() { return max() * 2; }
		};`,
	"swap": `template <class T> void swap(T &a, T &b) { T kept = (T &&)a; a = (T &&)b; b = (T &&)kept; }`,
}

// algorithm returns the templates of that name, or nil.
func (c *Checker) algorithm(name string) entity {
	text, ok := algorithms[name]
	if !ok {
		return nil
	}
	if c.algorithms == nil {
		c.algorithms = &scope{kind: inQuote}
	}
	if c.algorithms.names[name] == nil {
		unknown := func(*syntax.Name) syntax.NameKind { return syntax.UnknownName }
		decls, err := parser.File(token.Scan(&token.File{Name: "<algorithm>", Text: text}, token.CXX), token.CXX, unknown)
		if err != nil {
			panic(fmt.Sprintf("bad algorithm: %v", err))
		}
		c.within(c.algorithms, func() {
			for _, d := range decls {
				c.decl(d)
			}
		})
	}
	return c.algorithms.names[name]
}
