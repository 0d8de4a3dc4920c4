// Applies the reflectors of band_chase.cl to a matrix C, those of PASS_BANDS times BAND sweeps in one pass.
//
// Complex numbers count as real 2 by 2 blocks, and the entries of C as two real rows. The reflectors that a few
// neighbouring sweeps have in the same step make a bundle I - U V', with eight real columns. It mixes SPAN + 1 slices
// of eight real rows, one slice above those of the bundle before. So a window of slices takes all of a step's
// bundles, and then moves down by SPAN. It stays in registers. For the adjoint, the order of the slices is reversed.

#include "matrix.cl"

#define BAND (BAND_REALS / COMPONENTS)
#define SPAN (BAND_REALS / 8)
#define BUNDLES (PASS_BANDS * SPAN)  // in a step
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
#define MOST_STAGES 5
#include "stages.cl"
#define FACTORS __local
#define ARRIVALS __local
#define ARRIVAL_STRIDE GROUP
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

// Rows on their way wait in local memory, where they hold up neither registers nor other reads.
INLINE void request(__local Real* to, const __global Real* from, bool exists) {
  asm volatile("cp.async.ca.shared.global.L2::256B [%0], [%1], %2, %3;" ::"r"(local_address(to)), "l"(from),
               "n"(sizeof(Real)), "r"(exists ? (uint)sizeof(Real) : 0)
               : "memory");
}
INLINE void await_requests(void) { asm volatile("cp.async.wait_all;" ::: "memory"); }
#else
typedef Real Wide;
#define HELD 8
#define TEAM 1
#define TEAM_COLS 1
#define FACTORS __global
#define ARRIVALS
#define ARRIVAL_STRIDE 1
#define IN_REGISTERS

INLINE int held_row(int e) { return row_in_slice(e); }
INLINE int held_col(int e) { return 0; }

INLINE void multiply_add(const Wide a[HELD], const __global Wide* square, Wide sum[HELD]) {
  for (int n = 0; n < 8; ++n) {
    for (int k = 0; k < 8; ++k) sum[n] += a[k] * square[8 * n + k];
  }
}

INLINE void request(Real* to, const __global Real* from, bool exists) { *to = exists ? *from : 0; }
INLINE void await_requests(void) {}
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
  const long turn = adjoint ? (get_num_groups(1) - 1 - step) * BUNDLES + bundle : (step + 1) * BUNDLES - 1 - bundle;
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

// The rows of C are dealt out in parts of SPAN slices.
typedef struct {
  __global Real* first;  // of this work-item's entries in the first slice
  long row_stride, col_stride;
  int rows, cols;  // those that C has, counted from that entry
  int parts;
  bool adjoint;
  Real sign;
} Share;

#define FOR_EACH_IN_PART(f, e) IN_REGISTERS for (int f = 0; f < SPAN; ++f) IN_REGISTERS for (int e = 0; e < HELD; ++e)

INLINE int row_of(Share share, int part, int f, int e) {
  return 8 * (share.adjoint ? (share.parts - part) * SPAN - 1 - f : part * SPAN + f) + held_row(e) - held_row(0);
}
INLINE bool exists(Share share, int part, int f, int e) {
  return (uint)row_of(share, part, f, e) < share.rows && held_col(e) - held_col(0) < share.cols;
}
INLINE __global Real* place_of(Share share, int part, int f, int e) {
  const int row = row_of(share, part, f, e);
  const int odd = TEAM > 1 ? 0 : row % COMPONENTS;  // a lane has only real parts or only imaginary ones
  return share.first + (row - odd) * share.row_stride + odd + (held_col(e) - held_col(0)) * share.col_stride;
}
INLINE Real signed_as(Share share, int e, Real value) {
  return IS_COMPLEX && held_row(e) % 2 == 1 ? share.sign * value : value;
}

// C begins at the row of the first sweep. The first `teams` warps or work-items of a group have columns.
KERNEL apply_bundles(MATRIX(c), const long adjoint, const long teams, const __global Wide* inner,
                     const __global Wide* outer) {
  const int steps = (c.rows + BAND - 1) / BAND, team = item_id() / TEAM;
  const long first_col = team < teams ? (get_group_id(0) * teams + team) * TEAM_COLS : c.cols;
  const bool has_columns = first_col < c.cols;
  const Share share = {
      (__global Real*)&AT(c, held_row(0) / COMPONENTS, first_col + held_col(0)) + held_row(0) % COMPONENTS,
      c.row_stride,
      COMPONENTS * c.col_stride,
      max(COMPONENTS * (int)c.rows - held_row(0), 0),
      c.cols - first_col - held_col(0),
      steps + PASS_BANDS,
      adjoint,
      c.conjugate ? -1 : 1};
  ARRIVALS Real all_arrivals[SPAN * HELD * ARRIVAL_STRIDE];
  ARRIVALS Real* const arrivals = all_arrivals + item_id() % ARRIVAL_STRIDE;
  Wide window[BUNDLES + SPAN][HELD];
#if TEAM > 1
  __local Stages stages __attribute__((aligned(128)));
  const int slabs = steps * BUNDLES / SLAB_BUNDLES;
  start_stages(&stages);
  request_slabs(&stages, 0, (const __global uchar*)inner, (const __global uchar*)outer, 0, min(slabs, AHEAD));
#endif
  // The window has the parts from `step` on. It fills in the steps before the first, and empties after the last.
  ROLLED for (int step = -PASS_BANDS - 1; step < share.parts; ++step) {
    IN_REGISTERS for (int at = 0; at < BUNDLES * HELD; ++at) window[at / HELD][at % HELD] =
        window[SPAN + at / HELD][at % HELD];
    if (has_columns) {
      await_requests();
      FOR_EACH_IN_PART(f, e) window[BUNDLES + f][e] = signed_as(share, e, arrivals[(f * HELD + e) * ARRIVAL_STRIDE]);
      const int part = step + PASS_BANDS + 1;
      FOR_EACH_IN_PART(f, e)
      request(arrivals + (f * HELD + e) * ARRIVAL_STRIDE, place_of(share, part, f, e), exists(share, part, f, e));
    }
    if (step < 0) continue;
    if (step < steps) {
#if TEAM > 1
      UNROLL for (int first = 0; first < BUNDLES; first += SLAB_BUNDLES) {
        const int slab = (step * BUNDLES + first) / SLAB_BUNDLES;
        request_slabs(&stages, 0, (const __global uchar*)inner, (const __global uchar*)outer, slab + AHEAD,
                      min(slab + AHEAD + 1, slabs));
        const uint stage = acquire_stage(&stages, slab);
        UNROLL for (int i = 0; i < SLAB_BUNDLES; ++i) {
          if (!has_columns) break;
          apply_bundle((const __local Wide*)stages.left[stage] + i * FACTOR_ENTRIES,
                       (const __local Wide*)stages.right[stage] + i * FACTOR_ENTRIES, window + BUNDLES - 1 - first - i);
        }
        release_stage(&stages, stage);
      }
#else
      for (int i = 0; i < BUNDLES && has_columns; ++i) {
        const long at = (long)(step * BUNDLES + i) * FACTOR_ENTRIES;
        apply_bundle(inner + at, outer + at, window + BUNDLES - 1 - i);
      }
#endif
    }
    if (!has_columns) continue;
    FOR_EACH_IN_PART(f, e) {
      if (exists(share, step, f, e)) *place_of(share, step, f, e) = signed_as(share, e, window[f][e]);
    }
  }
  await_requests();
}
