// Forward substitution with a small triangle.

#include "matrix.cl"

#define STEP 16
#define ITEM_COLUMNS (SUBSTITUTION_COLUMNS / (GROUP / SUBSTITUTION_ROWS))

// Solves L X = B in place, for L of at most SUBSTITUTION_ROWS rows. A work-group takes SUBSTITUTION_COLUMNS columns,
// and a work-item keeps part of one row. STEP rows at a time go to local memory, where one work-item a column solves
// them; then all work-items take their share out of the rows below.
KERNEL substitute(MATRIX(l), MATRIX(b)) {
  __local T corner[STEP][STEP + 1];
  __local T solved[STEP][SUBSTITUTION_COLUMNS + 2];
  const int row = item_id() % SUBSTITUTION_ROWS, first = item_id() / SUBSTITUTION_ROWS * ITEM_COLUMNS;
  const long col = get_group_id(0) * SUBSTITUTION_COLUMNS + first;
  const int rows = l.rows;

  T x[ITEM_COLUMNS];
  UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) x[j] =
      row < rows && col + j < b.cols ? load(PASS(b), row, col + j) : ZERO;

  for (int top = 0; top < rows; top += STEP) {
    const bool in_step = row >= top && row < top + STEP;
    T factors[STEP];
    UNROLL for (int k = 0; k < STEP; ++k) factors[k] = row > top + k && row < rows ? load(PASS(l), row, top + k) : ZERO;
    if (in_step) {
      UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) solved[row - top][first + j] = x[j];
    }
    if (in_step && first == 0) {
      UNROLL for (int k = 0; k < STEP; ++k) corner[row - top][k] = factors[k];
      corner[row - top][STEP] = row < rows ? element(PASS(l), row, row) : ONE;
    }
    sync_local();

    if (item_id() < SUBSTITUTION_COLUMNS) {
      T y[STEP];
      UNROLL for (int k = 0; k < STEP; ++k) y[k] = solved[k][item_id()];
      UNROLL for (int k = 0; k < STEP; ++k) {
        if (l.diagonal != DIAGONAL_UNIT) y[k] = divide(y[k], corner[k][STEP]);
        UNROLL for (int i = 0; i < STEP; ++i) y[i] = i > k ? times_plus(-corner[i][k], y[k], y[i]) : y[i];
        solved[k][item_id()] = y[k];
      }
    }
    sync_local();

    if (in_step) {
      UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) x[j] = solved[row - top][first + j];
    } else if (row > top && row < rows) {
      UNROLL for (int k = 0; k < STEP; ++k) {
        UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) x[j] = times_plus(-factors[k], solved[k][first + j], x[j]);
      }
    }
    sync_local();
  }

  UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) {
    if (row < rows && col + j < b.cols) store(PASS(b), row, col + j, x[j]);
  }
}
