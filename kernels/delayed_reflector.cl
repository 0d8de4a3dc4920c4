// What the panel reductions share. They multiply by a column x before its norm is known, and scale the products
// afterwards. The largest entry of the matrix is about 1.

#define X_IS_FINITE 1

#include "control.cl"
#include "vector_tiles.cl"

// LAPACK's reflector for the column (head; x). Its vector is (1; x scale).
typedef struct {
  Real beta;
  T tau, scale;
} Reflector;

// A column whose squares underflow is far below the rounding errors of A, and counts as reduced.
INLINE Reflector reflector_for(T head, Real x_squared) {
  const Real squared = real_part(times(conjugate(head), head)) + x_squared;
  if (squared < REAL_MIN / REAL_EPSILON || (x_squared == 0 && imag_part(head) == 0)) {
    return (Reflector){real_part(head), ZERO, ZERO};
  }
  const Real beta = -copysign(sqrt(squared), real_part(head));
  return (Reflector){beta, (make(beta, 0) - head) / beta, divide(ONE, head - make(beta, 0))};
}

// The sum of `count` entries that lie `stride` apart, with many reads in flight.
INLINE T sum_of(const __global T* first, long stride, int count) {
  T sum = ZERO;
  ROLLED for (; count > 0; count -= 8, first += 8 * stride) {
    T terms[8];
    UNROLL for (int k = 0; k < 8; ++k) terms[k] = k < count ? first[k * stride] : ZERO;
    sum += ((terms[0] + terms[1]) + (terms[2] + terms[3])) + ((terms[4] + terms[5]) + (terms[6] + terms[7]));
  }
  return sum;
}
