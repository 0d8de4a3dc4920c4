// A panel of the Householder reduction to Hessenberg form.
//
// A itself waits for a GEMM after the panel; until then the matrix is N = A - W V' - V Z'. As in reduction.cl, each
// reflector takes two phases with a grid barrier after each. `advance` finishes the reflector before column j and
// brings that column up to date. `multiply_column` takes its part x below the subdiagonal, and forms A x and A' x in
// one pass over A, and also (W V Z)' x.

#include "delayed_reflector.cl"

#define PANEL (STRIP / 2)
// Where W, V and Z begin among the factors' columns. An x waits in the column of V that its reflector will get.
enum { W = 0, V = PANEL, Z = 2 * PANEL, FACTORS = 3 * PANEL };
#define ITEM_TERMS (PANEL / SLICES)

// Where the phases leave their results for each other. Rows and columns are few enough to be counted in 32 bits.
typedef struct {
  __global T *a, *factors, *sums, *dots;
  __global T* columns;  // the last two of N, in turn
  __global T* forms;    // each group's part of 2 x' A x
  int stride;           // of `factors`, `sums` and `columns`
  int slots, run_length, matrix_groups;
} Memory;

#define ENTRY(m, i, k) memory.m[(i) + (long)(k) * memory.stride]
#define A(i, j) memory.a[a.offset + (i) + (j) * a.col_stride]

INLINE int dot_groups(const Layout a, Memory memory) { return (a.rows - 1) / TILE_ROWS / memory.run_length + 1; }

// Every `parts`-th partial sum of entry i of A x, or of A' x, from the `part`-th on.
INLINE T product_part(const Layout a, Memory memory, bool adjoint, int i, int part, int parts) {
  const int count = adjoint ? memory.slots : (a.cols - 1) / STRIP + 1;
  return sum_of(&ENTRY(sums, i, (adjoint ? 0 : memory.slots) + part), (long)parts * memory.stride,
                (count - part + parts - 1) / parts);
}

// Entry i of N(:, j), N(j, :)', N x and N' x.
typedef struct {
  T column, row, along, across;
} Entries;

// A work-item's share of row i: every SLICES-th entry of the factors, and its part of the entries that A itself gives.
typedef struct {
  T w[ITEM_TERMS], v[ITEM_TERMS], z[ITEM_TERMS];
  Entries of;
  T x, last_column;
} Row;

INLINE Row read_row(const Layout a, Memory memory, int j, int i) {
  const bool live = i < a.rows, first = live && slice_id() == 0, follows = j > 0;
  Row row;
  row.of.column = first ? A(i, j) : ZERO;
  row.of.row = first && i >= j ? conjugate(A(j, i)) : ZERO;
  row.x = first && follows ? ENTRY(factors, i, V + j - 1) : ZERO;
  row.last_column = first && follows ? ENTRY(columns, i, (j - 1) % 2) : ZERO;
  UNROLL for (int c = 0; c < ITEM_TERMS; ++c) {
    const int k = c * SLICES + slice_id();
    const bool filled = live && k < j - 1;
    row.w[c] = filled ? ENTRY(factors, i, W + k) : ZERO;
    row.v[c] = filled ? ENTRY(factors, i, V + k) : ZERO;
    row.z[c] = filled ? ENTRY(factors, i, Z + k) : ZERO;
  }
  row.of.along = live && follows ? product_part(a, memory, false, i, slice_id(), SLICES) : ZERO;
  row.of.across = live && follows ? product_part(a, memory, true, i, slice_id(), SLICES) : ZERO;
  return row;
}

// (W V Z)' x, and the conjugate of row j of the factors. Unfinished columns give zeros, except that x' x is in V's.
typedef struct {
  T dots[FACTORS], row[FACTORS];
} Coefficients;

// N(j, j), (N x)(j), (N' x)(j) and x' N x.
typedef struct {
  T corner, along, across, form;
} Pivot;

// Reads the coefficients too. Each kind of value is read by other work-items, so that all are on their way at once.
INLINE Pivot read_shared(const Layout a, Memory memory, int j, __local Coefficients* of, __local Exchange* exchange) {
  const int readers = GROUP / 8, eighth = item_id() / readers, place = item_id() % readers;
  Pivot p = {ZERO, ZERO, ZERO, ZERO};
  for (int k = item_id(); eighth < 4 && k < FACTORS; k += GROUP / 2) {
    const bool filled = k % PANEL < j - 1;
    const T entry = filled ? ENTRY(factors, j, k) : ZERO;
    of->dots[k] = sum_of(memory.dots + k, FACTORS, filled || (j > 0 && k == V + j - 1) ? dot_groups(a, memory) : 0);
    of->row[k] = conjugate(entry);
  }
  const int forms = (memory.matrix_groups - place + readers - 1) / readers;
  if (j > 0 && eighth == 4) p.along = product_part(a, memory, false, j, place, readers);
  if (j > 0 && eighth == 5) p.across = product_part(a, memory, true, j, place, readers);
  if (j > 0 && eighth == 6) p.form = sum_of(memory.forms + place, readers, forms) / 2;
  if (item_id() == GROUP - 1) p.corner = A(j, j);
  sync_local();
  for (int k = item_id(); k < 2 * PANEL; k += GROUP) {  // W V' + V Z' is (W V) (V Z)'
    const T left = of->row[k], right = of->row[k + PANEL];
    p.corner -= times(conjugate(left), right);
    p.along -= times(conjugate(left), of->dots[k + PANEL]);
    p.across -= times(conjugate(right), of->dots[k]);
    p.form -= times(conjugate(of->dots[k]), of->dots[k + PANEL]);
  }
  const Real4 re = group_sum((Real4)(real_part(p.corner), real_part(p.along), real_part(p.across), real_part(p.form)),
                             exchange->sums);
  Real4 im = (Real4)(imag_part(p.corner), imag_part(p.along), imag_part(p.across), imag_part(p.form));
#if IS_COMPLEX
  im = group_sum(im, exchange->sums);
#endif
  return (Pivot){make(re.x, im.x), make(re.y, im.y), make(re.z, im.z), make(re.w, im.w)};
}

// With v = e(j) + scale x, the shares of N(:, j), N v and N' v are added up in the first slice.
INLINE Entries completed(Row row, T scale, const __local Coefficients* of, __local T (*shares)[GROUP]) {
  Entries e = row.of;
  UNROLL for (int c = 0; c < ITEM_TERMS; ++c) {
    const int k = c * SLICES + slice_id();
    e.column -= times_plus(row.w[c], of->row[V + k], times(row.v[c], of->row[Z + k]));
    e.along -= times_plus(row.w[c], of->dots[V + k], times(row.v[c], of->dots[Z + k]));
    e.row -= times_plus(row.v[c], of->row[W + k], times(row.z[c], of->row[V + k]));
    e.across -= times_plus(row.v[c], of->dots[W + k], times(row.z[c], of->dots[V + k]));
  }
  e.along = times_plus(scale, e.along, e.column);
  e.across = times_plus(scale, e.across, e.row);
  sync_local();
  shares[0][item_id()] = e.column;
  shares[1][item_id()] = e.along;
  shares[2][item_id()] = e.across;
  sync_local();
  if (slice_id() > 0) return e;
  UNROLL for (int slice = 1; slice < SLICES; ++slice) {
    e.column += shares[0][slice * LANES + lane_id()];
    e.along += shares[1][slice * LANES + lane_id()];
    e.across += shares[2][slice * LANES + lane_id()];
  }
  return e;
}

// The last reflector has its head in row j, and takes N to N - w v' - v z', where
//   w = tau N v - |tau|² (v' N v) v  and  z = tau N' v.
INLINE void advance(const Layout a, Memory memory, int j, MATRIX(tau), __global Real* underflow,
                    __local Coefficients* of, __local Exchange* exchange, __local T (*shares)[GROUP]) {
  const T head = j > 0 ? ENTRY(columns, j, (j - 1) % 2) : ZERO;
  int top = get_group_id(0) * LANES;
  Row row = read_row(a, memory, j, top + lane_id());
  const Pivot p = read_shared(a, memory, j, of, exchange);

  const Real x_squared = j > 0 ? real_part(of->dots[V + j - 1]) : 0;
  const Reflector h = reflector_for(head, x_squared);
  const T across_j = times_plus(h.scale, p.across, conjugate(p.corner));
  const T v_n_v = conjugate(across_j) + times(h.scale, times_plus(conjugate(h.scale), p.form, p.along));
  const T overlap = real_part(times(conjugate(h.tau), h.tau)) * v_n_v;
  const T z_j = times(h.tau, across_j);
  if (j > 0 && get_global_id(0) == GROUP - 1) AT(tau, j - 1, 0) = h.tau;

  for (;;) {
    const int i = top + lane_id();
    const Entries e = completed(row, h.scale, of, shares);
    const T v = i == j && j > 0 ? ONE : times(h.scale, row.x);
    const T w = times(h.tau, e.along) - times(overlap, v);
    const T column = e.column - w - times(v, conjugate(z_j));
    if (slice_id() == 0 && i < a.rows && j > 0) {
      ENTRY(factors, i, W + j - 1) = w;
      ENTRY(factors, i, V + j - 1) = v;
      ENTRY(factors, i, Z + j - 1) = i >= j ? times(h.tau, e.across) : ZERO;
      A(i, j - 1) = i > j ? v : i < j || is_zero(h.tau) ? row.last_column : make(h.beta, 0);
      if (is_zero(h.tau) && !is_zero(row.x)) *underflow = 1;
    }
    if (slice_id() == 0 && i < a.rows && j < tau.rows) {
      ENTRY(factors, i, V + j) = i > j + 1 ? column : ZERO;
      ENTRY(columns, i, j % 2) = column;
    }
    top += get_num_groups(0) * LANES;
    if (top >= a.rows) break;
    row = read_row(a, memory, j, top + lane_id());
  }
}

// The first groups multiply x by A, and the others by a strip of the factors each.
INLINE void multiply_column(const Layout a, Memory memory, int j, Run own_run, int own_slot,
                            __local Exchange* exchange) {
  const int other = (int)get_group_id(0) - memory.matrix_groups;
  const bool on_matrix = other < 0;
  const int top = other / 2 * memory.run_length * TILE_ROWS, col = other % 2 * STRIP;
  const Run dot_run = {top, col, min(top + memory.run_length * TILE_ROWS, (int)a.rows) - 1, top < a.rows ? col : -1};
  const Layout operand = {.rows = a.rows,
                          .cols = on_matrix ? a.cols : FACTORS,
                          .row_stride = 1,
                          .col_stride = on_matrix ? a.col_stride : memory.stride};
  const Layout x = {.row_stride = 1}, sums = {.row_stride = 1, .col_stride = on_matrix ? memory.stride : FACTORS};
  const T form = multiply_run(on_matrix ? memory.a + a.offset : memory.factors, operand, &ENTRY(factors, 0, V + j), x,
                              on_matrix ? own_run : dot_run, j % 2, on_matrix ? memory.sums : memory.dots, sums,
                              on_matrix ? own_slot : other / 2, memory.slots, on_matrix, true, exchange);
  const T total = group_total(form, exchange->sums);
  if (item_id() == 0) memory.forms[get_group_id(0)] = total;
}

// A is a column-major square, and the factors begin as zeros. As many columns are reduced as `tau` has rows, and the
// vectors replace them as in LAPACK. `underflow` is set if a column was too small for that. A launch runs the phases
// from first to last: all of them if the groups can wait for each other, and otherwise one.
KERNEL reduce_panel(MATRIX(a), MATRIX(tau), MATRIX(factors), __global T* sums, __global T* dots, __global T* columns,
                    __global T* forms, __global Real* underflow, const long slots, const long run_length,
                    const long matrix_groups, const long first_phase, const long last_phase, CONTROL) {
  __local Exchange exchange;
  __local Coefficients coefficients;
  __local T shares[3][GROUP];
  const Memory memory = {a_data, factors_data,       sums,  dots,       columns,
                         forms,  factors.col_stride, slots, run_length, matrix_groups};
  const Run run = run_of(a, get_group_id(0), run_length);
  const int slot = (int)get_group_id(0) % memory.slots;
  for (int phase = first_phase;; ++phase) {
    if (phase % 2 == 0) {
      advance(a, memory, phase / 2, PASS(tau), underflow, &coefficients, &exchange, shares);
    } else {
      multiply_column(a, memory, phase / 2, run, slot, &exchange);
    }
    if (!GROUPS_CAN_WAIT || phase == last_phase) break;
    grid_barrier(PASS_CONTROL);
  }
}
