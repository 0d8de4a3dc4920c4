// What the panel kernels of LU and QR share.
//
// A panel is a few columns of any height, cut into blocks of rows that the work-groups take in turn. Step j finishes
// column j - 1 and prepares column j, after which each group posts a message and all groups read them. A launch runs
// the steps from `first_step` to `last_step`: all of them if the groups can meet in between, and otherwise one.

#include "control.cl"
#include "matrix.cl"

#define STEPS const long first_step, const long last_step

// If each group has one block, that stays in registers from the first step of a launch to the last.
INLINE bool blocks_stay(const Layout a, int block_rows) { return a.rows <= (long)get_num_groups(0) * block_rows; }

// Two sets of messages take turns, since a fast group posts its next before a slow one has read the last.
INLINE long message_index(int step, int group, int length) {
  return ((step & 1) * (long)get_num_groups(0) + group) * length;
}
