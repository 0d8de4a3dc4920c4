#pragma once

#include <cstdlib>
#include <string_view>

#include "base/spelling.hpp"

namespace hoist {

// Empty if unset. A set-uid program takes no orders from its caller's environment.
inline std::string_view variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? trimmed(value) : "";
}

}  // namespace hoist
