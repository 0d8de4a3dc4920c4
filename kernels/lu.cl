// LU with partial pivoting: the panel, and the row interchanges.
//
// A pivot is stored as LAPACK's 1-based row number, negated if the pivot is zero.

#include "panel.cl"

// A row's claim to be the pivot: the bits of its magnitude, which order as the numbers do, and its position.
typedef struct {
  uint high, low, position;
} Claim;

#define RETIRED 0xffffffffu
#define NO_CLAIM ((Claim){0, 0, RETIRED})

INLINE Claim claim_of(T entry, uint position) {
#if IS_DOUBLE
  const ulong bits = as_ulong(abs1(entry));
  const Claim claim = {bits >> 32, (uint)bits, position};
#else
  const Claim claim = {as_uint(abs1(entry)), 0, position};
#endif
  return position == RETIRED ? NO_CLAIM : claim;
}

// The larger magnitude wins, and among equals the first row.
INLINE bool beats(Claim a, Claim b) {
  return a.high != b.high ? a.high > b.high : a.low != b.low ? a.low > b.low : a.position < b.position;
}

#if INLINE_PTX && GROUP >= 32

#define CONTEST_SIZE (GROUP / 32)

INLINE uint warp_max(uint value) {
  asm volatile("redux.sync.max.u32 %0, %0, 0xffffffff;" : "+r"(value));
  return value;
}

INLINE Claim best_in_warp(Claim own) {
  Claim best = {warp_max(own.high), 0, 0};
  if (IS_DOUBLE) best.low = warp_max(own.high == best.high ? own.low : 0);
  best.position = ~warp_max(own.high == best.high && own.low == best.low ? ~own.position : 0);
  return best;
}

// Every work-item gets the group's best claim. The caller puts a barrier between two uses of one `contest`.
INLINE Claim best_in_group(Claim own, __local Claim* contest) {
  const Claim best = best_in_warp(own);
  if (item_id() % 32 == 0) contest[item_id() / 32] = best;
  sync_local();
  return best_in_warp(contest[item_id() % CONTEST_SIZE]);
}

#else

#define HEATS 16
#define CONTEST_SIZE GROUP

INLINE Claim best_of(const __local Claim* claims, int count, int stride) {
  Claim best = claims[0];
  for (int i = 1; i < count; ++i) {
    if (beats(claims[i * stride], best)) best = claims[i * stride];
  }
  return best;
}

INLINE Claim best_in_group(Claim own, __local Claim* contest) {
  contest[item_id()] = own;
  sync_local();
  if (item_id() < HEATS) contest[item_id()] = best_of(contest + item_id(), GROUP / HEATS, HEATS);
  sync_local();
  return best_of(contest, HEATS, 1);
}

#endif

// A group's message is its best claim with that row's place in memory, and apart from those the row itself.
typedef volatile __global uint4* Claims;

// Factors a panel of at most LU_WIDTH columns, and no fewer rows, whose first row is row `base` of the matrix.
//
// A work-item keeps one row, shifted so that the current column is always its first register. Rows do not move: each
// knows the position that the interchanges so far would have given it, and swap_rows moves them all afterwards.
KERNEL lu_panel(MATRIX(a), const long base, __global int* pivots, __global uint* positions, Claims claims,
                volatile __global Real* claimed_rows, STEPS, CONTROL) {
  __local Claim contests[2][CONTEST_SIZE];
  __local Real pivot_parts[LU_WIDTH * COMPONENTS] __attribute__((aligned(16)));
  __local Real best_parts[LU_WIDTH * COMPONENTS] __attribute__((aligned(16)));
  __local uint2 winner;  // its group, and its row in memory
  __local uint best_row;
  const __local T* pivot_row = (const __local T*)pivot_parts;
  const bool stays = blocks_stay(a, GROUP);
  const int width = a.cols;
  T x[LU_WIDTH];
  uint position = RETIRED;
  // Read afresh at each use, or compilers work out every column's address ahead of the loop and run out of registers.
  volatile __local long col_stride;
  if (item_id() == 0) col_stride = a.col_stride;
  sync_local();

  for (int step = first_step; step <= last_step; ++step) {
    const int done = step - 1;
    Claim pivot = NO_CLAIM;
    if (step > 0) {
      uint4 posted = (uint4)(0, 0, RETIRED, 0);
      if (item_id() < get_num_groups(0)) posted = claims[message_index(done, item_id(), 1)];
      pivot = best_in_group((Claim){posted.x, posted.y, posted.z}, contests[0]);
      if (posted.z == pivot.position) winner = (uint2)(item_id(), posted.w);
      sync_local();
      if (item_id() < LU_WIDTH * COMPONENTS) {
        pivot_parts[item_id()] = claimed_rows[message_index(done, winner.x, LU_WIDTH * COMPONENTS) + item_id()];
      }
      sync_local();
      if (get_group_id(0) == 0 && done + item_id() < width) AT(a, winner.y, done + item_id()) = pivot_row[item_id()];
      if (get_global_id(0) == 0) pivots[base + done] = (base + pivot.position + 1) * (is_zero(pivot_row[0]) ? -1 : 1);
    }

    Claim best = NO_CLAIM;
    for (long top = get_group_id(0) * GROUP; top < a.rows; top += get_global_size(0)) {
      const long row = top + item_id();
      if (!stays || step == first_step) {
        position = row >= a.rows ? RETIRED : step == 0 ? row : positions[row];
        const bool live = position != RETIRED && position != pivot.position;
        const int col = max(done, 0), count = live ? width - col : 0;
        const long stride = col_stride;
        const __global T* entry = &AT(a, row, col);
        UNROLL for (int c = 0; c < LU_WIDTH; ++c, entry += stride) x[c] = c < count ? *entry : ZERO;
      }
      if (step > 0) {
        position = position == pivot.position ? RETIRED : position == done ? pivot.position : position;
        const T multiplier = is_zero(pivot_row[0]) || position == RETIRED ? x[0] : divide(x[0], pivot_row[0]);
        if (position != RETIRED) AT(a, row, done) = multiplier;
        UNROLL for (int c = 1; c < LU_WIDTH; ++c) x[c - 1] = times_plus(-multiplier, pivot_row[c], x[c]);
      }
      if ((!stays || step == last_step) && row < a.rows && step < width) {
        positions[row] = position;
        const int count = step > 0 && position != RETIRED ? width - step : 0;
        const long stride = col_stride;
        __global T* entry = &AT(a, row, step);
        UNROLL for (int c = 0; c < LU_WIDTH; ++c, entry += stride) {
          if (c < count) *entry = x[c];
        }
      }

      const Claim in_block = best_in_group(claim_of(x[0], position), contests[1]);
      if (beats(in_block, best)) {
        best = in_block;
        if (position == best.position) {
          best_row = row;
          UNROLL for (int c = 0; c < LU_WIDTH; ++c)((__local T*)best_parts)[c] = x[c];
        }
      }
      sync_local();
    }

    if (item_id() < LU_WIDTH * COMPONENTS && best.position != RETIRED) {
      claimed_rows[message_index(step, get_group_id(0), LU_WIDTH * COMPONENTS) + item_id()] = best_parts[item_id()];
    }
    if (item_id() == 0) {
      claims[message_index(step, get_group_id(0), 1)] =
          (uint4)(best.high, best.low, best.position, best.position != RETIRED ? best_row : 0);
    }
    if (step == last_step) break;
    meet(PASS_CONTROL);
  }
}

#define SWAPS (GROUP / 2)

// Interchanges rows k and pivots[k] of A, for k from `begin` up to `end`, or down if `backward`.
// SWAPS interchanges touch at most GROUP rows. A work-item finds where one of them comes from, so all move at once.
KERNEL swap_rows(MATRIX(a), const __global int* pivots, const long begin, const long end, const long backward) {
  __local int2 pairs[SWAPS];
  const long first = get_group_id(0) * SWAP_COLUMNS;
  for (long done = 0; done < end - begin; done += SWAPS) {
    const int count = min((long)SWAPS, end - begin - done);
    if (item_id() < count) {
      const int k = backward ? end - 1 - done - item_id() : begin + done + item_id();
      pairs[item_id()] = (int2)(k, (int)abs(pivots[k]) - 1);
    }
    sync_local();

    const int own = min(item_id() % SWAPS, count - 1);
    const int to = item_id() < SWAPS ? pairs[own].x : pairs[own].y;
    int from = to;
    bool repeated = false;  // several work-items may have the same row; the first moves it
    _Pragma("unroll 8") for (int i = count - 1; i >= 0; --i) {
      const int2 pair = pairs[i];
      from = from == pair.x ? pair.y : from == pair.y ? pair.x : from;
      repeated |= item_id() >= SWAPS && (pair.x == to || (pair.y == to && i < own));
    }
    const bool moves = from != to && !repeated && item_id() % SWAPS < count;

    T entries[SWAP_COLUMNS];
    UNROLL for (int c = 0; c < SWAP_COLUMNS; ++c) entries[c] =
        moves && first + c < a.cols ? AT(a, from, first + c) : ZERO;
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    UNROLL for (int c = 0; c < SWAP_COLUMNS; ++c) {
      if (moves && first + c < a.cols) AT(a, to, first + c) = entries[c];
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
}
