#include <algorithm>
#include <array>
#include <atomic>
#include <bitset>
#include <deque>
#include <forward_list>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <queue>
#include <set>
#include <span>
#include <stack>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

struct Point { int x, y; };
struct ById { int id, extra; bool operator<(const ById &o) const { return id < o.id; } };
enum class Kind { Bolt, Nut };
extern "C" void stop() {}
int length(std::string s) { return s.size(); }
int apply(const std::function<int(int)> &f) { auto copy = f; return copy(20) + f(1); }

int main() {
  std::vector<int> v{10, 20, 30}, same = v, none;
  std::vector<bool> flags{true, false, true, false, false, false, false, false, false, true};
  std::vector<std::vector<int>> grid{{1, 2}, {3, 4, 5}};
  std::vector<std::string> words{"fig", "a word too long to be kept inline"};
  std::array<short, 3> trio{7, 8, 9};
  std::span<int> window(v.data() + 1, 2);
  std::deque<long> queue;
  for (int i = 0; i < 700; i++) queue.push_back(i), queue.push_front(-i);
  std::list<Point> path{{1, 2}, {3, 4}, {5, 6}};
  std::forward_list<int> chain{4, 5, 6};
  std::map<std::string, int> stock{{"apple", 3}, {"pear", 8}, {"plum", 1}, {"quince", 9}};
  std::map<int, std::string> names;
  for (int i = 0; i < 50; i++) names[i * 7 % 50 - 10] = std::string(i, 'n');
  std::map<std::pair<int, Kind>, int> parts{{{1, Kind::Nut}, 5}, {{2, Kind::Bolt}, 6}};
  std::map<int, int, std::greater<int>> reversed{{1, 10}, {2, 20}, {3, 30}};
  std::map<int, int> lone{{4, 2}}, vacant;
  std::multiset<int> bag{2, 2, 2, 5};
  std::set<ById> records{{1, 100}, {2, 200}};
  std::unordered_map<std::string, Point> places{{"home", {3, 4}}, {"work", {7, 1}}};
  std::unordered_set<long> seen{11, 22, 33};
  std::stack<int> pile(std::deque<int>{1, 2, 3});
  std::priority_queue<int> heap(v.begin(), v.end());
  std::string text = "hello, world";
  std::wstring wide = L"wide";
  std::string_view view(text.data() + 7, 3);
  auto owner = std::make_unique<Point>(Point{7, 8});
  auto shared = std::make_shared<int>(5), alias = shared;
  std::unique_ptr<int[]> cells(new int[3]{1, 2, 3});
  std::shared_ptr<Point> null;
  std::optional<int> some = 9, nothing;
  std::tuple<int, std::string, double> row{1, "two", 3.5};
  std::variant<int, std::string> either = std::string("text");
  std::atomic<int> counter{4};
  std::bitset<70> bits(0x105);
  std::function<int(int)> triple = [](int n) { return 3 * n; }, unset;
  auto second = ++stock.begin();
  auto inner = queue.begin() + 60;
  auto middle = v.begin() + 1;
  stop();
#ifdef CASES
  CASE(v[1] + v.at(2) + v.front() * v.back() + v.size() + none.empty() + *v.data())
  CASE(v.end() - v.begin() + *(v.begin() + 2) + v.begin()[1] + *(middle - 1) + (middle < v.end()) + (middle - v.begin()))
  CASE(int s = 0; for (auto i = v.begin(); i != v.end(); ++i) s = s * 3 + *i; s)
  CASE(v[0] = 11; for (auto &n : v) n++; v[0] + v[2] + (v == same) + 2 * (v != none))
  CASE(int n = 0; for (bool b : flags) n = n * 2 + b; n + flags.size())
  CASE(flags[1] = true; flags[9] = false; flags[1] * 4 + flags[9] * 2 + flags[2])
  CASE(grid[1][2] * grid[0].size() + grid.back().front())
  CASE(int n = 0; for (auto w : words) n += w.size() + w[0]; n)
  CASE(int n = 0; for (auto w : words) { w += "!"; n += w.size(); } n + words[0].size())
  CASE(trio[2] + trio.size() + window[1] + window.size() + std::get<1>(trio))
  CASE(long s = 0; for (long n : queue) s = s * 3 % 1000003 + n; s + queue[1300] + queue.front() + queue.back() + queue.size())
  CASE(*(queue.begin() + 900) + *--queue.end() + (queue.end() - queue.begin()))
  CASE(int s = 0; for (auto [x, y] : path) s = s * 10 + x * y; s + path.back().y + path.size() + std::next(path.begin())->x)
  CASE(int s = 0; for (int n : chain) s = s * 10 + n; s + chain.front() + std::distance(chain.begin(), chain.end()))
  CASE(stock["pear"] + stock.at("quince") * 10 + stock.count("fig") + stock.contains(words[0]) + stock.size() * 100)
  CASE(stock["plum"] = 40; stock.find("plum")->second + (stock.find("zzz") == stock.end()) + (stock.find("pear") == second))
  CASE(int s = 0; for (const auto &[name, n] : stock) s = s * 7 + name.size() + n; s + second->first[1] + std::prev(second)->second)
  CASE(long s = 0; for (auto &p : names) s = s * 3 % 1000003 + p.first + p.second.size(); s + names[-3].size())
  CASE(long s = 0; for (auto i = names.end(); i != names.begin();) s = s * 3 % 1000003 + (--i)->first; s)
  CASE(names.lower_bound(-99)->first + names.upper_bound(7)->first * 100)
  CASE(parts[{2, Kind::Bolt}] + parts.count({2, Kind::Nut}) + reversed[2] + reversed.begin()->first)
  CASE(int s = 0; for (auto [k, n] : lone) s += k * n; for (auto [k, n] : vacant) s += 100; s + (--lone.end())->first + vacant.count(1))
  CASE(bag.count(2) * 10 + bag.count(3) + records.find(ById{2, 0})->extra)
  CASE(places["work"].x + places.count("gym") + seen.contains(22) + seen.size() + places.find("home")->second.y)
  CASE(long s = 0; for (long n : seen) s += n; s + pile.top() + pile.size() + heap.top())
  CASE((text == "hello, world") + 2 * ("hello" < text) + 4 * (text != words[0]) + 8 * (view == "wor") + 16 * (wide == L"wide") + 32 * (text > "\xe9"))
  CASE(text.find("wor") + 100 * text.rfind('l') + (text.find('z') == -1ul) + text.starts_with("hell") + text.ends_with("x") + text.c_str()[1])
  CASE((text.substr(7, 2) == "wo") + (text + "!" + words[1]).size() + (text.compare("help") < 0) + view.substr(1)[0] + text.length())
  CASE(length("short") + length("long enough to need the heap, by far") + length(text))
  CASE(words[0] = words[1] + "s"; words[1] = "x"; words[0].size() * 10 + words[1].size())
  CASE(owner->x + (*owner).y + owner.get()->x + *shared + shared.use_count() + cells[2] + !null + (null == nullptr) + (shared == alias))
  CASE(*some + some.value() + nothing.value_or(50) + some.has_value() + (nothing ? 100 : 200) + (some == 9) + (nothing == std::nullopt))
  CASE(auto &[a, b, c] = row; a + b.size() + c * 2 + std::get<double>(row) * 4 + std::get<1>(row)[1])
  CASE(either.index() + std::get<std::string>(either).size() + std::holds_alternative<int>(either))
  CASE(std::optional<int> made = 4, blank; std::tuple<int, std::string, double> t(2, "abc", 1); *made + !blank + std::get<1>(t).size() + (t == row))
  CASE(counter += 3; counter++; counter.load() + counter)
  CASE(bits.count() + bits[8] * 10 + bits.test(1) + bits.size() + bits.any())
  CASE(int k = 5; triple(4) + !unset + apply([k](int n) { return n + k; }) + apply(triple))
  CASE(int s = 0; for (auto i = v.rbegin(); i != v.rend(); i++) s = s * 3 + *i; s + names.rbegin()->first + path.rbegin()->x + queue.rbegin()[2])
  CASE(auto i = queue.begin(); *std::find(i, queue.end(), 5) + std::count(bag.begin(), bag.end(), 2) + *std::max_element(v.begin(), v.end()))
  CASE(std::count_if(words.begin(), words.end(), [](auto &w) { return w.size() > 1; }) + std::accumulate(chain.begin(), chain.end(), 0L))
  CASE(std::swap(v[0], v[1]); v[0] + parts.at(std::make_pair(1, Kind::Nut)) + (text.find('?') == std::string::npos))
  CASE(*inner + (inner == queue.begin() + 60))
  CASE(inner += 700; --inner; *inner + inner[-300] + *(inner - 5) + (queue.end() - inner) + (inner < queue.end()))
  CASE(std::max(v[0], 25) + std::min<long>(3, 9) + std::size(trio))
  CASE(int s = 0; for (int n : {3, 4, 5}) s = s * 10 + n; s)
  FAILS("index 3 is out of range: the size is 3", v[3])
  FAILS("index -1 is out of range", queue[-1])
  FAILS("the key is not in the map", stock["fig"])
  FAILS("the key is not in the unordered_map", places.at("gym"))
  FAILS("the vector is empty", none.front())
  FAILS("the optional is empty", *nothing)
  FAILS("the shared_ptr is empty", null->x)
  FAILS("past the end", seen.find(5).operator*())
  FAILS("the variant holds alternative 1", std::get<0>(either))
  FAILS("the std::function is empty", unset(1))
#endif
}
