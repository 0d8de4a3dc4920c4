#include "dispatch/startup/startup.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "base/warning.hpp"
#include "dispatch/cache/cache.hpp"
#include "dispatch/settings.hpp"
#include "dispatch/startup/process.hpp"

namespace hoist::dispatch {
namespace {

using Remedy = Findings::Remedy;

// At this sum the work of examining or starting begins, in the background.
constexpr double background_seconds = 0.1;
// At this one, calls wait for a family that has never been examined. Only then is the machine quiet enough for timing.
constexpr double examination_seconds = 0.5;

// How long a call waits for a helper that does no work: no longer than the CPU would need, as far as the helper's
// heartbeat can tell. Whoever forces the device also waits out a busy machine.
double patience_of(const Call& call, bool is_forced) { return std::max(call.cpu_estimate, is_forced ? 5 : 0.3); }

}  // namespace

Startup::Startup(const fallback::Library& cpu)
    : request_(current_request(&cpu)), environment_(environment()), is_forced_(settings().threshold == 0) {}

double Startup::weight_of(const Call& call) const { return is_forced_ ? INFINITY : call.cpu_estimate; }

Startup::Stage& Startup::stage_of(const Call& call) {
  const std::pair key{call.cpu, call.family()};
  std::unique_lock lock(reading_);
  if (const auto known = stages_.find(key); known != stages_.end()) return known->second;
  lock.unlock();  // the loader, which holds a lock of its own, may be waiting for this one
  Request request = request_;
  request.cpu = describe(*call.cpu);
  request.family = call.family();
  lock.lock();
  const auto [place, is_new] = stages_.try_emplace(key);
  if (is_new) place->second.request = std::move(request);
  return place->second;
}

// Under reading_.
Findings Startup::read_findings(const Request& request) {
  if (!device_) {
    devices_ = stored_device_list(request_);
    if (const auto chosen =
            devices_ ? gpu::choose_device(devices_->devices, request_.device, request_.rank) : std::nullopt) {
      const Index equals = std::ssize(gpu::best_devices(devices_->devices, request_.device));
      sharing_ranks_ = ceil_div(settings().local_ranks - request_.rank % equals, equals);
      device_.emplace(*devices_, store_.emplace(*chosen, request_), request_, sharing_ranks_);
    }
  }
  return findings_from(devices_, device_ ? &*store_ : nullptr, request);
}

// Under reading_. Other threads may still be looking at what this replaces.
void Startup::publish(Stage& stage, Findings findings) {
  findings.cpu_threads = stage.request.cpu.threads;
  stage.findings = &published_.emplace_back(std::move(findings));
}

const Findings& Startup::findings(const Call& call) {
  Stage& stage = stage_of(call);
  if (stage.findings == nullptr) {
    const std::lock_guard lock(reading_);
    if (stage.findings == nullptr) publish(stage, read_findings(stage.request));
  }
  return *stage.findings;
}

void Startup::begin_examination(Stage& stage, bool awaited) {
  if (!std::exchange(cache_was_checked_, true) && cache::is_distrusted()) {
    warn(fmt::format("not using the cache {}, since another user can write to it", cache::folder()));
  }
  stage.helper_was_started = true;
  examination_.emplace(Examination{stage, awaited, {fallback::own_folder(), stage.request, environment_, awaited}});
}

// The helper may have answered for other families too, such as by finding that there is no device.
void Startup::finish_examination() {
  const Examination ended = *std::exchange(examination_, std::nullopt);
  const Failure failure = ended.helper.answer().failure;
  const std::lock_guard lock(reading_);
  for (auto& [key, stage] : stages_) {
    const Findings* before = stage.findings;
    if (before == nullptr || before->remedy == Remedy::none) continue;
    Findings now = read_findings(stage.request);
    if (&stage == &ended.stage) now = after_examination(std::move(now), failure, ended.awaited_throughout);
    publish(stage, std::move(now));
  }
  has_met_trouble_ |= ended.stage.findings.load()->obstacle == Reason::failed;
}

// One helper runs at a time.
void Startup::examine(Stage& stage, bool may_wait, double patience) {
  std::unique_lock lock(examining_, std::try_to_lock);
  if (!lock && !(may_wait && stage.findings.load()->remedy == Remedy::awaited)) return;
  if (!lock) lock.lock();
  for (;;) {
    if (examination_ && examination_->helper.has_ended()) finish_examination();
    const Remedy remedy = stage.findings.load()->remedy;
    const bool waits = may_wait && remedy == Remedy::awaited;
    if (remedy == Remedy::none || (!waits && (examination_ || stage.helper_was_started))) return;
    if (remedy == Remedy::in_background && has_met_trouble_) return;  // it has had no time to pass
    if (!examination_) begin_examination(stage, waits);
    if (!waits) return;
    stage.was_awaited = true;
    if (examination_->helper.wait(patience, is_forced_)) continue;
    examination_->awaited_throughout = false;
    return;
  }
}

const Findings& Startup::examine_if_worthwhile(const Call& call) {
  Stage& stage = stage_of(call);
  const bool matters = (stage.unexamined_seconds += weight_of(call)) >= background_seconds;
  const bool may_wait = (promising_seconds_ += weight_of(call)) >= examination_seconds;
  if (stage.findings.load()->remedy != Remedy::none && (matters || (may_wait && settings().threshold))) {
    examine(stage, may_wait, patience_of(call, is_forced_));
  }
  const Findings& found = *stage.findings;
  if ((matters || settings().threshold) && found.remedy != Remedy::awaited) complain(found.complaint);
  return found;
}

void Startup::load_binaries(Stage& stage, const SelfTestResult& self_test, std::vector<std::string> binaries) {
  const std::lock_guard lock(loading_);
  if (stage.loaded) return;
  stage.kernels = device_->load(stage.request.family.precision, self_test, std::move(binaries));
  stage.loaded = true;
}

// The files are read here, since the application may close descriptors at any time outside its calls.
void Startup::load_in_background(Stage& stage, bool retries_start) {
  const SelfTestResult& self_test = stage.findings.load()->self_test;
  auto binaries = store_->binaries(self_test);
  if (!binaries) return;
  if (retries_start) {
    device_->note_retry();
  } else {
    device_->map_libraries();
  }
  gpu::in_background([this, &stage, &self_test, code = std::move(*binaries), start = announce_start()]() mutable {
    try {
      load_binaries(stage, self_test, std::move(code));
    } catch (const std::exception&) {
      // The call that needs this done tries again, and deals with the failure.
    }
  });
}

Reason Startup::load(Stage& stage, double patience) {
  const TypedFamily family = stage.request.family;
  std::optional<SelfTestResult> self_test = stage.findings.load()->self_test;
  auto binaries = store_->binaries(*self_test);
  if (!binaries) {  // some have been removed or damaged
    const std::lock_guard lock(examining_);
    if (!examination_) begin_examination(stage, true);
    if (!examination_->helper.wait(patience, is_forced_)) return Reason::starting;
    const bool was_ours = &examination_->stage == &stage;
    const Failure failure = examination_->helper.answer().failure;
    finish_examination();
    self_test = store_->self_test(family);
    if (self_test && !self_test->failure) binaries = store_->binaries(*self_test);
    if (!binaries && !was_ours) return Reason::starting;
    if (!binaries) {
      const std::lock_guard publishing(reading_);
      publish(stage, family_failed(family, self_test && self_test->failure ? self_test->failure : failure));
      complain(stage.findings.load()->complaint);
      return Reason::failed;
    }
  }
  load_binaries(stage, *self_test, std::move(*binaries));
  return Reason::none;
}

Reason Startup::start_if_worthwhile(const Call& call) {
  Stage& stage = stage_of(call);
  const Findings& found = *stage.findings;
  promising_seconds_ += weight_of(call);
  // What ran on the CPU while the family was examined counts too.
  const double sum = spent_seconds_ += stage.unexamined_seconds.exchange(0) + weight_of(call);
  const bool is_due = stage.was_awaited || sum >= std::max(found.start_seconds, background_seconds);
  if (!is_due && sum < background_seconds) return Reason::starting;
  if (is_due && stage.loaded) return Reason::none;

  if (!device_->has_begun() && !leaves_address_space(found.self_test.speeds.start_bytes, found.cpu_threads)) {
    complain(short_of_address_space().complaint);
    return Reason::memory;
  }
  if (found.upgrade && !stage.upgrade_begun.exchange(true)) {
    Request request = stage.request;
    request.task = Request::Task::upgrade;
    request.family = *found.upgrade;
    [[maybe_unused]] const HelperProcess left_to_itself(fallback::own_folder(), request, environment_, false);
  }
  const bool retries_start = found.retries_start && !device_->has_started();
  if (!is_due || retries_start) {
    if (!stage.loading_begun.exchange(true)) load_in_background(stage, retries_start);
    return Reason::starting;
  }
  spent_seconds_ = promising_seconds_ = INFINITY;
  return load(stage, patience_of(call, is_forced_));
}

// Only the first obstacle is worth a line.
void Startup::complain(const std::string& complaint) {
  if (!complaint.empty() && !complained_.exchange(true)) warn(complaint);
}

}  // namespace hoist::dispatch
