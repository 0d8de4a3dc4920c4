// What the panel kernels of LU and QR share.
//
// A panel is a few columns of any height, cut into blocks of rows that the work-groups take in turn. Step j finishes
// column j - 1 and prepares column j, after which each group posts letters that all groups read. A launch runs the
// steps from `first_step` to `last_step`: all of them if the groups can wait for each other, and otherwise one.

#include "control.cl"
#include "matrix.cl"

#define STEPS const long first_step, const long last_step, const long first_stamp, CONTROL
#define PASS_STEPS first_step, last_step, first_stamp, PASS_CONTROL

// If each group has one block, that stays in registers from the first step of a launch to the last.
INLINE bool blocks_stay(const Layout a, int block_rows) { return a.rows <= (long)get_num_groups(0) * block_rows; }

// A letter is three words and the stamp of its step. It travels whole, so a reader needs no barrier, only to wait for
// the right stamp. Two sets take turns, since a fast group posts its next letters before a slow one has read the last.
typedef uint4 Letter;

INLINE volatile __global Letter* mailbox(STEPS, int step, int place) {
  return (volatile __global Letter*)(control + MAILBOX_WORD) + (place / 32 * 2 + (step & 1)) * 32 + place % 32;
}

INLINE void post(STEPS, int step, int place, uint3 words) {
  const Letter letter = (Letter)(words, (uint)(first_stamp + step));
#if INLINE_PTX
  // As one 128-bit word: the parts of a vector may travel apart.
  asm volatile("{ .reg .b128 whole; mov.b128 whole, {%1, %2}; st.relaxed.gpu.global.b128 [%0], whole; }"
               :
               : "l"(mailbox(PASS_STEPS, step, place)), "l"(as_ulong(letter.xy)), "l"(as_ulong(letter.zw)));
#else
  *mailbox(PASS_STEPS, step, place) = letter;
#endif
}

// The letter that is there now. Peeking at several before waiting for any keeps their reads in flight together.
INLINE Letter peek(STEPS, int step, int place) {
#if INLINE_PTX
  ulong low, high;
  asm volatile("{ .reg .b128 whole; ld.relaxed.gpu.global.b128 whole, [%2]; mov.b128 {%0, %1}, whole; }"
               : "=l"(low), "=l"(high)
               : "l"(mailbox(PASS_STEPS, step, place)));
  return (Letter)(as_uint2(low), as_uint2(high));
#else
  return *mailbox(PASS_STEPS, step, place);
#endif
}

INLINE bool is_stale(STEPS, int step, Letter letter) { return INLINE_PTX && letter.w != (uint)(first_stamp + step); }

// Reads the letters at place, place + stride, ... below `end`, up to BUNDLE of them. The others come out as `none`.
#define BUNDLE 4
INLINE void receive(STEPS, int step, int place, int stride, int end, uint3 none, Letter letters[BUNDLE]) {
  for (uint polls = 1;; ++polls) {
    bool stale = false;
    UNROLL for (int k = 0; k < BUNDLE; ++k) {
      letters[k] = (Letter)(none, (uint)(first_stamp + step));
      if (place + k * stride < end) letters[k] = peek(PASS_STEPS, step, place + k * stride);
    }
    UNROLL for (int k = 0; k < BUNDLE; ++k) stale |= is_stale(PASS_STEPS, step, letters[k]);
    if (!stale || waited_in_vain(PASS_CONTROL, polls)) return;
  }
}

// Between a group's posting and its own reading. A stamp is all that the PTX form needs.
INLINE void end_step(void) {
#if !INLINE_PTX
  barrier(CLK_GLOBAL_MEM_FENCE);
#endif
}

#if IS_DOUBLE
INLINE uint2 words_of(Real x) { return as_uint2(x); }
INLINE Real real_in(Letter letter) { return as_double(letter.xy); }
#else
INLINE uint2 words_of(Real x) { return (uint2)(as_uint(x), 0); }
INLINE Real real_in(Letter letter) { return as_float(letter.x); }
#endif
