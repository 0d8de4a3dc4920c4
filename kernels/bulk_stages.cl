// A ring of slabs in local memory, filled by Hopper's bulk copy engine, for the tensor-core inner products.
// The includer defines STAGES, LEFT_BYTES and RIGHT_BYTES. A turn counts the slabs that have gone through the ring.

// Slabs in flight. The two stages left over let warps drift apart, so one computes while another reads.
#define AHEAD (STAGES - 2)

typedef struct {
  uchar left[STAGES][LEFT_BYTES], right[STAGES][RIGHT_BYTES];
  ulong filled[STAGES], drained[STAGES];  // mbarrier objects
} Stages;

INLINE int lane_id(void) { return item_id() & 31; }
INLINE uint local_address(const __local void* pointer) { return (uint)(size_t)pointer; }
INLINE void sync_warp(void) { asm volatile("bar.warp.sync 0xffffffff;" ::: "memory"); }

INLINE void wait_for_phase(const __local ulong* mbarrier, uint phase) {
  uint passed;
  do {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                 : "=r"(passed)
                 : "r"(local_address(mbarrier)), "r"(phase & 1)
                 : "memory");
  } while (!passed);
}

INLINE void start_stages(__local Stages* stages) {
  if (item_id() < STAGES) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(local_address(&stages->filled[item_id()])) : "memory");
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;"
                 :
                 : "r"(local_address(&stages->drained[item_id()])), "n"(GROUP / 32)
                 : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }
  sync_local();
}

INLINE void copy_bulk(__local uchar* to, const __global uchar* from, uint bytes, uint mbarrier) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
               :
               : "r"(local_address(to)), "l"(from), "r"(bytes), "r"(mbarrier)
               : "memory");
}

// Asks for slabs [begin, end) of a run whose first slab has the turn `first_turn`.
INLINE void request_slabs(__local Stages* stages, uint first_turn, const __global uchar* left,
                          const __global uchar* right, int begin, int end) {
  if (item_id() != 0) return;
  ROLLED for (int slab = begin; slab < end; ++slab) {
    const uint turn = first_turn + slab, stage = turn % STAGES;
    const uint filled = local_address(&stages->filled[stage]);
    wait_for_phase(&stages->drained[stage], turn / STAGES + 1);  // a new mbarrier counts as having passed phase -1
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(filled), "n"(LEFT_BYTES + RIGHT_BYTES)
                 : "memory");
    copy_bulk(stages->left[stage], left + (long)slab * LEFT_BYTES, LEFT_BYTES, filled);
    copy_bulk(stages->right[stage], right + (long)slab * RIGHT_BYTES, RIGHT_BYTES, filled);
  }
}

// Waits for a turn's slab and gives its stage.
INLINE uint acquire_stage(__local Stages* stages, uint turn) {
  wait_for_phase(&stages->filled[turn % STAGES], turn / STAGES);
  sync_warp();
  return turn % STAGES;
}

INLINE void release_stage(__local Stages* stages, uint stage) {
  sync_warp();
  if (lane_id() == 0) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(local_address(&stages->drained[stage])) : "memory");
  }
}
