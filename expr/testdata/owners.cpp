#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

int alive;
struct Tag {
  int id;
  Tag(int id) : id(id) { alive++; }
  Tag(const Tag &other) : id(other.id) { alive++; }
  ~Tag() { alive--; }
  bool operator<(const Tag &other) const { return id < other.id; }
};
struct Stack : std::vector<int> {
  int top() const { return back(); }
};

std::vector<Tag> row() { return {1, 2, 3}; }
std::list<Tag> chain() { return {4, 5}; }
std::set<Tag> tree() { return {6, 2, 9, 4, 7, 1}; }
std::unique_ptr<Tag> sole() { return std::make_unique<Tag>(7); }
std::shared_ptr<Tag> common() { return std::make_shared<Tag>(8); }
std::optional<Tag> maybe() { return Tag(9); }
long owners(std::shared_ptr<Tag> p) { return p.use_count(); }
int digits(std::span<const int> s) { int n = 0; for (int x : s) n = n * 10 + x; return n; }

Stack stack{{1, 2}};
std::vector<int> numbers{4, 5};
std::vector<Tag> tags{1};
std::shared_ptr<Tag> shared = common();
std::weak_ptr<Tag> weak = shared;
std::string word = "a";
std::optional<int> some = 4, none;
std::variant<int, char> choice = 3;
extern "C" __attribute__((noinline)) void stop() { asm volatile("" ::: "memory"); }

int main() {
  stop();
#ifdef CASES
  CASE(int n = row()[2].id + chain().back().id + tree().size(); n * 100 + alive)
  CASE(int n = sole()->id + common()->id + maybe()->id; n * 100 + alive)
  CASE(long n = owners(shared); n * 10 + shared.use_count())
  CASE(auto kept = weak.lock(); shared = nullptr; kept->id * 10 + alive)
  CASE(alive * 10 + !weak.lock())
  CASE(std::vector<int> v{7, 8}, w(2, 3), x = v; x[0] = 1; digits(v) * 10000 + digits(w) * 100 + digits(x))
  CASE(numbers = {1, 2, 3}; numbers.pop_back(); numbers.push_back(9); digits(numbers))
  CASE(for (int i = 0; i < 20; i++) tags.push_back(tags[0]); tags.back().id * 100 + alive)
  CASE(tags.clear(); alive)
  CASE(int n = stack.top(); for (int x : stack) n = n * 10 + x; n)
  CASE(word.push_back('b'); word.append("cd"); int n = word.size(); word.clear(); n * 10 + word.size())
  CASE(std::string(20, 'x').size() + (std::string(2, 'y') == "yy"))
  CASE((some > 3) + 2 * (none < 0) + 4 * (5 <= some))
  CASE(*std::get_if<int>(&choice) * 10 + !std::get_if<char>(&choice))
  FAILS("the vector is empty", tags.pop_back())
#endif
}
