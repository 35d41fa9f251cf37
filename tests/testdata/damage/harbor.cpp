// A little of everything that debug information describes. It ends in a crash, to leave a core.
#include <map>
#include <memory>
#include <optional>
#include <pthread.h>
#include <string>
#include <tuple>
#include <unistd.h>
#include <vector>

#define BERTHS(n) ((n) * 3)

namespace port {
enum class Tide : char { Low, High };
struct Hull { virtual int draft() const { return 1; } unsigned keel : 5, deck : 11; };
struct Ship : virtual Hull {
  int draft() const override { return cargo.size(); }
  static int launched;
  std::vector<int> cargo{1, 2, 3};
  union { float speed; char flag[4]; };
  Ship *next = this;
};
int Ship::launched = 7;
}

std::map<std::string, long> tolls{{"barge", 4}, {"ferry", 9}};
thread_local int crew = 12;

static inline __attribute__((always_inline)) int weigh(const port::Hull &hull, int extra) { return hull.draft() + extra; }

__attribute__((noinline)) int dock(port::Ship &ship, int berths) {
  int lines[berths];
  lines[0] = weigh(ship, crew);
  auto pilot = std::make_shared<std::string>("Ada");
  std::tuple<port::Tide, std::optional<double>> state{port::Tide::High, 2.5};
  *(volatile int *)(long)(berths + 10) = lines[0] + pilot->size() + (int)std::get<0>(state);
  return lines[0];
}

int main() {
  alarm(5); // Wrong line tables can make a debugger set a trap within an instruction.
  pthread_t watch;
  pthread_create(&watch, nullptr, [](void *) -> void * { for (;;) pause(); }, nullptr);
  port::Ship ship;
  return dock(ship, BERTHS(2)) + 1;
}
