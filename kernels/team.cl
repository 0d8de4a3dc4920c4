// Sums and maxima over the work-items of a group, in a fixed order. All of the group must call these.

#include "scalar.cl"

#if IS_DOUBLE
typedef double4 Real4;
#else
typedef float4 Real4;
#endif

// Makes each work-item's value readable in `shared`, which has GROUP entries.
INLINE void publish(Real4 value, __local Real4* shared) {
  sync_local();
  shared[item_id()] = value;
  sync_local();
}

// A team is `size` neighbouring work-items, a power of two. Each of them gets the same bits.
INLINE Real4 team_sum(Real4 value, int size, __local Real4* shared) {
  publish(value, shared);
  Real4 sum = 0;
  for (int member = 0; member < size; ++member) sum += shared[(item_id() & -size) + member];
  return sum;
}

// A few work-items first add up one component of every PARTS-th value each.
#define PARTS (GROUP < 64 ? 4 : 8)

INLINE Real4 group_sum(Real4 value, __local Real4* shared) {
  publish(value, shared);
  if (item_id() < 4 * PARTS) {
    __local Real* own = (__local Real*)shared + item_id();
    Real sums[4] = {0, 0, 0, 0};
    UNROLL for (int k = 0; k < GROUP / PARTS; ++k) sums[k % 4] += own[4 * PARTS * k];
    *own = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
  sync_local();
  Real4 sum = shared[0];
  UNROLL for (int part = 1; part < PARTS; ++part) sum += shared[part];
  return sum;
}

#define FOR_OWN_ROWS(i, begin, end) _Pragma("unroll 4") for (long i = (begin) + item_id(); i < (end); i += GROUP)

// A key, an index in two parts, which a float holds exactly, and a number below 2^24 that goes along.
INLINE Real4 candidate(Real key, int index, int passenger) {
  return (Real4)(key, index >> 12, index & 4095, passenger);
}
#define NO_CANDIDATE candidate(-INFINITY, 0, 0)

// The one with the higher key, or else with the lower index.
INLINE Real4 better(Real4 a, Real4 b) {
  return b.x > a.x || (b.x == a.x && (b.y != a.y ? b.y < a.y : b.z < a.z)) ? b : a;
}

// All work-items get the best.
INLINE Real4 group_best(Real4 best, __local Real4* shared) {
  UNROLL for (int round = 0; round < 2; ++round) {
    publish(best, shared);
    for (int k = 0; k < (round == 0 ? 16 : GROUP / 16); ++k)
      best = better(best, shared[round == 0 ? (item_id() & -16) + k : 16 * k]);
  }
  return best;
}

INLINE Real4 group_highest(Real key, int index, __local Real4* shared) {
  return group_best(candidate(key, index, 0), shared);
}

INLINE int index_of(Real4 highest) { return (int)highest.y << 12 | (int)highest.z; }

INLINE T group_total(T value, __local Real4* shared) {
  const Real4 sum = group_sum((Real4)(real_part(value), imag_part(value), 0, 0), shared);
  return make(sum.x, sum.y);
}
