// GEMM for any operands: gemm_tiles.cl with the inner product that suits the device.

#define PACK_KERNEL pack
#define GEMM_KERNEL gemm

#include "gemm_portable.cl"
#include "gemm_tensor.cl"
#include "gemm_tiles.cl"

#if TENSOR && !IS_DOUBLE
// This follows every product in the split form, and seldom has work. So it has few groups, which are quick to dismiss.
KERNEL pack_if_vetoed(PACK_PARAMETERS) {
  const uint slabs = *veto != 0 ? left_slabs + right_slabs : 0;
  ROLLED for (uint slab = get_group_id(0); slab < slabs; slab += get_num_groups(0)) pack_either(slab, PASS_PACK);
}
#endif
