// Kernels that treat each entry by itself.

#include "control.cl"
#include "matrix.cl"

// For a kernel with a work-item for each entry of C, counted down the columns.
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

KERNEL gather(const T alpha, MATRIX(a), const long has_rows, const __global int* rows, const long has_cols,
              const __global int* cols, MATRIX(c)) {
  long i, j;
  if (!own_entry(c, &i, &j)) return;
  store(PASS(c), i, j, scaled(alpha, element(PASS(a), has_rows ? rows[i] : i, has_cols ? cols[j] : j)));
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

// The groups take runs of a column in turn, and each work-item has so many reads in flight.
#define READS 8

// On a device that flushes subnormal numbers, such a part could give a product that is one. The test is on bits, since
// a comparison would flush too.
INLINE bool is_tiny(float x) { return (as_uint(x) << 1) - 1 < (as_uint(0x1p-40f) << 1) - 1; }

INLINE bool is_safe(T x) { return is_finite(x) && !(FLUSHES && (is_tiny(real_part(x)) || is_tiny(imag_part(x)))); }

KERNEL abort_if_non_finite(MATRIX(a), CONTROL) {
  const long runs_in_a_column = (a.rows + GROUP * READS - 1) / (GROUP * READS);
  bool finite = true;
  for (long run = get_group_id(0); run < runs_in_a_column * a.cols; run += get_num_groups(0)) {
    const long j = run / runs_in_a_column, top = (run - j * runs_in_a_column) * GROUP * READS + item_id();
    UNROLL for (int k = 0; k < READS; ++k) {
      const long i = top + k * GROUP;
      finite &= is_safe(is_stored(a, i, j) ? element(PASS(a), i, j) : ZERO);
    }
  }
  if (!finite) abort_job(PASS_CONTROL);
}

// `exponents`, which begins as zeros, gets the biased exponent of the largest stored entry in each row, then in each
// column, and then that of each entry on the diagonal. Last come each row's nonzero entries, apart from those on
// the diagonal and `beside` columns from it. A work-group takes GROUP rows of EXPONENT_COLUMNS columns.
KERNEL find_exponents(MATRIX(a), const long bias, const long beside, __global int* exponents) {
  __local short tile[GROUP][EXPONENT_COLUMNS + 2];  // padded, so that a column is spread over the banks
  const long tiles_in_a_column = (a.rows + GROUP - 1) / GROUP;
  const long i = get_group_id(0) % tiles_in_a_column * GROUP + item_id();
  const long left = get_group_id(0) / tiles_in_a_column * EXPONENT_COLUMNS;
  Real sizes[EXPONENT_COLUMNS];
  UNROLL for (int c = 0; c < EXPONENT_COLUMNS; ++c) {
    sizes[c] = largest_part(is_stored(a, i, left + c) ? element(PASS(a), i, left + c) : ZERO);
  }
  int in_row = 0, off_band = 0;
  UNROLL for (int c = 0; c < EXPONENT_COLUMNS; ++c) {
    const int exponent = sizes[c] > 0 ? ilogb(fmin(sizes[c], REAL_MAX)) + bias : 0;
    if (exponent > 0 && i == left + c) exponents[a.rows + a.cols + i] = exponent;
    off_band += exponent > 0 && left + c != i && left + c != i + beside;
    in_row = max(in_row, exponent);
    tile[item_id()][c] = exponent;
  }
  if (in_row > 0) atomic_max(exponents + i, in_row);
  if (off_band > 0) atomic_add(exponents + a.rows + a.cols + min(a.rows, a.cols) + i, off_band);
  sync_local();
  const int own = item_id() % EXPONENT_COLUMNS;
  int in_column = 0;
  for (int k = 0; k < EXPONENT_COLUMNS; ++k) in_column = max(in_column, (int)tile[item_id() - own + k][own]);
  if (in_column > 0) atomic_max(exponents + a.rows + left + own, in_column);
}
