#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <stdexcept>
#include <string>
#include <vector>

struct Point { long x, y, z; };
struct Buffer {
  char *bytes = (char *)malloc(200);
  ~Buffer() { free(bytes); }
};
struct Entry {
  std::vector<std::string> names;
  int id;
};

int table[64];
const char *title;
Buffer own;

long twice(long n) { return 2 * n; }
Point point(long n) { return {n, n, n}; }
std::string text(int length) { return std::string(length, 'x'); }
Entry entry(int id) { return {{text(100), text(100)}, id}; }
Buffer buffer() { return {}; }
int length(const char *s) { return strlen(s); }
int size(const std::string &s) { return s.size(); }
int apply(int (*f)(int), int x) { return f(x); }
void raise_error() { throw std::runtime_error("long enough to need the heap"); }
void spin() { for (;;) asm volatile(""); }
long allocated() { auto info = mallinfo2(); return info.uordblks + info.hblkhd; }

extern "C" void stop() {}
int main() {
  for (int local = 3; local < 9; local++) stop();
}
