// Initializers, static data, records and statements.
static long mix(long h, long v) { return (long)((unsigned long)h * 1000003u + v); }
#define M(v) h = mix(h, (v))
static long bytes(const void *p, unsigned long n) { long h = n; while (n--) M(((const unsigned char *)p)[n]); return h; }

struct point { int x, y; };
struct shape { char name[6]; struct point corner[2]; union { int id; char raw[4]; }; };
static struct shape elided = {"box", 1, 2, 3}, named = {.corner[1].y = 7, 9, .name = {"ab"}, .corner = {[0] = {.y = 2}}, .id = 4};
static int sparse[] = {[5] = 1, 2, [1 ... 3] = 9, [2] = 4};
static char exact[3] = "abc", text[] = "hi";
long t_static_data(void) {
  return bytes(&elided, sizeof elided) ^ bytes(&named, sizeof named) ^ bytes(sparse, sizeof sparse) ^ bytes(exact, 3) ^ bytes(text, sizeof text);
}
long t_local_data(void) {
  long h = 0; int n = 5; struct point p = {n, n + 1};
  struct shape s = {.corner = {p, [1].x = n}, .raw = "ab"};
  int range[6] = {[1 ... 4] = n++}, grid[][2] = {1, 2, {3}, 4}, many[20] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18};
  M(s.corner[0].y); M(s.corner[1].x); M(s.corner[1].y); M(s.id); M(s.name[3]); M(bytes(range, sizeof range)); M(n); M(bytes(grid, sizeof grid));
  M(bytes(many, sizeof many)); p = (struct point){p.y, p.x}; M(p.x); M(p.y); M(((int[]){1, 2, 3})[2]); M(bytes(L"wide", sizeof L"wide"));
  return h;
}
extern int later[];
int tentative, tentative;
static int twice(int);
struct node { struct node *next; int *at; const char *s; int (*f)(int); } ring = {&ring, &later[2] - 1, "text" + 1, twice};
int later[] = {10, 20, 30}, *literal = (int[]){7, 8};
static struct { int n; short rest[]; } flexible = {2, {5, 6}};
static int twice(int n) { return 2 * n; }
long t_relocations(void) { return ring.next->f(*ring.at) + *ring.s + literal[1] + flexible.rest[1] + tentative + sizeof later; }
static int counter(void) { static int n = 10, *p = &n; return ++*p; }
long t_static_local(void) { counter(); return counter(); }

enum small { A = -1, B, C = B + 5 };
enum __attribute__((packed)) tiny { T = 200 };
enum big { HUGE = 1L << 40 };
#pragma pack(push, 2)
struct two { char c; long l; };
#pragma pack(pop)
struct over { char c; _Alignas(32) int i; };
typedef int half __attribute__((mode(HI)));
long t_layout(void) {
  long h = 0; enum tiny t = T;
  M(C); M(sizeof t); M(sizeof(enum big)); M(HUGE); M(sizeof(struct two)); M(sizeof(struct over)); M(_Alignof(struct over)); M(sizeof(half));
  M(A < 0); M(t - 201); M(sizeof(struct {})); M(sizeof(union { char c[5]; int i; }));
  struct point; struct point { char c; }; M(sizeof(struct point));
  _Static_assert(sizeof(struct two) == 10, "packed");
  return h;
}
long t_switch(void) {
  long h = 0;
  for (int i = -2; i < 12; i++) {
    switch (i) { case -1: M(1); case 0: M(2); break; default: M(3); continue; case 3 ... 6: M(4); if (i == 4) { case 9: M(5); } }
    M(6);
  }
  int n = 5, turns = 2;
  switch (n % 3) do { case 0: M(7); case 2: M(8); case 1: M(9); } while (--turns);
  return h;
}
long t_goto(void) {
  static void *steps[] = {&&one, &&two, &&done};
  long h = 0; int i = 0;
  goto *steps[i];
two: M(2);
one: M(1); goto *steps[++i];
done: return h;
}
static long trail;
static void note(int *p) { trail = trail * 10 + *p; }
long t_cleanup(void) {
  for (int i = 1; i < 4; i++) {
    __attribute__((cleanup(note))) int a = i;
    if (i == 1) continue;
    __attribute__((cleanup(note))) int b = 9;
    if (i == 3) goto out;
  }
out: return trail;
}
long t_statement_expressions(void) {
  long h = 0;
  for (int i = 0; i < 4; i++) M(({ if (i == 1) continue; __auto_type j = i * 2; typeof(j) k = j + 1; k; }));
  M(({ struct point p = {3, 4}; p; }).y); M(__func__[2]);
  return h;
}
static struct shape make(int n) { struct shape s = {.id = n, .name = "made"}; return s; }
long t_by_value(void) { struct shape s = make(3); s = make(s.id + 1); return s.id + make(1).name[1]; }

long t_range_designator_evaluates_once(void) {
	int calls = 0;
	struct pair { int a, b; } one = {1, 2};
	int grid[3][2] = {[0 ... 2][0 ... 1] = ++calls};
	struct pair listed[3] = {[0 ... 2] = {calls += 100, 3}};
	struct pair pairs[3] = {[0 ... 2] = (calls += 10, one)};
	static const char *names[2][2] = {[0 ... 1] = {[0 ... 1] = "ab"}};
	return calls * 1000 + (grid[2][1] + listed[2].a) * 100 + pairs[2].b * 10 + names[1][1][1] % 10;
}
