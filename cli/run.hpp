#pragma once

#include <string>
#include <vector>

namespace hoist::cli {

struct RunOptions {
  std::vector<std::string> command;
  bool wide_integers = false;
  bool summary = false;
  bool json = false;
};

// Runs the command with Hoist preloaded, and ends as it does. Without a summary, the command replaces this process.
int run(RunOptions options);

}  // namespace hoist::cli
