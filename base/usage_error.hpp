#pragma once

#include <stdexcept>

namespace hoist {

// Something is wrong with what the user typed.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace hoist
