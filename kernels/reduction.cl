// A panel of the Householder reduction to tridiagonal form, if A is a triangle, or else to upper bidiagonal form.
//
// A itself waits for a GEMM after the panel; until then the matrix is A - P Q'. Each reflector takes two phases, and
// the groups meet after each. `advance` finishes the reflector before it and brings its column x up to date, and
// `multiply_column` forms A x and Q' x. The norm of x is one of those products, so x is only scaled afterwards.
//
// The bidiagonal reduction takes A and A' in turn, with P and Q changing places; each reflector v adds a column w to
// one and v to the other. The tridiagonal reduction adds (w v) to P and (v w) to Q. The largest entry of A is about 1.

#include "control.cl"
#include "vector_tiles.cl"

// P and Q lie side by side, each a strip and one more column wide.
#define FACTOR_COLS (STRIP + 1)

// The matrix M - L R' of one step, whose column `col` gives a reflector that begins in row `head`.
typedef struct {
  Layout m, l, r;
  int col, head;
} Side;

INLINE bool is_hermitian(const Layout a) { return a.part != PART_ALL; }

// The columns of P and Q that the first `steps` reflectors fill. The x of the next waits in the one after them.
INLINE int filled_by(const Layout a, int steps) { return is_hermitian(a) ? 2 * steps : steps; }

INLINE Layout adjoint_of(const Layout a) {
  return (Layout){a.offset, a.cols, a.rows, a.col_stride, a.row_stride, 0, IS_COMPLEX};
}

INLINE Side side_of(const Layout a, const Layout factors, int step) {
  const Layout p = {0, a.rows, FACTOR_COLS, 1, factors.col_stride};
  const Layout q = {FACTOR_COLS * factors.col_stride, a.cols, FACTOR_COLS, 1, factors.col_stride};
  if (is_hermitian(a)) return (Side){a, p, q, step, step + 1};
  if (step % 2 == 0) return (Side){a, p, q, step / 2, step / 2};
  return (Side){adjoint_of(a), q, p, step / 2, step / 2 + 1};
}

// LAPACK's reflector for the column (head; x). Its vector is (1; x scale).
typedef struct {
  Real beta;
  T tau, scale;
} Reflector;

// A column whose squares underflow is far below the rounding errors of A, and counts as reduced.
INLINE Reflector reflector_for(T head, Real x_squared) {
  const Real squared = real_part(times(conjugate(head), head)) + x_squared;
  if (squared < REAL_MIN / REAL_EPSILON || (x_squared == 0 && imag_part(head) == 0)) {
    return (Reflector){real_part(head), ZERO, ZERO};
  }
  const Real beta = -copysign(sqrt(squared), real_part(head));
  return (Reflector){beta, (make(beta, 0) - head) / beta, divide(ONE, head - make(beta, 0))};
}

// Where the phases leave their results for each other.
typedef struct {
  __global T *a, *factors, *sums, *dots, *heads;
  __global Real* forms;  // each group's part of x' A x
  long sums_stride;
  int slots, run_length, matrix_groups;
} Memory;

// The sum of `count` entries that lie `stride` apart, with many reads in flight.
INLINE T sum_of(const __global T* first, long stride, int count) {
  T sum = ZERO;
  for (int done = 0; done < count; done += 8) {
    T terms[8];
    UNROLL for (int k = 0; k < 8; ++k) terms[k] = done + k < count ? first[(done + k) * stride] : ZERO;
    sum += ((terms[0] + terms[1]) + (terms[2] + terms[3])) + ((terms[4] + terms[5]) + (terms[6] + terms[7]));
  }
  return sum;
}

// Every `parts`-th partial sum of entry i of M x, from the `part`-th on.
INLINE T product_part(const Layout a, Memory memory, int step, long i, int part, int parts) {
  const bool along = is_hermitian(a) || step % 2 == 0, across = is_hermitian(a) || !along;
  const int begin = (across ? 0 : memory.slots) + part;
  const int end = memory.slots + (along ? (is_hermitian(a) ? i : a.cols - 1) / STRIP + 1 : 0);
  return sum_of(memory.sums + i + begin * memory.sums_stride, parts * memory.sums_stride,
                (end - begin + parts - 1) / parts);
}

// With N = M - L R', the last reflector's v and the column j that comes next:
//   y = N v = N(:, j) + scale N x
//   w = tau y, less |tau|² (v' y) v / 2 if M is Hermitian
//   the new column is N(:, j) - w, less v conj(w(j)) if M is Hermitian
INLINE void advance(const Layout a, const Layout factors, Memory memory, MATRIX(tau), MATRIX_OF(Real, band), int step,
                    __local T* dots, __local T* r_row, __local Exchange* exchange) {
  __global T *const m_data = memory.a, *const l_data = memory.factors, *const r_data = memory.factors;
  const Side side = side_of(a, factors, step);
  const Layout m = side.m, l = side.l, r = side.r;
  const bool hermitian = is_hermitian(a), follows = step > 0;
  const int j = side.col, filled = follows ? filled_by(a, step - 1) : 0;

  const int dot_groups = follows ? ((int)tiles_in(r.rows) + memory.run_length - 1) / memory.run_length : 0;
  for (int k = item_id(); k <= filled; k += GROUP) {
    const T entry = k < filled ? AT(r, j, k) : ZERO;
    dots[k] = sum_of(memory.dots + k, STRIP, dot_groups);
    r_row[k] = conjugate(entry);
  }
  const T head = follows ? memory.heads[step - 1] : ZERO;
  // Every group needs N(j, j), (N x)(j) and x' N x.
  Real corner = 0, form = 0;
  T edge = ZERO;
  if (hermitian && follows) {
    if (item_id() == 0) corner = real_part(AT(m, j, j));
    for (int group = item_id(); group < memory.matrix_groups; group += GROUP) form += memory.forms[group];
    edge = product_part(a, memory, step, j, item_id(), GROUP);
  }
  sync_local();
  for (int k = item_id(); hermitian && k < filled; k += GROUP) {  // column k of P is column k ^ 1 of Q
    corner -= real_part(times(conjugate(r_row[k ^ 1]), r_row[k]));
    edge -= times(conjugate(r_row[k ^ 1]), dots[k]);
    form -= real_part(times(conjugate(dots[k ^ 1]), dots[k]));
  }
  const Real4 total = group_sum((Real4)(corner, form, real_part(edge), imag_part(edge)), exchange->sums);

  const Reflector h = reflector_for(head, real_part(dots[filled]));
  const T y_j = make(total.x, 0) + times(h.scale, make(total.z, total.w));
  const Real v_y = 2 * real_part(y_j) - total.x + real_part(times(conjugate(h.scale), h.scale * total.y));
  const Real overlap = real_part(times(conjugate(h.tau), h.tau)) * v_y / 2;
  const T w_j = times(h.tau, y_j) - make(overlap, 0);
  if (follows && get_global_id(0) == 0) {
    AT(tau, step - 1, 0) = h.tau;
    AT(band, hermitian ? 2 * step - 1 : step - 1, 0) = h.beta;
  }

  for (long top = get_group_id(0) * LANES; top < a.rows; top += get_num_groups(0) * LANES) {
    const long i = top + lane_id();
    const bool live = i >= (hermitian ? j : side.head) && i < m.rows, writes = slice_id() == 0;
    const T x = writes && follows && i < r.rows ? AT(r, i, filled) : ZERO;
    T column = writes && live ? load(PASS(m), i, j) : ZERO;
    T entries[ITEM_COLS];
    UNROLL for (int c = 0; c < ITEM_COLS; ++c) {
      entries[c] = live && c * SLICES + slice_id() < filled ? AT(l, i, c * SLICES + slice_id()) : ZERO;
    }
    T product = live && follows ? product_part(a, memory, step, i, slice_id(), SLICES) : ZERO;
    UNROLL for (int c = 0; c < ITEM_COLS; ++c) {
      const int k = min(c * SLICES + slice_id(), filled);
      column = times_plus(-entries[c], r_row[k], column);
      product = times_plus(-entries[c], dots[k], product);
    }
    sync_local();
    exchange->pairs[0][item_id()] = column;
    exchange->pairs[1][item_id()] = product;
    sync_local();
    if (!writes) continue;
    UNROLL for (int slice = 1; slice < SLICES; ++slice) {
      column += exchange->pairs[0][slice * LANES + lane_id()];
      product += exchange->pairs[1][slice * LANES + lane_id()];
    }
    if (follows) {
      const T v = i == j ? ONE : times(h.scale, x);
      const T w = times(h.tau, times_plus(h.scale, product, column)) - overlap * v;
      column -= w + times(v, conjugate(w_j));
      if (i < l.rows) AT(l, i, filled) = w;
      if (i < r.rows) AT(r, i, filled) = v;
      if (i < r.rows && hermitian) AT(l, i, filled + 1) = v, AT(r, i, filled + 1) = w;
      const Side before = side_of(a, factors, step - 1);
      if (i < r.rows && i > j) store(m_data, before.m, i, before.col, v);
    }
    const Layout next = hermitian ? r : l;
    if (i < m.rows) r_data[next.offset + i + filled_by(a, step) * next.col_stride] = i > side.head ? column : ZERO;
    if (i == side.head) memory.heads[step] = column;
    if (i == j && hermitian) AT(band, 2 * j, 0) = real_part(column);
  }
}

// The first groups multiply x by A or A', and the others by the columns of P or Q up to x itself.
INLINE void multiply_column(const Layout a, const Layout factors, Memory memory, Run own_run, int step,
                            __local Exchange* exchange) {
  Layout strip = side_of(a, factors, step + 1).r, x = strip;
  strip.cols = filled_by(a, step) + 1;
  x.offset += filled_by(a, step) * x.col_stride;
  const int group = get_group_id(0), dot_group = group - memory.matrix_groups;
  const bool on_matrix = dot_group < 0;
  const long top = (long)dot_group * memory.run_length * TILE_ROWS;
  const Run dot_run = {top, 0, min(top + memory.run_length * TILE_ROWS, strip.rows) - 1, top < strip.rows ? 0 : -1};
  Layout operand = a;
  if (!on_matrix) operand = strip;
  operand.row_stride = 1;  // as it is already, but now the compiler knows
  operand.conjugate = 0;
  const Layout sums = {0, 0, 0, 1, on_matrix ? memory.sums_stride : STRIP};
  const Real form = multiply_run(on_matrix ? memory.a : memory.factors, operand, memory.factors, x,
                                 on_matrix ? own_run : dot_run, step % 2, on_matrix ? memory.sums : memory.dots, sums,
                                 on_matrix ? group % memory.slots : dot_group, memory.slots,
                                 on_matrix && (is_hermitian(a) || step % 2 == 1),
                                 !on_matrix || is_hermitian(a) || step % 2 == 0, exchange);
  const Real total = group_sum((Real4)(form, 0, 0, 0), exchange->sums).x;
  if (item_id() == 0) memory.forms[group] = total;
}

// Lets plain reads see what other groups wrote before a meeting; `meet` promises that only to volatile ones.
INLINE void forget_cached_reads(volatile __global uint* control) {
#if INLINE_PTX
  uint word;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(word) : "l"(control + MEETING_WORD) : "memory");
#endif
}

// A is column-major and not wide. The vectors replace it as in LAPACK. `band` gets the diagonal and the entries beside
// it in turn. A launch runs the phases from first to last: all of them if the groups can meet, and otherwise one.
KERNEL reduce_panel(MATRIX(a), MATRIX(tau), MATRIX_OF(Real, band), MATRIX(factors), MATRIX(sums), __global T* dots,
                    __global T* heads, __global Real* forms, const long slots, const long run_length,
                    const long matrix_groups, const long first_phase, const long last_phase, CONTROL) {
  __local Exchange exchange;
  __local T own_dots[STRIP], r_row[STRIP];
  const Memory memory = {a_data, factors_data,    sums_data, dots,       heads,
                         forms,  sums.col_stride, slots,     run_length, matrix_groups};
  const Run run = run_of(a, get_group_id(0), run_length);
  for (int phase = first_phase;; ++phase) {
    if (phase % 2 == 0) {
      advance(a, factors, memory, PASS(tau), PASS(band), phase / 2, own_dots, r_row, &exchange);
    } else {
      multiply_column(a, factors, memory, run, phase / 2, &exchange);
    }
    if (phase == last_phase) break;
    meet(PASS_CONTROL);
    forget_cached_reads(control);
  }
}
