// Aborting a job, and the barrier across work-groups. gpu/runtime/control.hpp is the other side.

#include "scalar.cl"

#define CONTROL volatile __global uint *control, const uint launch_number
#define PASS_CONTROL control, launch_number

enum { ABORT_WORD = 0, BARRIER_WORD = 32, MAILBOX_WORD = 64 };  // in different cache lines

// Leaves this launch's work, and all later work of the job, to the CPU. A launch that may not abort has the number 0.
INLINE void abort_job(CONTROL) {
  if (launch_number != 0) atomic_min(control + ABORT_WORD, launch_number);
}

// Whether to stop waiting for another group after this many polls. A wait of over a second aborts the job, and from
// then on every wait is short.
INLINE bool has_timed_out(CONTROL, uint polls) {
  if (polls % 64 != 0 || (polls < 1 << 22 && control[ABORT_WORD] != 0)) return false;
  control[ABORT_WORD] = 0;
  return true;
}

// Waits until every work-group of the launch has come here; what they wrote before is then visible.
// OpenCL does not promise that groups run at the same time, so the host launches more than one
// only where they do (Stream::concurrent_groups).
INLINE void grid_barrier(CONTROL) {
  barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
#if GROUPS_CAN_WAIT
  if (get_num_groups(0) == 1) return;
  if (item_id() == 0) {
    // The groups' shares add up to 2^31, so the top bit flips at the last arrival and the rest is zero again.
    const uint share = get_group_id(0) == 0 ? 0x80000000u - ((uint)get_num_groups(0) - 1) : 1;
    uint before;
    asm volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(control + BARRIER_WORD), "r"(share)
                 : "memory");
    uint now = before + share;
    for (uint polls = 1; ((now ^ before) & 0x80000000u) == 0; ++polls) {
      asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(now) : "l"(control + BARRIER_WORD) : "memory");
      if (has_timed_out(PASS_CONTROL, polls)) break;
    }
  }
  barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
#endif
}
