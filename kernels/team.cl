// Sums over the work-items of a group, in a fixed order. All of the group must call these.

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
