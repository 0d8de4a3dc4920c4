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

INLINE Real4 group_sum(Real4 value, __local Real4* shared) {
  publish(team_sum(value, 16, shared), shared);
  Real4 sum = 0;
  UNROLL for (int first = 0; first < GROUP; first += 16) sum += shared[first];
  return sum;
}
