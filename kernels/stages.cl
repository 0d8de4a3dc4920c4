// A ring of slabs in local memory for the tensor-core inner products, and how those read it. From Hopper on, one
// work-item has the bulk copy engine fill it. On Ampere, all of them copy 16 bytes at a time.
// The includer defines MOST_STAGES, LEFT_BYTES and RIGHT_BYTES. A turn counts the slabs that have gone through the
// ring.

#define FITTING_STAGES ((LOCAL_BYTES - 256) / (LEFT_BYTES + RIGHT_BYTES))
#define STAGES (FITTING_STAGES < MOST_STAGES ? FITTING_STAGES : MOST_STAGES)
// Slabs in flight. Two stages left over let warps drift apart, so one computes while another reads.
#define AHEAD (STAGES > 3 ? STAGES - 2 : STAGES - 1)
#define COPIERS (PTX >= 9 ? 1 : GROUP)

typedef struct {
  uchar left[STAGES][LEFT_BYTES], right[STAGES][RIGHT_BYTES];
  ulong filled[STAGES], drained[STAGES];  // mbarrier objects
} Stages;

INLINE int lane_id(void) { return item_id() & 31; }
INLINE uint local_address(const __local void* pointer) { return (uint)(size_t)pointer; }
INLINE void sync_warp(void) { asm volatile("bar.warp.sync 0xffffffff;" ::: "memory"); }

#if PTX >= 9
#define POLL "try_wait"  // which sleeps
#else
#define POLL "test_wait"
#endif

INLINE void wait_for_phase(const __local ulong* mbarrier, uint phase) {
  uint passed;
  do {
    asm volatile("{ .reg .pred p; mbarrier." POLL ".parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                 : "=r"(passed)
                 : "r"(local_address(mbarrier)), "r"(phase & 1)
                 : "memory");
  } while (!passed);
}

INLINE void start_mbarrier(__local ulong* mbarrier, uint arrivals) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(local_address(mbarrier)), "r"(arrivals) : "memory");
}

INLINE void start_stages(__local Stages* stages) {
  if (item_id() < STAGES) {
    start_mbarrier(&stages->filled[item_id()], COPIERS);
    start_mbarrier(&stages->drained[item_id()], GROUP / 32);
#if PTX >= 9
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
  }
  sync_local();
}

INLINE void start_copy(__local uchar* to, const __global uchar* from, const uint bytes, uint mbarrier) {
#if PTX >= 9
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
               :
               : "r"(local_address(to)), "l"(from), "r"(bytes), "r"(mbarrier)
               : "memory");
#else
  UNROLL for (int at = 0; at < bytes; at += 16 * GROUP) {
    if (at + 16 * GROUP > bytes && at + 16 * item_id() >= bytes) break;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                 :
                 : "r"(local_address(to) + 16 * item_id() + at), "l"(from + 16 * item_id() + at)
                 : "memory");
  }
#endif
}

// Asks for slabs [begin, end) of a run whose first slab has the turn `first_turn`.
INLINE void request_slabs(__local Stages* stages, uint first_turn, const __global uchar* left,
                          const __global uchar* right, int begin, int end) {
  if (item_id() >= COPIERS) return;
  ROLLED for (int slab = begin; slab < end; ++slab) {
    const uint turn = first_turn + slab, stage = turn % STAGES;
    const uint filled = local_address(&stages->filled[stage]);
    wait_for_phase(&stages->drained[stage], turn / STAGES + 1);  // a new mbarrier counts as having passed phase -1
#if PTX >= 9
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(filled), "n"(LEFT_BYTES + RIGHT_BYTES)
                 : "memory");
#endif
    start_copy(stages->left[stage], left + (long)slab * LEFT_BYTES, LEFT_BYTES, filled);
    start_copy(stages->right[stage], right + (long)slab * RIGHT_BYTES, RIGHT_BYTES, filled);
#if PTX < 9
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(filled) : "memory");
#endif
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
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(local_address(&stages->drained[stage])) : "memory");
  }
}

// For mma.sync: four matrices of 8 rows by 16 bytes. Each lane names one row.
INLINE void load_fragments(const __local uchar* row, uint four[4]) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(four[0]), "=r"(four[1]), "=r"(four[2]), "=r"(four[3])
               : "r"(local_address(row))
               : "memory");
}

// For wgmma, which reads such matrices itself. The steps from one to the next are in bytes.
INLINE ulong descriptor_of(const __local uchar* first, ulong step_in_k, ulong step_in_rows) {
  return (local_address(first) & 0x3ffff) >> 4 | step_in_k / 16 << 16 | step_in_rows / 16 << 32;
}

// The driver compiles for plain sm_90, which lacks it.
INLINE void allow_wgmma(void) { asm volatile(".target sm_90a"); }
