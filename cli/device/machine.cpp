#include "cli/device/machine.hpp"

#include <fmt/core.h>

#include "cli/helper/examiner.hpp"
#include "cli/system/progress.hpp"
#include "dispatch/cost_model.hpp"

namespace hoist::cli {

Machine::Machine()
    : request(dispatch::current_request(fallback::Library::system("libopenblas.so.0", "libopenblas0", false))) {
  request.timed = true;  // Thresholds are worth knowing even where HOIST_THRESHOLD overrides them.
  show_progress(0, "listing the devices");
  helper::Examiner examiner(request);
  survey = examiner.survey();
  if (request.device != "none") store = examiner.store();
}

void Machine::examine(dispatch::Unit unit) const {
  if (const dispatch::Failure failure = helper::Examiner(request).prepare(unit))
    throw std::runtime_error(failure.cause);
}

std::optional<UnitReport> Machine::report(dispatch::Unit unit) const {
  const auto verdict = store ? store->verdict(unit) : std::nullopt;
  if (!verdict) return std::nullopt;
  UnitReport found{unit, *verdict};
  if (const auto timings = store->timings(unit); timings && !verdict->failure) {
    for (const dispatch::Ladder& ladder : timings->ladders) {
      found.thresholds.push_back({ladder.routine, dispatch::threshold(*timings, ladder.routine)});
    }
  }
  return found;
}

std::string describe(const gpu::Tuning& tuning) {
  const std::string gemm =
      tuning.tensor ? "tensor" : fmt::format("portable, item {}, depth {}", tuning.gemm_item, tuning.gemm_depth);
  return fmt::format("{}, group {}, columns {}", gemm, tuning.group_size, tuning.vector_columns);
}

std::string describe(const std::vector<Threshold>& thresholds) {
  constexpr std::size_t per_line = 6;
  std::string text;
  for (std::size_t i = 0; i < thresholds.size(); ++i) {
    const auto& [routine, size] = thresholds[i];
    const bool ends_line = (i + 1) % per_line == 0 || i + 1 == thresholds.size();
    text += fmt::format("  {:<6} {:>5}{}", routine, size ? std::to_string(*size) : "never", ends_line ? "\n" : "  ");
  }
  return text;
}

}  // namespace hoist::cli
