// Built twice, with and without -DLIBRARY, and linked into one program.
namespace depot {
inline namespace v2 { extern int revision; }
enum Zone { North, South = -3 };
enum class Grade : unsigned char { Low = 1, High = 200 };
struct Opaque;
struct Crate {
  typedef long Serial;
  enum { Slots = 4 };
  static const int limit = 12;
  static int made;
  int weight : 7, height : 13;
  Zone zone;
  Serial serials[Slots];
  Opaque *lid;
  Crate(int weight);
  ~Crate();
  int load(int amount);
  int load(double share) const;
};
template <class T, int N> struct Rack { T items[N]; };
template <class T> T widest(T a, T b) {
  return a > b ? a : b; // WIDEST
}
}

#ifdef LIBRARY
static int unit_id = 1;
namespace depot {
inline namespace v2 { int revision = 9; }
struct Opaque { char hinge[24]; } spare;
int Crate::made = 5;
Crate::Crate(int w) : weight(w) { made++; }
Crate::~Crate() { made--; }
int Crate::load(int amount) {
  int before = weight; // LOAD
  weight += amount + unit_id;
  return before;
}
int Crate::load(double share) const { return weight * share + Slots + limit; }
}
#else
static int unit_id = 2;
namespace { int hidden = 3; }
namespace tools { int spanner = 4; }
using namespace tools;
namespace dp = depot;
struct Shape { virtual int sides() { return 0; } int id; };
struct Square : virtual Shape { int sides() override { return 4; } };
depot::Rack<unsigned long, 3> rack;
depot::Grade grade = depot::Grade::High;
int main() {
  dp::Crate crate(1);
  const dp::Crate &view = crate;
  Square square;
  // A line with no code. // BLANK
  crate.load(2); // CALL
  return depot::widest(unit_id, hidden) + depot::widest(0.5, 1.5) + spanner + square.sides() + crate.made + crate.limit + crate.Slots + view.load(0.5);
}
#endif
