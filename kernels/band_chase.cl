// From a band of width BAND to a tridiagonal or upper bidiagonal matrix, by chasing bulges with Householder reflectors.
//
// Sweep s finishes column s, or row s. Its step k works on the BAND rows and columns from s + 1 + k BAND on, which make
// a block D of the diagonal. The block B lies left of D, or is the adjoint of the one above it. Each of the two gets
// the latest reflector from the right, and then a new one from the left that clears its first column. A Hermitian D
// gets B's reflector from both sides.
//
// Step k of all sweeps belongs to one work-group, whose blocks slide down the diagonal by one entry in each sweep. So
// only a reflector travels down to the next step, and a row up to the one before. Step k of sweep s has the time 2 s +
// k.

#include "control.cl"
#include "matrix.cl"
#include "message.cl"
#include "unit_reflector.cl"

#define BAND (BAND_REALS / COMPONENTS)
#define HELD (BAND / GROUP_SIDE)

// A work-item holds every GROUP_SIDE-th row and column of a block.
#define FOR_HELD(p) UNROLL for (int p = 0; p < HELD; ++p)
INLINE int row_of(int p) { return item_id() % GROUP_SIDE + GROUP_SIDE * p; }
INLINE int col_of(int q) { return item_id() / GROUP_SIDE + GROUP_SIDE * q; }

typedef struct {
  T parts[GROUP_SIDE][BAND + 1];
  T v[BAND];  // the latest reflector, with tau in place of its leading 1
  T y[BAND], w[BAND], first_col[BAND], first_row[BAND];
  T row_below[BAND], corner_below;  // of the next step's B and D
} Shared;

INLINE T vector_entry(const __local Shared* shared, int i) { return i == 0 ? ONE : shared->v[i]; }

INLINE T sum_of_parts(const __local Shared* shared, int i) {
  T sums[4];
  UNROLL for (int k = 0; k < GROUP_SIDE; ++k) sums[k % 4] =
      k < 4 ? shared->parts[k][i] : sums[k % 4] + shared->parts[k][i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

INLINE void reflect_from_right(T m[HELD][HELD], __local Shared* shared) {
  T v[HELD];
  FOR_HELD(q) v[q] = vector_entry(shared, col_of(q));
  FOR_HELD(p) {
    T sum = ZERO;
    FOR_HELD(q) sum = times_plus(m[p][q], v[q], sum);
    shared->parts[col_of(0)][row_of(p)] = sum;
    if (col_of(0) == 0) shared->first_col[row_of(p)] = m[p][0];
  }
  sync_local();
  if (item_id() < BAND) shared->y[item_id()] = times(shared->v[0], sum_of_parts(shared, item_id()));
  sync_local();
  FOR_HELD(p) FOR_HELD(q) m[p][q] = times_plus(-shared->y[row_of(p)], conjugate(v[q]), m[p][q]);
}

// Prepares the reflection from the left, by a new reflector unless `keeps_reflector`. Each of the first BAND work-items
// gets its entry of what the first row will be.
INLINE T choose_left(T m[HELD][HELD], bool keeps_reflector, __local Shared* shared) {
  T x[HELD];
  FOR_HELD(p) {
    const int i = row_of(p);
    x[p] = i == 0 ? ZERO : conjugate(keeps_reflector ? shared->v[i] : shared->first_col[i] - shared->y[i]);
  }
  FOR_HELD(q) {
    T sum = ZERO;
    FOR_HELD(p) sum = times_plus(x[p], m[p][q], sum);
    shared->parts[row_of(0)][col_of(q)] = sum;
    if (row_of(0) == 0) shared->first_row[col_of(q)] = m[0][q];
  }
  sync_local();
  T top = ZERO;
  if (item_id() < BAND) {
    const int j = item_id();
    const T product = sum_of_parts(shared, j);
    Reflector h = {0, ZERO, ONE};
    if (keeps_reflector) {
      h.tau = shared->v[0];
    } else {
      h = reflector_for(shared->first_row[0], real_part(sum_of_parts(shared, 0)));
      shared->v[j] = j == 0 ? h.tau : times(shared->first_col[j] - shared->y[j], h.scale);
    }
    shared->w[j] = times(conjugate(h.tau), times_plus(conjugate(h.scale), product, shared->first_row[j]));
    top = j == 0 && !keeps_reflector ? make(h.beta, 0) : shared->first_row[j] - shared->w[j];
  }
  return top;
}

INLINE void reflect_from_left(T m[HELD][HELD], __global T* block, __local Shared* shared) {
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  FOR_HELD(q) FOR_HELD(p) {
    block[row_of(p) + BAND * col_of(q)] = times_plus(-vector_entry(shared, row_of(p)), shared->w[col_of(q)], m[p][q]);
  }
}

// The numbers that a step posts. Two sets take turns, since it may post again before all of the last have been read.
enum { REFLECTOR = 0, FIRST_ROW = BAND, CORNER = 2 * BAND, POSTED = 3 * BAND };

INLINE volatile __global Message* letter_box(__global Message* mail, int sweep, int k, int place) {
  return mail + ((2 * k + sweep % 2) * POSTED + place) * COMPONENTS;
}

INLINE void send(__global Message* mail, int sweep, int k, int place, T value) {
  post_at(letter_box(mail, sweep, k, place), (Message)(words_of(real_part(value)), 0, sweep + 1));
  if (IS_COMPLEX) post_at(letter_box(mail, sweep, k, place) + 1, (Message)(words_of(imag_part(value)), 0, sweep + 1));
}

INLINE T await(__global Message* mail, int sweep, int k, int place, CONTROL) {
  for (uint polls = 1;; ++polls) {
    const Message re = peek_at(letter_box(mail, sweep, k, place));
    const Message im = IS_COMPLEX ? peek_at(letter_box(mail, sweep, k, place) + 1) : re;
    if (!WHOLE_MESSAGES || min(re.w, im.w) == sweep + 1 || has_timed_out(PASS_CONTROL, polls))
      return make(real_in(re), real_in(im));
  }
}

// Further out lie the reflectors that made the band.
INLINE T from_band(MATRIX(a), int i, int j) { return j >= 0 && i - j <= BAND ? element(PASS(a), i, j) : ZERO; }

// `a` is the Hermitian band, or the adjoint of the upper one. Column s + 1 of `of_b` and `of_d` gets the reflectors of
// sweep s, each in the rows that it mixes. A work-group has `run` steps, and `mail` starts as zeros.
KERNEL chase(MATRIX(a), __global Real* band, MATRIX(of_b), MATRIX(of_d), __global T* blocks, __global Message* mail,
             const long run, const long first_time, const long last_time, CONTROL) {
  __local Shared shared;
  const bool hermitian = a.rest == REST_HERMITIAN;
  const int n = a.rows, item = item_id(), first_k = get_group_id(0) * run;
  for (int time = first_time; time <= last_time; ++time) {
    for (int k = first_k + (time + first_k) % 2; k < first_k + run && k <= time && (time - k) / 2 + 1 + k * BAND < n;
         k += 2) {
      const int sweep = (time - k) / 2, top = sweep + 1 + k * BAND;
      const int new_col = k == 0 ? 0 : BAND - 1;  // the first step's B has no other
      const bool has_news = sweep > 0 && top + BAND - 1 < n;
      __global T *const old_b = blocks + 2 * k * BAND * BAND, *const old_d = old_b + BAND * BAND;
      T b[HELD][HELD], d[HELD][HELD];
      if (sweep == 0) {
        FOR_HELD(q) FOR_HELD(p) {
          const int i = top + row_of(p), j = top + col_of(q);
          b[p][q] = from_band(PASS(a), i, k > 0 ? j - BAND : -col_of(q));
          d[p][q] = conjugate(from_band(PASS(a), j, i));
        }
      } else {
        FOR_HELD(q) FOR_HELD(p) {
          const int i = row_of(p) + 1, j = col_of(q) + 1;
          b[p][q] = i < BAND && j < BAND && k > 0 ? old_b[i + BAND * j] : ZERO;
          d[p][q] = i < BAND && j < BAND ? old_d[i + BAND * j] : ZERO;
          if (i < BAND && col_of(q) == new_col) b[p][q] = conjugate(old_d[BAND * i]);
        }
      }
      if (item < BAND) {
        shared.v[item] = k > 0 ? await(mail, sweep, k - 1, REFLECTOR + item, PASS_CONTROL) : ZERO;
      } else if (item < 2 * BAND) {
        shared.row_below[item - BAND] =
            has_news ? await(mail, sweep - 1, k + 1, FIRST_ROW + item - BAND, PASS_CONTROL) : ZERO;
      }
      sync_local();

      FOR_HELD(q) {
        if (has_news && row_of(HELD - 1) == BAND - 1 && col_of(q) == new_col) b[HELD - 1][q] = shared.row_below[0];
      }
      reflect_from_right(b, &shared);
      const T top_of_b = choose_left(b, false, &shared);
      if (item < BAND) {
        if (hermitian) send(mail, sweep, k, REFLECTOR + item, shared.v[item]);
        send(mail, sweep, k, FIRST_ROW + item, top_of_b);
        if (top + item < n) AT(of_b, top + item, sweep + 1) = shared.v[item];
      }
      if (item == BAND) shared.corner_below = has_news ? await(mail, sweep - 1, k + 1, CORNER, PASS_CONTROL) : ZERO;
      reflect_from_left(b, old_b, &shared);

      FOR_HELD(p) {
        if (has_news && hermitian && row_of(HELD - 1) == BAND - 1 && col_of(p) < BAND - 1)
          d[HELD - 1][p] = shared.row_below[col_of(p) + 1];
        if (has_news && col_of(HELD - 1) == BAND - 1)
          d[p][HELD - 1] = row_of(p) < BAND - 1 ? conjugate(shared.row_below[row_of(p) + 1]) : shared.corner_below;
      }
      reflect_from_right(d, &shared);
      const T top_of_d = choose_left(d, hermitian, &shared);
      if (item < BAND && !hermitian) {
        send(mail, sweep, k, REFLECTOR + item, shared.v[item]);
        if (top + item < n) AT(of_d, top + item, sweep + 1) = shared.v[item];
      }
      if (item == 0) send(mail, sweep, k, CORNER, make(real_part(top_of_d), 0));
      if (item == 0 && k == 0) {
        if (sweep == 0) band[0] = real_part(AT(a, 0, 0));
        band[2 * sweep + 1] = real_part(top_of_b);
        band[2 * sweep + 2] = real_part(top_of_d);
      }
      reflect_from_left(d, old_d, &shared);
      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
  }
}
