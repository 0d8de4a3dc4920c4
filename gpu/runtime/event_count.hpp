// Sleeping until a condition on atomic variables holds. Threads that wake from a condition variable pass through its
// mutex one by one, which takes a dozen of them longer than a small transfer does.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <climits>

namespace hoist::gpu {

class EventCount {
 public:
  // Sleeps unless `ready` holds, until the next notify() or for `limit`. It may also return for no reason.
  template <class Ready>
  void wait(Ready ready, std::chrono::nanoseconds limit = std::chrono::hours(1)) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(limit);
    const timespec time{seconds.count(), (limit - seconds).count()};
    ++sleepers_;
    if (const unsigned seen = count_; !ready()) syscall(SYS_futex, &count_, FUTEX_WAIT_PRIVATE, seen, &time);
    --sleepers_;
  }

  // This follows the change to the condition.
  void notify() {
    if (sleepers_ == 0) return;
    ++count_;
    syscall(SYS_futex, &count_, FUTEX_WAKE_PRIVATE, INT_MAX);
  }

 private:
  std::atomic<unsigned> count_ = 0;
  std::atomic<int> sleepers_ = 0;
};

}  // namespace hoist::gpu
