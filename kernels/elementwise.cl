// Kernels in which a work-item writes one entry, counted down the columns of the output.

#include "matrix.cl"

INLINE bool own_entry(const Layout c, long* i, long* j) {
  *j = get_global_id(0) / c.rows;
  *i = get_global_id(0) - *j * c.rows;
  return *j < c.cols && is_stored(c, *i, *j);
}

// C = alpha (A_0 + A_1 + ...) + beta C, for `terms` matrices that lie `stride` entries apart, summed in that order.
KERNEL combine(const T alpha, MATRIX(a), const long terms, const long stride, const T beta, MATRIX(c)) {
  long i, j;
  if (!own_entry(c, &i, &j)) return;
  T sum = terms > 0 ? element(PASS(a), i, j) : ZERO;
  _Pragma("unroll 8") for (long term = 1; term < terms; ++term) sum += load(a_data + term * stride, a, i, j);
  store(PASS(c), i, j, blend(alpha, sum, beta, is_zero(beta) ? ZERO : load(PASS(c), i, j)));
}

KERNEL fill(const T off_diagonal, const T diagonal, MATRIX(c)) {
  long i, j;
  if (own_entry(c, &i, &j)) store(PASS(c), i, j, j - i == c.shift ? diagonal : off_diagonal);
}
