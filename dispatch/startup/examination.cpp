// The part of Startup that decides when the helper examines a family, and whether a call waits for it.
#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "base/warning.hpp"
#include "dispatch/cache/cache.hpp"
#include "dispatch/settings.hpp"
#include "dispatch/startup/startup.hpp"

namespace hoist::dispatch {
namespace {

using Remedy = Findings::Remedy;

// At this sum of the calls' seconds on the CPU, the helper is set to work in the background.
constexpr double background_seconds = 0.1;
// Whoever sets HOIST_THRESHOLD wants the device, faster or not, and waits for the helper from this sum on.
constexpr double threshold_seconds = 0.5;
// NVIDIA's compiler takes up to this long over a family, so a longer call gains by waiting for it.
constexpr double compiling_seconds = 10;

}  // namespace

void Startup::begin_examination(Stage& stage, bool awaited) {
  if (!std::exchange(cache_was_checked_, true) && cache::is_distrusted()) {
    warn(fmt::format("not using the cache {}, since another user can write to it", cache::folder()));
  }
  stage.helper_was_started = true;
  stage.is_fresh = true;
  Request request = stage.request;
  request.idle = !awaited;
  refined_.insert(request.cpu.build);
  examination_.emplace(Examination{stage, {fallback::own_folder(), request, environment_}});
  is_examining_ = true;
}

// The helper may have answered for other families too, such as by finding that there is no device.
void Startup::finish_examination() {
  const Examination ended = *std::exchange(examination_, std::nullopt);
  is_examining_ = false;
  const Failure failure = ended.helper.answer().failure;
  const std::lock_guard lock(reading_);
  for (auto& [key, stage] : stages_) {
    const Findings* before = stage.findings;
    if (before == nullptr || before->remedy == Remedy::none) continue;
    Findings now = read_findings(stage.request);
    if (&stage == &ended.stage) now = after_examination(std::move(now), failure);
    publish(stage, std::move(now));
  }
  has_met_trouble_ |= ended.stage.findings.load()->obstacle == Reason::failed;
}

// A helper that does no work, as when it is suspended, is soon given up. Whoever is eager also waits out a busy
// machine.
bool Startup::await_examination(const Call& call) {
  double limit = call.cpu_estimate >= compiling_seconds ? call.cpu_estimate : 0;
  if (is_eager_ || settings().threshold) limit = INFINITY;
  return examination_->helper.wait(is_eager_ ? 5 : 0.5, is_eager_, limit);
}

// One helper is asked at a time.
void Startup::examine(Stage& stage, const Call& call, bool may_wait) {
  std::unique_lock lock(examining_, std::try_to_lock);
  if (!lock && !(may_wait && stage.findings.load()->remedy == Remedy::awaited)) return;
  if (!lock) lock.lock();
  for (;;) {
    if (examination_ && examination_->helper.has_ended()) finish_examination();
    const Remedy remedy = stage.findings.load()->remedy;
    const bool waits = may_wait && remedy == Remedy::awaited;
    if (remedy == Remedy::none || (!waits && (examination_ || stage.helper_was_started))) return;
    if (remedy == Remedy::in_background && has_met_trouble_) return;  // it has had no time to pass
    if (!examination_) begin_examination(stage, waits || is_eager_ || settings().threshold);
    if (!waits) return;
    stage.was_awaited = true;
    if (!await_examination(call)) return;
  }
}

const Findings& Startup::examine_if_worthwhile(const Call& call) {
  Stage& stage = stage_of(call);
  const double seconds = call.is_counted ? call.cpu_estimate : 0;
  const bool matters = (stage.unexamined_seconds += seconds) >= background_seconds || is_eager_;
  const bool is_due = (promising_seconds_ += seconds) >= threshold_seconds || has_moved_over_;
  const bool may_wait = is_eager_ || (settings().threshold ? is_due : seconds >= compiling_seconds);
  if (stage.findings.load()->remedy != Remedy::none && (matters || may_wait)) examine(stage, call, may_wait);
  const Findings& found = *stage.findings;
  if ((matters || settings().threshold) && found.remedy != Remedy::awaited) complain(found.complaint);
  return found;
}

// For work whose answer this process does not need.
void Startup::leave_to_helper(Request request) const {
  request.idle = true;
  [[maybe_unused]] const HelperProcess left_to_itself(fallback::own_folder(), request, environment_);
}

// The ranks of a machine would all ask for the same.
void Startup::refine_if_worthwhile(const Call& call) {
  if ((untimed_seconds_ += call.cpu_estimate) < background_seconds || request_.rank > 0) return;
  const std::unique_lock lock(examining_, std::try_to_lock);
  const Request& own = stage_of(call).request;
  if (lock && refined_.insert(own.cpu.build).second) leave_to_helper(own);
}

}  // namespace hoist::dispatch
