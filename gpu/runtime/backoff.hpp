// Waiting by polling. Blocking calls into a driver cannot be interrupted, and waking a thread takes longer than a
// small transfer does.
#pragma once

#include <chrono>
#include <thread>

namespace hoist::gpu {

class Backoff {
 public:
  // True once nothing has happened for so long that a wake-up's delay no longer matters.
  bool tired() const { return std::chrono::steady_clock::now() - since_ > std::chrono::milliseconds(2); }

  void pause() const {
    if (tired()) {
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    } else {
      std::this_thread::yield();
    }
  }

  void reset() { since_ = std::chrono::steady_clock::now(); }

 private:
  std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
};

}  // namespace hoist::gpu
