// The thread that talks to the driver. The application's threads never do, so a driver that hangs holds none of them,
// and their signal masks and floating-point traps never reach it.
#pragma once

#include <chrono>
#include <csignal>
#include <functional>
#include <memory>

#include "fallback/thread_pools.hpp"
#include "gpu/runtime/copier.hpp"

namespace hoist::gpu {

// While it lives, this thread takes no signals but its own faults. A thread that it starts inherits that.
class SignalsBlocked {
 public:
  SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

// Starts a thread that nobody joins, with no signals and the default floating-point environment.
void in_background(std::function<void()> body);

// Whether the calling thread is one of those.
bool is_background_thread();

class DeviceThread {
 public:
  // `when_idle` runs once each time that no task has come for `idle_time`. The thread lasts as long as the process.
  DeviceThread(std::function<void()> when_idle, std::chrono::duration<double> idle_time);

  // Hands over a task, which must own everything that it uses. One task at a time.
  void start(std::function<void()> task);
  // The same, after which threads that would otherwise spin copy for the task. They are given back when it has ended,
  // or after half a second, since it or another thread may be waiting for them.
  void start(std::function<void()> task, fallback::ThreadPools::Spinners& spinners, Copier& copier);
  // False if the task has not ended within `limit`, not counting the time for which the process was stopped. Throws
  // what the task threw. `meanwhile` runs every millisecond.
  bool wait(std::chrono::duration<double> limit, const std::function<void()>& meanwhile = nullptr);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace hoist::gpu
