#include "cli/device/machine.hpp"

#include <fmt/core.h>

#include <cmath>

#include "cli/system/paths.hpp"
#include "cli/system/progress.hpp"
#include "dispatch/routing/cost_model.hpp"
#include "dispatch/startup/process.hpp"

namespace hoist::cli {
namespace {

dispatch::SelfTestResult answer_of(dispatch::HelperProcess helper) {
  helper.wait(INFINITY, true);
  return helper.answer();
}

}  // namespace

Machine::Machine() : request(dispatch::current_request(fallback::Library::openblas(false))) {
  request.ends_with_client = true;
  show_progress(0, "listing the devices");
  const dispatch::Failure failure = ask_helper(Task::list_devices).failure;
  list = dispatch::stored_device_list(request).value_or(dispatch::DeviceList{failure});
  if (const auto device = list.one_for(request); device && request.device != "none") {
    store.emplace(*device, request);
  }
}

dispatch::HelperProcess Machine::start_helper(Task task, const Families& families, const gpu::Tuning& tuning) const {
  dispatch::Request asked = request;
  asked.task = task;
  asked.family = families.front();
  asked.families = families;
  asked.tuning = tuning;
  return {library_path(""), asked, dispatch::environment()};
}

dispatch::SelfTestResult Machine::ask_helper(Task task, dispatch::TypedFamily family, const gpu::Tuning& tuning) const {
  return answer_of(start_helper(task, {family}, tuning));
}

// The precisions are compiled side by side, unless the device takes one process at a time. Timings need the machine to
// themselves.
void Machine::examine(const Families& families) const {
  show_progress(0.1, "compiling and testing the kernels");
  std::vector<std::pair<Families, dispatch::HelperProcess>> helpers;
  for (const Precision precision : all_precisions) {
    Families own = families;
    std::erase_if(own, [&](dispatch::TypedFamily family) { return family.precision != precision; });
    if (!own.empty()) helpers.emplace_back(own, start_helper(Task::prepare_all, own));
  }
  for (auto& [own, helper] : helpers) answer_of(helper);
  const auto require = [](const dispatch::SelfTestResult& answer) {
    if (answer.failure) throw std::runtime_error(answer.failure.cause);
  };
  for (const auto& [own, helper] : helpers) {
    if (helper.answer().failure) require(answer_of(start_helper(Task::prepare_all, own)));
  }
  show_progress(0.5, "timing the routines");
  require(answer_of(start_helper(Task::measure, families)));
}

dispatch::Failure Machine::stall() const {
  const dispatch::Failure in_helper = store->stall(dispatch::Stall::in_helper);
  return in_helper ? in_helper : store->stall(dispatch::Stall::in_program);
}

std::optional<FamilyReport> Machine::report(dispatch::TypedFamily family) const {
  const auto self_test = store ? store->self_test(family) : std::nullopt;
  if (!self_test) return std::nullopt;
  FamilyReport found{family, *self_test};
  if (self_test->failure) return found;
  const dispatch::Timings timings = best_timings(store->timings(family, request.cpu), self_test->speeds, request);
  found.bus_bytes = timings.bus_bytes;
  found.is_measured = timings.is_measured;
  for (const dispatch::RoutineTimings& timed : timings.routines) {
    found.thresholds.push_back({timed.routine, dispatch::threshold(timings, timed.routine)});
  }
  return found;
}

std::string describe(const gpu::Tuning& tuning) {
  const std::string gemm = tuning.gemm != gpu::GemmForm::portable
                               ? fmt::format("{} in {} KiB", name_of(tuning, {}), tuning.local_bytes >> 10)
                               : fmt::format("portable, item {}, depth {}", tuning.gemm_item, tuning.gemm_depth);
  return fmt::format("{}{}, group {}, columns {}", gemm, tuning.emulates ? ", int8" : "", tuning.group_size,
                     tuning.vector_columns);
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
