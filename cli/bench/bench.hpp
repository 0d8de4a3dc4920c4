#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/status.hpp"

namespace hoist::cli {

struct BenchOptions {
  std::vector<std::string> routines;
  std::vector<std::string> sizes{"1024", "2048", "4096"};
  std::vector<std::string> against;
  std::string precisions = "sdcz";
  std::vector<std::int64_t> nvblas_tiles{2048, 4096, 8192, 16384};
  double beta = 0;
  std::int64_t padding = 0;
  int repeat = 0;
  double timeout = 0;
  bool fresh_outputs = false;
  bool default_routing = false;
  bool list = false;
  bool json = false;
  std::string plot;
};

Status bench(const BenchOptions& options);

}  // namespace hoist::cli
