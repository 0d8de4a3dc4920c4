// HOIST_LOG: a line for each call, or a table at exit.
#pragma once

#include <span>
#include <string_view>

#include "dispatch/call.hpp"

namespace hoist::dispatch {

struct NamedSize {
  const char* name;
  Index value;
};

struct LogEntry {
  const char* routine;  // a literal
  bool cblas;
  std::span<const NamedSize> sizes;
  double seconds;
};

void log_call(const Call& call, const LogEntry& entry);
void log_device(std::string_view name, bool tensor_kernels);

}  // namespace hoist::dispatch
