// Householder QR of a panel.
//
// A run of reflectors is I - V inverse(S) V', where S is V'V above its diagonal and 1 / tau on it (the UT transform).

#include "panel.cl"
#include "reflector.cl"

#define SLICES (GROUP / QR_WIDTH)
#define HELD (QR_ROWS / SLICES)

INLINE Sum total(const Sum* parts, const int count, bool squared) {
  Sum sum = NO_SUM;
  UNROLL for (int p = 0; p < SLICES + BUNDLE; ++p) {  // a bound that is known before inlining, so that this unrolls
    if (p < count) sum.exponent = max(sum.exponent, parts[p].exponent);
  }
  UNROLL for (int p = 0; p < SLICES + BUNDLE; ++p) {
    if (p < count) sum.value += parts[p].value * power_of_two((squared ? 2 : 1) * (parts[p].exponent - sum.exponent));
  }
  return sum;
}

// One Sum for each slice of each column.
typedef struct {
  T values[SLICES][QR_WIDTH + 1];
  int exponents[SLICES][QR_WIDTH + 1];
} Table;

INLINE void enter(__local Table* table, int slice, int col, Sum sum) {
  table->values[slice][col] = sum.value;
  table->exponents[slice][col] = sum.exponent;
}

INLINE Sum column_total(const __local Table* table, int col, bool squared) {
  Sum parts[SLICES];
  UNROLL for (int s = 0; s < SLICES; ++s) parts[s] = (Sum){table->values[s][col], table->exponents[s][col]};
  return total(parts, SLICES, squared);
}

// A Sum travels as one message for each of its parts. Row g of the mailbox has group g's Sum for each column, and the
// row after the last has the entries in the diagonal's row.
INLINE int place_of(int row, int col) { return (row * QR_WIDTH + col) * COMPONENTS; }

INLINE void post_sum(STEPS, int step, int row, int col, Sum sum) {
  post(PASS_STEPS, step, place_of(row, col), (uint3)(words_of(real_part(sum.value)), sum.exponent));
  if (IS_COMPLEX) post(PASS_STEPS, step, place_of(row, col) + 1, (uint3)(words_of(imag_part(sum.value)), 0));
}

// Adds up every SLICES-th group's Sum for a column. Whoever comes by the row after the last hands that on in `heads`.
INLINE Sum gather(STEPS, int step, int first_row, int col, __local T heads[QR_WIDTH]) {
  const int groups = get_num_groups(0);
  Sum parts[BUNDLE + 1];
  parts[BUNDLE] = NO_SUM;
  for (int row = first_row; row <= groups; row += BUNDLE * SLICES) {
    Message messages[COMPONENTS][BUNDLE];
    UNROLL for (int part = 0; part < COMPONENTS; ++part) {
      receive(PASS_STEPS, step, place_of(row, col) + part, place_of(SLICES, 0), place_of(groups + 1, 0),
              (uint3)(0, 0, -BIAS), messages[part]);
    }
    UNROLL for (int k = 0; k < BUNDLE; ++k) {
      parts[k] = (Sum){make(real_in(messages[0][k]), real_in(messages[COMPONENTS - 1][k])), (int)messages[0][k].z};
      if (row + k * SLICES == groups) heads[col] = parts[k].value, parts[k] = NO_SUM;
    }
    parts[BUNDLE] = total(parts, BUNDLE + 1, col == step);
  }
  return parts[BUNDLE];
}

// How far a work-item's k-th entry lies below row j, or at least 1 if it cannot be near. `first` is capped to match.
INLINE int depth_below(int first, int k, int j) { return k * SLICES < QR_WIDTH ? first + k * SLICES - j : 1; }

// The work-items that hold column j hand its entries below the diagonal to the others, each slice scaled to about 1.
INLINE void share_column(const T x[HELD], int j, int first, __local T* shared, __local int* exponent) {
  if (item_id() / SLICES != j) return;
  int largest = 0;
  UNROLL for (int k = 0; k < HELD; ++k) largest = max(largest, depth_below(first, k, j) > 0 ? magnitude(x[k]) : 0);
  *exponent = exponent_of(largest);
  const Real scale = power_of_two(-exponent_of(largest));
  UNROLL for (int k = 0; k < HELD; ++k) shared[k] = depth_below(first, k, j) > 0 ? x[k] * scale : ZERO;
}

// Factors a panel of at most QR_WIDTH columns, and no fewer rows, and gives tau and S. A work-item keeps every
// SLICES-th row of one column of a block. One exchange a column carries both its norm and its products with the others.
KERNEL qr_panel(MATRIX(a), MATRIX(tau), MATRIX(s), STEPS) {
  __local T columns[2][SLICES][HELD + 2] __attribute__((aligned(16)));  // by the parity of the column
  __local int exponents[2][SLICES];
  __local Table own_sums, all_sums;
  __local T heads[QR_WIDTH];
  const int col = item_id() / SLICES, slice = item_id() % SLICES;
  const bool stays = blocks_stay(a, QR_ROWS);
  const int width = a.cols, groups = get_num_groups(0);
  T x[HELD];

  for (int step = first_step; step <= last_step; ++step) {
    const int done = step - 1;
    // Here a work-item reads for another column than its own, so that neighbours read neighbouring messages.
    const int read_col = item_id() % QR_WIDTH, read_slice = item_id() / QR_WIDTH;
    if (step > 0) enter(&all_sums, read_slice, read_col, gather(PASS_STEPS, done, read_slice, read_col, heads));
    sync_local();

    Reflector h = {ZERO, ZERO, ZERO, ZERO, 0};
    T head = ZERO, weight = ZERO;  // this column's entry in row `done`, and the multiple of the vector that it loses
    if (step > 0) {
      const Sum product = column_total(&all_sums, col, false);
      h = reflector_of(heads[done], column_total(&all_sums, done, true));
      const T with_vector =
          heads[col] + times(conjugate(h.factor), product.value * power_of_two(product.exponent - h.exponent));
      if (col > done && !is_zero(h.tau)) weight = times(conjugate(h.tau), with_vector);
      head = col == done ? h.beta : heads[col] - weight;
      if (get_group_id(0) == 0 && slice == 0 && col <= done) {
        AT(s, col, done) = col == done ? h.inverse_tau : conjugate(with_vector);
        if (col == done) AT(tau, done, 0) = h.tau;
      }
    }

    Sum sums[2] = {NO_SUM, NO_SUM};
    for (long top = get_group_id(0) * QR_ROWS; top < a.rows; top += (long)groups * QR_ROWS) {
      const int first = min(top, (long)QR_ROWS) + slice;
      const int count = col < width ? min(a.rows - top - slice + SLICES - 1, (long)QR_ROWS) / SLICES : 0;
      __local T *last = columns[done & 1][slice], *next = columns[step & 1][slice];
      if (!stays || step == first_step) {
        UNROLL for (int k = 0; k < HELD; ++k) x[k] = k < count ? load(PASS(a), top + slice + k * SLICES, col) : ZERO;
        share_column(x, done, first, last, &exponents[done & 1][slice]);
      }
      sync_local();
      if (step > 0 && col >= done) {
        const T unscale = h.factor * power_of_two(exponents[done & 1][slice] - h.exponent);
        const T factor = col == done ? unscale : -times(unscale, weight);
        UNROLL for (int k = 0; k < HELD; ++k) {
          const int depth = depth_below(first, k, done);
          x[k] = depth == 0 ? head : times_plus(last[k], factor, col == done && depth > 0 ? ZERO : x[k]);
        }
      }
      share_column(x, step, first, next, &exponents[step & 1][slice]);
      if ((!stays || step == last_step) && step > 0 && (step > first_step || col >= done)) {
        UNROLL for (int k = 0; k < HELD; ++k) {
          if (k < count) store(PASS(a), top + slice + k * SLICES, col, x[k]);
        }
      }
      sync_local();

      T products[4] = {ZERO, ZERO, ZERO, ZERO};
      UNROLL for (int k = 0; k < HELD; ++k) {
        products[k % 4] = times_plus(conjugate(next[k]), col == step ? next[k] : x[k], products[k % 4]);
        if (depth_below(first, k, step) == 0) post_sum(PASS_STEPS, step, groups, col, (Sum){x[k], 0});
      }
      sums[1] = (Sum){(products[0] + products[1]) + (products[2] + products[3]), exponents[step & 1][slice]};
      sums[0] = stays ? sums[1] : total(sums, 2, col == step);
    }

    enter(&own_sums, slice, col, sums[0]);
    sync_local();
    if (item_id() < QR_WIDTH) {
      post_sum(PASS_STEPS, step, get_group_id(0), item_id(), column_total(&own_sums, item_id(), item_id() == step));
    }
    end_step();
  }
}

KERNEL invert_tau(MATRIX(tau), MATRIX(s)) {
  const long j = get_global_id(0);
  if (j < s.cols) AT(s, j, j) = is_zero(AT(tau, j, 0)) ? INVERSE_OF_ZERO : divide(ONE, AT(tau, j, 0));
}
