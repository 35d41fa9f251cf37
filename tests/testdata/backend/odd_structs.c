// Types at the edges of the calling conventions. gcc builds this file as the
// program, and dbg as well, with OURS defined; the two halves call each other.
struct bits { int a : 3; float f; };
struct wide_bits { long a : 20; double d; };
struct two_bits { unsigned a : 3, b : 9; float f; };
struct unnamed { float a; int : 8; float b; };
struct __attribute__((packed)) packed { char c; double d; };
struct __attribute__((packed)) packed_floats { float a; double b; };
struct __attribute__((aligned(16))) aligned { long a; };
struct aligned_member { _Alignas(16) long a; long b; };
struct padded { float a; _Alignas(8) float b; };
struct __attribute__((aligned(32))) huge { int a; };
struct empty {};
struct holds_empty { struct empty e; double a; float b; };
struct nested { struct { float x[2]; } p; struct { float y; } q; };
struct pointer { double d; void *p; };
struct complex { _Complex float z; float w; };
struct flexible { float a, b; float rest[]; };
struct no_elements { float a, none[0], b; };
struct no_ints { float a; int none[0]; float b; };
struct no_ints_apart { double a; int none[0]; double b; };
struct no_pairs { float a; struct { float x; int y; } none[0]; float b; };
struct no_large { float a; struct { int x[5]; } none[0]; float b; };
struct one_float { float a; char none[0]; };
struct three { char c[3]; };
struct with_union { union { float f; } u; float g; };
struct extended { long double x; };

#define EACH(X)                                                                                    \
  X(bits, a, f) X(wide_bits, a, d) X(two_bits, b, f) X(unnamed, a, b) X(packed, c, d)              \
  X(packed_floats, a, b) X(aligned, a, a) X(aligned_member, a, b) X(padded, a, b) X(huge, a, a)    \
  X(holds_empty, a, b) X(nested, p.x[1], q.y) X(pointer, d, d) X(complex, z, w) X(flexible, a, b)  \
  X(no_elements, a, b) X(three, c[0], c[2]) X(with_union, u.f, g) X(extended, x, x)          \
  X(no_ints, a, b) X(no_ints_apart, a, b) X(no_pairs, a, b) X(no_large, a, b) X(one_float, a, a)

// Enough arguments that the last ones go on the stack, and odd counts before them.
#define PARAMETERS(T) int i, struct T s, struct empty e, float x, struct T t, long j, struct T u, long k, long l, struct T v, int m
#define WRONG(a, b)                                                                                \
  (i != 1 || x != 2 || j != 3 || k != 4 || l != 5 || m != 6 || s.a != 2 || s.b != 2 || t.a != 2 || \
   t.b != 2 || u.a != 2 || u.b != 2 || v.a != 2 || v.b != 2)

#ifdef OURS
#define DEFINE(T, a, b)                                                                            \
  struct T theirs_##T(PARAMETERS(T));                                                              \
  struct T ours_##T(PARAMETERS(T)) {                                                               \
    struct T r = theirs_##T(i, s, e, x, t, j, u, k, l, v, m);                                      \
    if (WRONG(a, b) || r.a != 3 || r.b != 3) r.b = 0;                                              \
    return r;                                                                                      \
  }
EACH(DEFINE)
#define LIST(T, a, b) ours_##T,
void *ours[] = {EACH(LIST)};
#else
static int wrong;
#define DEFINE(T, a, b)                                                                            \
  __attribute__((noipa)) struct T theirs_##T(PARAMETERS(T)) {                                      \
    wrong = WRONG(a, b);                                                                           \
    s.a = 3, s.b = 3;                                                                              \
    return s;                                                                                      \
  }
EACH(DEFINE)

// mismatches returns the names of the types that do not survive a round trip.
const char *mismatches(void **ours) {
  static char names[1000] = "wrong:";
#define CHECK(T, a, b)                                                                             \
  {                                                                                                \
    struct T s = {};                                                                               \
    s.a = 2, s.b = 2, wrong = 0;                                                                   \
    struct T r = ((typeof(&theirs_##T))*ours++)(1, s, (struct empty){}, 2, s, 3, s, 4, 5, s, 6);   \
    if (wrong || r.a != 3 || r.b != 3) __builtin_strcat(names, " " #T);                            \
  }
  EACH(CHECK)
  return names;
}

int main(void) { return 0; }
#endif
