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

// At this sum of the calls' seconds on the CPU, the helper is set to work in the background.
constexpr double background_seconds = 0.1;
// Whoever sets HOIST_THRESHOLD wants the device, faster or not, and waits for the helper from this sum on.
constexpr double threshold_seconds = 0.5;
// NVIDIA's compiler takes up to this long over a family, so a longer call gains by waiting for it.
constexpr double compiling_seconds = 10;

}  // namespace

Startup::Startup(const fallback::Library& cpu)
    : request_(current_request(&cpu)),
      environment_(environment()),
      is_eager_(settings().threshold == 0 || settings().early_start) {}

Startup::Stage& Startup::stage_of(const Call& call) {
  const std::pair key{call.cpu, call.family()};
  std::unique_lock lock(reading_);
  if (const auto known = stages_.find(key); known != stages_.end()) return known->second;
  lock.unlock();  // the loader, which holds a lock of its own, may be waiting for this one
  Request request = request_;
  request.cpu = describe(*call.cpu);
  request.cpu.threads = call.cpu_threads;
  request.family = call.family();
  request.goes_on = !settings().threshold;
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
  findings.cpu = stage.request.cpu;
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

// Whether the device is starting is judged by the ledger, since the number of threads can change a result's last digits.
bool Startup::wants_a_core() const {
  return is_examining_ || fresh_loads_ > 0 || (ledger_.has_begun() && !has_moved_over_);
}

void Startup::load_binaries(Stage& stage, const SelfTestResult& self_test, std::vector<std::string> binaries) {
  const std::lock_guard lock(loading_);
  if (stage.loaded) return;
  stage.kernels = device_->load(stage.request.family.precision, self_test, std::move(binaries));
  stage.loaded = true;
}

// The files are read here, since the application may close descriptors at any time outside its calls.
void Startup::load_in_background(Stage& stage, bool maps_first) {
  if (stage.loading_begun.exchange(true)) return;
  const SelfTestResult& self_test = stage.findings.load()->self_test;
  auto binaries = store_->binaries(self_test);
  if (!binaries) return void(stage.loading_ended = true);
  if (stage.findings.load()->retries_start) {
    device_->note_retry();
  } else if (maps_first) {
    device_->map_libraries();
  }
  const int is_fresh = stage.is_fresh ? 1 : 0;
  fresh_loads_ += is_fresh;
  gpu::in_background(
      [this, &stage, &self_test, is_fresh, code = std::move(*binaries), start = announce_start()]() mutable {
        try {
          load_binaries(stage, self_test, std::move(code));
        } catch (const std::exception&) {
          // The call that needs this done tries again, and deals with the failure.
        }
        fresh_loads_ -= is_fresh;
        stage.loading_ended = true;
      });
}

Reason Startup::load(Stage& stage, const Call& call) {
  const TypedFamily family = stage.request.family;
  std::optional<SelfTestResult> self_test = stage.findings.load()->self_test;
  auto binaries = store_->binaries(*self_test);
  if (!binaries) {  // some have been removed or damaged
    const std::lock_guard lock(examining_);
    if (!examination_) begin_examination(stage, is_eager_);
    if (!await_examination(call)) return Reason::starting;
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

bool Startup::has_room_to_start(const Findings& found) {
  if (device_->has_begun() || leaves_address_space(found.timings.speeds.start_bytes, found.cpu.threads)) return true;
  complain(short_of_address_space().complaint);
  return false;
}

Reason Startup::start_if_worthwhile(const Call& call) {
  using enum StartLedger::Verdict;
  Stage& stage = stage_of(call);
  const Findings& found = *stage.findings;
  if (has_moved_over_ && stage.loaded) return Reason::none;

  // For about a third of a start, a driver takes one process at a time.
  double start_seconds =
      std::max(found.timings.speeds.start_seconds, 0.1) * static_cast<double>(sharing_ranks_ + 2) / 3;
  if (stage.is_fresh) start_seconds *= 2;
  ledger_.add_forgone(stage.unexamined_seconds.exchange(0));
  const bool insists = is_eager_ || stage.was_awaited;
  if (!insists && !has_moved_over_ && !call.is_counted) return Reason::starting;  // its outer call has been entered
  StartLedger::Verdict verdict =
      insists || has_moved_over_ ? worth_a_wait : ledger_.enter(call.gain, call.cpu_estimate, start_seconds);
  if (verdict == too_early) return Reason::starting;
  // A first run's routes depend on the clock anyway.
  if (stage.is_fresh && !insists)
    verdict = stage.loading_ended || call.gain >= start_seconds ? worth_a_wait : begin_in_background;

  if (!has_room_to_start(found)) return Reason::memory;
  if (found.upgrade && !stage.upgrade_begun.exchange(true)) {
    Request request = stage.request;
    request.task = Request::Task::upgrade;
    request.family = *found.upgrade;
    leave_to_helper(request);
  }
  if (verdict == begin_in_background || (found.retries_start && !device_->has_started())) {
    load_in_background(stage, true);
    return Reason::starting;
  }
  has_moved_over_ = true;
  return load(stage, call);
}

// The first call may come from a constructor, under the loader's lock, and so must not wait for the driver's libraries.
void Startup::start_early(const Call& call) {
  const Findings& found = findings(call);
  if (found.remedy != Remedy::none) examine(stage_of(call), call, false);
  if (found.obstacle == Reason::none && has_room_to_start(found)) load_in_background(stage_of(call), false);
}

// Only the first obstacle is worth a line.
void Startup::complain(const std::string& complaint) {
  if (!complaint.empty() && !complained_.exchange(true)) warn(complaint);
}

}  // namespace hoist::dispatch
