// The inner product of GEMM on Hopper's FP64 tensor cores. See gemm.cl for what such a file provides.
//
// Single precision is widened to double, which is as fast as float arithmetic here and more accurate. Eight warps, 2
// by 4, each hold 64 by 32 entries of C as 4 by 4 results of mma.m16n8k8. Slabs are packed in the order in which the
// lanes take them, so the copy engine moves each one whole and every read of local memory is free of conflicts.

#include "scalar.cl"

#if TENSOR

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Packed;

#define STAGES 6
// Slabs in flight. The two stages left over let warps drift apart, so one computes while another reads.
#define AHEAD (STAGES - 2)
#define SLAB_PAIRS (PACK_DEPTH * TILE / 2)
#define SLAB_BYTES (SLAB_PAIRS * 16)
#define WARPS (GROUP / 32)

typedef struct {
  double2 left[STAGES][SLAB_PAIRS], right[STAGES][SLAB_PAIRS];
  ulong filled[STAGES], drained[STAGES];  // mbarrier objects
} Stages;

// For each 8 of k, the left slab is [16 rows][4 of k][lane][2 rows] and the right one [8 columns][lane][2 of k].
// The instruction's rows g and g + 8 are given rows 2g and 2g + 1, so that a lane has both parts of a complex entry.
INLINE int2 slab_place(bool is_left, int index) {
  const int pair = index & 1, t = index >> 1 & 3, g = index >> 3 & 7, block = index >> 6 & 15, k = index >> 10 << 3;
  return is_left ? (int2)(block / 2 * 16 + 2 * g + pair, k + t + 4 * (block & 1))
                 : (int2)(block * 8 + g, k + t + 4 * pair);
}

INLINE int lane_id(void) { return item_id() & 31; }
// Warps w and w + 4 share a tensor core. They are diagonal neighbours, so a thin tile keeps all four cores busy.
INLINE int warp_row(void) { return (item_id() >> 5 ^ item_id() >> 7) & 1; }
INLINE int warp_col(void) { return item_id() >> 6; }
INLINE int first_row(void) { return warp_row() * 64 + lane_id() / 4 * 2; }
INLINE int first_col(void) { return warp_col() * 32 + lane_id() % 4 * 2; }
INLINE int row_step(int i) { return i / 2 * 16 + i % 2; }
INLINE int col_step(int j) { return j / 2 * 8 + j % 2; }

INLINE uint local_address(const __local void* pointer) { return (uint)(size_t)pointer; }
INLINE void sync_warp(void) { asm volatile("bar.warp.sync 0xffffffff;" ::: "memory"); }

INLINE void wait_for_phase(const __local ulong* mbarrier, uint phase) {
  uint passed;
  do {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                 : "=r"(passed)
                 : "r"(local_address(mbarrier)), "r"(phase & 1)
                 : "memory");
  } while (!passed);
}

INLINE void start_stages(__local Stages* stages) {
  if (item_id() < STAGES) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(local_address(&stages->filled[item_id()])) : "memory");
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(local_address(&stages->drained[item_id()])), "n"(WARPS)
                 : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }
  sync_local();
}

INLINE void copy_slab(__local double2* to, const __global Packed* from, uint mbarrier) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
               :
               : "r"(local_address(to)), "l"(from), "n"(SLAB_BYTES), "r"(mbarrier)
               : "memory");
}

INLINE void fetch(__local Stages* stages, uint turn, const __global Packed* left, const __global Packed* right,
                  int slab) {
  const uint stage = turn % STAGES;
  const uint filled = local_address(&stages->filled[stage]);
  wait_for_phase(&stages->drained[stage], turn / STAGES + 1);  // a new mbarrier counts as having passed phase -1
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(filled), "n"(2 * SLAB_BYTES) : "memory");
  copy_slab(stages->left[stage], left + (long)slab * 2 * SLAB_PAIRS, filled);
  copy_slab(stages->right[stage], right + (long)slab * 2 * SLAB_PAIRS, filled);
}

INLINE void multiply_slab(const __local double2* left, const __local double2* right, Packed sum[ITEM][ITEM]) {
  UNROLL for (int k = 0; k < PACK_DEPTH / 8; ++k) {
    double2 b[4];
    UNROLL for (int j = 0; j < 4; ++j) b[j] = right[k * 512 + j * 32];
    UNROLL for (int i = 0; i < 4; ++i) {
      const double2 a0 = left[k * 512 + i * 64], a1 = left[k * 512 + i * 64 + 32];
      UNROLL for (int j = 0; j < 4; ++j) {
        asm volatile(
            "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
            "{%0, %1, %2, %3};"
            : "+d"(sum[2 * i][2 * j]), "+d"(sum[2 * i][2 * j + 1]), "+d"(sum[2 * i + 1][2 * j]),
              "+d"(sum[2 * i + 1][2 * j + 1])
            : "d"(a0.x), "d"(a0.y), "d"(a1.x), "d"(a1.y), "d"(b[j].x), "d"(b[j].y));
      }
    }
  }
}

INLINE void inner_product(__local Stages* stages, uint* turn, const __global Packed* left, const __global Packed* right,
                          int slabs, int rows, int cols, Packed sum[ITEM][ITEM]) {
  const bool needed = warp_row() * 64 < rows && warp_col() * 32 < cols;
  if (item_id() == 0) {
    for (int slab = 0; slab < min(slabs, AHEAD); ++slab) fetch(stages, *turn + slab, left, right, slab);
  }
  ROLLED for (int slab = 0; slab < slabs; ++slab, ++*turn) {
    const uint stage = *turn % STAGES;
    if (item_id() == 0 && slab + AHEAD < slabs) fetch(stages, *turn + AHEAD, left, right, slab + AHEAD);
    wait_for_phase(&stages->filled[stage], *turn / STAGES);
    sync_warp();
    if (needed) {
      multiply_slab(&stages->left[stage][warp_row() * 256 + lane_id()],
                    &stages->right[stage][warp_col() * 128 + lane_id()], sum);
    }
    sync_warp();
    if (lane_id() == 0) {
      asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(local_address(&stages->drained[stage])) : "memory");
    }
  }
}

#endif
