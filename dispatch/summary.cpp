#include "dispatch/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hoist::dispatch {

RoutineTotals& Summary::totals_of(std::string_view routine) {
  const auto place = std::ranges::lower_bound(routines, routine, std::less(), &RoutineTotals::routine);
  return place != routines.end() && place->routine == routine ? *place
                                                              : *routines.insert(place, {std::string(routine)});
}

void Summary::add(const Summary& other) {
  devices.insert(other.devices.begin(), other.devices.end());
  for (const RoutineTotals& row : other.routines) {
    RoutineTotals& totals = totals_of(row.routine);
    totals.device_calls += row.device_calls;
    totals.device_seconds += row.device_seconds;
    totals.cpu_calls += row.cpu_calls;
    totals.cpu_seconds += row.cpu_seconds;
    totals.saved_seconds += row.saved_seconds;
    for (const auto& [reason, count] : row.large_on_cpu) totals.large_on_cpu[reason] += count;
  }
}

std::string Summary::table(std::string_view prefix) const {
  std::string text = fmt::format(
      "{}routine   device calls   seconds  cpu calls   seconds  est. saved  large calls on the cpu\n", prefix);
  for (const RoutineTotals& row : routines) {
    text += fmt::format("{}{:<8}{:>14}{:>10.3f}{:>11}{:>10.3f}{:>12.3f}", prefix, row.routine, row.device_calls,
                        row.device_seconds, row.cpu_calls, row.cpu_seconds, row.saved_seconds);
    for (const auto& [reason, count] : row.large_on_cpu) text += fmt::format("  {} {}", count, reason);
    text += '\n';
  }
  return text;
}

}  // namespace hoist::dispatch
