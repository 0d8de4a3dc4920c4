// HOIST_LOG: a line for each call, or a table at exit.
#pragma once

#include <chrono>
#include <span>
#include <string_view>

#include "dispatch/call.hpp"

namespace hoist::dispatch {

struct NamedSize {
  const char* name;
  Index value;
};

struct LogEntry {
  bool cblas;
  std::span<const NamedSize> sizes;
  std::chrono::nanoseconds time;
};

void log_call(const Call& call, const LogEntry& entry);
void log_device(std::string_view name, std::string_view kernels);

}  // namespace hoist::dispatch
