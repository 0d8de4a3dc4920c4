// Waiting by polling. Blocking calls into a driver cannot be interrupted, and waking a thread takes longer than a
// small transfer does.
#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/clock.hpp"

namespace hoist::gpu {

class Backoff {
 public:
  // True once nothing has happened for so long that a wake-up's delay no longer matters.
  bool tired(std::chrono::microseconds patience = std::chrono::milliseconds(2)) const {
    return watch_.elapsed() > patience;
  }
  // How long to sleep then. A small share of the wait so far adds little to it, and a long wait has few wake-ups.
  std::chrono::nanoseconds nap() const {
    return std::min<std::chrono::nanoseconds>(watch_.elapsed() / 48, std::chrono::milliseconds(10));
  }

  void pause() const { tired() ? std::this_thread::sleep_for(nap()) : std::this_thread::yield(); }
  void reset() { watch_ = {}; }

 private:
  Stopwatch watch_;
};

}  // namespace hoist::gpu
