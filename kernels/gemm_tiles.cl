// The one GEMM: `pack` turns any two views into real operands of a single layout, and `gemm` multiplies them.
//
// Both operands are seen as (rows, k), so the right one arrives transposed. A packed operand is [tile][slab], where a
// slab is TILE rows by SLAB_K of k, padded with zeros. A complex entry x + iy becomes the block (x -y; y x) on the
// left and the column (x; y) on the right, so that their real product is the complex one with its parts interleaved.
//
// SLAB_K, and a slab's sizes LEFT_BYTES and RIGHT_BYTES, come from gpu/runtime/gemm_forms.hpp. The includer provides
//   slab_place, put                   the (row, k) of each position in a slab, and how a number is stored there
//   Stages, start_stages              its local memory
//   inner_product                     which adds the product of two runs of slabs to a work-item's sums
//   Sum, ITEM_ROWS, ITEM_COLS         their type and number
//   first_row, first_col              where in the tile the first of them lies
//   row_step, col_step                how far from it the others lie; rows come in adjacent pairs
//   OLD_COLUMNS                       for how many columns of C it can spare registers

#include "control.cl"
#include "matrix.cl"

#define SLAB (TILE * SLAB_K)
#define SLAB_DEPTH (SLAB_K / COMPONENTS)
#define LEFT_ROWS (TILE / COMPONENTS)
// Tiles are taken in bands of this many rows, so that those in progress share their operands in the cache.
#define BAND 12

// `first` is in bytes, and `stride` counts the slabs from one tile to the next.
#define PACKED(p) __global uchar *p##_data, const long p##_first, const long p##_stride
#define PASS_PACKED(p) p##_data, p##_first, p##_stride
#define SLAB_AT(p, bytes, tile, slab) (p##_data + p##_first + ((tile) * p##_stride + (slab)) * (long)(bytes))

// `put` may refuse a number. `pack` then sets the range flag, and the product is left to kernels that were
// enqueued for that case and otherwise do nothing. After emulation.cl they do only the tiles whose verdict, which lies
// behind the flag, is zero. Otherwise the verdicts' stride is zero.
enum { RUN_ALWAYS, RUN_IF_IN_RANGE, RUN_IF_OUT_OF_RANGE };
#define CONDITION __global float *range_flag, const long condition, const long first_verdict, const long verdict_stride
INLINE bool is_due(const __global float* range_flag, long condition) {
  return condition == RUN_ALWAYS || (*range_flag != 0) == (condition == RUN_IF_OUT_OF_RANGE);
}

INLINE uint count_of(long size, int unit) { return (size + unit - 1) / unit; }

// The slabs in which rows [first, first + count) of an operand are not all zero.
INLINE int2 nonzero_slabs(const Layout a, long first, int count) {
  long begin = 0, end = a.cols;
  if (is_triangular(a) && a.part == PART_LOWER) end = clamp(first + count + a.shift, 0L, end);
  if (is_triangular(a) && a.part == PART_UPPER) begin = clamp(first + a.shift, 0L, end);
  return (int2)((int)(begin / SLAB_DEPTH), (int)count_of(end, SLAB_DEPTH));
}

// Minding the structure of each entry would take longer than moving it, so a `plain` slab is spared that.
INLINE void read_slab(MATRIX(a), const bool is_left, long top, long left, T entries[SLAB / GROUP], const bool plain) {
  UNROLL for (int e = 0; e < SLAB / GROUP; ++e) {
    const int2 place = slab_place(is_left, e * GROUP + item_id());
    const long i = top + (uint)place.x / (is_left ? COMPONENTS : 1), j = left + (uint)place.y / COMPONENTS;
    entries[e] = plain ? load(PASS(a), i, j) : element(PASS(a), i, j);
  }
}

// Returns whether the entries that this work-item packed are finite.
INLINE bool pack_slab(MATRIX(a), PACKED(to), const bool is_left, uint index, __global float* range_flag) {
  const int tile_rows = is_left ? LEFT_ROWS : TILE;
  const uint slabs = count_of(a.cols, SLAB_DEPTH);
  const long tile = index / slabs;
  const int slab = index % slabs;
  const int2 needed = nonzero_slabs(a, tile * tile_rows, tile_rows);
  if (slab < needed.x || slab >= needed.y) return true;

  const long top = tile * tile_rows, left = (long)slab * SLAB_DEPTH;
  T entries[SLAB / GROUP];
  if (is_plain(a, top, left, tile_rows, SLAB_DEPTH)) {
    read_slab(PASS(a), is_left, top, left, entries, true);
  } else {
    read_slab(PASS(a), is_left, top, left, entries, false);
  }
  __global uchar* packed = SLAB_AT(to, is_left ? LEFT_BYTES : RIGHT_BYTES, tile, slab);
  bool finite = true, held = true;
  UNROLL for (int e = 0; e < SLAB / GROUP; ++e) {
    const int2 place = slab_place(is_left, e * GROUP + item_id());
    const bool odd_row = IS_COMPLEX && is_left && place.x % 2, odd_k = IS_COMPLEX && place.y % 2;
    const Real imaginary = is_left && odd_k ? -imag_part(entries[e]) : imag_part(entries[e]);
    held &= put(is_left, packed, e * GROUP + item_id(), odd_row == odd_k ? real_part(entries[e]) : imaginary);
    finite &= is_finite(entries[e]);
  }
  if (!held) *range_flag = 1;
  return finite;
}

#define PACK_PARAMETERS                                                                             \
  MATRIX(a), PACKED(left), const long left_slabs, MATRIX(b), PACKED(right), const long right_slabs, \
      __global float *range_flag, CONTROL
#define PASS_PACK \
  PASS(a), PASS_PACKED(left), left_slabs, PASS(b), PASS_PACKED(right), right_slabs, range_flag, PASS_CONTROL

// The first `left_slabs` are a's, and the others b's.
INLINE void pack_either(uint slab, PACK_PARAMETERS) {
  const bool finite = slab < left_slabs ? pack_slab(PASS(a), PASS_PACKED(left), true, slab, range_flag)
                                        : pack_slab(PASS(b), PASS_PACKED(right), false, slab - left_slabs, range_flag);
  // The zeros that fill one operand's triangle would turn an Inf or NaN of the other into NaNs where none belong.
  const bool spreads = IS_COMPLEX || (slab < left_slabs ? is_triangular(b) : is_triangular(a));
  if (!finite && spreads) abort_job(PASS_CONTROL);
}

// One work-group a slab. A loop would take more registers, and so leave fewer reads in flight.
KERNEL pack(PACK_PARAMETERS) { pack_either(get_group_id(0), PASS_PACK); }

#if IS_FALLBACK
// This follows every product of another form, and seldom has work. So it has few groups, which are quick to dismiss.
KERNEL pack_if_out_of_range(PACK_PARAMETERS) {
  const uint slabs = *range_flag != 0 ? left_slabs + right_slabs : 0;
  ROLLED for (uint slab = get_group_id(0); slab < slabs; slab += get_num_groups(0)) pack_either(slab, PASS_PACK);
}
#endif

INLINE T sum_at(Sum sum[ITEM_ROWS][ITEM_COLS], int i, int j) {
  return make(sum[i * COMPONENTS][j], sum[i * COMPONENTS + COMPONENTS - 1][j]);
}

// `plain` promises a tile that is all stored, in contiguous columns. It then needs no tests and few addresses, which
// leaves the registers to have the old values of several columns in flight.
INLINE void update_tile(T alpha, Sum sum[ITEM_ROWS][ITEM_COLS], T beta, __global T* c_data, Layout c, long row,
                        long col, const bool plain) {
  const int batch = plain ? OLD_COLUMNS : OLD_COLUMNS / 2;
  if (plain) c.row_stride = 1, c.conjugate = 0, c.diagonal = DIAGONAL_STORED;
  row += first_row() / COMPONENTS;
  col += first_col();
  T old[ITEM_COLS][ITEM_ROWS / COMPONENTS];
  UNROLL for (int j = -batch; j < ITEM_COLS; ++j) {
    UNROLL for (int i = 0; i < ITEM_ROWS / COMPONENTS; ++i) {
      const long r = row + row_step(i * COMPONENTS) / COMPONENTS;
      const long s = col + col_step(j), ahead = col + col_step(j + batch);
      if (j >= 0 && (plain || (r < c.rows && s < c.cols && is_stored(c, r, s)))) {
        store(PASS(c), r, s, blend(alpha, sum_at(sum, i, j), beta, old[j][i]));
      }
      if (j + batch < ITEM_COLS) {
        const bool wanted = plain || (r < c.rows && ahead < c.cols && is_stored(c, r, ahead));
        old[j + batch][i] = wanted && !is_zero(beta) ? load(PASS(c), r, ahead) : ZERO;
      }
    }
  }
}

// All groups reach the end of a tile at about the same time, and would then all wait for memory.
INLINE void prefetch_tile(MATRIX(c), long row, long col) {
#if PTX
  const int line = 128 / sizeof(T);
  for (int index = item_id(); index < LEFT_ROWS * TILE / line; index += GROUP) {
    const bool down = abs(c.row_stride) == 1;
    const int lines = (down ? LEFT_ROWS : TILE) / line, along = index % lines * line, across = index / lines;
    const long i = row + (down ? along : across), j = col + (down ? across : along);
    if (i < c.rows && j < c.cols) asm volatile("prefetch.global.L2 [%0];" ::"l"(&AT(c, i, j)));
  }
#endif
}

// C = alpha A B + beta C on the stored part of C. `a` and `b` are the views that were packed. The groups along the
// first dimension share the tiles. Along the second they split k, each writing a C of its own, `split_stride` apart.
KERNEL gemm(const T alpha, MATRIX(a), PACKED(left), MATRIX(b), PACKED(right), const T beta, MATRIX(c),
            const long split_stride, CONDITION) {
  __local Stages stages __attribute__((aligned(128)));
  start_stages(&stages);
  uint turn = 0;

  const uint tile_rows = is_due(range_flag, condition) ? count_of(c.rows, LEFT_ROWS) : 0,
             tile_cols = count_of(c.cols, TILE);
  const int split = get_group_id(1), share = count_of(count_of(a.cols, SLAB_DEPTH), get_num_groups(1));
  for (uint index = get_group_id(0); index < tile_rows * tile_cols; index += get_num_groups(0)) {
    const uint band = index / (BAND * tile_cols) * BAND, height = min((uint)BAND, tile_rows - band);
    const uint in_band = index - band * tile_cols;
    // From the bottom up, since under a lower triangle those tiles take longest.
    const long tile_row = a.part == PART_UPPER ? band + in_band % height : tile_rows - 1 - band - in_band % height;
    const long tile_col = in_band / height;
    const long row = tile_row * LEFT_ROWS, col = tile_col * TILE;

    const int2 of_a = nonzero_slabs(a, row, LEFT_ROWS), of_b = nonzero_slabs(b, col, TILE);
    const int begin = max(max(of_a.x, of_b.x), split * share), end = min(min(of_a.y, of_b.y), (split + 1) * share);
    const bool wanted = any_stored(c, row, col, LEFT_ROWS, TILE) &&
                        (verdict_stride == 0 || range_flag[first_verdict + tile_row + tile_col * verdict_stride] == 0);
    const int slabs = wanted ? max(end - begin, 0) : 0;

    if (slabs > 0 && !is_zero(beta)) prefetch_tile(PASS(c), row, col);
    Sum sum[ITEM_ROWS][ITEM_COLS];
    UNROLL for (int i = 0; i < ITEM_ROWS; ++i) { UNROLL for (int j = 0; j < ITEM_COLS; ++j) sum[i][j] = 0; }
    inner_product(&stages, &turn, SLAB_AT(left, LEFT_BYTES, tile_row, begin),
                  SLAB_AT(right, RIGHT_BYTES, tile_col, begin), slabs, min((c.rows - row) * COMPONENTS, (long)TILE),
                  min(c.cols - col, (long)TILE), sum);

    const bool unchanged = slabs == 0 && is_zero(beta - ONE) && c.diagonal != DIAGONAL_REAL;
    if (!wanted || unchanged) continue;
    __global T* own = c_data + split * split_stride;
    if (c.row_stride == 1 && !c.conjugate && is_plain(c, row, col, LEFT_ROWS, TILE)) {
      update_tile(alpha, sum, beta, own, c, row, col, true);
    } else {
      update_tile(alpha, sum, beta, own, c, row, col, false);
    }
  }
}
