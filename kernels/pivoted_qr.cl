// A panel of QR with column pivoting.
//
// A waits for a GEMM after the panel; until then the matrix is A - V F', except in the rows that are finished. Each
// column takes two phases, with a grid barrier after each. In `bring_in` the groups share the rows, and bring the
// longest column up to date. In `reflect` they share the columns, for one pass over A, which sets the speed. A launch
// runs the phases from first to last: all of them if the groups can wait for each other, and otherwise one.

#include "control.cl"
#include "matrix.cl"
#include "reflector.cl"
#include "team.cl"

#define PANEL QR_WIDTH
// A team of work-items takes a column, and each has so many reads in flight.
#define TEAMS (GROUP / PANEL)
#define READS (32 / COMPONENTS)

INLINE int team_id(void) { return item_id() / PANEL; }
INLINE int member_id(void) { return item_id() % PANEL; }

// A column's length is worked out afresh once its square has fallen to this share, since downdating loses as much.
#define LEAST_SHARE (IS_DOUBLE ? 0x1p-16f : 0x1p-5f)

typedef struct {
  __global T *a, *v, *f;
  __global T* x;            // the column that is being reflected, over a power of two near its length
  __global T* dots;         // each group's part of V' x, and in the column's own place that of x' x
  __global Real2* lengths;  // of each column below the finished rows, and when it was last worked out
  __global Real4* candidates;
  long a_stride, v_stride, f_stride;
  int rows, cols;
} Memory;

#define A(i, j) m.a[(i) + (j) * m.a_stride]
#define V(i, k) m.v[(i) + (k) * m.v_stride]
#define F(j, k) m.f[(k) + (j) * m.f_stride]

// Brings column j up to date after step k, so that its later rounding errors go with what is left of it, and returns a
// work-item's part of its length. `of_f` is the conjugate of its row of F. Other groups are still writing that step's
// vector, so it is taken from x.
INLINE Real refresh(Memory m, int j, int k, T scale, const __local T* of_f) {
  Sum sum = NO_SUM;
  for (int i = k + 1 + member_id(); i < m.rows; i += PANEL) {
    T entry = A(i, j);
    for (int c = 0; c <= k; ++c) entry = times_plus(c < k ? -V(i, c) : -times(scale, m.x[i]), of_f[c], entry);
    A(i, j) = entry;
    const int exponent = max(sum.exponent, exponent_of(magnitude(entry)));
    entry *= power_of_two(-exponent);
    sum = (Sum){times_plus(conjugate(entry), entry, sum.value * power_of_two(2 * (sum.exponent - exponent))), exponent};
  }
  return sqrt(real_part(sum.value)) * power_of_two(sum.exponent);
}

INLINE Real team_length(Real own, __local Real4* shared) {
  publish((Real4)(own, 0, 0, 0), shared);
  Real largest = 0, squares = 0;
  for (int k = 0; k < PANEL; ++k) largest = fmax(largest, shared[team_id() * PANEL + k].x);
  const int exponent = exponent_of(real_magnitude(largest));
  for (int k = 0; k < PANEL; ++k) {
    const Real part = shared[team_id() * PANEL + k].x * power_of_two(-exponent);
    squares += part * part;
  }
  return sqrt(squares) * power_of_two(exponent);
}

INLINE Real4 longest_column(Memory m, int k, __local Real4* shared) {
  Real4 own = candidate(-1, k, 0);
  FOR_OWN_ROWS(group, 0, get_num_groups(0)) own = better(own, m.candidates[k % 2 * get_num_groups(0) + group]);
  return group_best(own, shared);
}

// Swaps column p into place k, and leaves x and the group's dots. It takes PANEL rows at a time.
INLINE void bring_in(Memory m, int k, int p, int exponent, __local T (*tile)[PANEL + 1], __local T* of_f) {
  if (item_id() < PANEL) of_f[item_id()] = item_id() < k ? conjugate(F(p, item_id())) : ZERO;
  T dot = ZERO;
  for (int top = get_group_id(0) * PANEL; top < m.rows; top += get_num_groups(0) * PANEL) {
    const int i = top + member_id();
    const bool leads = team_id() == 0 && i < m.rows;
    T entry = leads ? A(i, p) : ZERO;
    const T displaced = leads ? A(i, k) : ZERO;
    sync_local();
    for (int c = team_id(); c < PANEL; c += TEAMS)
      tile[c][member_id()] = c < k && i >= k && i < m.rows ? V(i, c) : ZERO;
    sync_local();
    if (team_id() == 0) {
      UNROLL for (int c = 0; c < PANEL; ++c) entry = times_plus(-tile[c][member_id()], of_f[c], entry);
      tile[k][member_id()] = i > k ? entry * power_of_two(-exponent) : ZERO;
    }
    if (leads) {
      A(i, p) = displaced;
      A(i, k) = entry;
      m.x[i] = i == k ? entry : tile[k][member_id()];
    }
    sync_local();
    for (int r = 0; item_id() <= k && r < PANEL; ++r) dot = times_plus(conjugate(tile[item_id()][r]), tile[k][r], dot);
  }
  if (item_id() < PANEL) m.dots[get_group_id(0) * PANEL + item_id()] = dot;
}

// What all groups know of reflector k: V' v, and row k of V.
typedef struct {
  T overlaps[PANEL], row[PANEL];
} Products;

// Makes reflector k, whose vector is (1; x scale), and returns tau and the scale.
INLINE Reflector make_reflector(Memory m, int k, int exponent, __local Products* of, __local T* shares) {
  T part = ZERO;
  _Pragma("unroll 8") for (int group = team_id(); k >= 0 && group < get_num_groups(0); group += TEAMS) {
    part += m.dots[group * PANEL + member_id()];
  }
  const T head = k >= 0 ? m.x[k] : ZERO, in_row = member_id() < k ? V(k, member_id()) : ZERO;
  shares[item_id()] = part;
  sync_local();
  T dot = ZERO, squares = ZERO;
  for (int team = 0; team < TEAMS; ++team) {
    dot += shares[team * PANEL + member_id()];
    squares += shares[team * PANEL + max(k, 0)];
  }
  Reflector h = reflector_of(head, (Sum){squares, exponent});
  h.factor *= power_of_two(exponent - h.exponent);
  if (team_id() == 0) {
    of->row[member_id()] = in_row;
    of->overlaps[member_id()] = member_id() < k ? times_plus(h.factor, dot, conjugate(in_row)) : ZERO;
  }
  for (int i = get_global_id(0); k >= 0 && i < m.rows; i += get_global_size(0)) {
    V(i, k) = i < k ? ZERO : i == k ? ONE : times(h.factor, m.x[i]);
    if (i >= k) A(i, k) = i == k ? h.beta : times(h.factor, m.x[i]);
  }
  sync_local();
  return h;
}

// Gives each later column its entry of F and of row k, and its new length. Column p has taken the place of column k,
// and takes its row of F. Before the first step, k is -1, and only lengths that are marked as unknown are worked out.
INLINE Real4 reflect(Memory m, int k, int p, Reflector h, const __local Products* of, __local T* of_f,
                     __local Real4* shared) {
  Real4 longest = NO_CANDIDATE;
  const int teams = get_num_groups(0) * TEAMS;
  const int turns = (m.cols - (k + 1) - (int)get_group_id(0) + teams - 1) / teams;
  for (int turn = 0; turn < turns; ++turn) {
    // Back and forth, so that a pass begins with the columns that the last one left in the cache.
    const int first = k + 1 + (k % 2 == 0 ? turn : turns - 1 - turn) * teams;
    const int j = first + team_id() * get_num_groups(0) + get_group_id(0), source = j == p ? k : j;
    const bool live = j < m.cols, steps = live && k >= 0;
    T f = steps && member_id() < k ? F(source, member_id()) : ZERO, sum = ZERO;
    Real2 length = live ? m.lengths[source] : 0;
    const T old = steps ? A(k, j) : ZERO;
    for (int top = k + 1 + member_id(); steps && top < m.rows; top += READS * PANEL) {
      T entries[READS];
      UNROLL for (int e = 0; e < READS; ++e) entries[e] = top + e * PANEL < m.rows ? A(top + e * PANEL, j) : ZERO;
      UNROLL for (int e = 0; e < READS; ++e) {
        sum = times_plus(conjugate(entries[e]), top + e * PANEL < m.rows ? m.x[top + e * PANEL] : ZERO, sum);
      }
    }
    const T product = times(h.factor, sum) - times(f, of->overlaps[member_id()]);
    const T in_row = times(of->row[member_id()], conjugate(f));
    const Real4 totals =
        team_sum((Real4)(real_part(product), imag_part(product), real_part(in_row), imag_part(in_row)), PANEL, shared);
    const T own = times(h.tau, conjugate(old) + make(totals.x, totals.y));
    const T entry = old - make(totals.z, totals.w) - conjugate(own);
    if (member_id() == k) f = own;
    of_f[item_id()] = conjugate(f);

    const Real ratio = length.x > 0 ? modulus(entry) / length.x : 0;
    length.x *= sqrt(fmax((1 - ratio) * (1 + ratio), (Real)0));
    const bool is_stale = live && length.y != 0 && !(length.y > 0 && length.x / length.y > sqrt((Real)LEAST_SHARE));
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    const Real fresh = team_length(is_stale ? refresh(m, j, k, h.factor, of_f + team_id() * PANEL) : 0, shared);
    if (is_stale) length = fresh, f = ZERO;
    if (steps && member_id() <= k) F(j, member_id()) = f;
    if (live && member_id() == 0) {
      if (steps) A(k, j) = entry;
      m.lengths[j] = length;
      longest = better(longest, candidate(length.x, j, 0));
    }
  }
  return longest;
}

// A is column-major, and as many columns are factored as `tau` has rows. `lengths` begins as -1, and the matrix's first
// panel has the offset 0. `swaps` gets the column, counted from 1, that each step swaps in; the rows above A are left
// to the caller.
KERNEL pivoted_panel(MATRIX(a), MATRIX(tau), MATRIX(v), MATRIX(f), __global T* x, __global T* dots,
                     __global Real2* lengths, __global Real4* candidates, __global int* swaps, const long offset,
                     const long first_phase, const long last_phase, CONTROL) {
  __local Real4 shared[GROUP];
  __local T tile[PANEL][PANEL + 1], shares[GROUP];
  __local Products products;
  const Memory m = {a_data + a.offset, v_data,       f_data,       x,      dots,  lengths + offset, candidates,
                    a.col_stride,      v.col_stride, f.col_stride, a.rows, a.cols};
  Real4 chosen = 0;
  for (int phase = first_phase;; ++phase) {
    const int k = (phase + 1) / 2 - 1;
    if (phase % 2 == 1 || phase == first_phase) chosen = k >= 0 ? longest_column(m, k, shared) : candidate(0, 0, 0);
    const int p = k >= 0 ? index_of(chosen) : -1, exponent = exponent_of(real_magnitude(chosen.x));
    if (phase % 2 == 1) {
      bring_in(m, k, p, exponent, tile, shares);
    } else {
      const Reflector h = make_reflector(m, k, exponent, &products, shares);
      const Real4 longest = group_best(reflect(m, k, p, h, &products, shares, shared), shared);
      if (item_id() == 0) m.candidates[(k + 1) % 2 * get_num_groups(0) + get_group_id(0)] = longest;
      if (k >= 0 && get_global_id(0) == 0) AT(tau, k, 0) = h.tau, swaps[offset + k] = offset + p + 1;
    }
    // PoCL 7 miscompiles this loop unless it can see that there is only one round.
    if (!GROUPS_CAN_WAIT || phase == last_phase) break;
    grid_barrier(PASS_CONTROL);
  }
}
