// The inner product of GEMM on NVIDIA's FP64 tensor cores. See gemm_tiles.cl for what such a file provides.
//
// Single precision is widened to double, which is as fast as float arithmetic here and more accurate. Eight warps, 2
// by 4, each hold 64 by 32 entries of C as 4 by 4 results of mma.m16n8k16. Slabs are packed in the order in which the
// lanes take them, so each one is copied whole and every read of local memory is free of conflicts.

#include "scalar.cl"

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Sum;
#define ITEM_ROWS 8
#define ITEM_COLS 8
#define OLD_COLUMNS 4

#define MOST_STAGES 6
#include "stages.cl"

// For each 8 of k, the left slab is [16 rows][4 of k][lane][2 rows] and the right one [8 columns][lane][2 of k].
// The instruction's rows g and g + 8 are given rows 2g and 2g + 1, so that a lane has both parts of a complex entry.
INLINE int2 slab_place(bool is_left, int index) {
  const int pair = index & 1, t = index >> 1 & 3, g = index >> 3 & 7, block = index >> 6 & 15, k = index >> 10 << 3;
  return is_left ? (int2)(block / 2 * 16 + 2 * g + pair, k + t + 4 * (block & 1))
                 : (int2)(block * 8 + g, k + t + 4 * pair);
}

INLINE bool put(bool is_left, __global uchar* slab, int index, Real value) {
  ((__global double*)slab)[index] = value;
  return true;
}

// Warps w and w + 4 share a tensor core. They are diagonal neighbours, so a thin tile keeps all four cores busy.
INLINE int warp_row(void) { return (item_id() >> 5 ^ item_id() >> 7) & 1; }
INLINE int warp_col(void) { return item_id() >> 6; }
INLINE int first_row(void) { return warp_row() * 64 + lane_id() / 4 * 2; }
INLINE int first_col(void) { return warp_col() * 32 + lane_id() % 4 * 2; }
INLINE int row_step(int i) { return i / 2 * 16 + i % 2; }
INLINE int col_step(int j) { return j / 2 * 8 + j % 2; }

INLINE void multiply_slab(const __local double2* left, const __local double2* right, Sum sum[ITEM_ROWS][ITEM_COLS]) {
  double2 b[4][2];
  UNROLL for (int e = 0; e < 8; ++e) b[e / 2][e % 2] = right[e % 2 * 512 + e / 2 * 32];
  UNROLL for (int i = 0; i < 4; ++i) {
    double2 a[4];
    UNROLL for (int k = 0; k < 4; ++k) a[k] = left[k / 2 * 512 + i * 64 + k % 2 * 32];
#if PTX < 9
    // Ampere has only m8n8k4, eight of which make one such product.
    UNROLL for (int e = 0; e < 32; ++e) {
      const int row = 2 * i + e % 2, j = e / 2 % 4, k = e / 8;
      asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                   : "+d"(sum[row][2 * j]), "+d"(sum[row][2 * j + 1])
                   : "d"(e % 2 == 0 ? a[k].x : a[k].y), "d"(k % 2 == 0 ? b[j][k / 2].x : b[j][k / 2].y));
    }
#else
    UNROLL for (int j = 0; j < 4; ++j) {
      asm volatile(
          "mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7, %8, %9, %10, %11}, "
          "{%12, %13, %14, %15}, {%0, %1, %2, %3};"
          : "+d"(sum[2 * i][2 * j]), "+d"(sum[2 * i][2 * j + 1]), "+d"(sum[2 * i + 1][2 * j]),
            "+d"(sum[2 * i + 1][2 * j + 1])
          : "d"(a[0].x), "d"(a[0].y), "d"(a[1].x), "d"(a[1].y), "d"(a[2].x), "d"(a[2].y), "d"(a[3].x), "d"(a[3].y),
            "d"(b[j][0].x), "d"(b[j][0].y), "d"(b[j][1].x), "d"(b[j][1].y));
    }
#endif
  }
}

INLINE void inner_product(__local Stages* stages, uint* turn, const __global uchar* left, const __global uchar* right,
                          int slabs, int rows, int cols, Sum sum[ITEM_ROWS][ITEM_COLS]) {
  const bool needed = warp_row() * 64 < rows && warp_col() * 32 < cols;
  request_slabs(stages, *turn, left, right, 0, min(slabs, AHEAD));
  ROLLED for (int slab = 0; slab < slabs; ++slab) {
    request_slabs(stages, *turn, left, right, slab + AHEAD, min(slab + AHEAD + 1, slabs));
    const uint stage = acquire_stage(stages, *turn + slab);
    if (needed) {
      multiply_slab((const __local double2*)stages->left[stage] + warp_row() * 256 + lane_id(),
                    (const __local double2*)stages->right[stage] + warp_col() * 128 + lane_id(), sum);
    }
    release_stage(stages, stage);
  }
  *turn += slabs;
}

#include "gemm_tiles.cl"
