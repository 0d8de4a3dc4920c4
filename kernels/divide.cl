// Divide and conquer for a real tridiagonal eigenproblem or bidiagonal SVD. Each kernel does its step for all the
// merges of one level of the tree, whose leaves are single columns.
//
// Tridiagonal: two halves that are already diagonal differ from the whole by z z' (Cuppen).
// Bidiagonal:  a block has one column more than rows, so one of its right vectors is a null vector; its left vector
//              is the row below the block. Two halves and the row between them give the matrix with z as its first
//              row and the halves' values, after a zero, on the diagonal (Gu and Eisenstat).
//
// z comes from the first and last rows of the halves' right vectors. Those rows are carried along by themselves, so
// the values need no vectors, and have the same bits with or without them.

#include "bisection.cl"
#include "matrix.cl"
#include "secular.cl"

// The columns of the table; gpu/spectral/divide_and_conquer.cpp knows their number. Indices are held as reals.
enum {
  REFINED,  // VALUE after the last merge, with the small ones found again
  // A row for each vector of the level.
  VALUE,
  FIRST,
  LAST,
  // A row for each slot: the vectors of a merge in ascending order. Slot s gives vector s of the merged block.
  SOURCE,  // the vector
  SLOT_D,
  SLOT_Z,
  SLOT_FIRST,
  SLOT_LAST,
  FATE,    // the number of the slot's pole, or one of the two below
  COSINE,  // of the rotation with the next slot that is not NEGLIGIBLE
  SINE,
  LEFT_COSINE,
  LEFT_SINE,
  RIGHT_SCALE,  // normalise the vectors
  LEFT_SCALE,
  // A row for each pole, from the merge's first row on.
  POLE_D,
  POLE_Z,
  POLE_FIRST,
  POLE_LAST,
  ORIGIN,
  OFFSET,
  EXACT_Z,
  // The merge's first row.
  POLE_COUNT,
  UNIT,
  TOLERANCE,
  WEIGHT,
  SHRINKAGE  // of the smallest singular value
};
enum { NEGLIGIBLE = -1, ROTATED = -2 };

#define NULL_VALUE (-1)  // which sorts a null vector first

#define TREE __global Real *table, const long size, const long squared, const long level
#define PASS_TREE table, size, squared, level
#define FIELD(name, row) table[(name) * size + (row)]

typedef struct {
  int begin, middle, end;
} Merge;

INLINE Merge merge_number(TREE, long number) {
  return (Merge){number * size >> level, (2 * number + 1) * size >> (level + 1), (number + 1) * size >> level};
}

// Past the last row, an empty merge.
INLINE Merge merge_at(TREE, long row) {
  return row < size ? merge_number(PASS_TREE, (((row + 1) << level) - 1) / size) : (Merge){0, 0, 0};
}

// What the team of a slot works on.
typedef struct {
  Merge merge;
  int slot, member;
  int pole;   // negative if the slot has none
  int poles;  // 0 if the slot has none
  bool leads;
} Task;

INLINE Task task_of(TREE, int team) {
  const int slot = get_global_id(0) / team, member = item_id() % team;
  const Merge merge = merge_at(PASS_TREE, slot);
  const int pole = slot < size ? (int)FIELD(FATE, slot) : NEGLIGIBLE;
  return (Task){
      merge, slot, member, pole, pole < 0 ? 0 : (int)FIELD(POLE_COUNT, merge.begin), member == 0 && slot < size};
}

INLINE Root root_at(TREE, int row) { return (Root){FIELD(ORIGIN, row), FIELD(OFFSET, row)}; }

// `band` has the diagonal and the entries beside it in turn.
KERNEL make_leaves(TREE, const __global Real* band) {
  const long i = get_global_id(0);
  if (i >= size) return;
  FIELD(VALUE, i) = squared ? NULL_VALUE : band[2 * i] - (i > 0 ? fabs(band[2 * i - 1]) : 0) - fabs(band[2 * i + 1]);
  FIELD(FIRST, i) = FIELD(LAST, i) = 1;
}

// After a grid barrier has timed out there may be NaNs, which must still get slots of their own.
INLINE Real sort_key(TREE, int row) { return fmin(FIELD(VALUE, row), REAL_MAX); }

// Of equal values the later comes first, so the second half's null vector leads.
KERNEL sort_slots(TREE, const long team) {
  __local Real4 shared[GROUP];
  const int own = get_global_id(0) / team;
  const Merge merge = merge_at(PASS_TREE, own);
  const Real value = own < size ? sort_key(PASS_TREE, own) : 0;
  int before = 0;
  for (int other = merge.begin + item_id() % team; other < merge.end; other += team) {
    const Real key = sort_key(PASS_TREE, other);
    before += key < value || (key == value && other > own);
  }
  const int slot = merge.begin + (int)team_sum((Real4)(before, 0, 0, 0), team, shared).x;
  if (own < size && item_id() % team == 0) FIELD(SOURCE, slot) = own;
}

INLINE Real value_in(TREE, int slot) { return FIELD(VALUE, (int)FIELD(SOURCE, slot)); }

// Scales each merge to about 1, forms its z, and sets aside the slots where that is negligible.
KERNEL fill_slots(TREE, const __global Real* band) {
  const int slot = get_global_id(0);
  if (slot >= size) return;
  const Merge merge = merge_at(PASS_TREE, slot);
  const bool single = merge.end - merge.begin == 1;
  const Real beside = single ? 0 : band[2 * merge.middle - 1], corner = single ? 0 : band[2 * merge.middle - 2];
  const Real lowest = squared ? fabs(corner) : -value_in(PASS_TREE, merge.begin);
  const Real largest = fmax(fmax(lowest, value_in(PASS_TREE, merge.end - 1)), fmax(fabs(beside), REAL_MIN));
  const Real unit = ldexp((Real)1, ilogb(largest)), tolerance = 2 * REAL_EPSILON * (largest / unit);
  const Real upper_factor = squared ? corner / unit : sqrt(fabs(beside) / unit);
  const Real lower_factor = squared ? beside / unit : copysign(upper_factor, beside);
  const Real weight = upper_factor * upper_factor + lower_factor * lower_factor;
  if (slot == merge.begin) {
    FIELD(UNIT, slot) = unit;
    FIELD(TOLERANCE, slot) = tolerance;
    FIELD(WEIGHT, slot) = 2 * (weight + tolerance * tolerance);
  }

  const int source = FIELD(SOURCE, slot);
  const bool upper = source < merge.middle, is_null = squared && slot < merge.begin + 2;
  const Real z = upper ? upper_factor * FIELD(LAST, source) : lower_factor * FIELD(FIRST, source);
  const Real effect = squared ? fabs(z) : fabs(z) * sqrt(weight);  // on the matrix, of dropping this z
  FIELD(SLOT_D, slot) = is_null ? 0 : FIELD(VALUE, source) / unit;
  FIELD(SLOT_Z, slot) = z;
  FIELD(SLOT_FIRST, slot) = upper || single ? FIELD(FIRST, source) : 0;
  FIELD(SLOT_LAST, slot) = upper && !single ? 0 : FIELD(LAST, source);
  FIELD(FATE, slot) = single || (!is_null && effect <= tolerance) ? NEGLIGIBLE : 0;
  FIELD(COSINE, slot) = FIELD(LEFT_COSINE, slot) = 1;
  FIELD(SINE, slot) = FIELD(LEFT_SINE, slot) = 0;
}

typedef struct {
  int slot;
  Real d, z;
  bool negligible;
} Slot;

INLINE Slot slot_at(TREE, int slot) {
  return (Slot){slot, FIELD(SLOT_D, slot), FIELD(SLOT_Z, slot), FIELD(FATE, slot) == NEGLIGIBLE};
}

// Moves all of `held`'s z into `next`, and returns what that becomes. The row of z stays with a pole at zero, and the
// row below the block with the null vector, so there the left vectors are not rotated like the right ones.
INLINE Slot rotate_into(TREE, Slot held, Slot next, bool at_zero, bool of_nulls) {
  // Both may be subnormal, with too few digits for a rotation unless they are scaled first.
  const Real largest = fmax(fabs(held.z), fabs(next.z));
  const Real2 direction = largest == 0 ? (Real2)(1, 0) : (Real2)(next.z, held.z) / largest;
  const Real norm = sqrt(direction.x * direction.x + direction.y * direction.y);
  const Real cosine = direction.x / norm, sine = direction.y / norm, gap = next.d - held.d;
  for (int edge = SLOT_FIRST; edge <= SLOT_LAST; ++edge) {
    const Real from = FIELD(edge, held.slot), to = FIELD(edge, next.slot);
    FIELD(edge, held.slot) = cosine * from - sine * to;
    FIELD(edge, next.slot) = sine * from + cosine * to;
  }
  FIELD(FATE, held.slot) = ROTATED;
  FIELD(COSINE, held.slot) = cosine;
  FIELD(SINE, held.slot) = sine;
  FIELD(LEFT_COSINE, held.slot) = of_nulls ? 1 : at_zero ? 0 : cosine;
  FIELD(LEFT_SINE, held.slot) = of_nulls ? 0 : at_zero ? 1 : sine;
  FIELD(SLOT_D, held.slot) = at_zero ? sine * gap : held.d + sine * sine * gap;
  FIELD(SLOT_D, next.slot) = next.d = at_zero ? 0 : next.d - sine * sine * gap;
  FIELD(SLOT_Z, next.slot) = next.z = largest * norm;
  return next;
}

// One work-item a merge rotates away the slots that are too close to the next, and numbers the rest as poles.
KERNEL deflate(TREE) {
  if (get_global_id(0) >= 1L << level) return;
  const Merge merge = merge_number(PASS_TREE, get_global_id(0));
  const Real tolerance = FIELD(TOLERANCE, merge.begin);
  Slot held = {-1}, ahead = slot_at(PASS_TREE, merge.begin);
  int poles = 0;
  for (int slot = merge.begin; slot < merge.end; ++slot) {
    Slot next = ahead;
    ahead = slot_at(PASS_TREE, min(slot + 1, merge.end - 1));
    if (next.negligible) continue;
    const Real gap = next.d - held.d;
    const bool at_zero = squared && poles == 0;
    const bool close =
        at_zero ? gap <= tolerance : fabs(gap * held.z * next.z) <= tolerance * (held.z * held.z + next.z * next.z);
    if (held.slot >= 0 && close) {
      next = rotate_into(PASS_TREE, held, next, at_zero, squared && slot == merge.begin + 1);
    } else if (held.slot >= 0) {
      FIELD(FATE, held.slot) = poles++;
    }
    held = next;
  }
  if (held.slot >= 0) FIELD(FATE, held.slot) = poles++;
  FIELD(POLE_COUNT, merge.begin) = poles;
}

// The pole at zero cannot be deflated. Its z is raised instead, and the root beside it shrinks back afterwards.
KERNEL list_poles(TREE) {
  const Task task = task_of(PASS_TREE, 1);
  if (task.pole < 0) return;
  const int begin = task.merge.begin;
  Real z = FIELD(SLOT_Z, task.slot);
  if (squared && task.pole == 0) {
    FIELD(SHRINKAGE, begin) = fmin(z / FIELD(TOLERANCE, begin), 1);
    z = fmax(z, FIELD(TOLERANCE, begin));
  }
  FIELD(POLE_D, begin + task.pole) = FIELD(SLOT_D, task.slot);
  FIELD(POLE_Z, begin + task.pole) = z;
  FIELD(POLE_FIRST, begin + task.pole) = FIELD(SLOT_FIRST, task.slot);
  FIELD(POLE_LAST, begin + task.pole) = FIELD(SLOT_LAST, task.slot);
}

KERNEL find_roots(TREE, const long team) {
  __local Real4 shared[GROUP];
  __local int busy_at;
  const Task task = task_of(PASS_TREE, team);
  const int begin = task.merge.begin;
  const Secular f = {&FIELD(POLE_D, begin), &FIELD(POLE_Z, begin), task.poles, squared, FIELD(WEIGHT, begin)};
  const Root root = find_root(f, task.pole, team, shared, &busy_at);
  if (!task.leads || task.pole < 0) return;
  FIELD(ORIGIN, begin + task.pole) = root.origin;
  FIELD(OFFSET, begin + task.pole) = root.offset;
}

// The z for which the computed roots are exact. Vectors made from it are orthogonal however close the roots are.
KERNEL fit_z(TREE, const long team) {
  __local Real4 shared[GROUP];
  const Task task = task_of(PASS_TREE, team);
  const int begin = task.merge.begin;
  const Real d = task.pole < 0 ? 0 : FIELD(SLOT_D, task.slot);
  Real product = 1;
  for (int j = task.member; j < task.poles; j += team) {
    const Real gap = j == task.pole ? 1 : pole_gap(squared, d, FIELD(POLE_D, begin + j));
    product *= pole_minus_root(squared, d, root_at(PASS_TREE, begin + j)) / gap;
  }
  publish((Real4)(product, 0, 0, 0), shared);
  if (!task.leads || task.pole < 0) return;
  for (int member = 1; member < team; ++member) product *= shared[item_id() + member].x;
  const Real z = copysign(sqrt(fabs(product)), FIELD(POLE_Z, begin + task.pole));
  FIELD(SLOT_Z, task.slot) = FIELD(EXACT_Z, begin + task.pole) = z;
}

// One entry of a root's vector before it is normalised. The offset keeps the squares of a right vector in range.
INLINE Real vector_entry(bool squared, bool left, int pole, Real d, Real z, Root root) {
  if (left && pole == 0) return -1;
  return z * ((left ? d : fabs(root.offset)) / pole_minus_root(squared, d, root));
}

// The merged block's values, the first and last rows of its right vectors, and the norms of its vectors.
KERNEL finish_merge(TREE, const long team) {
  __local Real4 shared[GROUP];
  const Task task = task_of(PASS_TREE, team);
  const int begin = task.merge.begin, slot = task.slot;
  const Root root = task.pole < 0 ? (Root){0, 0} : root_at(PASS_TREE, begin + task.pole);
  Real4 sums = 0;
  for (int i = task.member; i < task.poles; i += team) {
    const Real d = FIELD(POLE_D, begin + i), z = FIELD(EXACT_Z, begin + i);
    const Real right = vector_entry(squared, false, i, d, z, root);
    const Real left = squared ? vector_entry(squared, true, i, d, z, root) : 1;
    sums +=
        (Real4)(right * FIELD(POLE_FIRST, begin + i), right * FIELD(POLE_LAST, begin + i), right * right, left * left);
  }
  sums = team_sum(sums, team, shared);
  if (!task.leads) return;
  if (task.pole < 0) {
    FIELD(VALUE, slot) = squared && slot == begin ? NULL_VALUE : FIELD(SLOT_D, slot) * FIELD(UNIT, begin);
    FIELD(FIRST, slot) = FIELD(SLOT_FIRST, slot);
    FIELD(LAST, slot) = FIELD(SLOT_LAST, slot);
    return;
  }
  // A singular value is its origin plus a correction, which keeps the digits that a square root would lose. Beside a
  // lone pole at zero it is z itself, so a diagonal matrix has exact values.
  Real change = root.offset;
  if (squared) change /= root.origin + sqrt(root.origin * root.origin + root.offset);
  if (squared && task.poles == 1) change = FIELD(POLE_Z, begin);
  const Real shrinkage = squared && task.pole == 0 ? FIELD(SHRINKAGE, begin) : 1;
  FIELD(VALUE, slot) = (root.origin + change) * shrinkage * FIELD(UNIT, begin);
  FIELD(FIRST, slot) = sums.x / sqrt(sums.z);
  FIELD(LAST, slot) = sums.y / sqrt(sums.z);
  FIELD(RIGHT_SCALE, slot) = 1 / sqrt(sums.z);
  FIELD(LEFT_SCALE, slot) = 1 / sqrt(sums.w);
}

// The first slot, after a null vector's, whose value is at least `bound`.
INLINE int first_slot_from(TREE, Real bound) {
  int begin = squared, end = size;
  while (begin < end) {
    const int middle = (begin + end) / 2;
    if (value_in(PASS_TREE, middle) < bound) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

// The merges leave every value with an error of a few roundings of the largest. Values below this share of it would so
// lose digits that LAPACK's QR iteration and dqds keep.
#define SMALL_SHARE ((Real)1 / 64)

// Finds the small values again by bisection. The slots are sorted. The fewer the values, the larger the teams.
KERNEL refine_values(TREE, const __global Real* band) {
  __local Real4 shared[GROUP];
  __local int busy_at;
  const Real norm = fmax(-value_in(PASS_TREE, squared), value_in(PASS_TREE, size - 1));
  const int begin = first_slot_from(PASS_TREE, -SMALL_SHARE * norm),
            end = first_slot_from(PASS_TREE, SMALL_SHARE * norm);
  for (int slot = get_global_id(0); slot < size; slot += get_global_size(0)) {
    if (slot < begin || slot >= end) FIELD(REFINED, (int)FIELD(SOURCE, slot)) = value_in(PASS_TREE, slot);
  }

  int team = GROUP;
  while (team > 1 && (long)team * (end - begin) > get_global_size(0)) team /= 2;
  const int order = squared ? size - 1 : size;
  const Tridiagonal t = {band, squared ? 2 * order : order, squared};
  for (int first = begin + get_group_id(0) * (GROUP / team); first < end; first += get_global_size(0) / team) {
    const int slot = min(first + item_id() / team, end - 1);
    const Real value =
        bisect(t, squared ? order + slot - 1 : slot, value_in(PASS_TREE, slot), norm, team, shared, &busy_at);
    if (item_id() == (slot - first) * team) FIELD(REFINED, (int)FIELD(SOURCE, slot)) = value;
  }
}

// Slots are read some at a time, to have many reads in flight.
#define BATCH 8

// The diagonal blocks of W, by which the halves' vectors are multiplied to give the merged ones. A work-item makes
// one column, undoing the sorting and the chain of rotations from the last slot back.
KERNEL merge_matrix(TREE, const long left, MATRIX_OF(Real, w)) {
  const int own = get_global_id(0);
  if (own >= size) return;
  const Merge merge = merge_at(PASS_TREE, own);
  const int own_pole = FIELD(FATE, own);
  const Root root = own_pole < 0 ? (Root){0, 1} : root_at(PASS_TREE, merge.begin + own_pole);
  const Real scale = own_pole < 0 ? 0 : FIELD(left ? LEFT_SCALE : RIGHT_SCALE, own);
  Real carried = 0;
  int carried_row = -1;
  for (int top = merge.end - 1; top >= merge.begin; top -= BATCH) {
    int fates[BATCH], rows[BATCH];
    Real entries[BATCH], cosines[BATCH], sines[BATCH], d[BATCH];
    UNROLL for (int k = 0; k < BATCH; ++k) {
      const int slot = max(top - k, merge.begin);
      fates[k] = FIELD(FATE, slot);
      rows[k] = FIELD(SOURCE, slot);
      cosines[k] = FIELD(left ? LEFT_COSINE : COSINE, slot);
      sines[k] = FIELD(left ? LEFT_SINE : SINE, slot);
      d[k] = FIELD(SLOT_D, slot);
      entries[k] = FIELD(SLOT_Z, slot);
    }
    UNROLL for (int k = 0; k < BATCH; ++k) {
      if (top - k < merge.begin) break;
      const Real entry = own_pole >= 0 && fates[k] >= 0
                             ? scale * vector_entry(squared, left, fates[k], d[k], entries[k], root)
                             : (Real)(top - k == own);
      if (fates[k] == NEGLIGIBLE) {
        AT(w, rows[k], own) = entry;
        continue;
      }
      if (carried_row >= 0) AT(w, carried_row, own) = cosines[k] * carried - sines[k] * entry;
      carried = cosines[k] * entry + sines[k] * carried;
      carried_row = rows[k];
    }
  }
  if (carried_row >= 0) AT(w, carried_row, own) = carried;
}

// The products for merges that are too small for GEMM. The second dimension counts the columns of a block.
KERNEL merge_small(TREE, MATRIX_OF(Real, halves), MATRIX_OF(Real, w), MATRIX_OF(Real, merged)) {
  const int i = get_global_id(0);
  const Merge merge = merge_at(PASS_TREE, i);
  const int j = merge.begin + get_global_id(1);
  if (j >= merge.end) return;
  const int begin = i < merge.middle ? merge.begin : merge.middle, end = i < merge.middle ? merge.middle : merge.end;
  Real sum = 0;
  _Pragma("unroll 4") for (int k = begin; k < end; ++k) sum += AT(halves, i, k) * AT(w, k, j);
  AT(merged, i, j) = sum;
}

// Column j of `to` is vector order(j), divided by its value if `divided`.
KERNEL pick_vectors(MATRIX_OF(Real, vectors), const __global int* order, const __global Real* values,
                    const long divided, MATRIX_OF(Real, to)) {
  const long j = get_global_id(0) / to.rows, i = get_global_id(0) - j * to.rows;
  if (j < to.cols) AT(to, i, j) = AT(vectors, i, order[j]) / (divided ? values[order[j]] : 1);
}
