#pragma once

#include <string>
#include <vector>

namespace hoist::cli {

struct Fault {
  std::string problem;
  std::string fix;
};

// Why OpenCL lists no GPU, judging by the vendors' drivers that are installed.
std::vector<Fault> explain_missing_gpu();

}  // namespace hoist::cli
