#include "dispatch/startup/findings.hpp"

#include <fmt/core.h>

#include <utility>

#include "dispatch/cache/cache.hpp"
#include "dispatch/routing/cost_model.hpp"
#include "dispatch/settings.hpp"
#include "dispatch/startup/process.hpp"

namespace hoist::dispatch {
namespace {

using Remedy = Findings::Remedy;

// What fails quickly is worth one more wait. What has hung, or keeps failing, is only ever tried in the background.
Remedy remedy_for(const Failure& failure, const Request& request) {
  if (!failure.is_due(request)) return Remedy::none;
  const bool is_worth_a_wait = failure.attempts_like(request) <= 1 || settings().threshold == 0;
  return failure.kind != Failure::Kind::timeout && is_worth_a_wait ? Remedy::awaited : Remedy::in_background;
}

Findings with_remedy(Findings findings, Remedy remedy) {
  findings.remedy = remedy;
  return findings;
}

Findings unexamined() { return with_remedy({Reason::starting}, Remedy::awaited); }

Findings without_device(const DeviceList& devices, const Request& request) {
  if (devices.failure) return with_remedy(device_failed(devices.failure), remedy_for(devices.failure, request));
  constexpr auto text =
      "no OpenCL device matches HOIST_DEVICE=\"{}\": it takes auto, none, cpu, all, an index, part of a name, or up to "
      "{} of those with commas";
  return {Reason::no_device, request.device == "auto" ? "" : fmt::format(text, request.device, gpu::most_devices),
          remedy_for(devices.failure, request)};
}

// A compiler that hangs would cost every family the same wait.
Findings lacking_records(const Store& store, const Failure& failure, const Request& request) {
  const Failure stall = store.stall(Stall::in_helper);
  if (failure && (!stall || !failure.is_due(request)))
    return with_remedy(family_failed(request.family, failure), remedy_for(failure, request));
  return stall ? with_remedy(device_failed(stall), remedy_for(stall, request)) : unexamined();
}

Findings with_device(const Store& store, const Request& request) {
  const TypedFamily family = request.family;
  if (!store.serves(family)) return {Reason::precision};
  const Failure hung = store.stall(Stall::in_program);
  if (hung && !hung.is_due(request)) return device_failed(hung);
  const auto base = store.self_test(family.base());
  const auto self_test = family == family.base() || (base && base->failure) ? base : store.self_test(family);
  if (!self_test || self_test->failure)
    return lacking_records(store, self_test ? self_test->failure : Failure(), request);

  Speeds speeds = base ? base->speeds : self_test->speeds;
  speeds.start_seconds = std::min(speeds.start_seconds, store.start_seconds());
  const bool is_judged = !settings().threshold;
  const auto stored = is_judged ? store.timings(family, request.cpu) : std::nullopt;
  Findings findings{.self_test = *self_test,
                    .retries_start = bool(hung),
                    .timings = best_timings(stored, speeds, request),
                    .lacks_timings = is_judged && store.lacks_timings(family, stored)};
  const Timings& timings = findings.timings;
  gpu::Tuning& tuning = findings.self_test.tunings.at(std::to_underlying(family.precision));
  tuning.flops_per_byte = timings.speeds.gemm_flops / timings.bus_bytes;
  if (base && base->tuning(family.precision).emulates)
    tuning.emulation_costs = base->tuning(family.precision).emulation_costs;
  for (const RoutineTimings& timed : timings.routines) {
    if (const auto size = threshold(timings, timed.routine)) findings.thresholds[timed.routine] = *size;
  }
  if (self_test->passed_over && self_test->passed_over.is_due(request)) findings.upgrade = family;
  if (base && base->passed_over && base->passed_over.is_due(request)) findings.upgrade = family.base();
  return findings;
}

}  // namespace

// The driver goes on growing after its start.
bool leaves_address_space(double drivers_bytes, int cpu_threads) {
  constexpr double bytes_for_a_thread = 128 << 20;
  return free_address_space() >= 2 * drivers_bytes + (cpu_threads + 1) * bytes_for_a_thread;
}

Findings short_of_address_space() {
  return {Reason::memory,
          "not using the device: ulimit -v or -d leaves too little memory for its driver beside the program"};
}

Findings findings_from(const std::optional<DeviceList>& devices, const Store* store, const Request& request) {
  constexpr double smallest_driver_bytes = 512 << 20;
  Findings findings = store != nullptr ? with_device(*store, request)
                      : devices        ? without_device(*devices, request)
                                       : unexamined();
  // The helper has the same limits.
  if (findings.remedy != Remedy::none && !leaves_address_space(smallest_driver_bytes, request.cpu.threads)) {
    return findings.obstacle == Reason::no_device ? Findings{Reason::no_device} : short_of_address_space();
  }
  return findings;
}

Findings after_examination(Findings findings, const Failure& helpers_failure) {
  if (findings.obstacle == Reason::starting) {
    return device_failed(
        helpers_failure ? helpers_failure
                        : Failure{"hoist-helper is from another version, or cannot use the cache " + cache::folder()});
  }
  // Once is enough for one program.
  findings.remedy = Remedy::none;
  findings.upgrade.reset();
  return findings;
}

Findings device_failed(const Failure& failure) {
  return {Reason::failed,
          fmt::format("giving up the device, and continuing on the CPU: {}; see `hoist doctor`", failure.cause)};
}

Findings family_failed(TypedFamily family, const Failure& failure) {
  return {Reason::failed, fmt::format("leaving {} and its relatives to the CPU: {}; see `hoist doctor`",
                                      routines_of(family).front().name(), failure.cause)};
}

}  // namespace hoist::dispatch
