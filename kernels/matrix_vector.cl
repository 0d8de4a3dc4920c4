// Products of a matrix and a vector, in which every stored entry is read once.

#include "matrix.cl"

// A work-group reads VECTOR_COLUMNS columns of a column-major A, over one of the runs of rows into which the second
// dimension of the grid cuts them. It gives partial sums, which `combine` adds up in a fixed order:
//   along(:, strip)  = A(run, strip) x(strip)      unless `along` is empty
//   across(:, run)   = A(run, strip)' x(run)       unless `across` is empty
// A symmetric matrix needs both; its diagonal counts only in the first, and if it is Hermitian the second conjugates.
KERNEL matrix_vector(MATRIX(a), MATRIX(x), MATRIX(along), MATRIX(across)) {
  __local T x_of_strip[VECTOR_COLUMNS];
  __local T sums[GROUP];
  const long first = get_group_id(0) * VECTOR_COLUMNS;
  const long run = (a.rows + get_num_groups(1) - 1) / get_num_groups(1);
  const long begin = get_group_id(1) * run, end = min(begin + run, a.rows);
  const bool wants_along = along.rows > 0, wants_across = across.rows > 0;

  for (int j = item_id(); j < VECTOR_COLUMNS; j += GROUP) {
    x_of_strip[j] = wants_along && first + j < a.cols ? load(PASS(x), first + j, 0) : ZERO;
  }
  sync_local();

  T column_sums[VECTOR_COLUMNS];
  UNROLL for (int j = 0; j < VECTOR_COLUMNS; ++j) column_sums[j] = ZERO;
  for (long i = begin + item_id(); i < end; i += GROUP) {
    const T x_of_row = wants_across ? load(PASS(x), i, 0) : ZERO;
    T entries[VECTOR_COLUMNS];
    UNROLL for (int j = 0; j < VECTOR_COLUMNS; ++j) {
      entries[j] = first + j < a.cols && is_stored(a, i, first + j) ? load(PASS(a), i, first + j) : ZERO;
    }
    T row_sum = ZERO;
    UNROLL for (int j = 0; j < VECTOR_COLUMNS; ++j) {
      if (first + j >= a.cols || !is_stored(a, i, first + j)) continue;
      const bool on_diagonal = a.part != PART_ALL && first + j - i == a.shift;
      const T entry = on_diagonal && a.diagonal == DIAGONAL_REAL ? make(real_part(entries[j]), 0) : entries[j];
      row_sum = times_plus(entry, x_of_strip[j], row_sum);
      if (!on_diagonal) {
        column_sums[j] = times_plus(a.rest == REST_HERMITIAN ? conjugate(entry) : entry, x_of_row, column_sums[j]);
      }
    }
    if (wants_along) AT(along, i, get_group_id(0)) = row_sum;
  }

  // Work-item (j, part) gathers column j from VECTOR_COLUMNS work-items, taking a different one in each round.
  const int own = item_id() % VECTOR_COLUMNS, part = item_id() - own;
  sums[item_id()] = ZERO;
  sync_local();
  ROLLED for (int round = 0; round < VECTOR_COLUMNS; ++round) {
    const int target = (own + round) % VECTOR_COLUMNS;
    T share = ZERO;
    UNROLL for (int j = 0; j < VECTOR_COLUMNS; ++j) share = j == target ? column_sums[j] : share;
    sums[part + target] += share;
    sync_local();
  }
  if (wants_across && item_id() < VECTOR_COLUMNS && first + own < a.cols) {
    T total = ZERO;
    for (int other = own; other < GROUP; other += VECTOR_COLUMNS) total += sums[other];
    AT(across, first + own, get_group_id(1)) = total;
  }
}
