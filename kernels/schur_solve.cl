// Substitution with matrices in Schur form: eigenvectors, and Sylvester's equation. A real Schur form has blocks of
// one or two rows on its diagonal, and the smaller ones are padded here, so that all work-items do the same.

#include "matrix.cl"
#include "reflector.cl"
#include "team.cl"

#define BLOCK (IS_COMPLEX ? 1 : 2)
#define UNKNOWNS (BLOCK * BLOCK)
#define FOR_BLOCK(r, c) UNROLL for (int r = 0, c = 0; c < BLOCK; c += r + 1 == BLOCK, r = (r + 1) % BLOCK)

typedef struct {
  T at[BLOCK][BLOCK];
} Block;

// Whether row k is the second of a block.
INLINE bool is_second(MATRIX(t), long k) { return !IS_COMPLEX && k > 0 && k < t.rows && !is_zero(AT(t, k, k - 1)); }

INLINE Block diagonal_block(MATRIX(t), long k, int size) {
  Block b;
  FOR_BLOCK(r, c) b.at[r][c] = size > 1 ? AT(t, k + r, k + c) : r == c ? AT(t, k, k) : ZERO;
  return b;
}

INLINE void swap_if(bool condition, T* a, T* b) {
  const T first = *a;
  *a = condition ? *b : first;
  *b = condition ? first : *b;
}

typedef struct {
  Block x;
  int shift;
  bool is_perturbed;
} Solution;

// Solves A X + X B = C / 2^shift by complete pivoting, with pivots raised to at least `least`. The shift is 0 unless X
// would pass 2^limit, and then brings it to about 1.
INLINE Solution solve_blocks(Block a, Block b, Block rhs, Real least, int limit) {
  T m[UNKNOWNS][UNKNOWNS + 1];
  UNROLL for (int i = 0; i < UNKNOWNS; ++i) {
    UNROLL for (int j = 0; j < UNKNOWNS; ++j) {
      m[i][j] = (i / BLOCK == j / BLOCK ? a.at[i % BLOCK][j % BLOCK] : ZERO) +
                (i % BLOCK == j % BLOCK ? b.at[j / BLOCK][i / BLOCK] : ZERO);
    }
    m[i][UNKNOWNS] = rhs.at[i % BLOCK][i / BLOCK];
  }
  Solution s = {.shift = -BIAS};
  int swapped[UNKNOWNS];
  UNROLL for (int k = 0; k < UNKNOWNS; ++k) {
    int row = k, col = k;
    Real largest = -1;
    UNROLL for (int e = 0; e < UNKNOWNS * UNKNOWNS; ++e) {
      const int i = e % UNKNOWNS, j = e / UNKNOWNS;
      if (i >= k && j >= k && abs1(m[i][j]) > largest) largest = abs1(m[i][j]), row = i, col = j;
    }
    swapped[k] = col;
    UNROLL for (int i = k + 1; i < UNKNOWNS; ++i) {
      UNROLL for (int j = k; j <= UNKNOWNS; ++j) swap_if(i == row, &m[k][j], &m[i][j]);
    }
    UNROLL for (int j = k + 1; j < UNKNOWNS; ++j) {
      UNROLL for (int i = 0; i < UNKNOWNS; ++i) swap_if(j == col, &m[i][k], &m[i][j]);
    }
    if (largest <= least) m[k][k] = make(least, 0), s.is_perturbed = true;
    UNROLL for (int i = k + 1; i < UNKNOWNS; ++i) {
      const T factor = divide(m[i][k], m[k][k]);
      UNROLL for (int j = k + 1; j <= UNKNOWNS; ++j) m[i][j] = times_plus(-factor, m[k][j], m[i][j]);
    }
    s.shift = max(s.shift, exponent_of(magnitude(m[k][UNKNOWNS])) - exponent_of(magnitude(m[k][k])));
  }
  if (s.shift <= limit) s.shift = 0;
  T x[UNKNOWNS];
  UNROLL for (int k = UNKNOWNS - 1; k >= 0; --k) {
    x[k] = shifted(m[k][UNKNOWNS], -s.shift);
    UNROLL for (int j = k + 1; j < UNKNOWNS; ++j) x[k] = times_plus(-m[k][j], x[j], x[k]);
    x[k] = divide(x[k], m[k][k]);
  }
  UNROLL for (int k = UNKNOWNS - 1; k >= 0; --k) {
    UNROLL for (int j = k + 1; j < UNKNOWNS; ++j) swap_if(j == swapped[k], &x[k], &x[j]);
  }
  FOR_BLOCK(r, c) s.x.at[r][c] = x[r + c * BLOCK];
  return s;
}

// The place of a block in X.
typedef struct {
  long row, col;
  int rows, cols;
} Place;

INLINE Block read_block(MATRIX(x), Place p) {
  Block b;
  FOR_BLOCK(r, c) b.at[r][c] = r < p.rows && c < p.cols ? AT(x, p.row + r, p.col + c) : ZERO;
  return b;
}

INLINE void write_block(MATRIX(x), Place p, Block b) {
  FOR_BLOCK(r, c) {
    if (r < p.rows && c < p.cols) AT(x, p.row + r, p.col + c) = b.at[r][c];
  }
}

// The block at `p` of C - A(:, begin:end) B(begin:end, :).
INLINE Block eliminated(Block rhs, MATRIX(a), MATRIX(b), Place p, long begin, long end) {
  _Pragma("unroll 4") for (long k = begin; k < end; ++k) {
    FOR_BLOCK(r, c) {
      const T left = r < p.rows ? AT(a, p.row + r, k) : ZERO, right = c < p.cols ? AT(b, k, p.col + c) : ZERO;
      rhs.at[r][c] = times_plus(-left, right, rhs.at[r][c]);
    }
  }
  return rhs;
}

// Entries of an eigenvector stay below 2 to this power, so that no sum of their products with T overflows.
#define GROWTH (BIAS / 3)

// Solves T X = X diag(T) in the rows from `begin` up to `end`, with a work-item for each column from `begin` on. X
// holds the right-hand sides there. A complex pair's vector is its real and its imaginary part. T's largest entry is
// about 1.
KERNEL substitute_eigenvectors(MATRIX(t), MATRIX(x), const long begin, const long end) {
  const long j = begin + get_global_id(0);
  if (j >= t.rows || is_second(PASS(t), j)) return;
  Place p = {j, j, 1 + is_second(PASS(t), j + 1), 1 + is_second(PASS(t), j + 1)};
  const Block own = diagonal_block(PASS(t), j, p.cols);
  Block negated = {{{-own.at[0][0]}}}, start = {{{ONE}}};
  Real size = abs1(own.at[0][0]);
#if !IS_COMPLEX
  const Real above = own.at[0][1], below = own.at[1][0], imaginary = sqrt(fabs(above)) * sqrt(fabs(below));
  negated = (Block){{{-own.at[0][0], -imaginary}, {imaginary, -own.at[0][0]}}};
  size += imaginary;
  if (p.cols > 1) {
    start = fabs(above) >= fabs(below) ? (Block){{{1, 0}, {0, imaginary / above}}}
                                       : (Block){{{-imaginary / below, 0}, {0, 1}}};
  }
#endif
  const Real least = fmax(REAL_EPSILON * size, REAL_MIN / REAL_EPSILON * t.rows);
  const long length = j + p.cols;
  if (j < end) write_block(PASS(x), p, start);
  for (p.row = min(j, end); p.row > begin;) {
    p.rows = 1 + is_second(PASS(t), p.row - 1);
    p.row -= p.rows;
    const Block rhs = eliminated(read_block(PASS(x), p), PASS(t), PASS(x), p, p.row + p.rows, min(length, end));
    const Solution s = solve_blocks(diagonal_block(PASS(t), p.row, p.rows), negated, rhs, least, GROWTH);
    for (long i = 0; s.shift > 0 && i < length; ++i) {
      for (int c = 0; c < p.cols; ++c) AT(x, i, j + c) = shifted(AT(x, i, j + c), -s.shift);
    }
    write_block(PASS(x), p, s.x);
  }
}

// The vector that begins in a work-group's column. For the second column of a pair it has no rows.
typedef struct {
  long col, rows;
  bool is_pair;
} Vector;

INLINE Vector own_vector(MATRIX(t)) {
  const long j = get_group_id(0);
  return (Vector){j, is_second(PASS(t), j) ? 0 : t.rows, is_second(PASS(t), j + 1)};
}

INLINE Real2 entry_of(MATRIX(x), Vector v, long i) {
  return (Real2)(real_part(AT(x, i, v.col)), v.is_pair ? real_part(AT(x, i, v.col + 1)) : imag_part(AT(x, i, v.col)));
}

INLINE void set_entry(MATRIX(x), Vector v, long i, Real2 entry) {
  AT(x, i, v.col) = make(entry.x, entry.y);
  if (v.is_pair) AT(x, i, v.col + 1) = make(entry.y, 0);
}

INLINE Real squared(Real2 x) { return x.x * x.x + x.y * x.y; }

// As trevc does: the largest sum of an entry's two parts becomes 1.
KERNEL normalise_largest(MATRIX(t), MATRIX(x)) {
  __local Real4 shared[GROUP];
  const Vector v = own_vector(PASS(t));
  Real largest = REAL_MIN;
  FOR_OWN_ROWS(i, 0, v.rows) largest = fmax(largest, fabs(entry_of(PASS(x), v, i).x) + fabs(entry_of(PASS(x), v, i).y));
  largest = group_highest(largest, 0, shared).x;
  FOR_OWN_ROWS(i, 0, v.rows) set_entry(PASS(x), v, i, entry_of(PASS(x), v, i) / largest);
}

// As geev does: row i is multiplied by 2^(sign exponents[i]), and then a vector gets the length 1, and a complex one a
// real largest entry.
KERNEL normalise_length(MATRIX(t), MATRIX(x), const __global int* exponents, const long sign) {
  __local Real4 shared[GROUP];
  const Vector v = own_vector(PASS(t));
  int top = -4 * BIAS;
  FOR_OWN_ROWS(i, 0, v.rows) {
    const Real2 size = fabs(entry_of(PASS(x), v, i));
    if (size.x + size.y > 0) top = max(top, ilogb(size.x + size.y) + (int)sign * exponents[i]);
  }
  top = group_highest(top, 0, shared).x;
  Real sum = 0, largest = -1;
  int place = 0;
  FOR_OWN_ROWS(i, 0, v.rows) {
    const int exponent = (int)sign * exponents[i] - top;
    const Real2 old = entry_of(PASS(x), v, i), entry = (Real2)(ldexp(old.x, exponent), ldexp(old.y, exponent));
    set_entry(PASS(x), v, i, entry);
    sum += squared(entry);
    if (squared(entry) > largest) largest = squared(entry), place = i;
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  const Real length = sqrt(group_sum((Real4)(sum, 0, 0, 0), shared).x);
  place = index_of(group_highest(largest, place, shared));
  const Real2 pivot = v.rows > 0 && (IS_COMPLEX || v.is_pair) ? entry_of(PASS(x), v, place) : (Real2)(1, 0);
  const Real2 turn = pivot / sqrt(squared(pivot));
  barrier(CLK_GLOBAL_MEM_FENCE);
  FOR_OWN_ROWS(i, 0, v.rows) {
    const Real2 e = entry_of(PASS(x), v, i);
    set_entry(PASS(x), v, i,
              (Real2)(e.x * turn.x + e.y * turn.y, i == place ? 0 : e.y * turn.x - e.x * turn.y) / length);
  }
}

// |y' x| / (|x| |y|) for each eigenvalue, from its left and its right vector.
KERNEL eigenvalue_conditions(MATRIX(t), MATRIX(left), MATRIX(right), __global Real* conditions) {
  __local Real4 shared[GROUP];
  const Vector v = own_vector(PASS(t));
  Real4 sums = 0;
  FOR_OWN_ROWS(i, 0, v.rows) {
    const Real2 y = entry_of(PASS(left), v, i), x = entry_of(PASS(right), v, i);
    sums += (Real4)(y.x * x.x + y.y * x.y, y.x * x.y - y.y * x.x, squared(x), squared(y));
  }
  sums = group_sum(sums, shared);
  if (v.rows > 0 && item_id() <= v.is_pair)
    conditions[v.col + item_id()] = hypot(sums.x, sums.y) / sqrt(sums.z * sums.w);
}

// A X + X B = C goes by tiles, from the last rows and the first columns. Wave w is the tiles that are w steps from that
// corner, and needs only the waves before it. A tile's edge gives way to a block that it would cut.
INLINE long edge(MATRIX(t), long tile) {
  const long k = clamp(tile * SYLVESTER_TILE, 0L, t.rows);
  return k + is_second(PASS(t), k);
}

INLINE long tiles_of(const Layout t) { return (t.rows + SYLVESTER_TILE - 1) / SYLVESTER_TILE; }

// A work-group for each tile of the wave from the tile column `first` on, and a work-item for each row. The same order
// holds within a tile. Where LAPACK would perturb a pivot, X gets NaN.
KERNEL solve_wave(MATRIX(a), MATRIX(b), MATRIX(x), const T least, const long wave, const long first) {
  const long tile_col = first + get_group_id(0), tile_row = tiles_of(a) - 1 - (wave - tile_col);
  const long top = edge(PASS(a), tile_row), bottom = edge(PASS(a), tile_row + 1);
  const long left = edge(PASS(b), tile_col), right = edge(PASS(b), tile_col + 1);
  for (long step = 0; step < bottom - top + right - left - 1; ++step) {
    for (long i = top + item_id(); i < bottom; i += GROUP) {
      const int rows = 1 + is_second(PASS(a), i + 1);
      const long j = left + step - (bottom - i - rows);
      if (j < left || j >= right || is_second(PASS(a), i) || is_second(PASS(b), j)) continue;
      const Place p = {i, j, rows, 1 + is_second(PASS(b), j + 1)};
      Block rhs = eliminated(read_block(PASS(x), p), PASS(a), PASS(x), p, i + rows, bottom);
      rhs = eliminated(rhs, PASS(x), PASS(b), p, left, j);
      Solution s = solve_blocks(diagonal_block(PASS(a), i, rows), diagonal_block(PASS(b), j, p.cols), rhs,
                                real_part(least), INT_MAX);
      if (s.is_perturbed) s.x.at[0][0] = make(NAN, 0);
      write_block(PASS(x), p, s.x);
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
}

// Takes a solved wave out of the right-hand sides of the later ones, with a work-group for each tile.
KERNEL eliminate_wave(MATRIX(a), MATRIX(b), MATRIX(x), const long wave) {
  const long tile_row = get_group_id(0), tile_col = get_group_id(1);
  const long past = tiles_of(a) - 1 - tile_row + tile_col - wave;
  const long top = edge(PASS(a), tile_row), left = edge(PASS(b), tile_col);
  const int rows = edge(PASS(a), tile_row + 1) - top, cols = past > 0 ? edge(PASS(b), tile_col + 1) - left : 0;
  const long first_row = edge(PASS(a), tile_row + past), end_row = edge(PASS(a), tile_row + past + 1);
  const long first_col = edge(PASS(b), tile_col - past), end_col = edge(PASS(b), tile_col - past + 1);
  const int block_rows = (rows + BLOCK - 1) / BLOCK;
  for (int e = item_id(); e < block_rows * ((cols + BLOCK - 1) / BLOCK); e += GROUP) {
    const int i = e % block_rows * BLOCK, j = e / block_rows * BLOCK;
    const Place p = {top + i, left + j, min(rows - i, BLOCK), min(cols - j, BLOCK)};
    const Block rhs = eliminated(read_block(PASS(x), p), PASS(a), PASS(x), p, first_row, end_row);
    write_block(PASS(x), p, eliminated(rhs, PASS(x), PASS(b), p, first_col, end_col));
  }
}
