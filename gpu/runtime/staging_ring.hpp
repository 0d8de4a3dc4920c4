// Pinned host memory, which the device reads and writes at the full speed of the bus. Handed out first in, first out.
#pragma once

#include <deque>

#include "gpu/runtime/opencl.hpp"
#include "gpu/view.hpp"

namespace hoist::gpu {

class StagingRing {
 public:
  StagingRing(const cl::Context& context, cl::CommandQueue queue, Index bytes)
      : queue_(std::move(queue)),
        buffer_(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes),
        memory_(
            static_cast<std::byte*>(queue_.enqueueMapBuffer(buffer_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes))),
        capacity_(bytes) {}
  StagingRing(const StagingRing&) = delete;
  StagingRing& operator=(const StagingRing&) = delete;
  ~StagingRing() { clEnqueueUnmapMemObject(queue_(), buffer_(), memory_, 0, nullptr, nullptr); }

  // nullptr while there is no room. Even an empty ring goes on from where it was: the device writes at half speed
  // to memory that is still in a core's cache.
  std::byte* take(Index bytes) {
    const Index size = round_up(std::max<Index>(bytes, 1), alignment);
    const Index lap = std::clamp(3 * size, usual_lap, capacity_);
    const Index begin = next_ % capacity_ + size > lap ? round_up(next_, capacity_) : next_;
    if (!taken_.empty() && begin + size - taken_.front() > capacity_) return nullptr;
    taken_.push_back(begin);
    next_ = begin + size;
    return memory_ + begin % capacity_;
  }

  void free_oldest() { taken_.pop_front(); }
  void clear() { taken_.clear(); }

 private:
  static constexpr Index alignment = 4096;
  // Small pieces go round in no more than this, which a server's shared cache can hold.
  static constexpr Index usual_lap = 32 << 20;

  cl::CommandQueue queue_;
  cl::Buffer buffer_;
  std::byte* memory_;
  Index capacity_;
  Index next_ = 0;  // positions count on past the end
  std::deque<Index> taken_;
};

}  // namespace hoist::gpu
