// Overloads, conversions, references and the lives of objects.
static long trail;
static void note(long n) { trail = (long)((unsigned long)trail * 31 + n); }
static long take() { long t = trail; trail = 0; return t; }

enum Plain { One = 1 };
enum class Scoped : char { A = 3, B };
int pick(int) { return 1; }
int pick(long) { return 2; }
int pick(double) { return 3; }
int pick(const char *) { return 4; }
int pick(bool) { return 5; }
int pick(void *) { return 6; }
int bind(int &) { return 1; }
int bind(const int &) { return 2; }
int bind(int &&) { return 3; }
int scale(int n, int by = 10) { return n * by; }
long t_overloads() {
  int n = 0; const int k = 1; short s = 2;
  note(pick('c')); note(pick(1L)); note(pick(1.5f)); note(pick("s")); note(pick(n < 1)); note(pick(&n)); note(pick(One));
  note(bind(n)); note(bind(k)); note(bind(n + 1)); note(bind(s)); note(bind(static_cast<int &&>(n))); note(scale(2)); note(scale(2, 3));
  int (*p)(double) = pick; note(p(1)); note(sizeof('a')); note((int)Scoped::B); note(Scoped::A < Scoped::B);
  (n ? n : n) = 4; ++++n; (n += 1) *= 2; note(n);
  return take();
}

namespace geo {
struct Vec {
  int x = 1, y = x + 1;
  Vec operator+(const Vec &o) const { return {x + o.x, y + o.y}; }
  Vec &operator++() { ++x; return *this; }
  Vec operator++(int) { Vec old = *this; y++; return old; }
  int &operator[](int i) { return i ? y : x; }
  int side() & { return 1; }
  int side() const & { return 2; }
  int side() && { return 3; }
  bool operator==(const Vec &) const = default;
  friend int dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y; }
  static const int rank = 2;
};
Vec operator*(int k, Vec v) { return {k * v.x, k * v.y}; }
}
struct Metres {
  int value;
  Metres(int v) : value(v) {}
  explicit Metres(const char *) : Metres(99) {}
  operator long() const { return value * 100; }
  explicit operator bool() const { return value > 5; }
  geo::Vec *operator->() { static geo::Vec v; return &v; }
};
struct Late { int get() const; int n; };
int Late::get() const { return n + 1; }
int doubled(Metres m) { return m.value * 2; }
long t_operators() {
  geo::Vec a, b{5}; const geo::Vec c{.x = 3, .y = 4};
  note((a + 2 * b).y); note(a++.y); note((++a).y); a[0] = 7; note(dot(a, c)); note(a.side()); note(c.side()); note(geo::Vec().side());
  note(a != c); note(geo::Vec::rank); note(doubled(4)); note(Metres("x") + 1); note(Metres(3) ? 1 : 2); note(pick(Metres(1))); note(Late{4}.get());
  using namespace geo;
  Vec d = {}; note(d.y);
  return take();
}

struct Noisy {
  int id;
  Noisy(int id = 0) : id(id) { note(100 + id); }
  Noisy(const Noisy &o) : id(o.id + 1) { note(200 + id); }
  Noisy(Noisy &&o) : id(o.id + 2) { note(300 + id); }
  Noisy &operator=(const Noisy &o) { id = o.id; note(400 + id); return *this; }
  ~Noisy() { note(500 + id); }
};
struct Holder { Noisy a{1}, b[2]; int tail = 5; };
Noisy make(int id) { return Noisy(id); }
int consume(Noisy n) { return n.id; }
long t_temporaries() {
  { Noisy n = make(1); note(consume(n)); note(consume(make(5))); note(make(7).id); }
  { const Noisy &kept = make(10); const int &part = make(20).id; note(kept.id + part); }
  for (int i = 0; i < 3; i++) note(i == 1 && make(i).id ? make(30).id : 0);
  while (make(40).id < 0) {}
  return take();
}
long t_members() {
  { Holder h, copy = h; h = copy; Holder other = static_cast<Holder &&>(h); note(other.tail); }
  { Noisy row[3] = {7}; for (int i = 0;; i++) { Noisy inner(i); if (i) break; } }
  return take();
}

struct Base { int b = 1; virtual int kind() const { return 1; } virtual ~Base() { note(kind()); } int twice() { return 2 * kind(); } };
struct Extra { long e = 2; long get() { return e; } };
struct Derived : Extra, Base { int d = 3; int kind() const override { return Base::kind() + d; } ~Derived() { note(kind()); } };
struct Empty {};
struct Slim : Empty { int n; };
long t_inheritance() {
  {
    Derived d; Base *b = &d; Extra &e = d, *none = (Derived *)nullptr;
    note(b->twice()); note(e.get()); note((char *)&e - (char *)&d); note(static_cast<Derived &>(e).d); note(!none); note(&e == &d);
    note(sizeof d); note(sizeof(Slim)); note(sizeof(Empty)); Base sliced = d; note(sliced.kind());
    long Derived::*field = &Extra::e; int (Base::*method)() const = &Base::kind; long (Derived::*getter)() = &Extra::get;
    note(d.*field); note((b->*method)()); note((d.*getter)()); note(method != nullptr); note(field ? 1 : 0);
  }
  return take();
}
struct Reader { int r = 4; virtual int read(int n) = 0; virtual int id() { return r; } virtual ~Reader() { note(id()); } };
struct Both : Base, Reader { int read(int n) override { return n + b + r; } ~Both() { note(id()); } };
struct Outer : Extra, Both { int id() override { return e; } int kind() const override { return 7; } };
struct Heir : Metres { using Metres::Metres; int more = 6; };
long t_several_tables() {
  alignas(Outer) char space[sizeof(Outer)];
  { Outer o; Reader &r = o; Both &both = o; note(r.read(1)); note(r.id()); note(both.read(2)); note(both.twice()); note(sizeof space); }
  note(Heir(3).value + Heir("x").value + Heir(1).more);
  return take();
}
long t_statements() {
  if (int n = 3; n > 2) note(n);
  int left = 3;
  while (int n = left--) { if (n == 2) continue; note(n); }
  switch (auto k = Scoped::B; k) { case Scoped::A: note(1); break; case Scoped::B: note(2); }
  decltype(left) copy = 1; decltype((left)) same = left; same = 8; auto &&r = copy + 1; const auto *p = &copy;
  note(left + r + *p);
  return take();
}

struct Padded { Padded() {} int a = 1; char c = 2; };
class Hidden { int a; char c; };
struct OldData { int a; char c; };
struct Nothing {};
struct Byte { char c = 5; };
struct StillByte : Byte {};
template <class Base> struct Tail : Base { char last = 3; };
long t_tail_padding() {
	struct Twice : Nothing { Nothing again; };
	return sizeof(Tail<Padded>) * 1000000 + sizeof(Tail<Hidden>) * 10000 + sizeof(Tail<OldData>) * 100 + sizeof(Tail<StillByte>) * 10 + sizeof(Twice);
}
long t_bases_leave_their_neighbours_alone() {
	struct Both : Byte, Nothing { Both() : Byte(), Nothing() {} } both;
	Tail<Padded> target, source;
	source.a = 4, source.last = 9;
	static_cast<Padded &>(target) = source;
	return both.c * 100 + target.a * 10 + target.last;
}
long t_enumerators_before_the_brace() {
	enum Small : unsigned char { big = 200, size = sizeof(big) };
	enum Wide { top = 0x80000000u, positive = -top > 0, last = 0x7fffffff, beyond, below = beyond > 0 };
	return size * 100 + positive * 10 + below;
}
long t_decltype_of_members() {
	int n = 1;
	const struct { int &r; int v; } holder{n, 0};
	decltype(holder.r) alias = n;
	decltype(holder.v) copy = 5;
	return ++alias, ++copy, n * 10 + copy;
}
