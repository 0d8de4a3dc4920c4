#include "dispatch/startup.hpp"

#include <fmt/core.h>

#include <utility>

#include "dispatch/cache.hpp"
#include "dispatch/cost_model.hpp"
#include "dispatch/guest.hpp"
#include "dispatch/helper.hpp"
#include "dispatch/settings.hpp"
#include "fallback/warning.hpp"

namespace hoist::dispatch {
namespace {

Startup::Findings device_failed(const Failure& failure) {
  return {Reason::failed,
          fmt::format("giving up the device, and continuing on the CPU: {}; see `hoist doctor`", failure.cause)};
}

Startup::Findings device_missing(const std::string& wanted) {
  constexpr auto text =
      "no OpenCL device matches HOIST_DEVICE=\"{}\": it takes auto, none, cpu, an index or part of a name";
  return {Reason::no_device, wanted == "auto" ? "" : fmt::format(text, wanted)};
}

Startup::Findings unit_failed(Unit unit, const Failure& failure) {
  return {Reason::failed,
          fmt::format("leaving {} and its relatives to the CPU: {}; see `hoist doctor`",
                      routines_in(families.at(unit.family).routines, unit.precision).front(), failure.cause)};
}

}  // namespace

Startup::Startup(const fallback::Library& cpu) : request_(current_request(cpu)), environment_(environment()) {}

// False until there is a survey.
bool Startup::find_device() {
  if (survey_) return true;
  survey_ = stored_survey(request_);
  if (!survey_) return false;
  if (const auto device = gpu::choose_device(survey_->devices, request_.device, request_.rank)) {
    const Index equals = std::ssize(gpu::best_devices(survey_->devices, request_.device));
    sharing_ranks_ = ceil_div(settings().local_ranks - request_.rank % equals, equals);
    driver_.emplace(*survey_, store_.emplace(*device, request_), request_, sharing_ranks_);
  }
  return true;
}

std::optional<Startup::Findings> Startup::read_findings(Unit unit) {
  if (!find_device()) return std::nullopt;
  if (survey_->failure) return device_failed(survey_->failure);
  if (!driver_) return device_missing(request_.device);
  if (!store_->device().supports(unit.precision)) return Findings{Reason::precision};
  if (const Failure failure = store_->given_up()) return device_failed(failure);
  const auto verdict = store_->verdict(unit);
  if (!verdict) return std::nullopt;
  if (verdict->failure) return unit_failed(unit, verdict->failure);
  const auto timings = request_.timed ? store_->timings(unit) : Timings();
  if (!timings) return std::nullopt;
  const Speeds& speeds = request_.timed ? timings->speeds : verdict->speeds;
  Findings findings{.verdict = *verdict, .start_seconds = speeds.start_seconds, .timings = *timings};
  // The timings are for this many threads, and were taken on a quieter machine.
  findings.verdict.tunings.at(static_cast<std::size_t>(unit.precision)).flops_per_byte =
      speeds.gemm_flops / speeds.bus_bytes;
  for (const Ladder& ladder : timings->ladders) {
    if (const auto size = threshold(*timings, ladder.routine)) findings.thresholds[ladder.routine] = *size;
  }
  return findings;
}

void Startup::look_up(Unit unit, const Failure& otherwise) {
  const std::lock_guard lock(reading_);
  Stage& stage = stage_of(unit);
  if (stage.storage) return;
  stage.storage = read_findings(unit);
  if (!stage.storage && otherwise) stage.storage = device_failed(otherwise);
  if (stage.storage) stage.findings = &*stage.storage;
  stage.looked_up = true;
}

const Startup::Findings* Startup::findings(Unit unit) {
  if (!stage_of(unit).looked_up) look_up(unit, {});
  return stage_of(unit).findings;
}

// Returns what to blame if the store still lacks something.
Failure Startup::ask_helper(Unit unit, bool caller_waits) {
  if (!std::exchange(helper_asked_, true) && cache::is_distrusted()) {
    warn(fmt::format("not using the cache {}, since another user can write to it", cache::folder()));
  }
  Request request = request_;
  request.unit = unit;
  request.timed = request.timed && caller_waits;
  Failure failure = run_helper(request, environment_);
  if (failure || !caller_waits) return failure;
  return {"hoist-helper is from another version, or cannot use the cache " + cache::folder()};
}

void Startup::examine_ahead(Unit unit) {
  const std::lock_guard lock(examining_);
  if (findings(unit) == nullptr) look_up(unit, ask_helper(unit, false));
}

const Startup::Findings& Startup::examine(Unit unit) {
  const std::lock_guard lock(examining_);
  look_up(unit, {});
  if (findings(unit) == nullptr) look_up(unit, ask_helper(unit));
  return *findings(unit);
}

gpu::SharedKit Startup::load(Unit unit) {
  Stage& stage = stage_of(unit);
  if (stage.loaded) return stage.kit;
  const std::lock_guard lock(loading_);
  if (stage.loaded) return stage.kit;
  std::optional<Verdict> verdict = findings(unit)->verdict;
  auto binaries = store_->binaries(*verdict);
  if (!binaries) {  // some have been removed or damaged
    const std::lock_guard helper_lock(examining_);
    const Failure failure = ask_helper(unit);
    verdict = store_->verdict(unit);
    if (verdict && !verdict->failure) binaries = store_->binaries(*verdict);
    if (!binaries) complain(unit_failed(unit, verdict && verdict->failure ? verdict->failure : failure).complaint);
  }
  if (binaries) stage.kit = driver_->load(unit.precision, *verdict, std::move(*binaries));
  stage.loaded = true;
  return stage.kit;
}

void Startup::complain(const std::string& complaint) {
  if (!complaint.empty() && !complained_.exchange(true)) warn(complaint);
}

}  // namespace hoist::dispatch
