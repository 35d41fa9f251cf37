// Conversions, operators and built-ins.
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>

static long mix(long h, long v) { return (long)((unsigned long)h * 1000003u + v); }
#define M(v) h = mix(h, (v))
#define KIND(x) _Generic((x), int: 1, unsigned: 2, long: 3, unsigned long: 4, long long: 5, unsigned long long: 6, \
  float: 7, double: 8, char: 9, char *: 10, const char *: 11, default: 0)

long t_promotions(void) {
  long h = 0; unsigned char uc = 200; signed char sc = -100; unsigned u = 1; long l = -1; short s = -3;
  M(uc + uc); M(~uc); M(sc >> 2); M(-1 < u); M(l < u); M(s / 2u); M(uc << 20); M(1 << l + 3); M(-7 % 3); M(u - 2);
  M(KIND(uc + uc)); M(KIND(u + l)); M(KIND(1ul + 1ll)); M(KIND(u << l)); M(KIND(1 ? uc : sc)); M(KIND('a')); M(KIND("s"));
  M(KIND(2147483648)); M(KIND(0x80000000)); M(KIND(1.f + 1l)); M(KIND((char)1)); M(KIND(sizeof 1)); M('\377'); M(KIND(!1.0));
  return h;
}
long t_compound(void) {
  long h = 0; unsigned char c = 250; _Bool b = 0; int i = 7; float f = 1.5f; int a[3] = {1, 2, 3}, *p = a;
  M(c += 10); M(c -= 5.5 - 2); M(b += 2); M(b--); M(b--); M(b); M(i *= 1.5); M(i /= -3); M(i %= 2); M(i <<= 3L); M(f++ * 2); M(f * 2);
  M(*p++); M(*++p); p -= 2; M(p[1]++); M(1[a]); M(&a[2] - p); M((c = 511) + 0);
  return h;
}
long t_wide(void) {
  long h = 0; __int128 w = (__int128)3 << 70; unsigned __int128 u = -1; long double x = 1 + 0x1p-62L;
  M(w / 7 >> 10); M(u % 1000003); M(w > u); M((x - 1) * 0x1p63L); M((long)((double)w / 1e9)); M((unsigned long)1e19); M((_Bool)0.1);
  switch (w) { case (__int128)3 << 70: M(1); break; default: M(2); }
  return h;
}
struct bits { unsigned low : 3; int delta : 5; unsigned long wide : 40; _Bool flag : 1; int : 0; unsigned full : 32; };
struct __attribute__((packed)) tight { char c : 3; long long big : 63; unsigned short s : 15; };
long t_bit_fields(void) {
  long h = 0; struct bits b = {5, -7, (1UL << 39) + 1, 3, -1}; static struct tight k = {-2, -5, 30000}; struct tight t = k;
  M(b.low - 6); M(b.delta); M(b.wide); M(b.flag); M(b.full + 1 > 0); M(b.low += 4); M(b.delta = 17); M(b.delta--); M(b.delta);
  M((b.low = 7) - 8); M((unsigned)b.low - 8); M(b.low /= -1); M(sizeof b); M(t.c); M(t.big); M(t.s); t.big = 1LL << 61; M(t.c); M(t.big); M(t.s);
  M(sizeof t); M((0, b.low) - 9);
  return h;
}
static _Complex double origin = 1.5 + 2.0i * 3;
long t_complex(void) {
  long h = 0; _Complex double z = origin, w = 3 - 4i; _Complex float f = z;
  z *= w; M(__real__ z * 2); M(__imag__ z * 2); z /= w; M(__real__ z * 1e6); M(__imag__ z * 1e6); M(z == origin); M(__imag__ ~f); M(!w);
  __real__ w = 9; M((double)w); M(__imag__ (2 / w) * 1e9); M(__real__ (f / (f + 1)) * 1e6); w++; M(w); M(sizeof(f * 2.0));
  return h;
}
long t_conditionals(void) {
  long h = 0; int i = 0, a[2] = {4, 5}; struct { int x; } p = {1}, q = {2};
  M(0 && i++); M(1 || i++); M(i++ ?: 9); M(i++ ?: 9); M(i); M(*(i ? a : 0)); M((i ? p : q).x); M(sizeof(i ? 1 : 2.0)); M(!(i && !a[0]));
  i ? (void)i++ : (void)0; M(i); M(0.0 / 0.0 != 0.0 / 0.0); M(!(0.0 / 0.0 < 1)); M((p = q).x);
  return h;
}
long t_variable_arrays(void) {
  long h = 0; int n = 3;
  for (int turn = 0; turn < 3; turn++) {
    typedef int row[n + turn];
    row grid[2], *p = grid;
    n++;
    for (int i = 0; i < 3; i++) grid[1][i] = i + turn;
    M(sizeof grid); M((*++p)[2]); M(p - grid); M(sizeof(char[n])); M((*(int(*)[n])grid[1])[1]);
    if (turn == 1) continue;
  }
  return h;
}
static long corner(int rows, int cols, int m[rows][cols]) { return m[rows - 1][cols - 1] + sizeof *m; }
long t_array_parameter(void) { int m[2][3] = {1, 2, 3, 4, 5, 6}; return corner(2, 3, m); }
struct pair { long a; double b; };
static long sum(int n, ...) {
  va_list a, b; va_start(a, n); va_copy(b, a);
  long t = va_arg(a, int) + va_arg(a, double) * 2; t += va_arg(a, struct pair).a + va_arg(b, int);
  va_end(a); return t;
}
long t_variadic(void) { return sum(3, 'a', 1.5f, (struct pair){1000, 2}); }
static int old(a, b) char a; float b; { return a + b * 2; }
long t_old_style(void) { return old(300, 1.5); }
long t_builtins(void) {
  long h = 0; unsigned u = 0x00f0; int r; unsigned long big; volatile double d = -0.0;
  M(__builtin_popcount(u)); M(__builtin_clz(u)); M(__builtin_ctzll(u)); M(__builtin_ffs(u)); M(__builtin_parityl(7)); M(__builtin_clrsb(-u));
  M(__builtin_bswap32(u)); M(__builtin_bswap16(u)); M(__builtin_add_overflow(2147483647, 1, &r)); M(r); M(__builtin_mul_overflow(-1ul, -1ul, &big)); M(big);
  M(__builtin_sub_overflow(1, 2, &big)); M(__builtin_smul_overflow(4, 5, &r)); M(__builtin_expect(u > 3 && r, 1)); M(__builtin_constant_p(3 * 4));
  M(__builtin_types_compatible_p(int[], int[3])); M(__builtin_choose_expr(1, 5, "x")); M(!!__builtin_signbit(d)); M(__builtin_isinf_sign(1 / d));
  M(__builtin_isnan(d / d)); M(__builtin_fpclassify(1, 2, 3, 4, 5, d)); M(__builtin_abs(-r)); M(offsetof(struct { char c; struct pair p[3]; }, p[2].b));
  char *p = __builtin_alloca(8); __builtin_memset(p, 7, 8); __builtin_memcpy(&r, p, 4); M(r); M(_Alignof(long double));
  return h;
}
long t_atomics(void) {
  long h = 0; _Atomic int a = 5; _Atomic double d = 1; int expected = 4, plain = 8;
  M(a += 2); M(a++); M(a *= 3); M(d += 0.5); M(atomic_fetch_sub(&a, 20)); M(atomic_compare_exchange_strong(&a, &expected, 9)); M(a);
  M(atomic_compare_exchange_strong(&a, &expected, 1)); M(expected); M(atomic_exchange(&a, 3)); M(__sync_add_and_fetch(&plain, 2));
  M(__sync_val_compare_and_swap(&plain, 10, 11)); M(plain);
  return h;
}
typedef int v4 __attribute__((vector_size(16)));
long t_vectors(void) { v4 a = {1, 2, 3, 4}, b = -a * 2 + a; b += 1; return b[3] * 100 + b[0] + sizeof b; }

long t_atomics_by_address(void) {
  double shared = 1, next = 2, old, expected = 2;
  __atomic_exchange(&shared, &next, &old, __ATOMIC_SEQ_CST);
  next = 5;
  long swapped = __atomic_compare_exchange(&shared, &expected, &next, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  __atomic_load(&shared, &expected, __ATOMIC_SEQ_CST);
  __atomic_store(&shared, &old, __ATOMIC_SEQ_CST);
  return swapped * 1000 + old * 100 + expected * 10 + shared;
}

long t_overflow_tests(void) {
  return __builtin_mul_overflow_p(1 << 20, 1 << 20, (int)0) * 10 + __builtin_add_overflow_p(100, 27, (signed char)0);
}

long t_complex_infinities(void) {
	double inf = __builtin_inf(), nan = __builtin_nan("");
	_Complex double values[] = {
		__builtin_complex(inf, nan), __builtin_complex(nan, -inf), __builtin_complex(-inf, inf), __builtin_complex(nan, 1.0),
		__builtin_complex(0.0, 0.0), __builtin_complex(-0.0, 0.0), __builtin_complex(2.0, -3.0),
	};
	unsigned long sum = 0;
	for (int i = 0; i < 7 * 7 * 2; i++) {
		_Complex double x = values[i % 7], y = values[i / 7 % 7], z = i < 49 ? x * y : x / y;
		for (int part = 0; part < 2; part++) {
			double v = part ? __imag__ z : __real__ z;
			sum = sum * 7 + (v != v ? 1 : v == inf ? 2 : v == -inf ? 3 : v == 0 ? 4 : 5);
		}
	}
	return sum;
}
