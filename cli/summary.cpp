#include "cli/summary.hpp"

#include <fmt/core.h>

#include <fstream>

#include "dispatch/json.hpp"

namespace hoist::cli {
namespace {

std::string explain(const std::string& reason) {
  static const std::map<std::string, std::string> explanations{
      {"slower", "the CPU was estimated to be faster, as it is for thin shapes"},
      {"no-device", "there was no device to use; `hoist doctor` says why"},
      {"starting", "there had not yet been enough work to pay for starting the device"},
      {"precision", "the device cannot compute this precision exactly"},
      {"rounding", "the program had set a rounding mode that the device lacks"},
      {"memory", "the device or the process had too little free memory"},
      {"non-finite", "an operand held Inf or NaN"},
      {"graded", "the rows or columns differed so much in size that only the CPU keeps the digits of the small values"},
      {"no-convergence", "the iteration on the device did not converge"},
      {"failed", "the device failed; `hoist doctor` says more"}};
  const auto found = explanations.find(reason);
  return found == explanations.end() ? "" : fmt::format("{}: {}\n", reason, found->second);
}

}  // namespace

dispatch::Summary read_summary(const std::string& log_path) {
  dispatch::Summary summary;
  std::ifstream log(log_path);
  for (std::string line; std::getline(log, line);) {
    if (const auto of_process = dispatch::decode<dispatch::Summary>(line)) summary.add(*of_process);
  }
  return summary;
}

std::string describe(const dispatch::Summary& summary) {
  if (summary.routines.empty()) {
    return "hoist: the program never reached Hoist with a routine that has a GPU form. It may call none, or have its "
           "BLAS\n"
           "linked statically, or have ended without running its exit handlers (`--log calls` does not need them).\n";
  }
  std::string text = summary.devices.empty() ? "hoist: no device was started\n" : "";
  for (const std::string& device : summary.devices) text += "hoist: on " + device + "\n";
  text += summary.table("");
  std::set<std::string> all_reasons;
  for (const dispatch::RoutineTotals& totals : summary.routines) {
    for (const auto& [reason, count] : totals.large_on_cpu) all_reasons.insert(reason);
  }
  for (const std::string& reason : all_reasons) text += explain(reason);
  return text;
}

}  // namespace hoist::cli
