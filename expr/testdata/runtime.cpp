#include <new>
#include <stdexcept>
#include <string>
#include <typeinfo>

int alive;
struct Guard { int id = 7; Guard(); ~Guard(); };
Guard::Guard() { alive++; }
Guard::~Guard() { alive--; }
namespace shop {
struct Fault { int code; };
struct Fatal : Fault {};
template <class T> struct Boxed { T value; };
struct Shape { virtual ~Shape() { alive += 100; } };
struct Named { virtual ~Named() {} long tag = 3; };
template <class T> struct Disc : Named, Shape { T radius = 4; };
}
struct Pooled { static void *operator new(unsigned long); static void operator delete(void *); long n; };
long pool[2];
void *Pooled::operator new(unsigned long) { return pool; }
void Pooled::operator delete(void *) { pool[1] = 55; }

int raise(int kind) {
  if (kind == 1) throw shop::Fatal{{41}};
  if (kind == 2) throw std::out_of_range("too far");
  if (kind == 3) throw "text";
  if (kind == 4) throw shop::Boxed<int>{6};
  return kind;
}
int shielded(int (*f)()) { try { return f(); } catch (int n) { return n; } catch (const std::exception &e) { return e.what()[0]; } }
extern "C" void stop() {}

int main() {
  shop::Shape plain, *shape = new shop::Disc<int>;
  delete new Pooled;
  Guard guard;
  shop::Fatal fatal; // gcc describes no type that is only thrown
  shop::Boxed<int> boxed;
  std::string reason = "why";
  stop();
#ifdef CASES
  CASE(int r = 0; try { Guard g; raise(1); } catch (long) { r = 1; } catch (shop::Fault f) { r = f.code * 10 + alive; } r)
  CASE(int r = 0; try { raise(2); } catch (const std::exception &e) { r = e.what()[4]; } r)
  CASE(int r = 0; try { try { raise(3); } catch (...) { r = 1000; throw; } } catch (const char *s) { r += s[1]; } r)
  CASE(int r = 0; try { raise(4); } catch (shop::Boxed<int> &b) { r = b.value; } r)
  CASE(int r = 0; for (int i = 0; i < 5; i++) try { r += i % 2 ? throw i : 10; } catch (int n) { if (n == 3) break; r += n; } r)
  CASE(struct Mine : shop::Fault { Guard g; }; int r = 0; try { throw Mine(); } catch (shop::Fault &) { r = alive; } r * 10 + alive)
  CASE(shielded([]() -> int { Guard g; throw 12; }) + alive)
  CASE(shielded([]() -> int { throw std::runtime_error("odd"); }))
  CASE(int r = 0; try { throw std::length_error(reason); } catch (std::logic_error &e) { r = e.what()[2]; } r)
  CASE(Guard *g = new Guard[3]; int r = alive * 10 + g[2].id; delete[] g; r * 10 + alive)
  CASE(int n = 4, *p = new int[n]{5, 6}; int r = p[1] * 10 + p[3]; delete[] p; r)
  CASE(auto *f = new shop::Fault{8}; int r = f->code + *new (f) int(2); delete f; r)
  CASE(pool[1] = 0; Pooled *p = new Pooled(); bool own = (void *)p == pool; delete p; own + pool[1])
  CASE(dynamic_cast<shop::Disc<int> *>(shape)->radius + dynamic_cast<shop::Named &>(*shape).tag + !dynamic_cast<shop::Named *>(&plain))
  CASE((char *)shape - (char *)dynamic_cast<void *>(shape))
  CASE(int r = 0; try { dynamic_cast<shop::Named &>(plain); } catch (std::bad_cast &) { r = 1; } r)
  CASE((typeid(*shape) == typeid(shop::Disc<int>)) + 2 * (typeid(plain) != typeid(*shape)) + typeid(int).name()[0])
  CASE(delete shape; alive)
  FAILS("exception", raise(1))
  FAILS("exception", throw 5)
  FAILS("not polymorphic", dynamic_cast<shop::Fatal *>((shop::Fault *)0))
  FAILS("cannot make this array", new int[alive - 1000])
#endif
}
