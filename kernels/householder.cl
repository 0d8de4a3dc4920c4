// Householder steps one column at a time, for reductions in which each step needs the whole matrix up to date:
// QR with column pivoting, and the Hessenberg form. They are bound by memory, so a step is one pass over the matrix.

#include "matrix.cl"
#include "reflector.cl"
#include "team.cl"

#define FOR_OWN_ROWS(i, begin, end) _Pragma("unroll 4") for (long i = (begin) + item_id(); i < (end); i += GROUP)

// All work-items get the highest key, and the lowest index that came with it.
INLINE Real4 group_highest(Real key, int index, __local Real4* shared) {
  Real4 best = (Real4)(key, index >> 12, index & 4095, 0);  // in two parts, which a float holds exactly
  UNROLL for (int round = 0; round < 2; ++round) {
    publish(best, shared);
    for (int k = 0; k < (round == 0 ? 16 : GROUP / 16); ++k) {
      const Real4 other = shared[round == 0 ? (item_id() & -16) + k : 16 * k];
      if (other.x > best.x || (other.x == best.x && (other.y != best.y ? other.y < best.y : other.z < best.z)))
        best = other;
    }
  }
  return best;
}

INLINE T group_total(T value, __local Real4* shared) {
  const Real4 sum = group_sum((Real4)(real_part(value), imag_part(value), 0, 0), shared);
  return make(sum.x, sum.y);
}

// One work-group reflects A(first_row:, col) onto its first entry, and also gives the whole vector in `v`.
// If there are `norms`, the column of the largest from `col` on is first swapped in, and its number noted.
KERNEL make_reflector(MATRIX(a), const long first_row, const long col, MATRIX(v), MATRIX(tau), MATRIX_OF(Real, norms),
                      __global int* swaps) {
  __local Real4 shared[GROUP];
  Real highest = -1;
  int chosen = col;
  FOR_OWN_ROWS(j, col, norms.rows) {
    if (AT(norms, j, 0) > highest) highest = AT(norms, j, 0), chosen = j;
  }
  const Real4 winner = group_highest(highest, chosen, shared);
  chosen = (int)winner.y << 12 | (int)winner.z;
  if (norms.rows > 0 && item_id() == 0) swaps[col] = chosen;

  int largest = 0;
  FOR_OWN_ROWS(i, 0, a.rows) {
    const T entry = AT(a, i, chosen);
    AT(a, i, chosen) = AT(a, i, col);
    AT(a, i, col) = entry;
    if (i > first_row) largest = max(largest, magnitude(entry));
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  const T alpha = AT(a, first_row, col);
  const int exponent = group_highest(exponent_of(largest), 0, shared).x;
  T squares = ZERO;
  FOR_OWN_ROWS(i, first_row + 1, a.rows) {
    const T x = AT(a, i, col) * power_of_two(-exponent);
    squares = times_plus(conjugate(x), x, squares);
  }
  const Reflector h = reflector_of(alpha, (Sum){group_total(squares, shared), exponent});
  barrier(CLK_GLOBAL_MEM_FENCE);
  FOR_OWN_ROWS(i, first_row, a.rows) {
    const T entry = times(AT(a, i, col) * power_of_two(-h.exponent), h.factor);
    AT(a, i, col) = i == first_row ? h.beta : entry;
    AT(v, i - first_row, 0) = i == first_row ? ONE : entry;
  }
  if (item_id() == 0) AT(tau, col, 0) = h.tau;
}

// A work-group for each column of C, whose last rows are those of v. For the first v.rows columns, if `y` = C v is
// given, C = C H; then C = H' C. If there are `norms`, they get each column's length from v's second row on.
KERNEL reflect_columns(MATRIX(c), MATRIX(v), MATRIX(tau), MATRIX(y), MATRIX_OF(Real, norms)) {
  __local Real4 shared[GROUP];
  const long j = get_group_id(0), top = c.rows - v.rows;
  const T factor = v.rows > 0 ? AT(tau, 0, 0) : ZERO;
  const bool from_right = y.rows > 0 && j < v.rows;
  const T right_weight = from_right ? -times(factor, conjugate(AT(v, j, 0))) : ZERO;

  T product = ZERO;
  int largest = 0;
  FOR_OWN_ROWS(i, 0, c.rows) {
    const T entry = from_right ? times_plus(AT(y, i, 0), right_weight, AT(c, i, j)) : AT(c, i, j);
    if (i >= top) product = times_plus(conjugate(AT(v, i - top, 0)), entry, product);
    largest = max(largest, magnitude(entry));
  }
  const T left_weight = -times(conjugate(factor), group_total(product, shared));
  const int exponent = group_highest(exponent_of(largest), 0, shared).x;

  T squares = ZERO;
  FOR_OWN_ROWS(i, 0, c.rows) {
    T entry = from_right ? times_plus(AT(y, i, 0), right_weight, AT(c, i, j)) : AT(c, i, j);
    if (i >= top) entry = times_plus(AT(v, i - top, 0), left_weight, entry);
    AT(c, i, j) = entry;
    entry *= power_of_two(-exponent);
    if (i != top) squares = times_plus(conjugate(entry), entry, squares);
  }
  const Real norm = sqrt(real_part(group_total(squares, shared))) * power_of_two(exponent);
  if (norms.rows > 0 && item_id() == 0) AT(norms, j, 0) = norm;
}
