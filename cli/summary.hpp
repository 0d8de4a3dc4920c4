// Adds up the lines that HOIST_LOG=json writes, one for each process of a program.
#pragma once

#include "dispatch/summary.hpp"

namespace hoist::cli {

dispatch::Summary read_summary(const std::string& log_path);
std::string describe(const dispatch::Summary& summary);

}  // namespace hoist::cli
