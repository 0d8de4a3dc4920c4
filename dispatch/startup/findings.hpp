// What the store says of one family beside one CPU library, and what follows from that.
#pragma once

#include <map>

#include "dispatch/cache/store.hpp"

namespace hoist::dispatch {

struct Findings {
  // Whether hoist-helper might remove the obstacle, and whether a call may wait for that.
  enum class Remedy : std::uint8_t { none, in_background, awaited };

  Reason obstacle = Reason::none;  // Reason::starting for a family that has not been examined
  std::string complaint;           // what to tell the user about it
  Remedy remedy = Remedy::none;
  Cpu cpu;

  // The rest is for a family with no obstacle.
  SelfTestResult self_test;
  std::optional<TypedFamily> upgrade;  // a family whose better kernels are due for another try
  bool retries_start = false;          // the driver hung in an earlier program, so no call waits for it
  Timings timings;
  bool lacks_timings = false;                            // measured ones, which are due
  std::map<std::string, Index, std::less<>> thresholds;  // of the routines that were timed and ever win
};

// `store` is null if the list is missing, has failed or lacks the device.
Findings findings_from(const std::optional<DeviceList>& devices, const Store* store, const Request& request);

// What a stage's findings, read afresh, come to once its helper has ended.
Findings after_examination(Findings findings, const Failure& helpers_failure);

// Whether the process's limits leave room for a driver of this size. The CPU library allocates its buffers late, and
// OpenBLAS spins for ever if it cannot.
bool leaves_address_space(double drivers_bytes, int cpu_threads);
Findings short_of_address_space();

Findings device_failed(const Failure& failure);
Findings family_failed(TypedFamily family, const Failure& failure);

}  // namespace hoist::dispatch
