#include_next <math.h>

/* In C++ these are functions, which are built in. */
#ifdef __cplusplus
#undef isfinite
#undef isinf
#undef isnan
#undef isnormal
#undef signbit
#endif
