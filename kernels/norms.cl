// What the norms of a matrix are made of.

#include "matrix.cl"
#include "reflector.cl"
#include "team.cl"

// A work-group for each column gives its largest magnitude, the sum of its magnitudes, and its length.
KERNEL column_norms(MATRIX(a), MATRIX_OF(Real, norms)) {
  __local Real4 shared[GROUP];
  const long j = get_group_id(0);
  Real largest = 0;
  Real4 sums = 0;
  FOR_OWN_ROWS(i, 0, a.rows) {
    const Real size = modulus(element(PASS(a), i, j));
    largest = fmax(largest, size);
    sums.x += size;
  }
  largest = group_highest(largest, 0, shared).x;
  const int exponent = exponent_of(real_magnitude(largest));
  FOR_OWN_ROWS(i, 0, a.rows) {
    const T entry = element(PASS(a), i, j) * power_of_two(-exponent);
    sums.y += real_part(times(conjugate(entry), entry));
  }
  sums = group_sum(sums, shared);
  if (item_id() > 0) return;
  AT(norms, j, 0) = largest;
  AT(norms, j, 1) = sums.x;
  AT(norms, j, 2) = sqrt(sums.y) * power_of_two(exponent);
}
