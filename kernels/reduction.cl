// A panel of the Householder reduction to tridiagonal form, if A is a triangle, or else to upper bidiagonal form.
//
// A itself waits for a GEMM after the panel; until then the matrix is A - P Q'. Each reflector takes two phases, and
// a grid barrier follows each. `advance` finishes the reflector before it and brings its column x up to date, and
// `multiply_column` forms A x and Q' x. The norm of x is one of those products, so x is only scaled afterwards.
//
// The bidiagonal reduction takes A and A' in turn, with P and Q changing places; each reflector v adds a column w to
// one and v to the other. The tridiagonal reduction adds (w v) to P and (v w) to Q. The largest entry of A is about 1.

#include "delayed_reflector.cl"

// P and Q lie side by side, each a strip and one more column wide.
#define FACTOR_COLS (STRIP + 1)

// Where the phases leave their results for each other. Rows and columns are few enough to be counted in 32 bits.
typedef struct {
  __global T *a, *factors, *sums, *dots, *heads;
  __global T* forms;  // each group's part of x' A x
  int stride;         // of `factors` and `sums`
  int slots, run_length, matrix_groups;
} Memory;

// One step sees the matrix as M - L R'. Its column j gives a reflector that begins in row `head`.
typedef struct {
  int number;
  bool hermitian, adjoint;
  int rows, cols, j, head;
  int filled;  // the columns of L and R that are finished. The x of the step before waits in the next one of R.
  __global T *l, *r;
} Step;

INLINE Step step_of(const Layout a, Memory memory, int number) {
  const bool hermitian = a.part != PART_ALL, adjoint = !hermitian && number % 2 == 1;
  const int j = hermitian ? number : number / 2;
  __global T *const p = memory.factors, *const q = p + (long)FACTOR_COLS * memory.stride;
  const int rows = adjoint ? a.cols : a.rows, cols = adjoint ? a.rows : a.cols, head = j + (hermitian || adjoint);
  const int filled = max(number - 1, 0) * (hermitian ? 2 : 1);
  return (Step){number, hermitian, adjoint, rows, cols, j, head, filled, adjoint ? q : p, adjoint ? p : q};
}

#define FACTOR(f, i, k) (f)[(i) + (long)(k) * memory.stride]

// Entry (i, j) of A, or entry (j, i) if its adjoint is meant.
INLINE __global T* place_in(const Layout a, Memory memory, bool adjoint, int i, int j) {
  return memory.a + a.offset + (adjoint ? j : i) + (adjoint ? i : j) * a.col_stride;
}

// Every `parts`-th partial sum of entry i of M x, from the `part`-th on.
INLINE T product_part(Memory memory, Step s, int i, int part, int parts) {
  const int begin = (s.hermitian || s.adjoint ? 0 : memory.slots) + part;
  const int end = memory.slots + (s.adjoint ? 0 : (s.hermitian ? i : s.cols - 1) / STRIP + 1);
  return sum_of(&FACTOR(memory.sums, i, begin), (long)parts * memory.stride,
                s.number > 0 ? (end - begin + parts - 1) / parts : 0);
}

// A work-item's share of row i: every SLICES-th entry of L and part of M x, and in the first slice M(i, j) and x.
typedef struct {
  T l[ITEM_COLS], column, product, x;
} Row;

INLINE Row read_row(const Layout a, Memory memory, Step s, int i) {
  const bool live = i >= (s.hermitian ? s.j : s.head) && i < s.rows;
  Row row;
  row.x = slice_id() == 0 && s.number > 0 && i < s.cols ? FACTOR(s.r, i, s.filled) : ZERO;
  row.column = slice_id() == 0 && live ? *place_in(a, memory, s.adjoint, i, s.j) : ZERO;
  UNROLL for (int c = 0; c < ITEM_COLS; ++c) {
    const int k = c * SLICES + slice_id();
    row.l[c] = live && k < s.filled ? FACTOR(s.l, i, k) : ZERO;
  }
  row.product = live ? product_part(memory, s, i, slice_id(), SLICES) : ZERO;
  if (s.adjoint) row.column = conjugate(row.column);
  return row;
}

// R' x, which ends with x' x, and the conjugate of row j of R. Zeros follow them.
typedef struct {
  T dots[STRIP], row[STRIP];
} Coefficients;

// Reads the coefficients. For a Hermitian N = M - L R', also adds up N(j, j), x' N x and the two parts of (N x)(j).
// Each kind of value is read by other work-items, so that all are on their way at once.
INLINE Real4 read_shared(const Layout a, Memory memory, Step s, __local Coefficients* of, __local Exchange* exchange) {
  const int readers = GROUP / 4, quarter = item_id() / readers, place = item_id() % readers;
  Real corner = 0, form = 0;
  T edge = ZERO;
  if (quarter == 0) {
    const int groups = s.number > 0 ? (s.cols - 1) / TILE_ROWS / memory.run_length + 1 : 0;
    for (int k = place; k < STRIP; k += readers) {
      const T entry = k < s.filled ? FACTOR(s.r, s.j, k) : ZERO;
      of->dots[k] = sum_of(memory.dots + k, STRIP, k <= s.filled ? groups : 0);
      of->row[k] = conjugate(entry);
    }
  } else if (s.hermitian && s.number > 0) {
    if (quarter == 1) edge = product_part(memory, s, s.j, place, readers);
    const int forms = (memory.matrix_groups - place + readers - 1) / readers;
    if (quarter == 2) form = real_part(sum_of(memory.forms + place, readers, forms));
    if (item_id() == GROUP - 1) corner = real_part(*place_in(a, memory, false, s.j, s.j));
  }
  sync_local();
  if (MAY_SKIP_BARRIERS && !s.hermitian) return 0;
  for (int k = item_id(); s.hermitian && k < s.filled; k += GROUP) {  // column k of P is column k ^ 1 of Q
    corner -= real_part(times(conjugate(of->row[k ^ 1]), of->row[k]));
    edge -= times(conjugate(of->row[k ^ 1]), of->dots[k]);
    form -= real_part(times(conjugate(of->dots[k ^ 1]), of->dots[k]));
  }
  return group_sum((Real4)(corner, form, real_part(edge), imag_part(edge)), exchange->sums);
}

// Turns the shares of M(i, j) and (M x)(i) into N(i, j) and (N x)(i), in the first slice.
INLINE Row completed(Row row, const __local Coefficients* of, __local Exchange* exchange) {
  UNROLL for (int c = 0; c < ITEM_COLS; ++c) {
    row.column = times_plus(-row.l[c], of->row[c * SLICES + slice_id()], row.column);
    row.product = times_plus(-row.l[c], of->dots[c * SLICES + slice_id()], row.product);
  }
  sync_local();
  exchange->pairs[0][item_id()] = row.column;
  exchange->pairs[1][item_id()] = row.product;
  sync_local();
  if (slice_id() > 0) return row;
  UNROLL for (int slice = 1; slice < SLICES; ++slice) {
    row.column += exchange->pairs[0][slice * LANES + lane_id()];
    row.product += exchange->pairs[1][slice * LANES + lane_id()];
  }
  return row;
}

// Entry i of the last reflector's v and w goes into the factors, and that of v into A as well.
INLINE void write_reflector(const Layout a, Memory memory, Step s, int i, T v, T w) {
  if (i < s.rows) FACTOR(s.l, i, s.filled) = w;
  if (i >= s.cols) return;
  FACTOR(s.r, i, s.filled) = v;
  if (s.hermitian) {
    FACTOR(s.l, i, s.filled + 1) = v;
    FACTOR(s.r, i, s.filled + 1) = w;
  }
  const Step before = step_of(a, memory, s.number - 1);
  if (i > s.j) *place_in(a, memory, before.adjoint, i, before.j) = before.adjoint ? conjugate(v) : v;
}

// With v the vector of the last reflector, whose head is in row j:
//   y = N v = N(:, j) + scale N x
//   w = tau y, less |tau|² (v' y) v / 2 if M is Hermitian
//   the new column is N(:, j) - w, less v conj(w(j)) if M is Hermitian
INLINE void advance(const Layout a, Memory memory, Step s, MATRIX(tau), MATRIX_OF(Real, band), __local Coefficients* of,
                    __local Exchange* exchange) {
  const bool follows = s.number > 0;
  const T head = follows ? memory.heads[s.number - 1] : ZERO;
  int top = get_group_id(0) * LANES;
  Row row = read_row(a, memory, s, top + lane_id());
  const Real4 total = read_shared(a, memory, s, of, exchange);

  const Reflector h = reflector_for(head, real_part(of->dots[s.filled]));
  const T y_j = make(total.x, 0) + times(h.scale, make(total.z, total.w));
  const Real v_y = 2 * real_part(y_j) - total.x + real_part(times(conjugate(h.scale), h.scale * total.y));
  const Real overlap = real_part(times(conjugate(h.tau), h.tau)) * v_y / 2;
  const T w_j = times(h.tau, y_j) - make(overlap, 0);
  if (follows && get_global_id(0) == GROUP - 1) {
    AT(tau, s.number - 1, 0) = h.tau;
    AT(band, s.hermitian ? 2 * s.number - 1 : s.number - 1, 0) = h.beta;
  }

  for (;;) {
    const int i = top + lane_id();
    row = completed(row, of, exchange);
    const T v = i == s.j ? ONE : times(h.scale, row.x);
    const T w = times(h.tau, times_plus(h.scale, row.product, row.column)) - overlap * v;
    const T column = row.column - w - (follows ? times(v, conjugate(w_j)) : ZERO);
    if (slice_id() == 0 && follows) write_reflector(a, memory, s, i, v, w);
    if (slice_id() == 0 && i < s.rows) {
      FACTOR(s.hermitian ? s.r : s.l, i, s.hermitian ? 2 * s.number : s.number) = i > s.head ? column : ZERO;
      if (i == s.head) memory.heads[s.number] = column;
      if (i == s.j && s.hermitian) AT(band, 2 * s.j, 0) = real_part(column);
    }
    top += get_num_groups(0) * LANES;
    if (top >= a.rows) break;
    row = read_row(a, memory, s, top + lane_id());
  }
}

// The products that step `s` will need. The first groups multiply x by M, and the others by R' up to x itself.
INLINE void multiply_column(const Layout a, Memory memory, Step s, Run own_run, int own_slot,
                            __local Exchange* exchange) {
  const int dot_group = (int)get_group_id(0) - memory.matrix_groups;
  const bool on_matrix = dot_group < 0;
  const int top = dot_group * memory.run_length * TILE_ROWS;
  const Run dot_run = {top, 0, min(top + memory.run_length * TILE_ROWS, s.cols) - 1, top < s.cols ? 0 : -1};
  const Layout operand = {.rows = on_matrix ? a.rows : s.cols,
                          .cols = on_matrix ? a.cols : s.filled + 1,
                          .row_stride = 1,
                          .col_stride = on_matrix ? a.col_stride : memory.stride,
                          .part = on_matrix ? a.part : PART_ALL};
  const Layout x = {.row_stride = 1}, sums = {.row_stride = 1, .col_stride = on_matrix ? memory.stride : STRIP};
  const T form = multiply_run(on_matrix ? memory.a + a.offset : s.r, operand, &FACTOR(s.r, 0, s.filled), x,
                              on_matrix ? own_run : dot_run, s.number % 2, on_matrix ? memory.sums : memory.dots, sums,
                              on_matrix ? own_slot : dot_group, memory.slots, on_matrix && !s.adjoint,
                              !on_matrix || s.hermitian || s.adjoint, exchange);
  const bool has_form = on_matrix && s.hermitian;
  if (MAY_SKIP_BARRIERS && !has_form) return;
  const Real total = group_sum((Real4)(real_part(form), 0, 0, 0), exchange->sums).x;
  if (has_form && item_id() == 0) memory.forms[get_group_id(0)] = make(total, 0);
}

// A is column-major and not wide. The vectors replace it as in LAPACK. `band` gets the diagonal and the entries beside
// it in turn. A launch runs the phases from first to last: all of them if the groups can wait for each other, and
// otherwise one.
KERNEL reduce_panel(MATRIX(a), MATRIX(tau), MATRIX_OF(Real, band), MATRIX(factors), __global T* sums, __global T* dots,
                    __global T* heads, __global T* forms, const long slots, const long run_length,
                    const long matrix_groups, const long first_phase, const long last_phase, CONTROL) {
  __local Exchange exchange;
  __local Coefficients coefficients;
  const Memory memory = {a_data, factors_data,       sums,  dots,       heads,
                         forms,  factors.col_stride, slots, run_length, matrix_groups};
  const Run run = run_of(a, get_group_id(0), run_length);
  const int slot = (int)get_group_id(0) % memory.slots;
  for (int phase = first_phase;; ++phase) {
    const Step step = step_of(a, memory, (phase + 1) / 2);
    if (phase % 2 == 0) {
      advance(a, memory, step, PASS(tau), PASS(band), &coefficients, &exchange);
    } else {
      multiply_column(a, memory, step, run, slot, &exchange);
    }
    if (!GROUPS_CAN_WAIT || phase == last_phase) break;
    grid_barrier(PASS_CONTROL);
  }
}
