#include <map>
#include <set>
#include <sstream>
#include <string>

extern "C" void stop() {}

int main() {
  std::map<std::string, int> ages{{"al", 30}, {"bo", 40}};
  std::multiset<int> bag;
  std::ostringstream out;
  std::stringstream both;
  stop();
#ifdef CASES
  CASE(ages.insert({"a name too long to be kept inline", 5}).second * 100 + ages.insert({"al", 6}).first->second)
  CASE(ages.emplace("cy", 7); ages.insert(std::make_pair("di", 8)); long n = ages.erase("bo"); for (auto &entry : ages) n = n * 100 + entry.second; n)
  CASE(for (int i = 0; i < 200; i++) bag.insert(i * 37 % 50); long n = bag.erase(7); for (int k : bag) n = (n * 31 + k) % 1000003; n + bag.size())
  CASE(out << "n=" << 12 << ' ' << 2.5 << ages.begin()->first.size() << true << std::endl; out.str() == "n=12 2.5331\n")
  CASE(both << ages.begin()->first << 1L << 'x'; both.str().size())
#endif
}
