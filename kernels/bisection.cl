// One eigenvalue of a real tridiagonal matrix by Sturm counts, with as many correct digits as the entries determine.

#include "team.cl"

// `band` has the diagonal and the entries beside it in turn. If it is that of a bidiagonal matrix, all of it lies
// beside a zero diagonal here, which makes the eigenvalues the singular values and their negatives (Golub and Kahan).
typedef struct {
  const __global Real* band;
  int order;
  bool of_bidiagonal;
} Tridiagonal;

INLINE Real diagonal_entry(Tridiagonal t, int i) { return t.of_bidiagonal ? 0 : t.band[2 * i]; }
INLINE Real entry_after(Tridiagonal t, int i) { return t.band[t.of_bidiagonal ? i : 2 * i + 1]; }

#if PTX && IS_DOUBLE
// A full division branches, which keeps two of them from overlapping. The estimate has 20 bits, and one step triples
// them.
INLINE Real over_pivot(Real x, Real pivot) {
  Real estimate;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(pivot));
  const Real error = fma(-pivot, estimate, (Real)1);
  return isinf(pivot) ? 0 : x * fma(estimate, fma(error, error, error), estimate);
}
#else
INLINE Real over_pivot(Real x, Real pivot) { return x / pivot; }
#endif

// Counts a negative pivot, and returns what it takes from the next one. Overflow does no harm: an infinite pivot has
// the right sign, and takes nothing.
INLINE Real eliminate(Real pivot, Real beside, int* negatives) {
  if (fabs(pivot) < REAL_MIN) pivot = -REAL_MIN;
  *negatives += pivot < 0;
  return beside * over_pivot(beside, pivot);
}

// The eigenvalues below x are as many as the negative pivots of T - x. Each pivot waits for a division, so the
// elimination works from both ends towards the middle, which takes half as long.
INLINE int count_below(Tridiagonal t, Real x) {
  const int middle = t.order / 2;
  int negatives = 0;
  Real from_above = 0, from_below = 0;
  if (t.order % 2 == 0) from_above = eliminate(diagonal_entry(t, 0) - x, entry_after(t, 0), &negatives);
  _Pragma("unroll 4") for (int above = 1 - t.order % 2, below = t.order - 1; below > middle; ++above, --below) {
    from_above = eliminate(diagonal_entry(t, above) - x - from_above, entry_after(t, above), &negatives);
    from_below = eliminate(diagonal_entry(t, below) - x - from_below, entry_after(t, below - 1), &negatives);
  }
  eliminate(diagonal_entry(t, middle) - x - from_above - from_below, 0, &negatives);
  return negatives;
}

// Floating-point numbers counted from zero. Cutting an interval of these finds an exponent as quickly as a digit.
#if IS_DOUBLE
INLINE long ordinal_of(Real x) { return x < 0 ? -as_long(-x) : as_long(fabs(x)); }
INLINE Real number_at(long ordinal) { return ordinal < 0 ? -as_double(-ordinal) : as_double(ordinal); }
#else
INLINE long ordinal_of(Real x) { return x < 0 ? -as_int(-x) : as_int(fabs(x)); }
INLINE Real number_at(long ordinal) { return ordinal < 0 ? -as_float((int)-ordinal) : as_float((int)ordinal); }
#endif

// In units in the last place.
#define FINAL_WIDTH 16

// The interval lies between the ordinals `low` and `low + width`.
typedef struct {
  long low;
  ulong width;
} Interval;

INLINE Interval interval_around(Tridiagonal t, Real centre, Real radius) {
  const long low = ordinal_of(t.of_bidiagonal ? fmax(centre - radius, 0) : centre - radius);
  return (Interval){low, (ulong)ordinal_of(centre + radius) - low};
}

// The eigenvalue that has `index` others below it. `norm` is the largest in magnitude. Each member of a team counts at
// its own point of the interval. All of the group must call this.
INLINE Real bisect(Tridiagonal t, int index, Real estimate, Real norm, int team, __local Real4* shared,
                   __local int* busy_at) {
  const Interval first = interval_around(t, estimate, 16 * REAL_EPSILON * norm);
  Interval s = first;
  bool widened = false;
  sync_local();
  if (item_id() == 0) *busy_at = -1;
  for (int step = 0;; ++step) {
    const bool done = s.width <= FINAL_WIDTH;
    const ulong stride = (s.width + team) / (team + 1), offset = stride * (item_id() % team + 1);
    const bool is_below = !done && offset < s.width && count_below(t, number_at(s.low + offset)) <= index;
    const ulong passed = stride * (int)team_sum((Real4)((Real)is_below, 0, 0, 0), team, shared).x;
    if (!done) s = (Interval){s.low + passed, min(stride, s.width - passed)};

    // A search that ends at an edge of the first interval may have had too poor an estimate.
    const bool at_edge = (s.low == first.low && s.low != 0) || s.low + s.width == first.low + first.width;
    if (s.width <= FINAL_WIDTH && at_edge && !widened) {
      s = interval_around(t, 0, 2 * norm);
      widened = true;
    }
    if (s.width > FINAL_WIDTH && item_id() % team == 0) atomic_max(busy_at, step);
    sync_local();
    if (*busy_at < step) break;
  }
  // An estimate that the search confirms stands, so an exact value stays exact. A zero is found only to within the
  // least pivot.
  if ((ulong)ordinal_of(estimate) - s.low <= s.width) return estimate;
  const Real value = number_at(s.low + s.width / 2);
  return fabs(value) < 4 * REAL_MIN ? 0 : value;
}
