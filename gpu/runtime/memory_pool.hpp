// Device memory. Allocating costs as much as a mid-sized call, so buffers are kept for the next job.
#pragma once

#include <list>

#include "base/precision.hpp"
#include "gpu/runtime/opencl.hpp"

namespace hoist::gpu {

class Stream;

// The buffers that the device holds, in use or not.
class MemoryPool {
 public:
  MemoryPool(cl::Context context, Index largest_allocation)
      : context_(std::move(context)), largest_(largest_allocation) {}

  // Gives all memory back to the driver, between jobs.
  void clear() { shrink_to(0); }

 private:
  friend class JobMemory;

  struct Block {
    cl::Buffer buffer;
    Index bytes;
    bool taken;
    Stream* stream;
  };

  void shrink_to(Index bytes);

  cl::Context context_;
  Index largest_;
  Index held_ = 0;
  std::list<Block> blocks_;  // least recently acquired first
};

// One job's share of the pool.
class JobMemory {
 public:
  JobMemory(MemoryPool& pool, Index budget);

  // What an allocation of `bytes` counts against the budget. Few distinct sizes make buffers easy to reuse.
  static Index rounded(Index bytes);

  // A buffer that only `stream` uses, or with nullptr one that any queue may use. Whether this throws OutOfMemory
  // depends on the job alone, not on what is cached, so that a call is always cut into the same pieces.
  cl::Buffer* acquire(Index bytes, Stream* stream);
  // Commands already in the stream may still use the buffer, so until the job ends only that stream gets it again.
  void release(const cl::Buffer* buffer);
  // Gives every buffer back to the pool. The device must be idle.
  void release_all();

  Index budget() const { return budget_; }
  Index largest_allocation() const { return pool_.largest_; }
  Index in_use() const { return in_use_; }
  Index peak() const { return peak_; }

 private:
  MemoryPool& pool_;
  Index budget_;
  Index in_use_ = 0;
  Index peak_ = 0;
};

}  // namespace hoist::gpu
