#pragma once

#include <stdexcept>

#include "base/usage_error.hpp"

namespace hoist::cli {

// The command's exit statuses. The last two are the shell's.
enum Status { success = 0, failure = 1, bad_usage = 2, no_device = 3, cannot_execute = 126, not_found = 127 };

struct NoDevice : std::runtime_error {
  NoDevice() : std::runtime_error("there is no device to use; `hoist doctor` says why") {}
};

}  // namespace hoist::cli
