// Forward substitution with a small triangle, and the step between two of them when there are few right-hand sides.

#include "control.cl"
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

#define CORNER_LOADS (STEP * STEP / GROUP)

// This work-item's share of the STEP by STEP block on the diagonal at `top`, below that diagonal.
INLINE void load_corner(MATRIX(l), int top, T entries[CORNER_LOADS]) {
  UNROLL for (int e = 0; e < CORNER_LOADS; ++e) {
    const int i = (e * GROUP + item_id()) % STEP, k = (e * GROUP + item_id()) / STEP;
    entries[e] = i > k && top + i < l.rows ? load(PASS(l), top + i, top + k) : ZERO;
  }
}

// Solves L X = B in place, for L of at most SUBSTITUTION_ROWS rows. A work-group takes SUBSTITUTION_COLUMNS columns,
// and a work-item keeps part of one row. STEP rows at a time go to local memory and are solved there, one entry for
// each work-item; then all work-items take their share out of the rows below.
KERNEL substitute(MATRIX(l), MATRIX(b), CONTROL) {
  __local T corner[STEP * STEP];  // by columns
  __local T diagonal[SUBSTITUTION_ROWS], reciprocal[SUBSTITUTION_ROWS];
  __local T solved[2][STEP][SUBSTITUTION_COLUMNS + 2] __attribute__((aligned(16)));
  const int row = item_id() % SUBSTITUTION_ROWS, first = item_id() / SUBSTITUTION_ROWS * ITEM_COLUMNS;
  const int step_row = item_id() / SUBSTITUTION_COLUMNS, step_col = item_id() % SUBSTITUTION_COLUMNS;
  const long col = get_group_id(0) * SUBSTITUTION_COLUMNS + first;
  const int rows = l.rows, cols = row < rows ? min(b.cols - col, (long)ITEM_COLUMNS) : 0;

  T x[ITEM_COLUMNS], next_corner[CORNER_LOADS];
  UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) x[j] = j < cols ? load(PASS(b), row, col + j) : ZERO;
  load_corner(PASS(l), 0, next_corner);
  if (first == 0) {
    diagonal[row] = row < rows ? element(PASS(l), row, row) : ONE;
    reciprocal[row] = reciprocal_of(diagonal[row]);
  }

  for (int top = 0; top < rows; top += STEP) {
    __local T(*block)[SUBSTITUTION_COLUMNS + 2] = solved[top / STEP % 2];
    const bool in_step = row >= top && row < top + STEP, below = row >= top + STEP && row < rows;
    if (in_step) {
      UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) block[row - top][first + j] = x[j];
    }
    UNROLL for (int e = 0; e < CORNER_LOADS; ++e) corner[e * GROUP + item_id()] = next_corner[e];
    load_corner(PASS(l), top + STEP, next_corner);
    T factors[STEP];
    const __global T* factor = &AT(l, row, top);
    UNROLL for (int k = 0; k < STEP; ++k, factor += l.col_stride) factors[k] = below ? *factor : ZERO;
    sync_local();

    const T d = diagonal[top + step_row], inverse = reciprocal[top + step_row];
    T y = block[step_row][step_col];
    ROLLED for (int k = 0; k < STEP; ++k) {
      const T entry = corner[k * STEP + step_row];
      if (step_row == k) block[k][step_col] = l.diagonal == DIAGONAL_UNIT ? y : quotient(y, d, inverse);
      sync_local();
      y = times_plus(-entry, block[k][step_col], y);
    }

    if (in_step) {
      UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) x[j] = block[row - top][first + j];
    } else if (below) {
      UNROLL for (int k = 0; k < STEP; ++k) {
        const T minus = -(l.conjugate ? conjugate(factors[k]) : factors[k]);
        UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) x[j] = times_plus(minus, block[k][first + j], x[j]);
      }
    }
  }

  UNROLL for (int j = 0; j < ITEM_COLUMNS; ++j) {
    if (j < cols) store(PASS(b), row, col + j, x[j]);
    if (IS_COMPLEX && j < cols && !is_finite(x[j])) abort_job(PASS_CONTROL);
  }
}

#define SLICE_ROWS (GROUP / ELIMINATION_SLICES)

// B -= L X for so few columns that GEMM would spend its time on packing and padding. A work-group takes SLICE_ROWS rows
// of one column, and its slices take turns along them, STEP entries at a time. L's width is a multiple of STEP.
KERNEL eliminate(MATRIX(l), MATRIX(x), MATRIX(b)) {
  __local T sums[ELIMINATION_SLICES][SLICE_ROWS];
  const int lane = item_id() % SLICE_ROWS, slice = item_id() / SLICE_ROWS;
  const long row = get_group_id(0) * SLICE_ROWS + lane, col = get_group_id(1);
  T sum = ZERO;
  ROLLED for (long first = slice * STEP; first < l.cols && row < l.rows; first += ELIMINATION_SLICES * STEP) {
    UNROLL for (int k = 0; k < STEP; ++k) {
      sum = times_plus(load(PASS(l), row, first + k), load(PASS(x), first + k, col), sum);
    }
  }
  sums[slice][lane] = sum;
  sync_local();
  if (slice > 0 || row >= l.rows) return;
  UNROLL for (int other = 1; other < ELIMINATION_SLICES; ++other) sum += sums[other][lane];
  store(PASS(b), row, col, load(PASS(b), row, col) - sum);
}
