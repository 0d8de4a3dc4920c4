// What balancing needs to know of a square matrix, and LAPACK's scaling of it by powers of two.

#include "matrix.cl"
#include "reflector.cl"
#include "team.cl"

// A work-group for each index counts the nonzero entries of its row, and then of its column, off the diagonal.
KERNEL count_off_diagonal(MATRIX(a), __global int* counts) {
  __local Real4 shared[GROUP];
  const long k = get_group_id(0);
  Real4 sums = 0;
  FOR_OWN_ROWS(i, 0, a.rows) {
    sums += (Real4)(i != k && !is_zero(AT(a, k, i)), i != k && !is_zero(AT(a, i, k)), 0, 0);
  }
  sums = group_sum(sums, shared);
  if (item_id() < 2) counts[item_id() * a.rows + k] = item_id() == 0 ? sums.x : sums.y;
}

// Balancing keeps all entries and factors within 2 to plus or minus this power.
#define RANGE (BIAS - (IS_DOUBLE ? 55 : 26))

// The power of two that column k is to be multiplied by, and row k divided by. It brings their lengths within the
// active block to within a factor of two, unless that gains less than a twentieth.
INLINE int choose_exponent(MATRIX(a), long begin, long end, long k, int so_far, __local Real4* shared) {
  int in_column = 0, in_row = 0;
  FOR_OWN_ROWS(i, 0, a.rows) {
    in_column = max(in_column, magnitude(AT(a, i, k)));
    in_row = max(in_row, magnitude(AT(a, k, i)));
  }
  const int column_top = group_highest(exponent_of(in_column), 0, shared).x;
  const int row_top = group_highest(exponent_of(in_row), 0, shared).x;
  Real4 sums = 0;
  FOR_OWN_ROWS(i, begin, end) {
    const T down = AT(a, i, k) * power_of_two(-column_top), along = AT(a, k, i) * power_of_two(-row_top);
    sums += (Real4)(real_part(times(conjugate(down), down)), real_part(times(conjugate(along), along)), 0, 0);
  }
  sums = group_sum(sums, shared);
  if (sums.x == 0 || sums.y == 0) return 0;
  const Real column = sqrt(sums.x), row = sqrt(sums.y), ratio = row / column;
  const int apart = row_top - column_top;
  // The ratio, with 2^apart, over 4^exponent is to lie in (1/2, 2].
  const int bits = apart + ilogb(ratio) + (ratio > power_of_two(ilogb(ratio)));
  const int most = min(min(RANGE - column_top, RANGE + row_top), RANGE - so_far);
  const int least = max(max(row_top - RANGE, -RANGE - column_top), -RANGE - so_far);
  const int exponent = clamp(bits >> 1, min(least, 0), max(most, 0));
  const int unit = max(column_top, row_top);
  const Real after = ldexp(column, column_top - unit + exponent) + ldexp(row, row_top - unit - exponent);
  return after < (Real)0.95f * (ldexp(column, column_top - unit) + ldexp(row, row_top - unit)) ? exponent : 0;
}

// A work-group for each index of the active block says whether it wants to be scaled.
KERNEL find_unbalanced(MATRIX(a), const long begin, const long end, const __global int* exponents,
                       __global int* wishes) {
  __local Real4 shared[GROUP];
  const long k = begin + get_group_id(0);
  const int exponent = choose_exponent(PASS(a), begin, end, k, exponents[k], shared);
  if (item_id() == 0) wishes[get_group_id(0)] = exponent;
}

// One work-group scales the indices from `first` up to `last` in turn, since each changes the lengths of the next.
KERNEL balance_in_turn(MATRIX(a), const long begin, const long end, __global int* exponents, const long first,
                       const long last) {
  __local Real4 shared[GROUP];
  for (long k = first; k < last; ++k) {
    const int so_far = exponents[k], exponent = choose_exponent(PASS(a), begin, end, k, so_far, shared);
    FOR_OWN_ROWS(i, 0, exponent != 0 ? a.rows : 0) {
      if (i != k) AT(a, i, k) = shifted(AT(a, i, k), exponent), AT(a, k, i) = shifted(AT(a, k, i), -exponent);
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (item_id() == 0) exponents[k] = so_far + exponent;
  }
}
