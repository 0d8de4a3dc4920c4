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

// A team is the work-items that can agree on a claim without a barrier: a warp, or else each work-item alone.
#if PTX && GROUP >= 32

#define TEAM 32

INLINE uint team_max(uint value) {
  asm volatile("redux.sync.max.u32 %0, %0, 0xffffffff;" : "+r"(value));
  return value;
}

#else

#define TEAM 1

INLINE uint team_max(uint value) { return value; }

#endif

INLINE Claim best_in_team(Claim own) {
  Claim best = {team_max(own.high), 0, 0};
  if (IS_DOUBLE) best.low = team_max(own.high == best.high ? own.low : 0);
  best.position = ~team_max(own.high == best.high && own.low == best.low ? ~own.position : 0);
  return best;
}

#define TEAMS (GROUP / TEAM)
#define HEATS (TEAMS < 16 ? TEAMS : 16)

INLINE Claim best_of(const __local Claim* claims, int count, int stride) {
  Claim best = claims[0];
  for (int i = 1; i < count; ++i) {
    if (beats(claims[i * stride], best)) best = claims[i * stride];
  }
  return best;
}

// Every work-item gets the group's best claim. The caller puts a barrier between two contests.
INLINE Claim best_in_group(Claim own, __local Claim contest[TEAMS]) {
  const Claim best = best_in_team(own);
  if (item_id() % TEAM == 0) contest[item_id() / TEAM] = best;
  sync_local();
#if TEAMS > HEATS
  if (item_id() < HEATS) contest[item_id()] = best_of(contest + item_id(), TEAMS / HEATS, HEATS);
  sync_local();
#endif
  return TEAM > 1 ? best_in_team(contest[item_id() % HEATS]) : best_of(contest, HEATS, 1);
}

// Group g posts its best claim at place g, and that row's real numbers from ROW_PLACE(g) on.
#define ROW_PARTS (LU_WIDTH * COMPONENTS)
#define ROW_PLACE(group) (256 + (group) * ROW_PARTS)

// Finds the best of the posted claims and fetches its row.
INLINE void fetch_pivot(STEPS, int step, __local Real parts[ROW_PARTS], __local uint* position) {
  if (item_id() >= max(ROW_PARTS, TEAM)) return;
  const int groups = get_num_groups(0);
  Message messages[BUNDLE];
  Claim own = NO_CLAIM;
  uint sender = 0;
  for (int first = item_id() % TEAM; first < groups; first += BUNDLE * TEAM) {
    receive(PASS_STEPS, step, first, TEAM, groups, (uint3)(0, 0, RETIRED), messages);
    UNROLL for (int k = 0; k < BUNDLE; ++k) {
      const Claim claim = {messages[k].x, messages[k].y, messages[k].z};
      if (beats(claim, own)) own = claim, sender = first + k * TEAM;
    }
  }
  const Claim best = best_in_team(own);
  const int place = ROW_PLACE(team_max(own.position == best.position ? sender : 0)) + item_id();
  if (item_id() == 0) *position = best.position;
  if (item_id() >= ROW_PARTS) return;
  receive(PASS_STEPS, step, place, 1, place + 1, 0, messages);
  parts[item_id()] = real_in(messages[0]);
}

// Factors a panel of at most LU_WIDTH columns, and no fewer rows, whose first row is row `base` of the matrix.
//
// A work-item keeps one row, shifted so that the current column is always its first register. Rows do not move: each
// knows the position that the interchanges so far would have given it, and swap_rows moves them all afterwards.
KERNEL lu_panel(MATRIX(a), const long base, __global int* pivots, __global uint* positions, STEPS) {
  __local Claim contest[TEAMS];
  __local Real pivot_parts[ROW_PARTS] __attribute__((aligned(16)));
  __local Real best_parts[ROW_PARTS] __attribute__((aligned(16)));
  __local uint pivot_position, best_item_in_group;
  const __local T* pivot_row = (const __local T*)pivot_parts;
  const bool stays = blocks_stay(a, GROUP);
  const int width = a.cols;
  T x[LU_WIDTH];
  uint position = RETIRED, best_item = 0;
  Claim best = NO_CLAIM;  // this group's
  // Read afresh at each use, or compilers work out every column's address ahead of the loop and run out of registers.
  volatile __local long col_stride;
  if (item_id() == 0) col_stride = a.col_stride, pivot_position = RETIRED;

  for (int step = first_step; step <= last_step; ++step) {
    const int done = step - 1;
    if (step > 0) fetch_pivot(PASS_STEPS, done, pivot_parts, &pivot_position);
    sync_local();
    const uint pivot = pivot_position;
    if (step > 0 && get_global_id(0) == GROUP - 1) {  // clamped, since after a time-out a claim may be anything
      pivots[base + done] = (base + min((long)pivot, a.rows - 1) + 1) * (is_zero(pivot_row[0]) ? -1 : 1);
    }

    // The pivot's row is final. In memory it is up to date only if this launch began at this step.
    if (step > first_step && pivot == best.position && done + item_id() < width) {
      AT(a, get_group_id(0) * GROUP + best_item, done + item_id()) = pivot_row[item_id()];
    }

    best = NO_CLAIM;
    for (long top = get_group_id(0) * GROUP; top < a.rows; top += get_global_size(0)) {
      const long row = top + item_id();
      if (!stays || step == first_step) {
        position = row >= a.rows ? RETIRED : step == 0 ? row : positions[row];
        const int col = max(done, 0), count = position != RETIRED ? width - col : 0;
        const long stride = col_stride;
        const __global T* entry = &AT(a, row, col);
        UNROLL for (int c = 0; c < LU_WIDTH; ++c, entry += stride) x[c] = c < count ? *entry : ZERO;
      }
      if (step > 0) {
        position = position == pivot ? RETIRED : position == done ? pivot : position;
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

      const Claim in_block = best_in_group(claim_of(x[0], position), contest);
      const bool better = beats(in_block, best);
      if (better) best = in_block;
      if (item_id() == GROUP - 1) post(PASS_STEPS, step, get_group_id(0), (uint3)(best.high, best.low, best.position));
      if (better && position == best.position) {
        best_item_in_group = item_id();
        UNROLL for (int c = 0; c < LU_WIDTH; ++c)((__local T*)best_parts)[c] = x[c];
      }
      sync_local();
    }

    if (best.position != RETIRED) best_item = best_item_in_group;
    if (best.position != RETIRED && item_id() >= GROUP - ROW_PARTS) {
      const int part = item_id() - (GROUP - ROW_PARTS);
      post(PASS_STEPS, step, ROW_PLACE(get_group_id(0)) + part, (uint3)(words_of(best_parts[part]), 0));
    }
    end_step();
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
