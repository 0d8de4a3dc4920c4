// What emulation.cl and gemm_int8.cl share: the moduli of gpu/runtime/moduli.hpp, and where their bytes lie.
//
// A plane is a matrix of residues. A real matrix has one for each modulus. A complex one has two, those of x + ry and
// x - ry for a square root r of -1, and planes multiply like real matrices either way.
//
// An operand is [plane][tile][RUN of k][row][RUN bytes], which is what the tensor cores read. A product is
// [plane][8 columns][16 rows][lane], as they leave it: the word of lane 4g + t has the columns 2t and 2t + 1 of row g,
// and then those of row g + 8.

#include "scalar.cl"

#define PLANES (MODULI * COMPONENTS)

typedef struct {
  uint value;
  uint reciprocal;  // 2^38 / value, rounded up
  uint powers[2];   // 2^20 and 2^40
  uint offset;      // -2^59
  uint root;
} Modulus;

__constant uint modulus_table[MODULI][6] = {MODULUS_TABLE};

INLINE Modulus modulus_at(int index) {
  const __constant uint* row = modulus_table[index];
  return (Modulus){row[0], row[1], {row[2], row[3]}, row[4], row[5]};
}

// For x below 2^30.
INLINE uint reduced(uint x, Modulus m) { return x - (mul_hi(x, m.reciprocal) >> 6) * m.value; }

INLINE long padded(long size, int unit) { return (size + unit - 1) / unit * unit; }

// Of one plane.
INLINE long product_words(long rows, long cols) { return padded(rows, PLANE_ROWS) * padded(cols, PLANE_COLS) / 4; }

// The first words of the verdicts say whether any tile has each of the first two.
enum { NATIVE, EMULATED, UNWANTED };

// For the tile of the native GEMM that holds this entry. `verdicts` has a row and a column for each.
#define VERDICT(i, j) AT(verdicts, (uint)(i) / (TILE / COMPONENTS), (uint)(j) / TILE)
