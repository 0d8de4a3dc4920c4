// Panels of the factorisations that pivot on both sides: Bunch and Kaufman's, and Cholesky's with pivoting.
//
// A waits for a GEMM after the panel; until then the matrix is A - L W', with W = L D. No row moves meanwhile. Each
// only learns its position, which is below the step's number once it has been a pivot. A phase settles the pivot from
// the candidates of the phase before, brings the next column up to date, and ends with a grid barrier. A launch runs
// the phases from first to last: all of them if the groups can wait for each other, and otherwise one.

#include "control.cl"
#include "matrix.cl"
#include "team.cl"

#define PANEL CHOLESKY_WIDTH
// So many work-items share the sum of a row.
#define SLICES 4
#define LANES (GROUP / SLICES)
#define FOR_OWN_LANES(i)                                                                \
  for (int top = get_group_id(0) * LANES, i; i = top + item_id() % LANES, top < a.rows; \
       top += get_num_groups(0) * LANES)

INLINE bool leads_row(const Layout a, int i) { return item_id() < LANES && i < a.rows; }

// What a launch leaves for the next, and the last for the host.
typedef struct {
  int step;     // the columns that are finished
  int columns;  // that are up to date for this step: the one in its place, and then that of its largest entry
  int first_row, second_row, second_position;
  int stop;  // the first zero pivot, or where Cholesky's ends, counted from 1
  int is_over, padding;
} State;

typedef struct {
  __global T *l, *w;
  __global T* columns;             // three in turn, so that a phase can read those of the two before it
  __global int *positions, *rows;  // of each row, and at each position from the step's on
  __global Real4* candidates;      // each group's, from each of two phases
  long stride;
} Memory;

#define PANEL_ARGUMENTS                                                                                               \
  MATRIX(a), MATRIX(out), MATRIX(work), __global int *positions, __global int *rows, __global Real4 *candidates,      \
      __global State *states, __global int *pivots, const long offset, const long first_phase, const long last_phase, \
      CONTROL
#define ENTRY(m, i, k) memory.m[(i) + (k) * memory.stride]

// `work` has the columns of L, of W, and three more.
INLINE Memory memory_of(MATRIX(work), __global int* positions, __global int* rows, __global Real4* candidates) {
  const long stride = work.col_stride;
  return (Memory){work_data, work_data + PANEL * stride, work_data + 2 * PANEL * stride, positions, rows, candidates,
                  stride};
}

INLINE void post_candidate(Memory memory, int phase, Real4 own, __local Real4* shared) {
  own = group_best(own, shared);
  if (item_id() == 0) memory.candidates[phase % 2 * get_num_groups(0) + get_group_id(0)] = own;
}

INLINE Real4 read_candidates(Memory memory, int phase, __local Real4* shared) {
  Real4 own = NO_CANDIDATE;
  FOR_OWN_ROWS(group, 0, phase > 0 ? get_num_groups(0) : 0) {
    own = better(own, memory.candidates[(phase + 1) % 2 * get_num_groups(0) + group]);
  }
  return group_best(own, shared);
}

// Entry (i, column) of A - L W' in the first slice, from the first `count` entries of that row of W.
INLINE T updated_entry(MATRIX(a), Memory memory, int i, int column, bool live, int count, const __local T* of_w,
                       __local T* shares) {
  T sum = live && item_id() < LANES ? element(PASS(a), i, column) : ZERO;
  T entries[PANEL / SLICES];
  UNROLL for (int e = 0; e < PANEL / SLICES; ++e) {
    const int k = e * SLICES + item_id() / LANES;
    entries[e] = live && k < count ? ENTRY(l, i, k) : ZERO;
  }
  UNROLL for (int e = 0; e < PANEL / SLICES; ++e) sum =
      times_plus(-entries[e], of_w[e * SLICES + item_id() / LANES], sum);
  sync_local();
  shares[item_id()] = sum;
  sync_local();
  UNROLL for (int slice = 1; slice < SLICES; ++slice) sum += shares[slice * LANES + item_id() % LANES];
  return a.rest == REST_HERMITIAN && i == column ? make(real_part(sum), 0) : sum;
}

// The row at `position` changes places with that at `other`. Returns the new position of row i.
INLINE int moved(Memory memory, int i, int own, int position, int other) {
  const int next = own == position ? other : own == other ? position : own;
  memory.positions[i] = next;
  if (own == position && next != own) memory.rows[other] = i;
  return next;
}

INLINE T mirror(const Layout a, T x) { return a.rest == REST_HERMITIAN ? conjugate(x) : x; }

typedef struct {
  T first, second;
} Two;

// (x y) inverse(D) for the block with this diagonal and this entry below it, which is its largest.
INLINE Two over_block(const Layout a, Two row, Two diagonal, T below) {
  const T last = divide(diagonal.second, below), first = divide(diagonal.first, mirror(a, below));
  const T product = times(last, first);
  const T factor = divide(divide(ONE, (a.rest == REST_HERMITIAN ? make(real_part(product), 0) : product) - ONE), below);
  return (Two){times(mirror(a, factor), times(last, row.first) - row.second),
               times(factor, times(first, row.second) - row.first)};
}

// Bunch and Kaufman's (1 + √17) / 8, which bounds the growth best.
#define ALPHA ((1 + sqrt((Real)17)) / 8)

// Writes the factors as sytrf does, with each column's rows as they stand at its step. Of equal candidates, the first
// wins unless `from_end`.
KERNEL indefinite_panel(const long from_end, PANEL_ARGUMENTS) {
  __local Real4 shared[GROUP];
  __local T shares[GROUP], of_w[PANEL];
  const Memory memory = memory_of(PASS(work), positions, rows, candidates);
  State s = first_phase == 0 ? (State){0} : states[1 + first_phase % 2];
  for (int phase = first_phase;; ++phase) {
    const __global T* x = &ENTRY(columns, 0, (phase + 3 - s.columns) % 3);
    const __global T* y = &ENTRY(columns, 0, (phase + 2) % 3);
    const bool decides = s.columns > 0 && !s.is_over;
    const T own = decides ? x[s.first_row] : ZERO;
    const T below = decides && s.columns == 2 ? x[s.second_row] : ZERO;
    const T other = decides && s.columns == 2 ? y[s.second_row] : ZERO;
    const Real4 best = read_candidates(memory, phase, shared);

    // The size of the pivot, which is 0 if the second column is needed, and whether the second row is part of it.
    int size = decides;
    bool takes_second = false;
    if (decides && s.columns == 1 && abs1(own) < ALPHA * best.x) {
      size = 0;
      s.second_row = best.w;
      s.second_position = from_end ? a.rows - 1 - index_of(best) : index_of(best);
    } else if (decides && s.columns == 2 && abs1(own) < ALPHA * abs1(below) * (abs1(below) / best.x)) {
      takes_second = true;
      size = abs1(other) >= ALPHA * best.x ? 1 : 2;
    }
    const int k = s.step, last = k + size - 1, partner = takes_second ? s.second_position : last;
    const bool only_second = takes_second && size == 1;
    const T pivot = only_second ? other : own;
    if (size == 1 && is_zero(pivot) && s.stop == 0) s.stop = k + 1;
    if (get_global_id(0) < size) pivots[offset + k + item_id()] = (size == 1 ? 1 : -1) * (offset + partner + 1);

    s.step += size;
    s.is_over = s.is_over || s.step == a.rows || s.step >= PANEL - 1;
    s.columns = decides && size == 0 ? 2 : 1;
    if (s.columns == 1 && phase > 0 && !s.is_over) {
      // If the partner stood at the next position, this phase is still putting another row there.
      s.first_row = memory.rows[s.step == partner ? last : s.step];
    }
    const int column = s.columns == 2 ? s.second_row : s.first_row;
    for (int j = item_id(); j < PANEL; j += GROUP) {
      const bool known = !s.is_over && j < s.step;
      of_w[j] = mirror(a, !known ? ZERO : j < k ? ENTRY(w, column, j) : j > k || only_second ? y[column] : x[column]);
    }

    FOR_OWN_LANES(i) {
      if (leads_row(a, i) && phase == 0) memory.positions[i] = memory.rows[i] = i;
      if (!leads_row(a, i) || size == 0 || memory.positions[i] < k) continue;
      const Two w = {only_second ? y[i] : x[i], y[i]};
      const int position = moved(memory, i, memory.positions[i], last, partner);
      Two l = w;
      if (position > last && size == 1 && !is_zero(pivot)) l.first = divide(w.first, pivot);
      if (position > last && size == 2) l = over_block(a, w, (Two){own, other}, below);
      ENTRY(l, i, k) = AT(out, position, k) = l.first;
      ENTRY(w, i, k) = w.first;
      if (size == 1 || position == k) continue;
      ENTRY(l, i, last) = AT(out, position, last) = l.second;
      ENTRY(w, i, last) = w.second;
    }
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);

    Real4 largest = NO_CANDIDATE;
    FOR_OWN_LANES(i) {
      const int position = i < a.rows && !s.is_over ? memory.positions[i] : -1;
      const T entry = updated_entry(PASS(a), memory, i, column, position >= s.step, s.step, of_w, shares);
      if (!leads_row(a, i) || position < s.step) continue;
      ENTRY(columns, i, phase % 3) = entry;
      if (i != column)
        largest = better(largest, candidate(abs1(entry), from_end ? a.rows - 1 - position : position, i));
    }
    post_candidate(memory, phase, largest, shared);
    if (phase == last_phase || s.is_over) break;
    grid_barrier(PASS_CONTROL);
  }
  if (get_global_id(0) == 0) states[0] = states[1 + (last_phase + 1) % 2] = s;
}

// Cholesky's factor in the same form, up to a pivot of at most `tolerance`, which is written as it is. W is L here, and
// the first of `columns` is the diagonal.
KERNEL semidefinite_panel(const T tolerance, PANEL_ARGUMENTS) {
  __local Real4 shared[GROUP];
  __local T shares[GROUP], of_w[PANEL];
  const Memory memory = memory_of(PASS(work), positions, rows, candidates);
  State s = first_phase == 0 ? (State){0} : states[1 + first_phase % 2];
  for (int phase = first_phase;; ++phase) {
    const Real4 best = read_candidates(memory, phase, shared);
    const int k = s.step, column = best.w, partner = index_of(best);
    if (phase > 0 && !s.is_over && !(best.x > real_part(tolerance)) && offset + k > 0) {
      s.stop = k + 1;
      s.is_over = true;
      if (get_global_id(0) == 0) AT(out, k, k) = make(best.x, 0);
    }
    const bool steps = phase > 0 && !s.is_over;
    const Real root = sqrt(best.x);
    if (steps && get_global_id(0) == 0) pivots[offset + k] = offset + partner + 1;
    for (int j = item_id(); j < PANEL; j += GROUP) of_w[j] = steps && j < k ? conjugate(ENTRY(l, column, j)) : ZERO;
    sync_local();

    Real4 largest = NO_CANDIDATE;
    FOR_OWN_LANES(i) {
      int position = i >= a.rows || s.is_over ? -1 : phase == 0 ? i : memory.positions[i];
      const T entry = updated_entry(PASS(a), memory, i, column, steps && position >= k, k, of_w, shares) / root;
      barrier(CLK_GLOBAL_MEM_FENCE);  // the other slices have read the position
      if (!leads_row(a, i) || position < k) continue;
      Real diagonal = real_part(steps ? ENTRY(columns, i, 0) : AT(a, i, i));
      if (steps) {
        position = moved(memory, i, position, k, partner);
        diagonal -= real_part(times(conjugate(entry), entry));
        ENTRY(l, i, k) = AT(out, position, k) = i == column ? make(root, 0) : entry;
      } else {
        memory.positions[i] = memory.rows[i] = i;
      }
      ENTRY(columns, i, 0) = make(diagonal, 0);
      if (!steps || i != column) largest = better(largest, candidate(diagonal, position, i));
    }
    post_candidate(memory, phase, largest, shared);
    s.step += steps;
    s.is_over = s.is_over || s.step == a.rows || s.step == PANEL;
    if (phase == last_phase || s.is_over) break;
    grid_barrier(PASS_CONTROL);
  }
  if (get_global_id(0) == 0) states[0] = states[1 + (last_phase + 1) % 2] = s;
}

// After a panel of `steps` columns, its rows that have not been pivots move to their positions in the rest of A. The
// second dimension of the grid goes over the panel's rows.
KERNEL move_displaced(MATRIX(a), const __global int* positions, const __global int* rows, const long steps) {
  const long i = steps + get_global_id(0), row = get_group_id(1), position = positions[row];
  if (i >= a.rows || position < steps) return;
  const long source = rows[i];
  if (i >= position) {
    AT(a, i, position) = element(PASS(a), source, row);
  } else if (source == i) {  // or else it is displaced too, and writes this itself
    AT(a, position, i) = element(PASS(a), row, source);
  }
}

// Takes L from the form of its steps to that of one permutation, with a work-item for each column. `swaps` has the
// row, counted from 1, that each step exchanged with its own, negated for both steps of a block.
KERNEL apply_later_swaps(MATRIX(l), const __global int* swaps, const __global int* begins_block, const long steps) {
  const long j = get_global_id(0);
  if (j >= steps) return;
  for (long k = j + 1 + begins_block[j]; k < steps; ++k) {
    const long other = abs(swaps[k]) - 1;
    if (other == k || begins_block[k]) continue;
    const T entry = AT(l, k, j);
    AT(l, k, j) = AT(l, other, j);
    AT(l, other, j) = entry;
  }
}

// Moves the entry below the diagonal of each block of D from L to `below`.
KERNEL take_blocks(MATRIX(l), const __global int* begins_block, __global T* below) {
  const long j = get_global_id(0);
  if (j >= l.cols || !begins_block[j]) return;
  below[j] = AT(l, j + 1, j);
  AT(l, j + 1, j) = ZERO;
}

// B = inverse(D) B, where `a` has D's diagonal and symmetry. There is a work-item for each entry.
KERNEL divide_by_blocks(MATRIX(a), const __global int* begins_block, const __global T* below, MATRIX(b)) {
  const long j = get_global_id(0) / b.rows, i = get_global_id(0) % b.rows;
  if (j >= b.cols || (i > 0 && begins_block[i - 1])) return;
  if (!begins_block[i]) {
    AT(b, i, j) = divide(AT(b, i, j), element(PASS(a), i, i));
    return;
  }
  const Two row = {mirror(a, AT(b, i, j)), mirror(a, AT(b, i + 1, j))};
  const Two x = over_block(a, row, (Two){element(PASS(a), i, i), element(PASS(a), i + 1, i + 1)}, below[i]);
  AT(b, i, j) = mirror(a, x.first);
  AT(b, i + 1, j) = mirror(a, x.second);
}
