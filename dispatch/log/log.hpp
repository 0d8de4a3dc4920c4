// HOIST_LOG: a line for each call, and a summary at the end.
#pragma once

#include <span>
#include <string_view>

#include "dispatch/call.hpp"
#include "dispatch/log/summary.hpp"

namespace hoist::dispatch {

struct NamedSize {
  const char* name;
  Index value;
};

struct LogEntry {
  bool cblas;
  std::span<const NamedSize> sizes;
  double seconds;
};

void log_call(const Call& call, const LogEntry& entry);
// With `open_calls`, those in progress count as far as they have come.
Summary summary_so_far(bool open_calls);
// From now on the process ends with a summary, if the settings ask for one. Cheap after the first time.
void expect_summary();
void log_device(std::string_view name, std::string_view kernels);

}  // namespace hoist::dispatch
