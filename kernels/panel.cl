// What the panel kernels of LU and QR share.
//
// A panel is a few columns of any height, cut into blocks of rows that the work-groups take in turn. Step j finishes
// column j - 1 and prepares column j, after which each group posts messages that all groups read. A launch runs the
// steps from `first_step` to `last_step`: all of them if the groups can wait for each other, and otherwise one.

#include "control.cl"
#include "matrix.cl"

#define STEPS const long first_step, const long last_step, const long first_stamp, CONTROL
#define PASS_STEPS first_step, last_step, first_stamp, PASS_CONTROL

// If each group has one block, that stays in registers from the first step of a launch to the last.
INLINE bool blocks_stay(const Layout a, int block_rows) { return a.rows <= (long)get_num_groups(0) * block_rows; }

// A message is three words and the stamp of its step. It travels whole, so a reader needs no barrier, only to wait for
// the right stamp. Two sets take turns, since a fast group posts its next messages before a slow one has read the last.
typedef uint4 Message;

INLINE volatile __global Message* mailbox(STEPS, int step, int place) {
  return (volatile __global Message*)(control + MAILBOX_WORD) + (place / 32 * 2 + (step & 1)) * 32 + place % 32;
}

INLINE void post(STEPS, int step, int place, uint3 words) {
  const Message message = (Message)(words, (uint)(first_stamp + step));
#if WHOLE_MESSAGES
  // As one 128-bit word: the parts of a vector may travel apart.
  asm volatile("{ .reg .b128 whole; mov.b128 whole, {%1, %2}; st.relaxed.gpu.global.b128 [%0], whole; }"
               :
               : "l"(mailbox(PASS_STEPS, step, place)), "l"(as_ulong(message.xy)), "l"(as_ulong(message.zw)));
#else
  *mailbox(PASS_STEPS, step, place) = message;
#endif
}

// The message that is there now. Peeking at several before waiting for any keeps their reads in flight together.
INLINE Message peek(STEPS, int step, int place) {
#if WHOLE_MESSAGES
  ulong low, high;
  asm volatile("{ .reg .b128 whole; ld.relaxed.gpu.global.b128 whole, [%2]; mov.b128 {%0, %1}, whole; }"
               : "=l"(low), "=l"(high)
               : "l"(mailbox(PASS_STEPS, step, place)));
  return (Message)(as_uint2(low), as_uint2(high));
#else
  return *mailbox(PASS_STEPS, step, place);
#endif
}

INLINE bool is_stale(STEPS, int step, Message message) {
  return WHOLE_MESSAGES && message.w != (uint)(first_stamp + step);
}

// Reads the messages at place, place + stride, ... below `end`, up to BUNDLE of them. The others come out as `none`.
#define BUNDLE 4
INLINE void receive(STEPS, int step, int place, int stride, int end, uint3 none, Message messages[BUNDLE]) {
  for (uint polls = 1;; ++polls) {
    bool stale = false;
    UNROLL for (int k = 0; k < BUNDLE; ++k) {
      messages[k] = (Message)(none, (uint)(first_stamp + step));
      if (place + k * stride < end) messages[k] = peek(PASS_STEPS, step, place + k * stride);
    }
    UNROLL for (int k = 0; k < BUNDLE; ++k) stale |= is_stale(PASS_STEPS, step, messages[k]);
    if (!stale || has_timed_out(PASS_CONTROL, polls)) return;
  }
}

// Between a group's posting and its own reading. A stamp is all that the PTX form needs.
INLINE void end_step(void) {
#if !WHOLE_MESSAGES
  barrier(CLK_GLOBAL_MEM_FENCE);
#endif
}

#if IS_DOUBLE
INLINE uint2 words_of(Real x) { return as_uint2(x); }
INLINE Real real_in(Message message) { return as_double(message.xy); }
#else
INLINE uint2 words_of(Real x) { return (uint2)(as_uint(x), 0); }
INLINE Real real_in(Message message) { return as_float(message.x); }
#endif
