// The devices as a program started from this shell would find them, and what is stored about the one that it would use.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dispatch/cache/store.hpp"
#include "dispatch/startup/helper_process.hpp"

namespace hoist::cli {

struct Threshold {
  std::string routine;
  std::optional<Index> size;  // none if the CPU is always faster
};

// A family of routines in one precision that has been examined.
struct FamilyReport {
  dispatch::TypedFamily family;
  dispatch::SelfTestResult self_test;
  std::vector<Threshold> thresholds;  // empty until it has been timed
  bool is_measured = false;           // if the machine was too busy, they follow from its speeds alone
  double bus_bytes = 0;
};

// OpenCL only ever runs in hoist-helper, so the command finds what a program would, and survives a driver that crashes.
struct Machine {
  using Task = dispatch::Request::Task;
  using Families = std::vector<dispatch::TypedFamily>;

  // Lists the devices afresh.
  Machine();

  dispatch::HelperProcess start_helper(Task task, const Families& families, const gpu::Tuning& tuning = {}) const;
  dispatch::SelfTestResult ask_helper(Task task, dispatch::TypedFamily family = {},
                                      const gpu::Tuning& tuning = {}) const;
  // Tests and measures families unless that is stored. Throws if it cannot be done or stored.
  void examine(const Families& families) const;
  std::optional<FamilyReport> report(dispatch::TypedFamily family) const;
  // Why no call waits for the device, if it has missed a deadline.
  dispatch::Failure stall() const;

  dispatch::Request request;
  dispatch::DeviceList list;
  std::optional<dispatch::Store> store;  // of the chosen device
};

std::string describe(const gpu::Tuning& tuning);
// "dgemm 400, dsymm 450, dsyrk never", in lines that fit a terminal.
std::string describe(const std::vector<Threshold>& thresholds);

}  // namespace hoist::cli
