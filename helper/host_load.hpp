#pragma once

#include <optional>

#include "base/clock.hpp"

namespace hoist::helper {

// The use of this process's cores by all processes, from now on.
class HostLoad {
 public:
  HostLoad();

  // Whether other work has left so many cores free, given the time that our own has had on them. Nothing if the kernel
  // does not tell.
  std::optional<bool> has_left(int cores, double own_seconds = 0) const;
  // Whether they have been idle for a third of one core's time, or the kernel does not tell.
  bool has_slack() const;

 private:
  Stopwatch watch_;
  double idle_seconds_;
};

}  // namespace hoist::helper
