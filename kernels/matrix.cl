// Views, as gpu/view.hpp defines them.

#include "scalar.cl"

enum { PART_ALL, PART_LOWER, PART_UPPER };
enum { REST_ZERO, REST_SYMMETRIC, REST_HERMITIAN };
enum { DIAGONAL_STORED, DIAGONAL_UNIT, DIAGONAL_REAL };

typedef struct {
  long offset, rows, cols, row_stride, col_stride;
  long shift;  // entry (i, j) is on the diagonal if j - i == shift
  int conjugate, part, rest, diagonal;
} Layout;

// A view is two parameters: MATRIX declares them and PASS hands them on. AT is the memory of one entry.
#define MATRIX_OF(Type, a) __global Type *a##_data, const Layout a
#define MATRIX(a) MATRIX_OF(T, a)
#define PASS(a) a##_data, a
#define AT(a, i, j) a##_data[a.offset + (i) * a.row_stride + (j) * a.col_stride]

INLINE bool is_stored(const Layout a, long i, long j) {
  return a.part == PART_ALL || (a.part == PART_LOWER ? j - i <= a.shift : j - i >= a.shift);
}

// Whether any of the square of entries that begins at (i, j) is stored.
INLINE bool any_stored(const Layout a, long i, long j, long rows, long cols) {
  return is_stored(a, i + rows - 1, j) || is_stored(a, i, j + cols - 1);
}

// Whether the block that begins at (i, j) is within the edges, all stored, and clear of a triangle's diagonal.
INLINE bool is_plain(const Layout a, long i, long j, long rows, long cols) {
  return i + rows <= a.rows && j + cols <= a.cols && is_stored(a, i - 1, j + cols - 1) && is_stored(a, i + rows, j);
}

INLINE bool is_triangular(const Layout a) { return a.part != PART_ALL && a.rest == REST_ZERO; }

// The value of a stored entry.
INLINE T load(MATRIX(a), long i, long j) { return a.conjugate ? conjugate(AT(a, i, j)) : AT(a, i, j); }

INLINE void store(MATRIX(a), long i, long j, T value) {
  if (IS_COMPLEX && a.diagonal == DIAGONAL_REAL && j - i == a.shift) value = make(real_part(value), 0);
  AT(a, i, j) = a.conjugate ? conjugate(value) : value;
}

// The value of any entry, whatever the structure, and zero past the edges. It has no branch around its one read, so
// that the reads of several calls are in flight together.
INLINE T element(MATRIX(a), long i, long j) {
  const bool inside = i < a.rows && j < a.cols;
  const bool stored = is_stored(a, i, j);
  const bool on_diagonal = j - i == a.shift;
  const bool unit = on_diagonal && a.diagonal == DIAGONAL_UNIT;
  const long row = stored ? i : j - a.shift;
  const long col = stored ? j : i + a.shift;
  T value = inside && unit ? ONE : ZERO;
  if (inside && !unit && (stored || a.rest != REST_ZERO)) value = AT(a, row, col);
  if (on_diagonal && a.diagonal == DIAGONAL_REAL) value = make(real_part(value), 0);
  return a.conjugate != (!stored && a.rest == REST_HERMITIAN) ? conjugate(value) : value;
}

// alpha x + beta y, where beta = 0 means that y is not used.
INLINE T blend(T alpha, T x, T beta, T y) {
  return is_zero(beta) ? scaled(alpha, x) : scaled(alpha, x) + scaled(beta, y);
}
