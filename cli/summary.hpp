#pragma once

#include "dispatch/log/summary.hpp"

namespace hoist::cli {

// The sum of those that the processes have written to HOIST_SUMMARY_FILE. With `may_be_ending`, those that have yet to
// write theirs get a moment for it.
dispatch::Summary read_summary(const std::string& path, bool may_be_ending);
std::string describe(const dispatch::Summary& summary);

}  // namespace hoist::cli
