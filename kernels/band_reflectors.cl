// Applies the reflectors of band_chase.cl to a matrix C, those of BAND sweeps in one pass.
//
// Complex numbers count as real 2 by 2 blocks, and the entries of C as two real rows. The reflectors that a few
// neighbouring sweeps have in the same step make a bundle I - U V', with eight real columns. It mixes SPAN + 1 slices
// of eight real rows, one slice above those of the bundle before. So a window of 2 SPAN slices takes all of a step's
// bundles, and then moves down by SPAN. It stays in registers. For the adjoint, the order of the slices is reversed.

#include "matrix.cl"

#define BAND (BAND_REALS / COMPONENTS)
#define SPAN (BAND_REALS / 8)
#define BUNDLED (8 / COMPONENTS)
#define FACTOR_ENTRIES ((SPAN + 1) * 64)

// A slice's rows in the order in which the tensor cores' lanes then read whole sectors.
INLINE int row_in_slice(int place) { return place / 2 + place % 2 * 4; }

#if PTX > 0 && GROUP == 256
// A warp has 16 columns. Single precision is widened.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Wide;
#define HELD 4
#define TEAM 32
#define TEAM_COLS 16
#define SLAB_BUNDLES 2
#define LEFT_BYTES (SLAB_BUNDLES * FACTOR_ENTRIES * 8)
#define RIGHT_BYTES LEFT_BYTES
#define MOST_STAGES 6
#include "stages.cl"
#define FACTORS __local
#define IN_REGISTERS UNROLL

INLINE int held_row(int e) { return row_in_slice(lane_id() % 4 * 2 + e % 2); }
INLINE int held_col(int e) { return lane_id() / 4 + e / 2 * 8; }

// The instruction's k = t and t + 4 are given the places 2 t and 2 t + 1, so that a result can be the next operand.
INLINE void multiply_add(const Wide a[HELD], const __local Wide* square, Wide sum[HELD]) {
  const double2 b = ((const __local double2*)square)[lane_id()];
#if PTX < 9
  UNROLL for (int e = 0; e < 4; ++e) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(sum[e % 2 * 2]), "+d"(sum[e % 2 * 2 + 1])
                 : "d"(a[e % 2 * 2 + e / 2]), "d"(e < 2 ? b.x : b.y));
  }
#else
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
      : "d"(a[0]), "d"(a[2]), "d"(a[1]), "d"(a[3]), "d"(b.x), "d"(b.y));
#endif
}
#else
typedef Real Wide;
#define HELD 8
#define TEAM 1
#define TEAM_COLS 1
#define FACTORS __global
#define IN_REGISTERS

INLINE int held_row(int e) { return row_in_slice(e); }
INLINE int held_col(int e) { return 0; }

INLINE void multiply_add(const Wide a[HELD], const __global Wide* square, Wide sum[HELD]) {
  for (int n = 0; n < 8; ++n) {
    for (int k = 0; k < 8; ++k) sum[n] += a[k] * square[8 * n + k];
  }
}
#endif

INLINE Real embedded(T z, int row, int col) {
  return !IS_COMPLEX || row % 2 == col % 2 ? real_part(z) : row % 2 == 1 ? imag_part(z) : -imag_part(z);
}

// A work-group writes the two factors of one bundle, as 8 by 8 squares in the order in which they are used.
KERNEL bundle_reflectors(MATRIX(vectors), const long first_sweep, const long adjoint, __global Wide* inner,
                         __global Wide* outer) {
  __local T v[BAND + BUNDLED][BUNDLED + 1], u[BAND + BUNDLED][BUNDLED + 1], gram[BUNDLED][BUNDLED];
  const int bundle = get_group_id(0), step = get_group_id(1), n = vectors.rows;
  const int sweep = first_sweep + bundle * BUNDLED, top = sweep + step * BAND;
  for (int at = item_id(); at < (BAND + BUNDLED) * BUNDLED; at += GROUP) {
    const int i = at % (BAND + BUNDLED), j = at / (BAND + BUNDLED);
    const T entry = i >= j && i < j + BAND && top + i < n && sweep + j > 0 ? AT(vectors, top + i, sweep + j) : ZERO;
    v[i][j] = i == j ? ONE : entry;
    if (i == j) gram[j][j] = entry;  // tau
  }
  sync_local();
  for (int at = item_id(); at < BUNDLED * BUNDLED; at += GROUP) {
    const int i = at % BUNDLED, j = at / BUNDLED;
    T sums[2] = {ZERO, ZERO};
    for (int row = 0; row < BAND + BUNDLED; row += 2) {
      UNROLL for (int e = 0; e < 2; ++e) sums[e] = times_plus(conjugate(v[row + e][i]), v[row + e][j], sums[e]);
    }
    if (i < j) gram[i][j] = sums[0] + sums[1];
  }
  sync_local();
  for (int row = item_id(); row < BAND + BUNDLED; row += GROUP) {
    for (int j = 0; j < BUNDLED; ++j) {
      T rest = v[row][j];
      for (int i = 0; i < j; ++i) rest = times_plus(-u[row][i], gram[i][j], rest);
      u[row][j] = times(rest, gram[j][j]);
    }
  }
  sync_local();
  const long turn = adjoint ? (get_num_groups(1) - 1 - step) * SPAN + bundle : step * SPAN + SPAN - 1 - bundle;
  for (int at = item_id(); at < FACTOR_ENTRIES; at += GROUP) {
    const int first_row = 8 * (adjoint ? SPAN - at / 64 : at / 64), fast = at % 8, slow = at / 8 % 8;
    int row = first_row + row_in_slice(fast);
    inner[turn * FACTOR_ENTRIES + at] = embedded((adjoint ? u : v)[row / COMPONENTS][slow / COMPONENTS], row, slow);
    row = first_row + row_in_slice(slow);
    outer[turn * FACTOR_ENTRIES + at] = -embedded((adjoint ? v : u)[row / COMPONENTS][fast / COMPONENTS], row, fast);
  }
}

INLINE void apply_bundle(const FACTORS Wide* inner, const FACTORS Wide* outer, Wide slices[SPAN + 1][HELD]) {
  Wide w[2][HELD];
  IN_REGISTERS for (int e = 0; e < HELD; ++e) w[0][e] = w[1][e] = 0;
  IN_REGISTERS for (int f = 0; f <= SPAN; ++f) multiply_add(slices[f], inner + 64 * f, w[f % 2]);
  IN_REGISTERS for (int e = 0; e < HELD; ++e) w[0][e] += w[1][e];
  IN_REGISTERS for (int f = 0; f <= SPAN; ++f) multiply_add(w[0], outer + 64 * f, slices[f]);
}

// A work-item's entries of a slice whose first real row is 0.
typedef struct {
  __global Real* places[HELD];
  int rows[HELD];  // or too large, for a column that C lacks
  Real signs[HELD];
} Share;

// Reads or writes the SPAN slices that come in turn `part`.
INLINE void move(Layout c, const Share* share, int part, int parts, bool adjoint, bool stores,
                 Wide slices[SPAN][HELD]) {
  IN_REGISTERS for (int f = 0; f < SPAN; ++f) {
    const int first_row = 8 * (adjoint ? (parts - part) * SPAN - 1 - f : part * SPAN + f);
    IN_REGISTERS for (int e = 0; e < HELD; ++e) {
      __global Real* const place = share->places[e] + first_row * c.row_stride;
      const bool exists = part < parts && first_row + share->rows[e] < COMPONENTS * (int)c.rows;
      if (stores && exists) *place = (Real)slices[f][e] * share->signs[e];
      if (!stores) slices[f][e] = exists ? *place * share->signs[e] : 0;
    }
  }
}

// C begins at the row of the first sweep. The first `teams` warps or work-items of a group have columns.
KERNEL apply_bundles(MATRIX(c), const long adjoint, const long teams, const __global Wide* inner,
                     const __global Wide* outer) {
  const int steps = (c.rows + BAND - 1) / BAND, team = item_id() / TEAM;
  const long first_col = team < teams ? (get_group_id(0) * teams + team) * TEAM_COLS : c.cols;
  Share share;
  IN_REGISTERS for (int e = 0; e < HELD; ++e) {
    const int row = held_row(e), part = row % COMPONENTS;
    share.places[e] = (__global Real*)&AT(c, row / COMPONENTS, first_col + held_col(e)) + part;
    share.rows[e] = first_col + held_col(e) < c.cols ? row : INT_MAX / 2;
    share.signs[e] = IS_COMPLEX && c.conjugate && part == 1 ? -1 : 1;
  }
  Wide window[2 * SPAN][HELD], next[SPAN][HELD];
  move(c, &share, 0, steps + 1, adjoint, false, window + SPAN);
  move(c, &share, 1, steps + 1, adjoint, false, next);
#if TEAM > 1
  __local Stages stages __attribute__((aligned(128)));
  const int slabs = steps * SPAN / SLAB_BUNDLES;
  start_stages(&stages);
  request_slabs(&stages, 0, (const __global uchar*)inner, (const __global uchar*)outer, 0, min(slabs, AHEAD));
#endif
  ROLLED for (int step = 0; step < steps; ++step) {
    IN_REGISTERS for (int at = 0; at < SPAN * HELD; ++at) {
      window[at / HELD][at % HELD] = window[SPAN + at / HELD][at % HELD];
      window[SPAN + at / HELD][at % HELD] = next[at / HELD][at % HELD];
    }
    move(c, &share, step + 2, steps + 1, adjoint, false, next);
#if TEAM > 1
    UNROLL for (int first = 0; first < SPAN; first += SLAB_BUNDLES) {
      const int slab = (step * SPAN + first) / SLAB_BUNDLES;
      request_slabs(&stages, 0, (const __global uchar*)inner, (const __global uchar*)outer, slab + AHEAD,
                    min(slab + AHEAD + 1, slabs));
      const uint stage = acquire_stage(&stages, slab);
      UNROLL for (int i = 0; i < SLAB_BUNDLES; ++i) {
        if (first_col >= c.cols) break;
        apply_bundle((const __local Wide*)stages.left[stage] + i * FACTOR_ENTRIES,
                     (const __local Wide*)stages.right[stage] + i * FACTOR_ENTRIES, window + SPAN - 1 - first - i);
      }
      release_stage(&stages, stage);
    }
#else
    for (int i = 0; i < SPAN && first_col < c.cols; ++i) {
      const long at = (long)(step * SPAN + i) * FACTOR_ENTRIES;
      apply_bundle(inner + at, outer + at, window + SPAN - 1 - i);
    }
#endif
    move(c, &share, step, steps + 1, adjoint, true, window);
  }
  move(c, &share, steps, steps + 1, adjoint, true, window + SPAN);
}
