// The products of the planes of moduli.cl, each reduced to bytes again. A work-group takes PLANE_ROWS by PLANE_COLS
// entries of one plane. A fragment is 16 rows by 8 columns, of which a lane has four entries.

#include "matrix.cl"
#include "moduli.cl"

// Tiles are taken in bands of this many rows, so that those in progress share their operands in the cache.
#define BAND 16
// At least three slabs fit in local memory.
#define SLAB_K (LOCAL_BYTES > 48 << 10 ? PLANE_DEPTH : PLANE_DEPTH / 2)

typedef struct {
  const __global uchar *left, *right;
  __global uint* product;  // the first fragment
  int fragments;           // in a column of the whole product
  int slabs, rows, cols;
  Modulus modulus;
} Tile;

INLINE void store_word(Tile tile, int fragment_row, int fragment_col, int lane, const uint sums[4]) {
  uint word = 0;
  UNROLL for (int e = 0; e < 4; ++e) word += reduced(sums[e], tile.modulus) << 8 * e;
  tile.product[(fragment_col * tile.fragments + fragment_row) * 32 + lane] = word;
}

#if PTX >= 8 && GROUP == 256

#define LEFT_BYTES (PLANE_ROWS * SLAB_K)
#define RIGHT_BYTES (PLANE_COLS * SLAB_K)
#define MOST_STAGES 8
#include "stages.cl"

#define FRAGMENTS 32  // in a warp

#if PTX == 9

// Two warpgroups each hold 64 rows.
INLINE int fragment_row(int f) { return item_id() / 32; }
INLINE int fragment_col(int f) { return f; }

#define ONE_FRAGMENT(f) "+r"(sums[f][0]), "+r"(sums[f][1]), "+r"(sums[f][2]), "+r"(sums[f][3])
#define FOUR(f) ONE_FRAGMENT(f), ONE_FRAGMENT(f + 1), ONE_FRAGMENT(f + 2), ONE_FRAGMENT(f + 3)
#define ALL_SUMS FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28)

// For 32 of k, and not yet complete on return.
INLINE void start_product(uint sums[FRAGMENTS][4], const __local uchar* left, const __local uchar* right) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n256k32.s32.u8.u8 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, "
      "%23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, "
      "%44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, "
      "%65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, "
      "%86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, "
      "%106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, "
      "%124, %125, %126, %127"
      "}, %128, %129, 1;"
      : ALL_SUMS
      : "l"(descriptor_of(left, PLANE_ROWS * RUN, 8 * RUN)), "l"(descriptor_of(right, PLANE_COLS * RUN, 8 * RUN)));
}

// A slab is released while the next is being multiplied.
INLINE void add_slabs(__local Stages* stages, uint turn, Tile tile, uint sums[FRAGMENTS][4]) {
  allow_wgmma();
  ROLLED for (int slab = 0; slab < tile.slabs; ++slab) {
    const uint stage = acquire_stage(stages, turn + slab);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    UNROLL for (int k = 0; k < SLAB_K; k += 2 * RUN) {
      start_product(sums, stages->left[stage] + k * PLANE_ROWS + item_id() / 128 * 64 * RUN,
                    stages->right[stage] + k * PLANE_COLS);
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
    if (slab > 0) release_stage(stages, (turn + slab - 1) % STAGES);
    request_slabs(stages, turn, tile.left, tile.right, slab + AHEAD, min(slab + AHEAD + 1, tile.slabs));
  }
  asm volatile("wgmma.wait_group.sync.aligned 0;" : ALL_SUMS::"memory");
  release_stage(stages, (turn + tile.slabs - 1) % STAGES);
}

#else

// Eight warps, 2 by 4, each hold 64 by 64 entries.
INLINE int fragment_row(int f) { return item_id() / 32 % 2 * 4 + f / 8; }
INLINE int fragment_col(int f) { return item_id() / 64 * 8 + f % 8; }

INLINE void add_slabs(__local Stages* stages, uint turn, Tile tile, uint sums[FRAGMENTS][4]) {
  const int in_left = (lane_id() / 16 * PLANE_ROWS + fragment_row(0) * 16 + lane_id() % 16) * RUN;
  const int in_right = (lane_id() / 8 % 2 * PLANE_COLS + (fragment_col(0) + lane_id() / 16) * 8 + lane_id() % 8) * RUN;
  ROLLED for (int slab = 0; slab < tile.slabs; ++slab) {
    request_slabs(stages, turn, tile.left, tile.right, slab + AHEAD, min(slab + AHEAD + 1, tile.slabs));
    const uint stage = acquire_stage(stages, turn + slab);
    UNROLL for (int k = 0; k < SLAB_K; k += 2 * RUN) {
      uint a[4][4], b[4][4];
      UNROLL for (int e = 0; e < 4; ++e) {
        load_fragments(stages->left[stage] + k * PLANE_ROWS + in_left + e * 16 * RUN, a[e]);
        load_fragments(stages->right[stage] + k * PLANE_COLS + in_right + e * 16 * RUN, b[e]);
      }
      UNROLL for (int f = 0; f < FRAGMENTS; ++f) {
        asm volatile(
            "mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
            "{%0, %1, %2, %3};"
            : "+r"(sums[f][0]), "+r"(sums[f][1]), "+r"(sums[f][2]), "+r"(sums[f][3])
            : "r"(a[f / 8][0]), "r"(a[f / 8][1]), "r"(a[f / 8][2]), "r"(a[f / 8][3]), "r"(b[f % 8 / 2][f % 2 * 2]),
              "r"(b[f % 8 / 2][f % 2 * 2 + 1]));
      }
    }
    release_stage(stages, stage);
  }
}

#endif

INLINE void multiply_tile(__local Stages* stages, uint turn, Tile tile) {
  request_slabs(stages, turn, tile.left, tile.right, 0, min(tile.slabs, AHEAD));
  uint sums[FRAGMENTS][4] = {{0}};
  add_slabs(stages, turn, tile, sums);
  UNROLL for (int f = 0; f < FRAGMENTS; ++f) store_word(tile, fragment_row(f), fragment_col(f), lane_id(), sums[f]);
}

#else

typedef int Stages;
INLINE void start_stages(__local Stages* stages) {}

INLINE void multiply_tile(__local Stages* stages, uint turn, Tile tile) {
  const int fragments = (tile.rows + 15) / 16;
  for (int word = item_id(); word < fragments * ((tile.cols + 7) / 8) * 32; word += GROUP) {
    const int lane = word % 32, row = word / 32 % fragments, col = word / 32 / fragments;
    const __global uchar16* left = (const __global uchar16*)tile.left + row * 16 + lane / 4;
    const __global uchar16* right = (const __global uchar16*)tile.right + col * 8 + lane % 4 * 2;
    uint16 terms[4] = {0, 0, 0, 0};
    for (int run = 0; run < tile.slabs * (SLAB_K / RUN); ++run) {
      UNROLL for (int e = 0; e < 4; ++e) {
        terms[e] +=
            convert_uint16(left[run * PLANE_ROWS + e / 2 * 8]) * convert_uint16(right[run * PLANE_COLS + e % 2]);
      }
    }
    uint sums[4];
    UNROLL for (int e = 0; e < 4; ++e) {
      const uint4 four = terms[e].lo.lo + terms[e].lo.hi + terms[e].hi.lo + terms[e].hi.hi;
      sums[e] = four.x + four.y + four.z + four.w;
    }
    store_word(tile, row, col, lane, sums);
  }
}

#endif

INLINE bool is_needed(MATRIX_OF(float, verdicts), int row, int col, int rows, int cols) {
  bool needed = false;
  for (int j = 0; j < cols; j += TILE) {
    for (int i = 0; i < rows; i += TILE / COMPONENTS) needed |= VERDICT(row + i, col + j) == EMULATED;
  }
  return needed;
}

// The workspace begins with the product, and has the operands at these bytes.
KERNEL multiply_planes(__global uchar* workspace, const long left, const long right, const long rows, const long cols,
                       const long depth, MATRIX_OF(float, verdicts)) {
  __local Stages stages __attribute__((aligned(128)));
  start_stages(&stages);
  const uint tile_rows = padded(rows, PLANE_ROWS) / PLANE_ROWS, tile_cols = padded(cols, PLANE_COLS) / PLANE_COLS;
  const uint tiles = tile_rows * tile_cols;
  const long length = padded(depth, PLANE_DEPTH);
  uint turn = 0;
  for (uint index = get_group_id(0); index < PLANES * tiles; index += get_num_groups(0)) {
    const uint plane = index / tiles, band = index % tiles / (BAND * tile_cols) * BAND;
    const uint height = min((uint)BAND, tile_rows - band), in_band = index % tiles - band * tile_cols;
    const long row = (band + in_band % height) * PLANE_ROWS, col = in_band / height * PLANE_COLS;
    const int fragments = tile_rows * (PLANE_ROWS / 16);
    const Tile tile = {
        workspace + left + (plane * padded(rows, PLANE_ROWS) + row) * length,
        workspace + right + (plane * padded(cols, PLANE_COLS) + col) * length,
        (__global uint*)workspace + plane * product_words(rows, cols) + (col / 8 * fragments + row / 16) * 32,
        fragments,
        length / SLAB_K,
        min(rows - row, (long)PLANE_ROWS),
        min(cols - col, (long)PLANE_COLS),
        modulus_at(plane / COMPONENTS)};
    if (!is_needed(PASS(verdicts), row, col, tile.rows, tile.cols)) continue;
    multiply_tile(&stages, turn, tile);
    turn += tile.slabs;
  }
}
