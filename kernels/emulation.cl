// Double precision from products of bytes (Ozaki, Uchino and Imamura, arXiv:2504.08009), but for those products.
//
// Both operands are seen as (rows, k). Each row is rounded to multiples of its own quantum, a power of two that leaves
// it a length of at most LONGEST_ROW quanta. The Chinese remainder theorem then gives their product exactly. Only alpha
// and beta take double arithmetic, which the devices that gain most are slow at.

#include "matrix.cl"
#include "moduli.cl"

INLINE void read_run(MATRIX(a), long i, long j, T run[RUN]) {
  if (is_plain(a, i, j, 1, RUN)) {
    UNROLL for (int e = 0; e < RUN; ++e) run[e] = load(PASS(a), i, j + e);
  } else {
    UNROLL for (int e = 0; e < RUN; ++e) run[e] = element(PASS(a), i, j + e);
  }
}

INLINE ulong bits_of(T x, int part) { return as_ulong(part == 0 ? real_part(x) : imag_part(x)); }
INLINE int biased_exponent(ulong bits) { return bits >> 52 & 0x7ff; }

// Sums over entries, in units of the power of two whose biased exponent is `top`. An entry's size is |re| + |im|. Its
// low is the smaller of the two if it is complex, so that a small imaginary part keeps its digits, and else its size.
typedef struct {
  int top;            // even, so that square roots can change their unit
  float roots, lows;  // the first is of the lows' square roots
  float sizes, squares;
} Sums;

// Rounded down.
INLINE float size_below(ulong bits, int top) {
  const int high = (int)(bits >> 32 & 0x7fffffff) - (top - 127) * (1 << 20);
  return bits << 1 == 0 || high < 67 << 20 ? 0 : as_float(high << 3);
}

INLINE Sums in_units_of(Sums s, int top) {
  const float root = as_float(max(127 + (s.top - top) / 2, 0) << 23), factor = root * root;
  return (Sums){top, s.roots * root, s.lows * factor, s.sizes * factor, s.squares * factor * factor};
}

INLINE Sums joined(Sums a, Sums b) {
  a = in_units_of(a, max(a.top, b.top));
  b = in_units_of(b, a.top);
  return (Sums){a.top, a.roots + b.roots, a.lows + b.lows, a.sizes + b.sizes, a.squares + b.squares};
}

INLINE Sums sums_of(const T run[RUN]) {
  Sums s = {0};
  UNROLL for (int e = 0; e < RUN * COMPONENTS; ++e) s.top = max(s.top, biased_exponent(bits_of(run[e % RUN], e / RUN)));
  s.top += s.top & 1;
  UNROLL for (int e = 0; e < RUN; ++e) {
    const float re = size_below(bits_of(run[e], 0), s.top), im = size_below(bits_of(run[e], 1), s.top);
    const float size = re + im, low = IS_COMPLEX ? fmin(re, im) : re;
    s.roots += sqrt(low);
    s.lows += low;
    s.sizes += size;
    s.squares += size * size;
  }
  return s;
}

// All but the first are in quanta.
typedef struct {
  int quantum;   // its exponent
  float mean;    // of the sizes, from above
  float level;   // the square of the mean of the lows' square roots, from below
  float spread;  // those roots' standard deviation over their mean, from above
} Row;

INLINE Row row_of(Sums s, float depth) {
  const float margin = 1 + 0x1p-10f;  // for the roundings in the sums
  if (s.sizes == 0) return (Row){0, 0, 0x1p60f, 0};
  // Beyond this are Inf and NaN, and rows whose products could leave the range of normal numbers.
  if (abs(s.top - 1023) > 440 || s.lows == 0) return (Row){0, 0, 0, INFINITY};
  const int shift = ilogb(sqrt(s.squares) * margin / LONGEST_ROW) + 1;
  const float root = s.roots / depth, mean = s.sizes / depth * margin;
  return (Row){s.top - 1023 + shift, ldexp(mean, -shift), ldexp(root * root / margin, -shift),
               sqrt(s.lows / depth * margin / (root * root) - 1)};
}

// RUN work-items share a row. This also clears the first words of the verdicts.
KERNEL measure_rows(MATRIX(a), __global Row* rows, const long first, __global float* any) {
  __local Sums shares[RUN][GROUP / RUN];
  const int own = item_id() % (GROUP / RUN), slice = item_id() / (GROUP / RUN);
  const long i = get_group_id(0) * (GROUP / RUN) + own;
  Sums s = {0};
  for (long j = slice * RUN; i < a.rows && j < a.cols; j += RUN * RUN) {
    T run[RUN];
    read_run(PASS(a), i, j, run);
    s = joined(s, sums_of(run));
  }
  shares[slice][own] = s;
  sync_local();
  if (slice == 0 && i < a.rows) {
    for (int other = 1; other < RUN; ++other) s = joined(s, shares[other][own]);
    rows[first + i] = row_of(s, a.cols);
  }
  if (get_global_id(0) == 0) any[NATIVE] = any[EMULATED] = 0;
}

// The worst mean, level and spread. Floats that are not negative are in the order of their bits.
INLINE void note_worst(const __global Row* rows, int count, volatile __local int worst[3]) {
  for (int i = item_id(); i < count; i += GROUP) {
    atomic_max(&worst[0], as_int(rows[i].mean));
    atomic_min(&worst[1], as_int(rows[i].level));
    atomic_max(&worst[2], as_int(rows[i].spread));
  }
}

// A work-group judges a tile of C. `rows` has those of B, and then those of A.
//
// Rounding the operands changes each part of an entry by at most k (mean_a + mean_b + 1) / 2. By Cauchy and Schwarz,
// applied to the roots and then to their deviations, the products of the lows add up to at least
// k level_a level_b (1 - spread_a spread_b)². A tile is emulated if the first is within 2 √k roundings of the second.
// From k = 16 on, that also keeps a product with a row of the identity exact. A complex part has two such sums, and
// may have twice the roundings.
KERNEL certify(const __global Row* rows, MATRIX(c), const long depth, MATRIX_OF(float, verdicts)) {
  __local int worst[2][3];
  const long row = get_group_id(0) * (TILE / COMPONENTS), col = get_group_id(1) * TILE;
  if (item_id() < 6) worst[item_id() / 3][item_id() % 3] = item_id() % 3 == 1 ? INT_MAX : 0;
  sync_local();
  note_worst(rows + c.cols + row, min(c.rows - row, (long)TILE / COMPONENTS), worst[0]);
  note_worst(rows + col, min(c.cols - col, (long)TILE), worst[1]);
  sync_local();
  if (item_id() == 0) {
    const float error = (as_float(worst[0][0]) + as_float(worst[1][0]) + 1) / 2;
    const float gap = 1 - as_float(worst[0][2]) * as_float(worst[1][2]);
    const float allowed = COMPONENTS * COMPONENTS * 0x1p-52f * sqrt((float)depth) * as_float(worst[0][1]) *
                          as_float(worst[1][1]) * gap * gap;
    const int verdict = !any_stored(c, row, col, TILE / COMPONENTS, TILE) ? UNWANTED
                        : gap > 0x1p-10f && error <= allowed              ? EMULATED
                                                                          : NATIVE;
    VERDICT(row, col) = verdict;
    atomic_xchg(&verdicts_data[verdict], 1);
  }
}

// The nearest number of quanta plus 2^59, in three digits of 20 bits.
INLINE uint3 digits_of(ulong bits, int quantum) {
  const int exponent = biased_exponent(bits);
  const ulong mantissa = ((bits & 0xfffffffffffffUL) | 1UL << 52) << 10;
  const long size = ((mantissa >> clamp(quantum + 1084 - exponent, 0, 63)) + 1) >> 1;
  const ulong biased = ((long)bits < 0 ? -size : size) + (1L << 59);
  return (uint3)((uint)biased & 0xfffff, (uint)(biased >> 20) & 0xfffff, (uint)(biased >> 40));
}

// Below 2^30, and not yet reduced.
INLINE uint residue_of(uint3 digits, Modulus m) {
  return digits.x + m.offset + digits.y * m.powers[0] + digits.z * m.powers[1];
}

// A work-item makes one run of every plane. `first_byte` is their place in the workspace.
KERNEL take_residues(MATRIX(a), const __global Row* rows, const long first, const long tile_rows,
                     __global uchar* workspace, const long first_byte, const __global float* any, const long always) {
  const uint height = padded(a.rows, tile_rows), runs = padded(a.cols, PLANE_DEPTH) / RUN;
  const uint i = (uint)get_global_id(0) % height, run = (uint)get_global_id(0) / height;
  if ((!always && any[EMULATED] == 0) || run >= runs) return;
  T entries[RUN];
  read_run(PASS(a), i, (long)run * RUN, entries);
  const int quantum = i < a.rows ? rows[first + i].quantum : 0;
  uint3 digits[RUN][COMPONENTS];
  UNROLL for (int e = 0; e < RUN * COMPONENTS; ++e) {
    digits[e % RUN][e / RUN] = digits_of(bits_of(entries[e % RUN], e / RUN), quantum);
  }

  const uint in_tile = i % (uint)tile_rows;
  __global uint4* to =
      (__global uint4*)(workspace + first_byte) + (long)(i - in_tile) * runs + run * tile_rows + in_tile;
  ROLLED for (int index = 0; index < MODULI; ++index) {
    const Modulus m = modulus_at(index);
    uint words[COMPONENTS][RUN / 4] = {{0}};
    UNROLL for (int e = 0; e < RUN; ++e) {
      const uint x = residue_of(digits[e][0], m);
      const uint y = IS_COMPLEX ? reduced(residue_of(digits[e][COMPONENTS - 1], m), m) : 0;
      UNROLL for (int part = 0; part < COMPONENTS; ++part) {
        words[part][e / 4] += reduced(x + y * (part == 0 ? m.root : m.value - m.root), m) << e % 4 * 8;
      }
    }
    UNROLL for (int part = 0; part < COMPONENTS; ++part, to += (long)height * runs) {
      *to = (uint4)(words[part][0], words[part][1], words[part][2], words[part][3]);
    }
  }
}

// A number is the sum of its residues times these weights, less a multiple of the product of the moduli. Each has LIMBS
// digits of LIMB_BITS, and then its ratio to that product as a fraction of LIMB_BITS.
__constant int weights[COMPONENTS][MODULI][LIMBS + 1] = {WEIGHTS};
__constant int product_of_moduli[LIMBS] = {PRODUCT_OF_MODULI};

// The number with these signed digits times 2^exponent, rounded to nearest. It is zero or normal.
INLINE double rounded(int limbs[LIMBS], int exponent) {
  ulong low = 0, high = 0;
  UNROLL for (int l = 0; l < LIMBS; ++l) {
    const long limb = l + 1 < LIMBS ? limbs[l] & ((1 << LIMB_BITS) - 1) : limbs[l];
    const int place = l * LIMB_BITS;
    if (l + 1 < LIMBS) limbs[l + 1] += limbs[l] >> LIMB_BITS;
    if (place < 64) low |= (ulong)limb << place;
    if (place + LIMB_BITS > 64) high |= place < 64 ? (ulong)limb >> (64 - place) : (ulong)limb << (place - 64);
  }
  const ulong sign = high & 1UL << 63;
  if (sign != 0) high = ~high + (low == 0), low = -low;
  if (high == 0) high = low, low = 0, exponent -= 64;
  const int zeros = clz(high) & 63;
  const ulong top = high << zeros | low >> 1 >> (63 - zeros) | (low << zeros != 0);
  const ulong mantissa = (top >> 11) + ((top & 0x7ff) + (top >> 11 & 1) > 0x400);
  return as_double(high == 0 ? 0 : sign | (((ulong)(exponent + 1149 - zeros) << 52) + mantissa));
}

// The real or the imaginary part of the entry that has this byte of each plane's word.
INLINE double rebuilt(const uint words[PLANES], int byte, const int part, int exponent) {
  int limbs[LIMBS + 1] = {0};
  UNROLL for (int m = 0; m < MODULI; ++m) {
    const int plus = words[m * COMPONENTS] >> 8 * byte & 0xff;
    const int minus = IS_COMPLEX ? words[m * COMPONENTS + COMPONENTS - 1] >> 8 * byte & 0xff : 0;
    UNROLL for (int l = 0; l <= LIMBS; ++l) limbs[l] += (part == 0 ? plus + minus : plus - minus) * weights[part][m][l];
  }
  const int multiple = (limbs[LIMBS] + (1 << (LIMB_BITS - 1))) >> LIMB_BITS;
  UNROLL for (int l = 0; l < LIMBS; ++l) limbs[l] -= multiple * product_of_moduli[l];
  return rounded(limbs, exponent);
}

// C = alpha A B + beta C in the emulated tiles, with a work-item for each word of the product's planes.
KERNEL rebuild(const T alpha, const __global uint* product, const __global Row* rows, const T beta, MATRIX(c),
               MATRIX_OF(float, verdicts)) {
  const uint word = get_global_id(0), fragments = padded(c.rows, PLANE_ROWS) / 16;
  const uint row = word / 32 % fragments * 16 + word % 32 / 4, col = word / 32 / fragments * 8 + word % 4 * 2;
  if (row >= c.rows || col >= c.cols) return;
  const bool upper = VERDICT(row, col) == EMULATED, lower = row + 8 < c.rows && VERDICT(row + 8, col) == EMULATED;
  if (!upper && !lower) return;
  uint words[PLANES];
  UNROLL for (int plane = 0; plane < PLANES; ++plane) words[plane] =
      product[plane * product_words(c.rows, c.cols) + word];
  ROLLED for (int byte = 0; byte < 4; ++byte) {
    const long i = row + byte / 2 * 8, j = col + byte % 2;
    if (!(byte < 2 ? upper : lower) || j >= c.cols || !is_stored(c, i, j)) continue;
    const T old = is_zero(beta) ? ZERO : load(PASS(c), i, j);
    const int exponent = rows[c.cols + i].quantum + rows[j].quantum;
    const T sum = make(rebuilt(words, byte, 0, exponent), rebuilt(words, byte, COMPONENTS - 1, exponent));
    store(PASS(c), i, j, blend(alpha, sum, beta, old));
  }
}
