// The inner product of GEMM in plain OpenCL C. See gemm_tiles.cl for what such a file provides.
//
// A packed slab is TILE rows for each k in turn. The group is a square of work-items; each holds ITEM rows and
// columns of C, in runs of one 16-byte vector, so that neighbouring items read neighbouring vectors.

#include "scalar.cl"

typedef Real Sum;
#define ITEM_ROWS ITEM
#define ITEM_COLS ITEM
#define OLD_COLUMNS 2

#if IS_DOUBLE
typedef double2 Vector;
#define LANES 2
#else
typedef float4 Vector;
#define LANES 4
#endif

#define SIDE (TILE / ITEM)
#define STAGE_VECTORS (DEPTH * TILE / LANES)
#define FETCHES ((STAGE_VECTORS + GROUP - 1) / GROUP)

// Two stages of each operand: one is multiplied while the next is fetched.
typedef struct {
  Vector left[2][STAGE_VECTORS], right[2][STAGE_VECTORS];
} Stages;

INLINE int2 slab_place(bool is_left, int index) { return (int2)(index % TILE, index / TILE); }

INLINE bool put(bool is_left, __global uchar* slab, int index, Real value) {
  ((__global Real*)slab)[index] = value;
  return true;
}

// 32 consecutive items form an 8 by 4 patch, which reads the fewest distinct vectors.
#define PATCH (SIDE < 8 ? SIDE : 8)
INLINE int item_x(void) { return item_id() % PATCH + item_id() / (4 * PATCH) % (SIDE / PATCH) * PATCH; }
INLINE int item_y(void) { return item_id() / PATCH % 4 + item_id() / (4 * SIDE) * 4; }
INLINE int first_row(void) { return item_x() * LANES; }
INLINE int first_col(void) { return item_y() * LANES; }
INLINE int row_step(int i) { return i / LANES * SIDE * LANES + i % LANES; }
INLINE int col_step(int j) { return row_step(j); }

INLINE void start_stages(__local Stages* stages) {}

INLINE void read_lanes(Sum values[ITEM], const __local Vector* from) {
  UNROLL for (int v = 0; v < ITEM / LANES; ++v) {
    const Vector lanes = from[v * SIDE];
    values[v * LANES] = lanes.s0;
    values[v * LANES + 1] = lanes.s1;
#if LANES == 4
    values[v * LANES + 2] = lanes.s2;
    values[v * LANES + 3] = lanes.s3;
#endif
  }
}

INLINE void inner_product(__local Stages* stages, uint* turn, const __global uchar* left, const __global uchar* right,
                          int slabs, int rows, int cols, Sum sum[ITEM][ITEM]) {
  const int steps = slabs * (SLAB_K / DEPTH);
  const __global Vector* next_left = (const __global Vector*)left + item_id();
  const __global Vector* next_right = (const __global Vector*)right + item_id();
  const bool fetches = STAGE_VECTORS >= GROUP || item_id() < STAGE_VECTORS;
  for (int step = -1; step < steps; ++step) {
    const bool more = fetches && step + 1 < steps;
    Vector ahead_left[FETCHES], ahead_right[FETCHES];
    if (more) {
      UNROLL for (int f = 0; f < FETCHES; ++f) {
        ahead_left[f] = next_left[f * GROUP];
        ahead_right[f] = next_right[f * GROUP];
      }
    }
    next_left += STAGE_VECTORS;
    next_right += STAGE_VECTORS;
    if (step >= 0 && first_row() < rows && first_col() < cols) {
      UNROLL for (int k = 0; k < DEPTH; ++k) {
        Sum a[ITEM], b[ITEM];
        read_lanes(a, &stages->left[step & 1][k * TILE / LANES + item_x()]);
        read_lanes(b, &stages->right[step & 1][k * TILE / LANES + item_y()]);
        UNROLL for (int j = 0; j < ITEM; ++j) { UNROLL for (int i = 0; i < ITEM; ++i) sum[i][j] += a[i] * b[j]; }
      }
    }
    if (more) {
      UNROLL for (int f = 0; f < FETCHES; ++f) {
        stages->left[(step + 1) & 1][f * GROUP + item_id()] = ahead_left[f];
        stages->right[(step + 1) & 1][f * GROUP + item_id()] = ahead_right[f];
      }
    }
    sync_local();
  }
}

#include "gemm_tiles.cl"
