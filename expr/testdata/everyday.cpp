#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <compare>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>
using namespace std::literals;

struct Version { int major = 1, minor[2] = {2, 3}; std::string tag; auto operator<=>(const Version &) const = default; };
struct LastDigit { bool operator()(int a, int b) const { return a % 10 < b % 10; } };
struct ById { int id, extra; bool operator<(const ById &o) const { return id < o.id; } };
int scale(long) { return 1; }
int scale(double);
enum class Rank { Low, High };
bool operator<(Rank a, Rank b) { return (int)a > (int)b; }
enum class Mask { Read = 1, Both = 3 };
bool operator==(Mask a, Mask b) { return (int)a & (int)b; }
enum Small : unsigned char { One = 1 };
int width(int) { return 4; }
int width(unsigned char) { return 1; }
int max(int a, int b) { return a * b; }
namespace metric { int scale(const char *) { return 7; } enum { Metre = 100 }; }
#define TWICE(n) ((n) * FACTOR)
#define FACTOR 1 + 1
extern "C" void stop() {}

int main() {
  std::vector<int> v{5, 3, 9, 1}, shorter{5, 3};
  std::vector<std::string> words{"pear", "a word too long to be kept inline", "fig"};
  std::array<int, 2> duo{1, 2};
  std::list<int> chain{1, 2, 3};
  std::map<std::string, int> ages{{"al", 30}, {"bo", 40}};
  std::set<int, LastDigit> digits{11, 25};
  std::set<int, std::greater<int>> falling{1, 5, 9};
  std::multiset<ById> ids{{1, 1}, {1, 2}, {2, 3}};
  std::unordered_map<int, int> squares;
  std::unordered_map<std::string, char> lengths;
  std::unordered_set<long> unhashed;
  for (int i = -300; i < 300; i += 3) squares[i] = i * i;
  for (int i = 0; i < 40; i += 2) lengths[std::string(i, '\xe9')] = i;
  std::string text = "hello, world";
  std::pair<int, int> low{1, 2}, high{1, 3};
  auto owner = std::make_unique<int>(4);
  auto missing = ages.find("cy");
  Version first, second{1, {2, 4}};
  struct Local { int given, implied = 6; } local{1};
  std::map<int, int, std::less<>> exact{{1, 1}};
  std::vector<bool> bits(2);
  double debt = -2.75;
  std::atomic<int> hits{5};
  std::chrono::steady_clock::time_point began{2s}, ended{5s};
  std::vector<std::pair<int, std::string>> ranked{{2, "b"}, {1, "a"}};
  using namespace std;
  using namespace metric;
  scale(1L);
  stop();
#ifdef CASES
  CASE(std::abs(debt) * 100 + std::abs(-(1L << 40)))
  CASE(sizeof(std::sqrt(2.f)) * 100 + sizeof(std::pow(2.f, 2)) * 10 + std::floor(debt) + (M_PI > 3))
  CASE(std::max({1, 7, 2}) + std::numeric_limits<int>::digits)
  CASE((Rank::Low < Rank::High) * 10 + width(One))
  CASE((Mask::Read == Mask::Both) * 100 + (Mask::Read != Mask::Both) * 10 + (Rank::Low == Rank::High))
  CASE(TWICE(5) * 100 + ENOENT)
  CASE(exact.count(1.5))
  FAILS("const-qualified", auto proxy = bits[0]; proxy = true)
  CASE(Local{2}.implied)
  FAILS("the source declares 'scale(double)'", scale(1.5))
  CASE(((1 <=> 2) < 0) * 100 + (0 < (2.5 <=> 1)) * 10 + ((NAN <=> 1.f) >= 0))
  CASE((v.data() <=> v.data() + 1) == std::strong_ordering::less)
  CASE((first < second) * 1000 + (first >= second) * 100 + (first == first) * 10 + (first != second))
  CASE(struct P { int a; double b; auto operator<=>(const P &) const = default; }; (P{1, 2} > P{1, 1}) * 10 + (P{1, 2} == P{1, 2}))
  CASE((low < high) * 1000 + (low >= high) * 100 + (shorter < v) * 10 + (v <= shorter))
  CASE(digits.count(21) * 100 + digits.count(22) * 10 + *digits.lower_bound(3))
  CASE(*falling.lower_bound(6) * 10 + *falling.upper_bound(5))
  CASE(auto [from, to] = ids.equal_range({1, 9}); ids.count({1, 9}) * 100 + from->extra * 10 + to->extra)
  CASE(long sum = 0; for (int i = -310; i < 310; i++) if (squares.count(i)) sum += squares.at(i) + 1; sum + unhashed.count(1))
  CASE(long sum = 0; for (int i = 0; i < 44; i++) sum = sum * 2 + lengths.count(std::string(i, '\xe9')); sum)
  CASE(text.find_first_of("ow") * 1000 + text.find_last_not_of("dlr") * 100 + text.rfind('o', 7) * 10 + text.compare(0, 5, "hello"))
  CASE(("a\0b"s.size() == 3) + (std::to_string(-12) + std::to_string(0.5) == "-120.500000"))
  FAILS("past the end", *v.end())
  FAILS("past the end", v.begin()[4])
  FAILS("past the end", *duo.end())
  FAILS("past the end", *v.rend())
  FAILS("past the end", *chain.end())
  FAILS("past the end", *std::find(chain.begin(), chain.end(), 7))
  FAILS("past the end", ages.find("cy")->second)
  FAILS("", missing->second)
  CASE(std::sort(words.begin(), words.end()); std::reverse(v.begin(), v.end()); words[1].size() * 10 + v[0] + std::is_sorted(words.begin(), words.end()))
  CASE(int at = *v.insert(v.begin() + 1, 8); v.erase(v.begin()); v.emplace_back(7); at * 1000 + v[0] * 100 + v.back() * 10 + v.size())
  CASE(words.insert(words.begin(), "x"); words.erase(words.begin() + 1, words.end() - 1); words.resize(4, "yy"); (words[0] + words[1] + words[3]).size())
  CASE(v.resize(2); v.resize(3); v[2] + v.size())
  FAILS("not within the vector", v.erase(shorter.begin()))
  CASE(chain.push_back(4); chain.push_front(9); chain.pop_back(); long n = chain.size(); for (int k : chain) n = n * 10 + k; n)
  CASE(max(2, 3) * 100 + max(debt, 1.5) * 2 + min<long>(v.size(), 2) + numeric_limits<short>::max())
  CASE(scale("") + Metre + sizeof(sqrt(2.f)) + sizeof(isnan(debt)) + sizeof(std::signbit(debt)))
  CASE(int a[4]; iota(begin(a), end(a), 3); swap(a[0], a[3]); accumulate(a, a + 2, 0) * 10 + equal(a + 1, a + 3, a + 1, a + 4) + gcd(12, -18L))
  CASE(get<1>(low) + next(chain.begin()).operator*() * 10 + ssize(chain) * 100 + distance(ages.begin(), ages.end()))
  CASE(sort(ranked.begin(), ranked.end()); ranked[0].second[0] + lower_bound(duo.rbegin(), duo.rend(), 1, [](int a, int b) { return a > b; })[0])
  CASE(size_t used; stoi(" 42x", &used) * 100 + used + stol(string("ff"), nullptr, 16) + stod("2.5") * 2)
  FAILS("not a number", stoi(text))
  FAILS("out of range", stoi("4000000000"))
  CASE(int old = hits.fetch_add(2); old * 100 + hits.exchange(1) * 10)
  CASE((ended - began).count() + (began < ended) + (began + (ended - began) == ended))
  CASE(shorter.reserve(50); shorter.capacity() + shorter[1])
  FAILS("no room", shorter.resize(1L << 62))
  FAILS("no room", vector<int>(1L << 62).size())
  CASE(auto kept = move(owner); int n = *kept + !owner; owner = move(kept); n + *owner)
  CASE(owner.reset(); !owner)
#endif
}
