// The thread that talks to the driver. The application's threads never do, so a driver that hangs holds none of them,
// and their signal masks and floating-point traps never reach it.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace hoist::gpu {

class DeviceThread {
 public:
  // `when_idle` runs once each time that no task has come for `idle_time`. The thread lasts as long as the process.
  DeviceThread(std::function<void()> when_idle, std::chrono::duration<double> idle_time);

  // Hands over a task, which must own everything that it uses. One task at a time.
  void start(std::function<void()> task);
  // False if the task has not ended within `limit`. Throws what the task threw.
  bool wait(std::chrono::duration<double> limit);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace hoist::gpu
