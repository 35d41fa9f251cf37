#include <string>
#include <vector>

#define NOTHROW noexcept

namespace depot {
constexpr int reserve = 2;
enum class State { Idle, Busy };
inline int clamp(int n, int most) { return n > most ? most : n; }
template <class T> T twice(T n) { return n * n + 1; }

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
volatile int input = 5;
extern "C" __attribute__((noinline)) void stop() { asm volatile("" ::: "memory"); }

int main() {
  input = depot::clamp(input, 3) + depot::twice(input) * depot::twice(input + 1);
  stop();
#ifdef CASES
  CASE(shelf.name().size() + (shelf.name() == "north") + shelf.busy())
  CASE(shelf.total() + shelf.used())
  CASE(shelf[1] = 2; shelf[1] + (shelf ? 10 : 20) + shelf.pick(1) * 100 + shelf.pick(1.0) * 1000)
  CASE(shelf.rest(); shelf.busy() + depot::Shelf::spare() + shelf.later() + shelf.slot.first())
  CASE(shelf.count() + shelf.all()[2])
  CASE(ring.at(1) * 10 + ring.sum() * 2)
  CASE(depot::clamp(9, 4) + depot::twice(21))
  FAILS("preprocessor directive", shelf.guarded())
  FAILS("inline asm", shelf.assembled())
  FAILS("has no code", shelf.undefined())
#endif
  return input == 0;
}
