#pragma once

#include <string>
#include <vector>

#include "cli/runner.hpp"
#include "cli/status.hpp"

namespace hoist::cli {

struct CheckOptions {
  std::vector<std::string> routines{"all"};
  std::string precisions = "sdcz";
  double seconds = 60;
  bool json = false;
};

// What is known of one routine in one precision.
struct Findings {
  std::vector<Case> variants;  // one for each combination of flags
  int cases = 0;
  int device_cases = 0;
  Index largest = 0;
  double residual = 0;  // the worst
  double openblas_residual = 0;
  double seconds = 0;
  bool is_missing = false;
  std::string other_route;  // of a case that did not run on the device
  std::string fault;        // what went wrong first, and where
};

Status check(const CheckOptions& options);

}  // namespace hoist::cli
