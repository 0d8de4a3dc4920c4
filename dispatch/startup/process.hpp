// Living in another program's process: its forks, its exit, and the state that it expects to find unchanged.
#pragma once

#include <array>
#include <cfenv>
#include <csignal>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/precision.hpp"

namespace hoist::dispatch {

// False in a forked child, where the driver's threads are gone, and once exit has begun to take the driver apart.
bool may_use_driver();

// While one lives, exit waits, for a few seconds at most.
class DriverInUse {
 public:
  DriverInUse();
  DriverInUse(const DriverInUse&) = delete;
  DriverInUse& operator=(const DriverInUse&) = delete;
  ~DriverInUse();
};

// For a start in the background, which must hold the result. Until that is over, the calling thread does not end, and
// so cannot exit either.
std::shared_ptr<DriverInUse> announce_start();

// Exit handlers run last first, so this must follow whatever may have made the driver register one.
void precede_drivers_exit_handlers();
// For a driver that hangs.
void stop_holding_up_exit();

// Keeps errno and the floating-point environment of the calling thread, and holds off its traps and its cancellation.
class CallersState {
 public:
  CallersState();
  CallersState(const CallersState&) = delete;
  CallersState& operator=(const CallersState&) = delete;
  ~CallersState();

 private:
  int errno_;
  int cancellation_ = 0;
  std::fenv_t floating_point_{};
};

// Takes back what drivers do to signal handlers and the environment as they start, and leaves what the application
// does meanwhile. It knows a driver's handler by the file that it lies in.
class DriverSideEffects {
 public:
  DriverSideEffects(const std::vector<std::string>& driver_files, const std::vector<std::string>& driver_variables);
  DriverSideEffects(const DriverSideEffects&) = delete;
  DriverSideEffects& operator=(const DriverSideEffects&) = delete;
  ~DriverSideEffects();

  // Call it often: a handler that the application installs is lost if a driver replaces it before the next call.
  void restore_handlers();

 private:
  const std::vector<std::string>& driver_files_;
  std::vector<struct sigaction> handlers_;
  std::vector<std::pair<std::string, std::optional<std::string>>> variables_;
};

// The bytes that the process has mapped, and those that ulimit -v and -d leave it, which is infinite without them.
double used_address_space();
double free_address_space();

// The entries NAME=value.
std::vector<std::string> environment();

// The cores that this process may use, and no more than its share among the MPI ranks of the machine.
Index own_cores();

}  // namespace hoist::dispatch
