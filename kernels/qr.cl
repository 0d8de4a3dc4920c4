// Householder QR of a panel.
//
// A run of reflectors is I - V inverse(S) V', where S is V'V above its diagonal and 1 / tau on it (the UT transform).

#include "panel.cl"

#define SLICES (GROUP / QR_WIDTH)
#define HELD (QR_ROWS / SLICES)

#if IS_DOUBLE
#define LOWEST_EXPONENT (-1022)
INLINE Real power_of_two(int e) { return as_double((long)max(e + 1023, 0) << 52); }
INLINE int exponent_of(Real x) { return clamp((int)(as_long(x) >> 52) - 1023, -1022, 1022); }
#else
#define LOWEST_EXPONENT (-126)
INLINE Real power_of_two(int e) { return as_float(max(e + 127, 0) << 23); }
INLINE int exponent_of(Real x) { return clamp((as_int(x) >> 23) - 127, -126, 126); }
#endif

// Part of x'y, for the column x that is being reflected, with x divided by 2^exponent so that nothing overflows or
// underflows. In x'x both are divided.
typedef struct {
  T value;
  int exponent;
} Sum;

INLINE Sum joined(Sum a, Sum b, bool squared) {
  const int top = max(a.exponent, b.exponent), power = squared ? 2 : 1;
  return (Sum){a.value * power_of_two(power * (a.exponent - top)) + b.value * power_of_two(power * (b.exponent - top)),
               top};
}

INLINE Sum total(const __local Sum* parts, bool squared) {
  Sum sum = parts[0];
  UNROLL for (int s = 1; s < SLICES; ++s) sum = joined(sum, parts[s], squared);
  return sum;
}

// LAPACK's reflector for the column (alpha; x). The vector's tail is x 2^-exponent `factor`.
typedef struct {
  T beta, tau, factor;
  int exponent;
} Reflector;

INLINE Reflector reflector_of(T alpha, Sum squares) {
  if (real_part(squares.value) == 0 && imag_part(alpha) == 0) return (Reflector){alpha, ZERO, ZERO, squares.exponent};
  const int top = max(squares.exponent, exponent_of(largest_part(alpha)));
  const T head = alpha * power_of_two(-top);
  const Real norm = sqrt(real_part(times(conjugate(head), head)) +
                         real_part(squares.value) * power_of_two(2 * (squares.exponent - top)));
  const Real beta = -copysign(norm, real_part(head));
  return (Reflector){make(beta * power_of_two(top), 0), (make(beta, 0) - head) / beta,
                     divide(ONE, head - make(beta, 0)), top};
}

// With tau = 0 the reflector is the identity, and substitution gets there by dividing by Inf.
INLINE T inverse_of(T tau) { return is_zero(tau) ? make(INFINITY, 0) : divide(ONE, tau); }

// The work-items that hold column j hand its entries below the diagonal to the others, each slice scaled to about 1.
INLINE void share_column(const T x[HELD], int j, long first_row, __local T* shared, __local int* exponent) {
  sync_local();
  if (item_id() / SLICES == j) {
    Real largest[4] = {0, 0, 0, 0};
    UNROLL for (int h = 0; h < HELD; ++h) {
      largest[h % 4] = fmax(largest[h % 4], first_row + h * SLICES > j ? largest_part(x[h]) : 0);
    }
    const int e = exponent_of(fmax(fmax(largest[0], largest[1]), fmax(largest[2], largest[3])));
    UNROLL for (int h = 0; h < HELD; ++h) shared[h] = first_row + h * SLICES > j ? x[h] * power_of_two(-e) : ZERO;
    *exponent = e;
  }
  sync_local();
}

// A message has, for each column, the two parts of a Sum's value and of the entry in the diagonal's row (group 0 only).
#define MESSAGE_LENGTH (2 * QR_WIDTH * COMPONENTS + 1)
#define HEADS (QR_WIDTH * COMPONENTS)
#define EXPONENT (MESSAGE_LENGTH - 1)

INLINE void post(volatile __global Real* to, T value) {
  to[0] = real_part(value);
  if (IS_COMPLEX) to[1] = imag_part(value);
}
INLINE T posted(const volatile __global Real* from) { return make(from[0], IS_COMPLEX ? from[1] : 0); }

// Factors a panel of at most QR_WIDTH columns, and no fewer rows, and gives tau and S. A work-item keeps every
// SLICES-th row of one column of a block. One exchange a column carries both its norm and its products with the others.
KERNEL qr_panel(MATRIX(a), MATRIX(tau), MATRIX(s), volatile __global Real* messages, STEPS, CONTROL) {
  __local T shared_column[SLICES][HELD + 2] __attribute__((aligned(16)));
  __local int exponents[SLICES];
  __local Sum parts[QR_WIDTH][SLICES];
  const int col = item_id() / SLICES, slice = item_id() % SLICES;
  __local T* shared = shared_column[slice];
  const bool stays = blocks_stay(a, QR_ROWS);
  const int width = a.cols, groups = get_num_groups(0);
  T x[HELD];

  for (int step = first_step; step <= last_step; ++step) {
    const int done = step - 1;
    Reflector h = {ZERO, ZERO, ZERO, 0};
    T head = ZERO, weight = ZERO;  // this column's entry in row `done`, and the multiple of the vector that it loses
    T alpha = ZERO;
    if (step > 0) {
      const volatile __global Real* first = messages + message_index(done, 0, MESSAGE_LENGTH);
      head = posted(first + HEADS + col * COMPONENTS);
      alpha = posted(first + HEADS + done * COMPONENTS);
      // Here a work-item reads for another column than its own, so that neighbours read neighbouring words.
      const int read_col = item_id() % QR_WIDTH, read_slice = item_id() / QR_WIDTH;
      Sum sum = {ZERO, LOWEST_EXPONENT};
      for (int g = read_slice; g < groups; g += 4 * SLICES) {
        Sum read[4];
        UNROLL for (int k = 0; k < 4; ++k) {
          const volatile __global Real* message = first + (g + k * SLICES) * MESSAGE_LENGTH;
          read[k] = (Sum){ZERO, LOWEST_EXPONENT};
          if (g + k * SLICES < groups) read[k] = (Sum){posted(message + read_col * COMPONENTS), (int)message[EXPONENT]};
        }
        UNROLL for (int k = 0; k < 4; ++k) sum = joined(sum, read[k], read_col == done);
      }
      parts[read_col][read_slice] = sum;
    }
    sync_local();
    if (step > 0) {
      h = reflector_of(alpha, total(parts[done], true));
      const Sum product = total(parts[col], false);
      const T with_vector =
          head + times(conjugate(h.factor), product.value * power_of_two(product.exponent - h.exponent));
      if (col > done && !is_zero(h.tau)) weight = times(conjugate(h.tau), with_vector);
      head = col == done ? h.beta : head - weight;
      if (get_group_id(0) == 0 && slice == 0 && col <= done) {
        AT(s, col, done) = col == done ? inverse_of(h.tau) : conjugate(with_vector);
        if (col == done) AT(tau, done, 0) = h.tau;
      }
    }

    volatile __global Real* message = messages + message_index(step, get_group_id(0), MESSAGE_LENGTH);
    Sum sum = {ZERO, LOWEST_EXPONENT};
    for (long top = get_group_id(0) * QR_ROWS; top < a.rows; top += (long)groups * QR_ROWS) {
      const long first_row = top + slice;
      if (!stays || step == first_step) {
        UNROLL for (int k = 0; k < HELD; ++k) {
          x[k] = col < width && first_row + k * SLICES < a.rows ? load(PASS(a), first_row + k * SLICES, col) : ZERO;
        }
      }
      share_column(x, !stays || step == first_step ? done : -1, first_row, shared, exponents + slice);
      if (step > 0 && col >= done) {
        const T unscale = h.factor * power_of_two(exponents[slice] - h.exponent);
        const T factor = col == done ? unscale : -times(unscale, weight);
        UNROLL for (int k = 0; k < HELD; ++k) {
          const bool replaced = col == done && first_row + k * SLICES > done;
          x[k] = times_plus(shared[k], factor, replaced ? ZERO : x[k]);
          if (k * SLICES < QR_WIDTH && first_row + k * SLICES == done) x[k] = head;
        }
      }
      if ((!stays || step == last_step) && step > 0 && col < width && (stays || col >= done)) {
        UNROLL for (int k = 0; k < HELD; ++k) {
          if (first_row + k * SLICES < a.rows) store(PASS(a), first_row + k * SLICES, col, x[k]);
        }
      }

      share_column(x, step, first_row, shared, exponents + slice);
      T products[2] = {ZERO, ZERO};
      UNROLL for (int k = 0; k < HELD; ++k) {
        products[k % 2] = times_plus(conjugate(shared[k]), col == step ? shared[k] : x[k], products[k % 2]);
        if (k * SLICES < QR_WIDTH && first_row + k * SLICES == step) post(message + HEADS + col * COMPONENTS, x[k]);
      }
      sum = joined(sum, (Sum){products[0] + products[1], exponents[slice]}, col == step);
    }

    parts[col][slice] = sum;
    sync_local();
    if (item_id() < QR_WIDTH) {
      const Sum in_group = total(parts[item_id()], item_id() == step);
      post(message + item_id() * COMPONENTS, in_group.value);
      if (item_id() == 0) message[EXPONENT] = in_group.exponent;
    }
    if (step == last_step) break;
    meet(PASS_CONTROL);
  }
}

KERNEL invert_tau(MATRIX(tau), MATRIX(s)) {
  const long j = get_global_id(0);
  if (j < s.cols) AT(s, j, j) = inverse_of(AT(tau, j, 0));
}
