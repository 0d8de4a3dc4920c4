#include "cli/summary.hpp"

#include <unistd.h>

#include <fstream>

#include "dispatch/json.hpp"

namespace hoist::cli {

dispatch::Summary read_summary(const std::string& path, bool may_be_ending) {
  for (int tries = may_be_ending ? 50 : 1;; usleep(10'000)) {
    dispatch::Summary summary;
    int expected = 0;
    std::ifstream log(path);
    for (std::string line; std::getline(log, line);) {
      expected += line.empty() ? 1 : -1;
      if (const auto of_process = dispatch::decode<dispatch::Summary>(line)) summary.add(*of_process);
    }
    if (expected <= 0 || --tries == 0) return summary;
  }
}

std::string describe(const dispatch::Summary& summary) {
  if (summary.routines.empty()) {
    return "hoist: the program never reached Hoist. It may call no BLAS or LAPACK, or have its BLAS linked "
           "statically,\n"
           "or have ended without running its exit handlers (`--log calls` does not need them).\n";
  }
  std::string text;
  for (const std::string& device : summary.devices) text += "hoist: on " + device + "\n";
  return text + "hoist: " + summary.text("");
}

}  // namespace hoist::cli
