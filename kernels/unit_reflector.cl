// One Householder reflector within a matrix whose largest entry is about 1, which needs no scaling of its own.

#include "scalar.cl"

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
