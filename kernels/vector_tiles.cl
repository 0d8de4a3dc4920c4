// The product of a matrix and a vector, in which every stored entry is read once. See Tiling in
// gpu/blas/multiply_vector.hpp for the other side.
//
// A is general, or the lower triangle of a Hermitian matrix. It is cut into strips of columns and those into tiles,
// and each work-group takes an equal run of the tiles. It leaves partial sums in a matrix that starts as zeros:
//   sums(:, group % slots)   "across": its part of A' x, without the diagonal of a triangle
//   sums(:, slots + strip)   "along":  the strip's part of A x

#include "matrix.cl"
#include "team.cl"

// Work-item (lane, slice) reads every LANES-th row of ITEM_COLS neighbouring columns.
#define SLICES 8
#define ITEM_COLS 8
#define LANES (GROUP / SLICES)
#define ITEM_ROWS (VECTOR_COLUMNS / ITEM_COLS)
#define STRIP (SLICES * ITEM_COLS)
#define TILE_ROWS (LANES * ITEM_ROWS)

INLINE int lane_id(void) { return item_id() % LANES; }
INLINE int slice_id(void) { return item_id() / LANES; }

typedef union {
  T rows[SLICES][TILE_ROWS];
  Real columns[STRIP][LANES + 1];
  T pairs[2][GROUP];
  Real4 sums[GROUP];
} Exchange;

// A group's tiles, from the one at (first_row, first_col) to the one at (last_row, last_col).
typedef struct {
  long first_row, first_col, last_row, last_col;
} Run;

INLINE long tiles_in(long rows) { return (rows + TILE_ROWS - 1) / TILE_ROWS; }
INLINE long top_of_strip(const Layout a, long col) { return a.part == PART_ALL ? 0 : col; }

// The row and column at which a tile begins. Past the last tile, the column is not in A.
INLINE long2 corner_of(const Layout a, long tile) {
  if (a.part == PART_ALL) return (long2)(tile % tiles_in(a.rows) * TILE_ROWS, tile / tiles_in(a.rows) * STRIP);
  long col = 0;
  for (; col < a.cols && tile >= tiles_in(a.rows - col); col += STRIP) tile -= tiles_in(a.rows - col);
  return (long2)(col + tile * TILE_ROWS, col);
}

INLINE Run run_of(const Layout a, long group, long length) {
  const long2 first = corner_of(a, group * length), last = corner_of(a, (group + 1) * length - 1);
  return (Run){first.x, first.y, last.y < a.cols ? last.x : a.rows - 1, min(last.y, (a.cols - 1) / STRIP * STRIP)};
}

// The zeros that stand for entries outside a triangle must not meet an Inf in x. Without Inf, no tests are needed.
#ifndef X_IS_FINITE
#define X_IS_FINITE 0
#endif

// Adds a tile's terms to `across`, and writes its part of A x if that is wanted. Returns its terms of x' (A x).
INLINE T multiply_tile(MATRIX(a), MATRIX(x), long row, long col, const T x_of_cols[ITEM_COLS], T across[ITEM_COLS],
                       bool wants_across, __global T* along, bool wants_along, __local Exchange* exchange) {
  const bool triangle = a.part != PART_ALL;
  const long own_row = row + lane_id(), own_col = col + slice_id() * ITEM_COLS;
  const int rows = min(a.rows - own_row, (long)TILE_ROWS);
  const int cols = min((triangle ? own_row : a.cols) - own_col, (long)STRIP);
  const __global T* corner = &AT(a, own_row, own_col);
  T entries[ITEM_ROWS][ITEM_COLS], x_of_rows[ITEM_ROWS], row_sums[ITEM_ROWS];
  Real diagonal[ITEM_ROWS];
  int counts[ITEM_ROWS];  // of a row's entries, up to the diagonal
  UNROLL for (int r = 0; r < ITEM_ROWS; ++r) {
    const __global T* first = corner + r * LANES * a.row_stride;
    counts[r] = r * LANES < rows ? cols + (triangle ? r * LANES : 0) : -1;
    x_of_rows[r] = wants_across && r * LANES < rows ? load(PASS(x), own_row + r * LANES, 0) : ZERO;
    diagonal[r] = triangle && (uint)counts[r] < ITEM_COLS ? real_part(first[counts[r] * a.col_stride]) : 0;
    UNROLL for (int c = 0; c < ITEM_COLS; ++c) entries[r][c] = c < counts[r] ? first[c * a.col_stride] : ZERO;
  }
  sync_local();  // which also keeps all the reads ahead of their first use
  T form = ZERO;
  UNROLL for (int r = 0; r < ITEM_ROWS; ++r) {
    row_sums[r] = X_IS_FINITE || (triangle && (uint)counts[r] < ITEM_COLS) ? diagonal[r] * x_of_rows[r] : ZERO;
    UNROLL for (int c = 0; c < ITEM_COLS; ++c) {
      if (!X_IS_FINITE && c >= counts[r]) continue;
      const T entry = a.conjugate ? conjugate(entries[r][c]) : entries[r][c];
      row_sums[r] = times_plus(entry, x_of_cols[c], row_sums[r]);
      across[c] = times_plus(conjugate(entry), x_of_rows[r], across[c]);
    }
    form += times(conjugate(x_of_rows[r]), row_sums[r]);
  }
  UNROLL for (int r = 0; r < ITEM_ROWS; ++r) exchange->rows[slice_id()][r * LANES + lane_id()] = row_sums[r];
  sync_local();
  if (wants_along && item_id() < TILE_ROWS && row + item_id() < a.rows) {
    T sum = ZERO;
    UNROLL for (int slice = 0; slice < SLICES; ++slice) sum += exchange->rows[slice][item_id()];
    along[row + item_id()] = sum;
  }
  return form;
}

// Adds up the lanes' sums for the first `count` columns of a strip, one component at a time to save local memory.
INLINE void write_across(const T across[ITEM_COLS], __global T* to, int count, __local Exchange* exchange) {
  UNROLL for (int component = 0; component < COMPONENTS; ++component) {
    sync_local();
    UNROLL for (int c = 0; c < ITEM_COLS; ++c) {
      exchange->columns[slice_id() * ITEM_COLS + c][lane_id()] =
          component ? imag_part(across[c]) : real_part(across[c]);
    }
    sync_local();
    for (int j = item_id(); j < count; j += GROUP) {
      Real parts[4] = {0, 0, 0, 0};
      UNROLL for (int lane = 0; lane < LANES; ++lane) parts[lane % 4] += exchange->columns[j][lane];
      ((__global Real*)(to + j))[component] = (parts[0] + parts[1]) + (parts[2] + parts[3]);
    }
  }
}

// Multiplies a group's tiles. Going backwards every other time finds the latest ones still in the cache. What the
// work-items return adds up to x' A x for a triangle, and to twice that for a square. The barriers of a product that is
// not wanted still run, since PoCL 3.1 miscompiles them under a condition.
INLINE T multiply_run(MATRIX(a), MATRIX(x), Run run, bool backwards, MATRIX(sums), int slot, int slots,
                      bool wants_along, bool wants_across, __local Exchange* exchange) {
  T form = ZERO;
  for (long passed = 0; passed <= run.last_col - run.first_col; passed += STRIP) {
    const long col = backwards ? run.last_col - passed : run.first_col + passed;
    T x_of_cols[ITEM_COLS], across[ITEM_COLS];
    UNROLL for (int c = 0; c < ITEM_COLS; ++c) {
      const long j = col + slice_id() * ITEM_COLS + c;
      x_of_cols[c] = wants_along && j < a.cols ? load(PASS(x), j, 0) : ZERO;
      across[c] = ZERO;
    }
    const long top = col == run.first_col ? run.first_row : top_of_strip(a, col);
    const long tiles = tiles_in((col == run.last_col ? run.last_row + 1 : a.rows) - top);
    for (long tile = 0; tile < tiles; ++tile) {
      form += multiply_tile(PASS(a), PASS(x), top + (backwards ? tiles - 1 - tile : tile) * TILE_ROWS, col, x_of_cols,
                            across, wants_across, &AT(sums, 0, slots + col / STRIP), wants_along, exchange);
    }
    UNROLL for (int c = 0; c < ITEM_COLS; ++c) form += times(conjugate(across[c]), x_of_cols[c]);
    write_across(across, &AT(sums, col, slot), wants_across ? min(a.cols - col, (long)STRIP) : 0, exchange);
  }
  return form;
}
