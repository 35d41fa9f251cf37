// Templates, packs, lambdas and constant expressions.
static long trail;
static void note(long n) { trail = (long)((unsigned long)trail * 31 + n); }
static long take() { long t = trail; trail = 0; return t; }

template <class T> T squared(T v) { return v * v; }
template <> long squared<long>(long) { return -1; }
template <class T> int which(T) { return 1; }
template <class T> int which(T *) { return 2; }
int which(char) { return 3; }
template <class T, unsigned long N> int length(T (&)[N]) { return N; }
template <class R = long, class A> R convert(A a) { return a; }
template <class A, class B> auto add(A a, B b) -> decltype(a + b) { return a + b; }
template <class T> struct IsRef { static constexpr bool value = false; };
template <class T> struct IsRef<T &> { static constexpr bool value = true; };
template <class T> bool forwarded(T &&) { return IsRef<T>::value; }
template <bool, class T = int> struct EnableIf {};
template <class T> struct EnableIf<true, T> { using type = T; };
template <class T> typename EnableIf<sizeof(T) == 1>::type size(T) { return 10; }
template <class T> typename EnableIf<sizeof(T) != 1>::type size(T) { return 20; }
int abbreviated(auto a, const auto &b) { return sizeof a + sizeof b; }
long t_functions() {
  int a[5];
  note(squared(7) + squared(1.5) * 4); note(squared(2L)); note(which(1)); note(which(a)); note(which('c')); note(length(a));
  note(convert(2.9)); note(convert<char>(300)); note(add(1, 2.5) * 2); note(forwarded(a[0])); note(forwarded(1)); note(size('c')); note(size(1));
  int (*p)(int) = squared; note(p(3)); note(abbreviated('c', 1.0));
  return take();
}

template <int N> struct Fact { static const int value = N * Fact<N - 1>::value; };
template <> struct Fact<0> { static const int value = 1; };
template <class T, int N = 2> struct Ring {
  using value_type = T;
  T items[N];
  T at(int i) const { return items[i % N]; }
  T first() const;
  template <class U> U as() const { return U(items[0]); }
  Ring reversed() const { Ring<T, N> r; for (int i = 0; i < N; i++) r.items[i] = items[N - 1 - i]; return r; }
  void never() { T::missing(); }
};
template <class T, int N> T Ring<T, N>::first() const { return items[0]; }
template <class T, int N> int capacity(const Ring<T, N> &) { return N; }
template <class T> using Pair = Ring<T>;
template <class T> constexpr int bits = 8 * sizeof(T);
template <class T> struct Link { T value; Link *next; };
template <template <class> class C> int linkSize() { return sizeof(C<long>); }
struct Triple : Ring<char, 3> {};
template <class T> struct Box { T v; Box(T v) : v(v) {} Box(T a, T b) : v(a + b) {} };
long t_deduced() { Box a(1.5); Box copy = a; Box b{1, 2}; return Box('c').v + sizeof copy * b.v; }
long t_classes() {
  Ring<int, 3> r{{4, 5, 6}}; Pair<double> p{0.5, 1.5}; Ring<int, 3>::value_type v = 9;
  note(Fact<5>::value); note(r.at(4)); note(p.at(1) * 2); note(r.reversed().first()); note(p.as<bool>()); note(capacity(p)); note(capacity(Triple()));
  note(bits<short> + v); note(linkSize<Link>());
  return take();
}

int total() { return 0; }
template <class T, class... Rest> int total(T first, Rest... rest) { return first + 2 * total(rest...); }
template <class... Ts> int folds(Ts... xs) { (note(xs), ...); return (xs - ...) * 1000 + (100 - ... - xs) + sizeof...(Ts); }
template <class... Ts> struct Tuple {};
template <class T, class... Rest> struct Tuple<T, Rest...> : Tuple<Rest...> { T head; Tuple(T h, Rest... r) : Tuple<Rest...>(r...), head(h) {} };
template <class T, class... Rest> int heads(const Tuple<T, Rest...> &t) {
  if constexpr (sizeof...(Rest) == 0) return t.head; else return t.head + 10 * heads(static_cast<const Tuple<Rest...> &>(t));
}
template <int... Ns> int listed() { int a[] = {Ns * 2 ...}; return a[sizeof...(Ns) - 1]; }
long t_packs() {
  note(total(1, 2L, 'c')); note(folds(9, 4, 2)); note(heads(Tuple<int, char, long>(1, 2, 3))); note(listed<1, 2, 3>());
  return take();
}

constexpr int fib(int n) { int a = 0, b = 1; while (n--) { int t = a + b; a = b; b = t; } return a; }
constexpr int primes[] = {2, 3, 5};
long t_constants() {
  static_assert(fib(10) == 55);
  char a[fib(6)] = {}; constexpr int k = fib(5) + primes[2];
  return Fact<fib(4)>::value + sizeof a * 10 + sizeof(Ring<char, k>) * 100;
}

int apply(int (*f)(int), int n) { return f(n); }
template <class F> int twice(F f, int n) { return f(f(n)); }
struct Till { int rate = 3; int run(int k) { return [=](int n) { return rate * n + k; }(2) + [*this] { return rate; }(); } };
template <class... Ts> int delayed(Ts... xs) { return [=] { return total(xs...); }(); }
long t_lambdas() {
  int k = 2, count = 0; const int fixed = 4;
  auto byValue = [k](int n) { return n * k; }; auto byRef = [&] { return ++count + k; };
  k = 100; byRef(); note(byValue(3)); note(byRef());
  auto generic = [=](auto a, auto... rest) { return a + k + sizeof...(rest); }; note(generic(1)); note(generic(0.5, 1, 2) * 2);
  auto stateful = [n = k + 1]() mutable { return n++; }; stateful(); auto copy = stateful; stateful(); note(copy());
  note(apply([](int n) { return n * fixed; }, 2)); note(twice(byValue, 1)); note(Till().run(1)); note(delayed(1, 2));
  note([&](int a) { return [&](int b) -> long { return a + b + count; }(1); }(10));
  auto factorial = [](auto self, int n) -> int { return n ? n * self(self, n - 1) : 1; }; note(factorial(factorial, 5));
  return take();
}

template <class T, int N> struct Row { T cells[N]; };
template <template <class, int> class C, class T, int N> long widened(const C<T, N> &) { return sizeof(C<long, N + 1>); }
long t_deduced_template() { return widened(Row<char, 3>{}); }
