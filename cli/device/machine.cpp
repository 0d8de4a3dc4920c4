#include "cli/device/machine.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>

#include "cli/system/paths.hpp"
#include "cli/system/progress.hpp"
#include "dispatch/routing/cost_model.hpp"
#include "dispatch/startup/helper_process.hpp"
#include "dispatch/startup/process.hpp"

namespace hoist::cli {

Machine::Machine() : request(dispatch::current_request(fallback::Library::openblas(false))) {
  request.timed = true;  // Thresholds are worth knowing even where HOIST_THRESHOLD overrides them.
  show_progress(0, "listing the devices");
  const dispatch::Failure failure = ask_helper(Task::list_devices).failure;
  list = dispatch::stored_device_list(request).value_or(dispatch::DeviceList{failure});
  if (const auto device = gpu::choose_device(list.devices, request.device, request.rank);
      device && request.device != "none") {
    store.emplace(*device, request);
  }
}

dispatch::SelfTestResult Machine::ask_helper(Task task, dispatch::TypedFamily family, const gpu::Tuning& tuning) const {
  dispatch::Request asked = request;
  asked.task = task;
  asked.family = family;
  asked.tuning = tuning;
  asked.command = getpid();
  dispatch::HelperProcess helper(library_path(""), asked, dispatch::environment(), true);
  helper.wait(INFINITY, true);
  return helper.answer();
}

void Machine::examine(dispatch::TypedFamily family) const {
  if (const auto stored = store->self_test(family); stored && stored->passed_over) ask_helper(Task::upgrade, family);
  if (const dispatch::Failure failure = ask_helper(Task::prepare, family).failure)
    throw std::runtime_error(failure.cause);
}

dispatch::Failure Machine::stall() const {
  const dispatch::Failure in_helper = store->stall(dispatch::Stall::in_helper);
  return in_helper ? in_helper : store->stall(dispatch::Stall::in_program);
}

std::optional<FamilyReport> Machine::report(dispatch::TypedFamily family) const {
  const auto self_test = store ? store->self_test(family) : std::nullopt;
  if (!self_test) return std::nullopt;
  FamilyReport found{family, *self_test};
  if (const auto timings = store->timings(family, request.cpu); timings && !self_test->failure) {
    for (const dispatch::RoutineTimings& timed : timings->routines) {
      found.thresholds.push_back({timed.routine, dispatch::threshold(*timings, timed.routine)});
    }
  }
  return found;
}

std::string describe(const gpu::Tuning& tuning) {
  const std::string gemm = tuning.gemm != gpu::GemmForm::portable
                               ? std::string(traits_of(tuning.gemm).name)
                               : fmt::format("portable, item {}, depth {}", tuning.gemm_item, tuning.gemm_depth);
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
