// GEMM in single precision on NVIDIA's BF16 tensor cores: gemm_tiles.cl with this inner product.
//
// Three BF16 pieces hold a float exactly. Of the nine products of pieces, the three smallest together are below half
// a unit in the last place, which leaves six. The tensor core rounds toward zero, so it adds up only one slab at a
// time, small terms first, and the slabs are summed outside it with Kahan's compensation (after Ootomo and Yokota,
// arXiv:2203.03341). Each warp holds 16 by 128 entries of C. With wgmma, four of them sum while the others multiply.

#include "scalar.cl"

typedef float Sum;
#define ITEM_ROWS 2
#define ITEM_COLS 32
#define OLD_COLUMNS 16

#define PIECE_BYTES (RIGHT_BYTES / 3)
#define MOST_STAGES 5
#include "stages.cl"

// The left slab stays in floats, which is less to move, as [warp][8 of k][lane][2 rows][2 of k]. As in gemm_tensor.cl
// a lane has adjacent rows. The right slab is [piece][16 of k][8 columns][8 of k][column][k], as the cores read it.
INLINE int2 slab_place(bool is_left, int index) {
  return is_left ? (int2)((index >> 9) * 16 + (index >> 4 & 7) * 2 + (index >> 1 & 1),
                          (index >> 7 & 3) * 8 + (index >> 2 & 3) * 2 + (index & 1))
                 : (int2)((index >> 7 & 15) * 8 + (index >> 3 & 7),
                          (index >> 11) * 16 + (index >> 6 & 1) * 8 + (index & 7));
}

// Takes the next piece off two floats, the first of them in the low half.
INLINE uint take_piece(float* first, float* second) {
  uint pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(*second), "f"(*first));
  *first -= as_float(pair << 16);
  *second -= as_float(pair & 0xffff0000u);
  return pair;
}

// False for a number whose products with others in range could overflow, or lose bits of their smallest pieces.
INLINE bool put(bool is_left, __global uchar* slab, int index, float value) {
  const bool in_range = value == 0 || (fabs(value) >= 0x1p-50f && fabs(value) <= 0x1p48f);
  if (is_left) {
    ((__global float*)slab)[index] = value;
  } else {
    float none = 0;
    UNROLL for (int p = 0; p < 3; ++p)((__global ushort*)(slab + p * PIECE_BYTES))[index] = take_piece(&value, &none);
  }
  return in_range;
}

INLINE int first_row(void) { return item_id() / 32 * 16 + lane_id() / 4 * 2; }
INLINE int first_col(void) { return lane_id() % 4 * 2; }
INLINE int row_step(int i) { return i; }
INLINE int col_step(int j) { return j / 2 * 8 + j % 2; }

// In the order of the sum: the pieces of A and B in each of the six products.
INLINE int left_piece(int product) { return product < 3 ? product : product < 5 ? product - 3 : 0; }
INLINE int right_piece(int product) { return (product < 3 ? 2 : product < 5 ? 1 : 0) - left_piece(product); }

#define FOUR(j) "+f"(d[0][j]), "+f"(d[0][j + 1]), "+f"(d[1][j]), "+f"(d[1][j + 1])

#if PTX == 9

#define SIXTEEN(j) FOUR(j), FOUR(j + 2), FOUR(j + 4), FOUR(j + 6)
#define ALL_SUMS SIXTEEN(0), SIXTEEN(8), SIXTEEN(16), SIXTEEN(24)

// D += A B for 16 of k, not yet complete on return.
INLINE void start_product(float d[ITEM_ROWS][ITEM_COLS], const uint a[4], const __local uchar* b) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, "
      "%23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, "
      "%44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
      "}, {%64, %65, %66, %67}, %68, 1, 1, 1, 0;"
      : ALL_SUMS
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor_of(b, 128, 256)));
}

// Named barriers 1 and 2 make the warpgroups take the tensor cores in turn. Left alone they would share them, finish
// together, and leave them idle while both sum.
INLINE void wait_for_cores(void) { asm volatile("bar.sync %0, 256;" ::"r"(1 + item_id() / 128) : "memory"); }
INLINE void hand_over_cores(void) { asm volatile("bar.arrive %0, 256;" ::"r"(2 - item_id() / 128) : "memory"); }

INLINE void begin_slabs(void) {
  allow_wgmma();
  if (item_id() >= 128) hand_over_cores();
}

INLINE void add_slab(float d[ITEM_ROWS][ITEM_COLS], const uint a[3][2][4], const __local uchar* b, bool is_last) {
  wait_for_cores();
  asm volatile("wgmma.fence.sync.aligned;" : ALL_SUMS::"memory");
  UNROLL for (int e = 0; e < 12; ++e) {
    start_product(d, a[left_piece(e / 2)][e % 2], b + (right_piece(e / 2) * 2 + e % 2) * PIECE_BYTES / 2);
  }
  if (item_id() < 128 || !is_last) hand_over_cores();
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  asm volatile("wgmma.wait_group.sync.aligned 0;" : ALL_SUMS::"memory");
}

#else

INLINE void begin_slabs(void) {}

// 32 columns at a time, whose four sums do not wait for each other.
INLINE void add_slab(float d[ITEM_ROWS][ITEM_COLS], const uint a[3][2][4], const __local uchar* b, bool is_last) {
  UNROLL for (int first = 0; first < TILE / 8; first += 4) {
    uint pieces[6][8];  // [piece][16 of k][8 columns][register]
    UNROLL for (int e = 0; e < 12; ++e) {
      load_fragments(b + e / 2 * PIECE_BYTES / 2 + (first + e % 2 * 2) * 256 + lane_id() * 16,
                     pieces[e / 2] + e % 2 * 4);
    }
    UNROLL for (int e = 0; e < 48; ++e) {
      const uint *left = a[left_piece(e / 8)][e / 4 % 2],
                 *right = pieces[right_piece(e / 8) * 2 + e / 4 % 2] + e % 4 * 2;
      asm volatile(
          "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
          "{%0, %1, %2, %3};"
          : FOUR(2 * (first + e % 4))
          : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right[0]), "r"(right[1]));
    }
  }
}

#endif

INLINE void inner_product(__local Stages* stages, uint* turn, const __global uchar* left, const __global uchar* right,
                          int slabs, int rows, int cols, Sum sum[ITEM_ROWS][ITEM_COLS]) {
  float d[ITEM_ROWS][ITEM_COLS];  // what `sum` has not yet taken in
  UNROLL for (int e = 0; e < ITEM_ROWS * ITEM_COLS; ++e) d[e % ITEM_ROWS][e / ITEM_ROWS] = 0;
  request_slabs(stages, *turn, left, right, 0, min(slabs, AHEAD));
  sync_warp();
  if (slabs > 0) begin_slabs();

  ROLLED for (int slab = 0; slab < slabs; ++slab) {
    const int next_end = min(slab + AHEAD + 1, slabs);
    if (PTX != 9) request_slabs(stages, *turn, left, right, slab + AHEAD, next_end);
    const uint stage = acquire_stage(stages, *turn + slab);
    uint a[3][2][4];  // [piece][16 of k][register]
    UNROLL for (int q = 0; q < 4; ++q) {
      const float4 four = ((const __local float4*)stages->left[stage])[(item_id() / 32 * 4 + q) * 32 + lane_id()];
      float x[4] = {four.x, four.y, four.z, four.w};
      UNROLL for (int p = 0; p < 3; ++p) {
        UNROLL for (int r = 0; r < 2; ++r) a[p][q / 2][q % 2 * 2 + r] = take_piece(&x[2 * r], &x[2 * r + 1]);
      }
    }

    add_slab(d, a, stages->right[stage], slab + 1 == slabs);
    release_stage(stages, stage);
    if (PTX == 9) request_slabs(stages, *turn, left, right, slab + AHEAD, next_end);  // while the others multiply

    UNROLL for (int e = 0; e < ITEM_ROWS * ITEM_COLS; ++e) {
      float *total = &sum[e % ITEM_ROWS][e / ITEM_ROWS], *rest = &d[e % ITEM_ROWS][e / ITEM_ROWS];
      const float next = *total + *rest;
      *rest -= next - *total;
      *total = next;
    }
  }
  *turn += slabs;
}

#include "gemm_tiles.cl"
