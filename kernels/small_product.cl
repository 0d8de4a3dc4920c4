// Products that are too small to fill the device with GEMM's tiles, or to repay a launch for packing.

#include "control.cl"
#include "matrix.cl"

// A work-item has 4 by 2 entries of C, GROUP_SIDE apart.
#define ROWS (4 * GROUP_SIDE)
#define COLS (2 * GROUP_SIDE)
#define CHUNK (32 / COMPONENTS)

// Which row and k of a chunk this work-item reads in turn `e`, so that neighbours read neighbours in memory.
INLINE int2 place_of(const Layout a, int rows, int e) {
  const int at = e * GROUP + item_id();
  return abs(a.row_stride) == 1 ? (int2)(at % rows, at / rows) : (int2)(at / CHUNK, at % CHUNK);
}

INLINE void read_chunk(MATRIX(a), const int rows, long row, long k, T entries[ROWS * CHUNK / GROUP]) {
  UNROLL for (int e = 0; e < ROWS * CHUNK / GROUP; ++e) {
    if (e < rows * CHUNK / GROUP)
      entries[e] = element(PASS(a), row + place_of(a, rows, e).x, k + place_of(a, rows, e).y);
  }
}

// C = alpha A B + beta C, where `b` is B transposed. The groups along the third dimension split k into shares, each
// writing a C of its own, right of the one before. If the launch may abort, it does so at Inf or NaN.
KERNEL small_product(const T alpha, MATRIX(a), MATRIX(b), const T beta, MATRIX(c), const long share, CONTROL) {
  __local T left[CHUNK][ROWS + 1], right[CHUNK][COLS + 1];
  const long row = get_group_id(0) * ROWS, col = get_group_id(1) * COLS, begin = get_group_id(2) * share;
  const int own_row = item_id() % GROUP_SIDE, own_col = item_id() / GROUP_SIDE;
  const long end = min(begin + share, a.cols);
  __global T* const own = c_data + get_group_id(2) * c.cols * c.col_stride;
  T sum[8], old[8], of_a[ROWS * CHUNK / GROUP], of_b[ROWS * CHUNK / GROUP];
  UNROLL for (int e = 0; e < 8; ++e) {
    const long i = row + own_row + e % 4 * GROUP_SIDE, j = col + own_col + e / 4 * GROUP_SIDE;
    sum[e] = ZERO;
    old[e] = !is_zero(beta) && i < c.rows && j < c.cols && is_stored(c, i, j) ? load(own, c, i, j) : ZERO;
  }
  bool finite = true;
  // Each chunk is read while the one before is multiplied.
  ROLLED for (long k = begin; k < end + CHUNK; k += CHUNK) {
    read_chunk(PASS(a), ROWS, k < end ? row : a.rows, k, of_a);
    read_chunk(PASS(b), COLS, k < end ? col : b.rows, k, of_b);
    T part[8];  // a sum of its own, since the errors of a long chain of equal terms all have one sign
    UNROLL for (int e = 0; e < 8; ++e) part[e] = ZERO;
    _Pragma("unroll 4") for (int step = 0; step < (k > begin ? CHUNK : 0); ++step) {
      UNROLL for (int e = 0; e < 8; ++e) part[e] =
          times_plus(left[step][own_row + e % 4 * GROUP_SIDE], right[step][own_col + e / 4 * GROUP_SIDE], part[e]);
    }
    UNROLL for (int e = 0; e < 8; ++e) sum[e] += part[e];
    sync_local();
    UNROLL for (int e = 0; e < ROWS * CHUNK / GROUP; ++e) {
      left[place_of(a, ROWS, e).y][place_of(a, ROWS, e).x] = of_a[e];
      finite &= is_finite(of_a[e]);
      if (e >= COLS * CHUNK / GROUP) continue;
      right[place_of(b, COLS, e).y][place_of(b, COLS, e).x] = of_b[e];
      finite &= is_finite(of_b[e]);
    }
    sync_local();
  }
  if (!finite) abort_job(PASS_CONTROL);
  UNROLL for (int e = 0; e < 8; ++e) {
    const long i = row + own_row + e % 4 * GROUP_SIDE, j = col + own_col + e / 4 * GROUP_SIDE;
    if (i < c.rows && j < c.cols && is_stored(c, i, j)) store(own, c, i, j, blend(alpha, sum[e], beta, old[e]));
  }
}
