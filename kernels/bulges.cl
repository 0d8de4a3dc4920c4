// A sweep of the multishift QR algorithm, and the search for where a Hessenberg matrix splits.
//
// Each pair of shifts makes a 3 by 3 bulge, and BULGES of those follow each other closely in a chain. In one round, a
// work-group for each chain moves it ADVANCE rows down within a window on the diagonal, and accumulates the reflectors
// in a matrix U. The rest of H, and Z, get that U from the other work-groups of the next round.
//
// The indices are cut into segments, which are in turn as long as a window and as the gap of ADVANCE between two.
// Segment -2c is where the window of chain c was in the round before. A tile is a segment of rows by one of columns,
// and belongs to one work-group, so a round needs no barrier between them.

#include "matrix.cl"
#include "reflector.cl"
#include "team.cl"

#define PERIOD (WINDOW + ADVANCE)

// Column-major, and padded so that rows are spread over the banks as well.
typedef T Square[WINDOW][WINDOW + 1];

// A work-item computes every SIDE-th row and column of a product.
#define SIDE (GROUP == 256 ? 16 : GROUP == 64 ? 8 : 4)
#define SHARE (WINDOW / SIDE)
#define FOR_OWN_ENTRIES(i, j)  \
  UNROLL for (int e = 0, i, j; \
              i = (e * GROUP + item_id()) % WINDOW, j = (e * GROUP + item_id()) / WINDOW, e < SHARE * SHARE; ++e)

// A block of at most WINDOW rows and columns. Those outside [first, end) are left alone, and count as zeros.
typedef struct {
  __global T* corner;
  long stride;
  int first_row, end_row, first_col, end_col;
} Tile;

INLINE Tile tile_of(MATRIX(a), int row, int rows, int col, int cols) {
  return (Tile){&AT(a, row, col), a.col_stride, -row, min(rows, (int)a.rows - row), -col, min(cols, (int)a.cols - col)};
}

INLINE bool holds(Tile t, int i, int j) {
  return i >= t.first_row && i < t.end_row && j >= t.first_col && j < t.end_col;
}

// All reads are on their way before the first is used.
INLINE void load_tile(Tile t, bool adjoint, __local Square to) {
  T entries[SHARE * SHARE];
  FOR_OWN_ENTRIES(i, j) entries[e] = holds(t, i, j) ? t.corner[i + j * t.stride] : ZERO;
  FOR_OWN_ENTRIES(i, j) to[adjoint ? i : j][adjoint ? j : i] = adjoint ? conjugate(entries[e]) : entries[e];
}

INLINE void store_tile(const __local Square from, Tile t) {
  FOR_OWN_ENTRIES(i, j) {
    if (holds(t, i, j)) t.corner[i + j * t.stride] = from[j][i];
  }
}

// C = A B, where C is A or B.
INLINE void multiply_squares(const __local Square a, const __local Square b, __local Square c) {
  const int row = item_id() % SIDE, col = item_id() / SIDE;
  T sums[SHARE][SHARE];
  UNROLL for (int e = 0; e < SHARE * SHARE; ++e) sums[e / SHARE][e % SHARE] = ZERO;
  sync_local();
  _Pragma("unroll 8") for (int k = 0; k < WINDOW; ++k) {
    UNROLL for (int e = 0; e < SHARE * SHARE; ++e) {
      const int i = e % SHARE, j = e / SHARE;
      sums[j][i] = times_plus(a[k][row + i * SIDE], b[col + j * SIDE][k], sums[j][i]);
    }
  }
  sync_local();
  UNROLL for (int e = 0; e < SHARE * SHARE; ++e) {
    c[col + e / SHARE * SIDE][row + e % SHARE * SIDE] = sums[e / SHARE][e % SHARE];
  }
  sync_local();
}

typedef struct {
  T at[3];
} Triple;

// A multiple of the first column of (H - a) (H - b) + c², for the H that begins at (k, k) of the window.
INLINE Triple first_column(const __local Square h, int k, Triple shifts) {
  const T a = shifts.at[0], b = shifts.at[1], c = shifts.at[2], corner = h[k][k];
  const Real size = fmax(abs1(corner - b) + abs1(c) + abs1(h[k][k + 1]), REAL_MIN);
  const T below = h[k][k + 1] / size;
  return (Triple){{times(corner - a, (corner - b) / size) + times(c, c / size) + times(h[k + 1][k], below),
                   times(below, (corner - a) + (h[k + 1][k + 1] - b)), times(below, h[k + 1][k + 2])}};
}

// I - tau v v' with v = (1, v1, v2) takes a column to (beta, 0, 0).
typedef struct {
  T beta, tau, v1, v2;
} Bulge;

INLINE Bulge bulge_of(Triple x) {
  const int exponent = exponent_of(max(magnitude(x.at[1]), magnitude(x.at[2])));
  const T x1 = x.at[1] * power_of_two(-exponent), x2 = x.at[2] * power_of_two(-exponent);
  const Reflector h = reflector_of(x.at[0], (Sum){times_plus(conjugate(x1), x1, times(conjugate(x2), x2)), exponent});
  const Real down = power_of_two(-h.exponent);
  return (Bulge){h.beta, h.tau, times(x.at[1] * down, h.factor), times(x.at[2] * down, h.factor)};
}

// A team of work-items moves each bulge.
#define TEAM (GROUP / BULGES)
#define TURNS ((WINDOW + TEAM - 1) / TEAM)

// Reflects entries k to k + 2 of each of the rows, or of the columns, from `first` to `last`.
INLINE void reflect(T tau, T v1, T v2, __local Square a, bool rows, int k, int first, int last) {
#define ENTRY(e) a[rows ? k + (e) : line][rows ? line : k + (e)]
  Triple x[TURNS];
  UNROLL for (int turn = 0; turn < TURNS; ++turn) {
    const int line = turn * TEAM + item_id() % TEAM;
    UNROLL for (int e = 0; e < 3; ++e) { x[turn].at[e] = line >= first && line <= last ? ENTRY(e) : ZERO; }
  }
  UNROLL for (int turn = 0; turn < TURNS; ++turn) {
    const int line = turn * TEAM + item_id() % TEAM;
    const T sum = times(tau, times_plus(v2, x[turn].at[2], times_plus(v1, x[turn].at[1], x[turn].at[0])));
    if (line < first || line > last) continue;
    ENTRY(0) = x[turn].at[0] - sum;
    ENTRY(1) = times_plus(-sum, conjugate(v1), x[turn].at[1]);
    ENTRY(2) = times_plus(-sum, conjugate(v2), x[turn].at[2]);
  }
}

// Takes steps `first` to `end` of a round. The active block has the window's rows from `top` up to `bottom`.
INLINE void chase(__local Square h, __local Square u, int top, int bottom, int first, int end, bool has_shifts,
                  Triple shifts) {
  for (int step = first; step < end; ++step) {
    const int leader = 3 * BULGES - 2 + step, k = leader - 3 * (item_id() / TEAM);
    const bool moves = has_shifts && k >= top && k + 1 < bottom;
    Triple x = {{h[k - 1][k], h[k - 1][k + 1], h[k - 1][k + 2]}};
    if (k == top) x = first_column(h, k, shifts);
    const Bulge b = bulge_of(x);
    sync_local();
    if (moves && k > top && item_id() % TEAM < 3)
      h[k - 1][k + item_id() % TEAM] = item_id() % TEAM == 0 ? b.beta : ZERO;
    reflect(conjugate(b.tau), conjugate(b.v1), conjugate(b.v2), h, false, k, k, moves ? WINDOW - 1 : -1);
    reflect(b.tau, b.v1, b.v2, u, true, k, 0, moves ? leader + 2 : -1);
    sync_local();
    reflect(b.tau, b.v1, b.v2, h, true, k, 0, moves ? k + 3 : -1);
    sync_local();
  }
}

// Whether the chain whose window begins here has a bulge in the active block during that round.
INLINE bool is_under_way(int begin, int top, int bottom) { return begin + WINDOW - 4 >= top && begin + 2 < bottom; }

// One round. The window of chain 0 began at `origin` in the last one, and segments are counted from `first_segment`.
// H and Z are column-major. `shifts` has the a, b and c of each bulge, and `before` and `after` a U for each chain.
KERNEL chase_bulges(MATRIX(h), MATRIX(z), MATRIX(shifts), MATRIX(before), MATRIX(after), const long top,
                    const long bottom, const long origin, const long first_segment, const long segments) {
  __local Square x, u;
  const int chains = before.cols / WINDOW, chain = (int)get_group_id(0) % chains, task = (int)get_group_id(0) / chains;
  const int window = origin - chain * PERIOD, own = -2 * chain;
  const bool chases = task == 0, is_z = task > segments;
  // A chain's own group updates the gap that it moves into.
  const int segment = chases ? own + 1 : first_segment + task - 1;
  const int begin = origin + (segment >> 1) * PERIOD + (segment & 1) * WINDOW, size = segment & 1 ? ADVANCE : WINDOW;
  const int other = -segment / 2;
  const bool crosses = !is_z && (segment & 1) == 0 && other >= 0 && other < chains && is_under_way(begin, top, bottom);
  const bool moved = is_under_way(window, top, bottom);
  const bool from_left = moved && !is_z && (chases || segment > own + 1);
  const bool from_right = from_left ? crosses : moved && (is_z || (segment < own && !crosses));
  const Tile tile = is_z        ? tile_of(PASS(z), (task - segments - 1) * WINDOW, WINDOW, window, WINDOW)
                    : from_left ? tile_of(PASS(h), window, WINDOW, begin, size)
                                : tile_of(PASS(h), begin, size, window, WINDOW);
  const bool goes_on = chases && is_under_way(window + ADVANCE, top, bottom);

  if (from_left || from_right) load_tile(tile, false, x);
  for (int side = from_left ? 0 : 1; side < (from_right ? 2 : 1); ++side) {
    load_tile(tile_of(PASS(before), 0, WINDOW, (side == 1 && from_left ? other : chain) * WINDOW, WINDOW), side == 0,
              u);
    multiply_squares(side == 0 ? u : x, side == 0 ? x : u, x);
  }
  if (from_left || from_right) store_tile(x, tile);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  const int next = window + ADVANCE, bulge = chain * BULGES + item_id() / TEAM;
  const Tile diagonal = tile_of(PASS(h), next, WINDOW, next, WINDOW);
  const bool has_shifts = goes_on && bulge < shifts.cols;
  Triple pair;
  UNROLL for (int e = 0; e < 3; ++e) pair.at[e] = has_shifts ? AT(shifts, e, bulge) : ZERO;
  if (goes_on) {
    load_tile(diagonal, false, x);
    FOR_OWN_ENTRIES(i, j) u[j][i] = i == j ? ONE : ZERO;
  }
  sync_local();
  chase(x, u, top - next, bottom - next, max((int)top - next - (3 * BULGES - 2), 0),
        goes_on ? min((int)bottom - next - 2, ADVANCE) : 0, has_shifts, pair);
  if (goes_on) {
    store_tile(x, diagonal);
    store_tile(u, tile_of(PASS(after), 0, WINDOW, chain * WINDOW, WINDOW));
  }
}

// The test of Ahues and Tisseur, which keeps the digits of small eigenvalues, for H(k, k - 1).
INLINE bool is_negligible(MATRIX(h), int k) {
  const Real tiny = REAL_MIN / REAL_EPSILON * h.rows, below = abs1(AT(h, k, k - 1)), above = abs1(AT(h, k - 1, k));
  const T last = AT(h, k - 1, k - 1), own = AT(h, k, k);
  Real beside = abs1(last) + abs1(own);
  if (beside == 0) beside = (k > 1 ? abs1(AT(h, k - 1, k - 2)) : 0) + (k + 1 < h.rows ? abs1(AT(h, k + 1, k)) : 0);
  if (below > REAL_EPSILON * beside) return below <= tiny;
  const Real gap = abs1(last - own), sum = fmax(below, above) + fmax(abs1(own), gap);
  return below <= tiny || fmin(below, above) * (fmax(below, above) / sum) <=
                              fmax(tiny, REAL_EPSILON * fmin(abs1(own), gap) * (fmax(abs1(own), gap) / sum));
}

// One work-group finds the last row up to `last` at which H splits, and makes the entry there an exact zero.
KERNEL find_split(MATRIX(h), const long last, MATRIX(result)) {
  __local Real4 shared[GROUP];
  int found = 0;
  FOR_OWN_ROWS(k, 1, last + 1) found = is_negligible(PASS(h), k) ? k : found;
  barrier(CLK_GLOBAL_MEM_FENCE);
  found = group_highest(found, 0, shared).x;
  if (item_id() > 0) return;
  if (found > 0) AT(h, found, found - 1) = ZERO;
  AT(result, 0, 0) = make(found, 0);
}
