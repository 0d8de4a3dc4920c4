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

// Each work-group finds the largest part of any entry in its share of A. NaN counts as Inf.
KERNEL largest(MATRIX(a), __global Real* results) {
  __local Real found[GROUP];
  Real own = 0;
  for (long index = get_global_id(0); index < a.rows * a.cols; index += get_global_size(0)) {
    const long j = index / a.rows, i = index - j * a.rows;
    const T entry = is_stored(a, i, j) ? element(PASS(a), i, j) : ZERO;
    own = fmax(own, is_finite(entry) ? largest_part(entry) : (Real)INFINITY);
  }
  found[item_id()] = own;
  sync_local();
  if (item_id() > 0) return;
  for (int other = 1; other < GROUP; ++other) own = fmax(own, found[other]);
  results[get_group_id(0)] = own;
}

// C = |A|, entry by entry.
KERNEL absolute(MATRIX(a), MATRIX(c)) {
  long i, j;
  if (!own_entry(c, &i, &j)) return;
  const T entry = element(PASS(a), i, j);
  store(PASS(c), i, j, make(IS_COMPLEX ? hypot(real_part(entry), imag_part(entry)) : abs1(entry), 0));
}
