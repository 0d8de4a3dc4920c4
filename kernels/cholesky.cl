// Cholesky's factorisation of one small block.

#include "matrix.cl"

#define SHARERS (GROUP / CHOLESKY_WIDTH)
#define HELD (CHOLESKY_WIDTH / SHARERS)

// A = L L' on the lower triangle, by one work-group. SHARERS work-items share a row and take its columns in turn,
// shifted so that the next is in the first register. A pivot that is not positive stays on the diagonal, where the
// host finds it.
KERNEL cholesky_block(MATRIX(a)) {
  __local T columns[2][2 * CHOLESKY_WIDTH];  // the second half of each is padding for the shifted registers
  const int row = item_id() % CHOLESKY_WIDTH, own = item_id() / CHOLESKY_WIDTH;
  const int size = a.rows;
  if (own < 2) columns[own][CHOLESKY_WIDTH + row] = ZERO;

  T x[HELD];
  UNROLL for (int h = 0; h < HELD; ++h) {
    x[h] = row < size && own + h * SHARERS <= row ? load(PASS(a), row, own + h * SHARERS) : ZERO;
  }
  barrier(CLK_GLOBAL_MEM_FENCE);  // other work-items overwrite what this one has read
  int next = own;                 // the column in x[0]
  for (int j = 0; j < size; ++j) {
    __local T* column = columns[j & 1];
    if (next == j) {
      column[row] = x[0];
      UNROLL for (int h = 1; h < HELD; ++h) x[h - 1] = x[h];
      next += SHARERS;
    }
    sync_local();
    const Real pivot = real_part(column[j]);
    const Real root = pivot > 0 ? sqrt(pivot) : pivot;
    const Real inverse = pivot > 0 ? 1 / root : 0;
    const T l = column[row] * inverse;
    if (own == 0 && row >= j && row < size) store(PASS(a), row, j, row == j ? make(root, 0) : l);
    UNROLL for (int h = 0; h < HELD; ++h) x[h] = times_plus(-l, conjugate(column[next + h * SHARERS] * inverse), x[h]);
  }
}
