#pragma once

#include "cli/device/machine.hpp"
#include "cli/status.hpp"

namespace hoist::cli {

struct TuneOptions {
  std::string precisions = "sdcz";
  double seconds = 300;
  bool reset = false;
  bool json = false;
};

// One step of the search.
struct Attempt {
  Precision precision;
  gpu::Tuning tuning;
  std::string result;  // unless it failed: default, better, no gain, or at the end winner
  dispatch::SelfTestResult self_test;
  std::vector<Threshold> thresholds;  // of the winner
};

Status tune(const TuneOptions& options);

}  // namespace hoist::cli
