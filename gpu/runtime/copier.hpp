// Threads that copy between the caller's memory and pinned memory. One thread moves a sixth of what the bus can.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "gpu/view.hpp"

namespace hoist::gpu {

// Calls `visit(rows, cols)` for blocks of about `bytes` that cover a column-major view, in the order of memory.
template <class Visit>
void for_each_block(const HostView& view, Index bytes, Visit visit) {
  const Index entries = bytes / size_of(view.precision);
  const Index height = ceil_div(view.rows, ceil_div(view.rows, entries));
  for_each_range({0, view.cols}, std::max<Index>(entries / view.rows, 1), [&](Range cols) {
    for_each_range({0, view.rows}, height, [&](Range rows) { visit(rows, cols); });
  });
}

class Copier {
 public:
  enum class Direction : std::uint8_t { from_caller, to_caller };

  explicit Copier(int workers);
  ~Copier();

  // Copies the stored entries of a column-major view to or from a dense image of it, in slices that all threads
  // share. `pending` counts the slices that are not done.
  void submit(const HostView& view, std::byte* image, Direction direction, std::atomic<int>& pending);

  // Copies one slice on the calling thread, if one is waiting.
  bool help();
  // Returns when every submitted slice is done.
  void finish();
  // Wakes the workers ahead of need.
  void rouse();

 private:
  struct Slice {
    HostView view;
    std::byte* image;
    Index pitch;
    Direction direction;
    std::atomic<int>* pending;
  };

  void work();

  std::mutex mutex_;
  std::deque<Slice> slices_;
  std::atomic<int> waiting_ = 0;
  std::atomic<int> unfinished_ = 0;

  std::mutex sleep_mutex_;
  std::condition_variable wake_;
  std::uint64_t wake_count_ = 0;
  std::atomic<bool> closing_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace hoist::gpu
