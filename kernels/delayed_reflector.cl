// What the panel reductions share. They multiply by a column x before its norm is known, and scale the products
// afterwards. The largest entry of the matrix is about 1.

#define X_IS_FINITE 1

#include "control.cl"
#include "unit_reflector.cl"
#include "vector_tiles.cl"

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
