// The devices as a program started from this shell would find them, and what is stored about the one that it would use.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dispatch/store.hpp"

namespace hoist::cli {

struct Threshold {
  std::string routine;
  std::optional<Index> size;  // none if the CPU is always faster
};

// A family of routines in one precision that has been examined.
struct UnitReport {
  dispatch::Unit unit;
  dispatch::Verdict verdict;
  std::vector<Threshold> thresholds;  // empty until it has been measured
};

// OpenCL only ever runs in child processes, so a driver that crashes or hangs cannot take the command with it.
struct Machine {
  // Lists the devices afresh.
  Machine();

  // Tests and measures a unit unless that is stored. Throws if it cannot be done or stored.
  void examine(dispatch::Unit unit) const;
  std::optional<UnitReport> report(dispatch::Unit unit) const;

  dispatch::Request request;
  dispatch::Survey survey;
  std::optional<dispatch::Store> store;  // of the chosen device
};

std::string describe(const gpu::Tuning& tuning);
// "dgemm 400, dsymm 450, dsyrk never", in lines that fit a terminal.
std::string describe(const std::vector<Threshold>& thresholds);

}  // namespace hoist::cli
