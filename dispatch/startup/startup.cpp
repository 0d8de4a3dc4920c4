#include "dispatch/startup/startup.hpp"

#include <utility>

#include "base/warning.hpp"
#include "dispatch/settings.hpp"
#include "dispatch/startup/process.hpp"

namespace hoist::dispatch {

Startup::Startup(const fallback::Library& cpu, Index place)
    : request_(current_request(&cpu, place)),
      environment_(environment()),
      is_eager_(settings().threshold == 0 || settings().early_start) {}

Startup::Stage& Startup::stage_of(const Call& call) {
  const std::pair key{call.cpu, call.family()};
  std::unique_lock lock(reading_);
  if (const auto known = stages_.find(key); known != stages_.end()) return known->second;
  const auto sibling = std::ranges::find(stages_, call.cpu, [](const auto& stage) { return stage.first.first; });
  const bool is_described = sibling != stages_.end();
  Request request = is_described ? sibling->second.request : request_;
  lock.unlock();  // the loader, which holds a lock of its own, may be waiting for this one
  if (!is_described) request.cpu = describe(*call.cpu);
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
    if (const auto chosen = devices_ ? devices_->one_for(request_) : std::nullopt) {
      const std::vector<gpu::DeviceInfo> all = devices_->all_for(request_);
      const Index equals =
          gpu::is_list(request_.device) ? 1 : std::ssize(gpu::best_devices(devices_->devices, request_.device));
      sharing_ranks_ = ceil_div(settings().local_ranks - request_.rank % equals, equals) *
                       std::ranges::count_if(all, [&](const gpu::DeviceInfo& each) { return each.is(*chosen); });
      listed_ = std::ssize(all);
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

// Whether the device is starting is judged by the ledger, since the number of threads can change a result's last
// digits.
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
  if (found.remedy != Findings::Remedy::none) examine(stage_of(call), call, false);
  if (found.obstacle == Reason::none && has_room_to_start(found)) load_in_background(stage_of(call), false);
}

// Only the first obstacle is worth a line.
void Startup::complain(const std::string& complaint) {
  if (!complaint.empty() && !complained_.exchange(true)) warn(complaint);
}

}  // namespace hoist::dispatch
