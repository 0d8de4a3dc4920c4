// One Householder reflector, from sums that are scaled by powers of two so that nothing overflows or underflows.

#include "scalar.cl"

// A magnitude is the top word of a number without its sign, which is all that choosing a scale needs.
#if IS_DOUBLE
#define BIAS 1023
INLINE Real power_of_two(int e) { return as_double((uint2)(0, max(e + BIAS, 0) << 20)); }
INLINE int real_magnitude(Real x) { return as_int2(x).y & INT_MAX; }
INLINE int exponent_of(int magnitude) { return clamp((magnitude >> 20) - BIAS, 1 - BIAS, BIAS - 1); }
#else
#define BIAS 127
INLINE Real power_of_two(int e) { return as_float(max(e + BIAS, 0) << 23); }
INLINE int real_magnitude(Real x) { return as_int(x) & INT_MAX; }
INLINE int exponent_of(int magnitude) { return clamp((magnitude >> 23) - BIAS, 1 - BIAS, BIAS - 1); }
#endif
INLINE int magnitude(T x) { return max(real_magnitude(real_part(x)), real_magnitude(imag_part(x))); }

// Part of x'y, for the column x that is being reflected, with x divided by 2^exponent so that nothing overflows or
// underflows. In x'x both are divided.
typedef struct {
  T value;
  int exponent;
} Sum;

#define NO_SUM ((Sum){ZERO, -BIAS})

// With tau = 0 the reflector is the identity, and substitution gets there by dividing by Inf.
#define INVERSE_OF_ZERO make(INFINITY, 0)

// LAPACK's reflector for the column (alpha; x). The vector's tail is x 2^-exponent `factor`.
typedef struct {
  T beta, tau, inverse_tau, factor;
  int exponent;
} Reflector;

INLINE Reflector reflector_of(T alpha, Sum squares) {
  if (real_part(squares.value) == 0 && imag_part(alpha) == 0) {
    return (Reflector){alpha, ZERO, INVERSE_OF_ZERO, ZERO, squares.exponent};
  }
  const int top = max(squares.exponent, exponent_of(magnitude(alpha)));
  const T head = alpha * power_of_two(-top);
  const Real norm = sqrt(real_part(times(conjugate(head), head)) +
                         real_part(squares.value) * power_of_two(2 * (squares.exponent - top)));
  const Real beta = -copysign(norm, real_part(head));
  const T factor = divide(ONE, head - make(beta, 0));
  return (Reflector){make(beta * power_of_two(top), 0), (make(beta, 0) - head) / beta, -beta * factor, factor, top};
}
