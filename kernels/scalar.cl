// T is the number type of the program, and Real that of its parts. The capital macros come from gpu/runtime/tuning.

#if IS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Real;
typedef double2 Real2;
#define REAL_MIN DBL_MIN
#define REAL_MAX DBL_MAX
#define REAL_EPSILON DBL_EPSILON
#else
typedef float Real;
typedef float2 Real2;
#define REAL_MIN FLT_MIN
#define REAL_MAX FLT_MAX
#define REAL_EPSILON FLT_EPSILON
#endif

#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
// Arrays passed to a function stay in registers only if it is inlined.
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

// PoCL 7 miscompiles a barrier behind a return, even one that the whole group takes.
#define MAY_SKIP_BARRIERS (PTX > 0)

#define GROUP_SIDE (TILE / ITEM)  // of a work-group that is seen as a square

INLINE int item_id(void) { return get_local_id(0); }
INLINE void sync_local(void) { barrier(CLK_LOCAL_MEM_FENCE); }

#if IS_COMPLEX

typedef Real2 T;
#define COMPONENTS 2

INLINE T make(Real re, Real im) { return (T)(re, im); }
INLINE Real real_part(T x) { return x.x; }
INLINE Real imag_part(T x) { return x.y; }
INLINE T conjugate(T x) { return (T)(x.x, -x.y); }
INLINE T times(T a, T b) { return (T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
// a b + c
INLINE T times_plus(T a, T b, T c) { return (T)(a.x * b.x + (c.x - a.y * b.y), a.x * b.y + (c.y + a.y * b.x)); }
INLINE Real abs1(T x) { return fabs(x.x) + fabs(x.y); }
INLINE Real modulus(T x) { return hypot(x.x, x.y); }
INLINE Real largest_part(T x) { return fmax(fabs(x.x), fabs(x.y)); }

// Smith's method, which never squares a part of b. Operands near overflow are halved so that their sums fit.
INLINE T divide(T a, T b) {
  if (b.y == 0) return a / b.x;
  if (fmax(largest_part(a), largest_part(b)) > REAL_MAX / 2) {
    a *= (Real)0.5f;
    b *= (Real)0.5f;
  }
  if (fabs(b.y) > fabs(b.x)) {
    a = (T)(a.y, -a.x);
    b = (T)(b.y, -b.x);
  }
  const Real ratio = b.y / b.x;
  return (T)(a.x + a.y * ratio, a.y - a.x * ratio) / (b.x + b.y * ratio);
}

#else

typedef Real T;
#define COMPONENTS 1

INLINE T make(Real re, Real im) { return re; }
INLINE Real real_part(T x) { return x; }
INLINE Real imag_part(T x) { return 0; }
INLINE T conjugate(T x) { return x; }
INLINE T times(T a, T b) { return a * b; }
INLINE T times_plus(T a, T b, T c) { return a * b + c; }
INLINE Real abs1(T x) { return fabs(x); }
INLINE Real modulus(T x) { return fabs(x); }
INLINE Real largest_part(T x) { return fabs(x); }
INLINE T divide(T a, T b) { return a / b; }

#endif

#define ZERO make(0, 0)
#define ONE make(1, 0)

// One comparison: compilers make a vector one of two, which Oclgrind simulates wrongly.
INLINE bool is_zero(T x) { return abs1(x) == 0; }
INLINE bool is_finite(T x) { return isfinite(real_part(x)) && isfinite(imag_part(x)); }

// A real factor has no imaginary zero with which to turn an Inf into NaN.
INLINE T scaled(T factor, T x) { return imag_part(factor) == 0 ? real_part(factor) * x : times(factor, x); }

// 2^exponent x, one part at a time, since Oclgrind simulates ldexp of a vector wrongly.
INLINE T shifted(T x, int exponent) { return make(ldexp(real_part(x), exponent), ldexp(imag_part(x), exponent)); }
