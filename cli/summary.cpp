#include "cli/summary.hpp"

#include <fmt/core.h>

#include <fstream>
#include <sstream>

#include "cli/call_log.hpp"

namespace hoist::cli {
namespace {

void add_row(Summary& summary, const std::string& line) {
  std::istringstream fields(line);
  std::string prefix;
  std::string routine;
  RoutineTotals row;
  fields >> prefix >> routine >> row.device_calls >> row.device_seconds >> row.cpu_calls >> row.cpu_seconds >>
      row.saved_seconds;
  if (!fields) return;
  RoutineTotals& totals = summary.routines[routine];
  totals.device_calls += row.device_calls;
  totals.device_seconds += row.device_seconds;
  totals.cpu_calls += row.cpu_calls;
  totals.cpu_seconds += row.cpu_seconds;
  totals.saved_seconds += row.saved_seconds;
  std::int64_t count = 0;
  for (std::string reason; std::getline(fields >> std::ws, reason, '=') >> count;) totals.large_on_cpu[reason] += count;
}

std::string explain(const std::string& reason) {
  static const std::map<std::string, std::string> explanations{
      {"slower", "the CPU was estimated to be faster, as it is for thin shapes"},
      {"no-device", "there was no device to use; `hoist doctor` says why"},
      {"starting", "there had not yet been enough work to pay for starting the device"},
      {"precision", "the device cannot compute this precision exactly"},
      {"memory", "the device had too little free memory"},
      {"non-finite", "an operand held Inf or NaN"},
      {"no-convergence", "the iteration on the device did not converge"},
      {"failed", "the device failed; `hoist doctor` says more"}};
  const auto found = explanations.find(reason);
  return found == explanations.end() ? "" : fmt::format("{}: {}\n", reason, found->second);
}

}  // namespace

Summary read_summary(const std::string& log_path) {
  Summary summary;
  std::ifstream log(log_path);
  for (std::string line; std::getline(log, line);) {
    if (const std::string device = log_field(line, "device"); !device.empty()) summary.devices.insert(device);
    add_row(summary, line);
  }
  return summary;
}

std::string describe(const Summary& summary) {
  if (summary.routines.empty()) {
    return "hoist: the program never reached Hoist with a routine that has a GPU form. It may call none, or have its "
           "BLAS\n"
           "linked statically, or have ended without running its exit handlers (`--log calls` does not need them).\n";
  }
  constexpr auto layout = "{:<8}{:>14}{:>10.3f}{:>11}{:>10.3f}{:>12.3f}{}\n";
  std::string text = summary.devices.empty() ? "hoist: no device was started\n" : "";
  for (const std::string& device : summary.devices) text += "hoist: on " + device + "\n";
  text += "routine   device calls   seconds  cpu calls   seconds  est. saved  large calls on the cpu\n";
  std::set<std::string> all_reasons;
  for (const auto& [routine, totals] : summary.routines) {
    std::string reasons;
    for (const auto& [reason, count] : totals.large_on_cpu) {
      reasons += fmt::format("  {} {}", count, reason);
      all_reasons.insert(reason);
    }
    text += fmt::format(layout, routine, totals.device_calls, totals.device_seconds, totals.cpu_calls,
                        totals.cpu_seconds, totals.saved_seconds, reasons);
  }
  for (const std::string& reason : all_reasons) text += explain(reason);
  return text;
}

}  // namespace hoist::cli
