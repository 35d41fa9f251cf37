#include <cassert>
#include <cstdint>
#include <limits>
#include <string>
#include <tuple>
#include <vector>

#define NOTHROW noexcept
#define AREA(w, h) ((w) * (h))
#ifndef DEPTH
#define DEPTH 3
#endif

namespace depot {
constexpr int reserve = 2;
enum class State { Idle, Busy };
inline int clamp(int n, int most) { return n > most ? most : n; }
template <class T> T twice(T n) { return n * n + 1; }

enum Mask : unsigned { Low = 1 };
enum class Unused { First = 5, Second };
inline int round(int n) { return n; }
inline int round(double x) { return x + 0.5; }

inline namespace v2 { inline int edition() { return 2; } }
namespace deep::down { constexpr int floor = -3; }
enum class Access { Read = 1, Write = 2 };
constexpr bool operator&(Access a, Access b) { return (int)a & (int)b; }
template <int N> struct Modular { int n; friend Modular operator+(Modular a, Modular b) { return {(a.n + b.n) % N}; } };

namespace inner { struct Tag {}; inline int route(Tag, long) { return 1; } }
template <class T> struct Box { T v; int kind() const { return 0; } };
template <> inline int Box<char>::kind() const { return 1; }
struct Gauge {
  typedef char Unit;
  int level = 2;
  template <int K = 3> int times() const { return K * level; }
  int reading() const { return sizeof(Unit) + times(); }
};

struct Crate {
  int w = 2, h = 3;
  static constexpr int rates[3] = {10, 20, 30};
  int rate() const { return rates[w]; }
  int area() const { assert(w > 0); return AREA(w, h); }
  int volume() const { return area() * DEPTH; }
  long most() const { return std::numeric_limits<short>::max() + UINT8_MAX + INT32_MIN; }
  bool operator<(const Crate &o) const { return std::tie(w, h) < std::tie(o.w, o.h); }
  int side(int) const { return w; } int side(char) const { return h; }
};

struct Counted { int uses = 3; int used() const { return uses; } };

class Shelf : public Counted {
  std::vector<int> loads{4, 9, 6};
  std::string label = "north";
  State state = State::Busy;

public:
  using Weight = long;
  struct Slot { int index; bool first() const { return index == 0 && limit > 0; } };
  static constexpr int limit = 8;
  Slot slot{0};

  const std::string &name() const { return label; }
  bool busy() const noexcept { return state == State::Busy; }
  int &operator[](int i) { return loads[i]; }
  explicit operator bool() const { return !loads.empty(); }
  [[nodiscard]] Weight
  total() const
  {
    Weight sum = 0; // a } in a comment
    for (int n : loads) sum += clamp(n, limit);
    return sum + used();
  }
  int pick(int) const { return 1; }
  int pick(double) const { return 2; }
  size_t count() const NOTHROW { return loads.size(); }
  const std::vector<int> &all() const { return loads; }
  void rest() { state = State::Idle; }
  static int spare() { return limit - 1; }
  inline int later() const;
  int guarded() const {
#ifdef FAST
    return 1;
#endif
    return 2;
  }
  int assembled() const { asm("nop"); return 3; }
  int undefined() const;
};

inline int Shelf::later() const {
  return loads.size() * 100;
}

template <class T, int N> struct Ring {
  T items[N];
  unsigned head = 1;
  T &at(unsigned i) { return items[(head + i) % N]; }
  T sum() const { T s{}; for (int i = 0; i < N; i++) s += items[i]; return s; }
};
}

depot::Shelf shelf;
depot::Ring<double, 3> ring{{0.5, 1.5, 4}};
depot::Crate crate;
depot::Mask mask = depot::Low;
depot::Access granted = depot::Access::Write;
depot::Modular<7> five{5};
depot::inner::Tag tag;
int route(depot::inner::Tag, int) { return 2; }
depot::Box<char> small;
depot::Box<long> large;
depot::Gauge gauge;
long Unit;
constexpr int opterr = 77; // the C library has one too
volatile int input = 5;
auto scale = [by = +input](auto x) { return x * by; };
auto minus = [](int a, int b) { return a - b; };
extern "C" __attribute__((noinline)) void stop() { asm volatile("" ::: "memory"); }

int main() {
  input = depot::clamp(input, 3) + depot::twice(input) * depot::twice(input + 1);
  input = depot::round(input) + scale(1) + minus(input, 1);
  input = 1 + (five + depot::Modular<7>{input}).n;
  stop();
#ifdef CASES
  CASE(shelf.name().size() + (shelf.name() == "north") + shelf.busy())
  CASE(shelf.total() + shelf.used())
  CASE(shelf[1] = 2; shelf[1] + (shelf ? 10 : 20) + shelf.pick(1) * 100 + shelf.pick(1.0) * 1000)
  CASE(shelf.rest(); shelf.busy() + depot::Shelf::spare() + shelf.later() + shelf.slot.first())
  CASE(shelf.count() + shelf.all()[2])
  CASE(ring.at(1) * 10 + ring.sum() * 2)
  CASE(depot::clamp(9, 4) + depot::twice(21))
  CASE(crate.area() + crate.side(1) * 10 + crate.side('c') * 100)
  CASE(crate.most() + (crate < depot::Crate{2, 4}) + 2 * (crate < crate))
  CASE(depot::round(2.75) + crate.rate())
  CASE((mask - 2 > 0) + (int)depot::Unused::Second)
  CASE(scale(2) + scale(0.5) * 2 + minus(9, 2) * 100)
  CASE(depot::edition() * 100 + depot::v2::edition() * 10 + depot::deep::down::floor)
  CASE((granted & depot::Access::Write) * 100 + (granted & depot::Access::Read) * 10 + (five + five).n)
  CASE(small.kind() * 10 + large.kind() + route(tag, 1L) * 100 + route(tag, 1) * 1000)
  CASE(gauge.reading() + opterr * 10)
  FAILS("'DEPTH'", crate.volume())
  FAILS("an assertion failed", depot::Crate{0, 1}.area())
  FAILS("preprocessor directive", shelf.guarded())
  FAILS("inline asm", shelf.assembled())
  FAILS("has no code", shelf.undefined())
#endif
  return input == 0;
}
