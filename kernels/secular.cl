// The secular equation 1 + sum of z(i)² / (pole(i) - x) = 0, where the poles are d(i), or d(i)² for singular values.
//
// The d(i) ascend and are apart, no z(i) is tiny, and the largest of them all is about 1. A root is held as an offset
// from its nearest pole, so that its distance from every pole is known to full relative accuracy.

#include "team.cl"

typedef struct {
  const __global Real *d, *z;
  int count;
  bool squared;
  Real weight;  // at least the sum of z(i)²
} Secular;

typedef struct {
  Real origin, offset;  // the origin is one of the d(i)
} Root;

INLINE Real pole_gap(bool squared, Real d, Real from) { return squared ? (d - from) * (d + from) : d - from; }
INLINE Real pole_minus_root(bool squared, Real d, Root root) { return pole_gap(squared, d, root.origin) - root.offset; }

// Rational steps that have not converged by then give way to bisection, which ends within the second limit.
#define RATIONAL_STEPS 40
#define ALL_STEPS 120

// The factor y for the offset that solves  value + near (1 - 1 / y) + far (y - 1) / (1 - ratio (y - 1)) = 0.
// This model of offset times the secular function has a pole on either side of the root, and the right slope.
INLINE Real rational_step(Real value, Real near, Real far, Real ratio) {
  const Real unit = 1 / (fabs(value) + near + far);
  const Real level = (value + near) * unit;
  const Real a = far * unit - level * ratio;
  const Real b = level * (1 + ratio) + (near * ratio - far) * unit;
  const Real c = near * unit * (1 + ratio);
  const Real radical = sqrt(fabs(b * b + 4 * a * c));
  return b > 0 ? 2 * c / (b + radical) : (radical - b) / (2 * a);
}

// What is known of the root above pole `index`. Its distance from the origin lies between `low` and `high`.
typedef struct {
  Root root;
  Real gap, low, high, origin_weight, last_value;
  bool fixed_weight, done;
} Search;

// Begins halfway between the poles, or for the last root as far out as it can lie.
INLINE Search search_from(Secular f, int index, int origin) {
  const bool last = index == f.count - 1;
  const Real gap = last ? INFINITY : pole_gap(f.squared, f.d[index + 1], f.d[index]);
  const Real high = last ? f.weight : gap / 2, weight = f.z[origin] * f.z[origin];
  return (Search){{f.d[origin], origin == index ? high : -high}, gap, weight / (2 + 4 * f.weight / gap), high, weight};
}

// Takes sums over the poles, with r = offset / (pole - root): of z² r and of z² r², each on both sides of the root.
INLINE Search improved(Search s, Real4 sums, int step) {
  const Real offset = s.root.offset, distance = fabs(offset);
  const Real value = offset + sums.x + sums.y, noise = REAL_EPSILON * (distance + fabs(sums.x) + fabs(sums.y));
  if (value > 0) s.high = distance;
  if (value < 0) s.low = distance;
  // The slope of the poles behind the origin goes to the origin or across the root. Where one is slow, try the other.
  const Real secular = value / offset;
  if (secular / s.last_value > 0.1f && s.last_value != 0) s.fixed_weight = !s.fixed_weight;
  s.last_value = secular;
  const Real own_side = offset > 0 ? sums.z : sums.w, other_side = offset > 0 ? sums.w : sums.z;
  const Real near = s.fixed_weight ? s.origin_weight : own_side;
  const Real factor = rational_step(value, near, other_side + fmax(own_side - near, 0), distance / (s.gap - distance));

  s.done = fabs(value) <= 8 * noise || s.high - s.low <= 2 * REAL_EPSILON * s.high;
  Real next = distance * factor;
  const bool inside = s.low < next && next < s.high;
  if (s.done && !(inside && fabs(factor - 1) < 0.01f)) return s;
  if (!s.done && (!inside || step >= RATIONAL_STEPS)) {
    next = s.high > 2 * s.low ? sqrt(s.low) * sqrt(s.high) : (s.low + s.high) / 2;
  }
  s.root.offset = copysign(next, offset);
  return s;
}

// Each team finds the root above pole `index`, or idles if that is negative. All of the group must call this.
INLINE Root find_root(Secular f, int index, int team, __local Real4* shared, __local int* busy_at) {
  Search s = {.done = true};
  if (index >= 0) s = search_from(f, index, index);
  if (item_id() == 0) *busy_at = -1;
  for (int step = 0; step < ALL_STEPS; ++step) {
    Real4 sums = 0;
    for (int i = item_id() % team; i < (s.done ? 0 : f.count); i += team) {
      const Real r = s.root.offset / pole_minus_root(f.squared, f.d[i], s.root), term = f.z[i] * f.z[i] * r;
      sums += i <= index ? (Real4)(term, 0, term * r, 0) : (Real4)(0, term, 0, term * r);
    }
    sums = team_sum(sums, team, shared);
    if (!s.done) {
      const bool nearer_the_next = step == 0 && index < f.count - 1 && s.root.offset + sums.x + sums.y < 0;
      s = nearer_the_next ? search_from(f, index, index + 1) : improved(s, sums, step);
    }
    if (!s.done && item_id() % team == 0) atomic_max(busy_at, step);
    sync_local();
    if (*busy_at < step) break;
  }
  return s.root;
}
