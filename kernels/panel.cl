// What the panel kernels of LU and QR share.
//
// A panel is a few columns of any height, cut into blocks of rows that the work-groups take in turn. Step j finishes
// column j - 1 and prepares column j, after which each group posts messages that all groups read. A launch runs the
// steps from `first_step` to `last_step`: all of them if the groups can wait for each other, and otherwise one.

#include "control.cl"
#include "matrix.cl"
#include "message.cl"

#define STEPS const long first_step, const long last_step, const long first_stamp, CONTROL
#define PASS_STEPS first_step, last_step, first_stamp, PASS_CONTROL

// If each group has one block, that stays in registers from the first step of a launch to the last.
INLINE bool blocks_stay(const Layout a, int block_rows) { return a.rows <= (long)get_num_groups(0) * block_rows; }

// A message bears the stamp of its step. Two sets take turns, since a fast group posts its next messages before a slow
// one has read the last.
INLINE volatile __global Message* mailbox(STEPS, int step, int place) {
  return (volatile __global Message*)(control + MAILBOX_WORD) + (place / 32 * 2 + (step & 1)) * 32 + place % 32;
}

INLINE void post(STEPS, int step, int place, uint3 words) {
  post_at(mailbox(PASS_STEPS, step, place), (Message)(words, (uint)(first_stamp + step)));
}

INLINE Message peek(STEPS, int step, int place) { return peek_at(mailbox(PASS_STEPS, step, place)); }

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
