// Forward substitution with a small triangle.

#include "matrix.cl"

#define STEP 16
#define ITEM_COLUMNS (SUBSTITUTION_COLUMNS / (GROUP / SUBSTITUTION_ROWS))

// y / d, given 1 / d. Division is the slowest link of the chain, and one correction of the product is as accurate
// unless something overflows or the reciprocal has lost digits.
INLINE T quotient(T y, T d, T reciprocal) {
  const T guess = times(y, reciprocal);
  const T corrected = times_plus(times_plus(-d, guess, y), reciprocal, guess);
  return is_finite(corrected) ? corrected : divide(y, d);
}

// NaN, which sends `quotient` the slow way, if it is not safe.
INLINE T reciprocal_of(T d) { return largest_part(d) < REAL_EPSILON / REAL_MIN ? divide(ONE, d) : make(NAN, 0); }

INLINE void load_factors(MATRIX(l), int row, int top, T factors[STEP]) {
  const int count = row < l.rows ? row - top : 0;
  UNROLL for (int k = 0; k < STEP; ++k) factors[k] = k < count ? load(PASS(l), row, top + k) : ZERO;
}

// Solves L X = B in place, for L of at most SUBSTITUTION_ROWS rows. A work-group takes SUBSTITUTION_COLUMNS columns,
// and a work-item keeps part of one row. STEP rows at a time go to local memory, where one work-item a column solves
// them; then all work-items take their share out of the rows below.
KERNEL substitute(MATRIX(l), MATRIX(b)) {
  __local T corner[STEP][STEP + 2] __attribute__((aligned(16)));  // by columns, each followed by its 1 / diagonal
  __local T solved[2][STEP][SUBSTITUTION_COLUMNS + 2] __attribute__((aligned(16)));
  const int row = item_id() % SUBSTITUTION_ROWS, first = item_id() / SUBSTITUTION_ROWS * ITEM_COLUMNS;
  const long col = get_group_id(0) * SUBSTITUTION_COLUMNS + first;
  const int rows = l.rows;

  T x[ITEM_COLUMNS], factors[STEP];
  UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) x[j] =
      row < rows && col + j < b.cols ? load(PASS(b), row, col + j) : ZERO;
  load_factors(PASS(l), row, 0, factors);
  const T diagonal = row < rows ? element(PASS(l), row, row) : ONE;
  const T reciprocal = reciprocal_of(diagonal);

  for (int top = 0; top < rows; top += STEP) {
    __local T(*block)[SUBSTITUTION_COLUMNS + 2] = solved[top / STEP % 2];
    const bool in_step = row >= top && row < top + STEP;
    if (in_step) {
      UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) block[row - top][first + j] = x[j];
    }
    if (in_step && first == 0) {
      UNROLL for (int k = 0; k < STEP; ++k) corner[k][row - top] = k == row - top ? diagonal : factors[k];
      corner[row - top][STEP] = reciprocal;
    }
    T next_factors[STEP];
    load_factors(PASS(l), row, top + STEP, next_factors);
    sync_local();

    if (item_id() < SUBSTITUTION_COLUMNS) {
      T y[STEP];
      UNROLL for (int k = 0; k < STEP; ++k) y[k] = block[k][item_id()];
      UNROLL for (int k = 0; k < STEP; ++k) {
        if (l.diagonal != DIAGONAL_UNIT) y[k] = quotient(y[k], corner[k][k], corner[k][STEP]);
        UNROLL for (int i = 0; i < STEP; ++i) y[i] = i > k ? times_plus(-corner[k][i], y[k], y[i]) : y[i];
      }
      UNROLL for (int k = 0; k < STEP; ++k) block[k][item_id()] = y[k];
    }
    sync_local();

    if (in_step) {
      UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) x[j] = block[row - top][first + j];
    } else if (row > top && row < rows) {
      UNROLL for (int k = 0; k < STEP; ++k) {
        UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) x[j] = times_plus(-factors[k], block[k][first + j], x[j]);
      }
    }
    UNROLL for (int k = 0; k < STEP; ++k) factors[k] = next_factors[k];
  }

  UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) {
    if (row < rows && col + j < b.cols) store(PASS(b), row, col + j, x[j]);
  }
}
