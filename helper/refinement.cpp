// The supervisor's work for which no program waits: the families that none has asked for yet, and all timings.
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "base/digest.hpp"
#include "helper/host_load.hpp"
#include "helper/supervisor.hpp"
#include "helper/worker.hpp"

namespace hoist::helper {

using namespace dispatch;

// Whoever removes the cache does not want it filled again behind their back.
bool Supervisor::is_wanted() const { return stored_device_list(request_).has_value(); }

// Returns whether the device could be opened beside our worker.
bool Supervisor::measure_second_start(const Store& store) try {
  const TypedFamily base = request_.family.base();
  const auto stored = store.self_test(base);
  if (!stored || stored->failure) return false;
  const Task open{Task::Kind::open_device, base, stored->tuning(base.precision)};
  if (worker_.ask<SelfTestResult>(open).failure) return false;
  const auto second = WorkerProcess(request_, [] {}).ask<SelfTestResult>(open);
  store.note_start(second.speeds.start_seconds);
  return !second.failure;
} catch (const TransientFailure&) {
  return false;
}

// A device that takes one process at a time is left to the user's.
void Supervisor::prepare_others(const Store& store) {
  std::vector<TypedFamily> others = typed_families();
  std::erase_if(others, [&](TypedFamily family) {
    return family.id == FamilyId::vector || !store.serves(family) || store.self_test(family);
  });
  std::stable_partition(others.begin(), others.end(),
                        [&](TypedFamily family) { return family.precision == request_.family.precision; });
  const cache::Lock only_one(store.prefix() + "others");
  if (others.empty() || !only_one.is_held() || !measure_second_start(store)) return;
  for (const TypedFamily family : others) {
    if (!is_wanted() || (!prepare(store, family) && store.stall(Stall::in_helper))) return;
  }
}

bool Supervisor::lacks_timings(const Store& store, TypedFamily family) const {
  const auto self_test = store.self_test(family);
  return self_test && !self_test->failure && store.lacks_timings(family, store.timings(family, request_.cpu));
}

// Unasked, it runs beside no work at all, since that might be using the device.
int Supervisor::cores_to_be_free() const { return request_.idle ? CPU_SETSIZE : request_.cpu.threads; }

// Its first timing may have shared the device with the program, or with the tests of other precisions.
void Supervisor::time_emulation_again(const Store& store, TypedFamily base) {
  std::optional<SelfTestResult> stored = store.self_test(base);
  if (!stored || !stored->tuning(base.precision).emulates || request_.kernels.int8) return;
  const SelfTestResult tried = try_emulation(base, *stored);
  if (tried.failure || !is_wanted()) return;
  stored->tunings = tried.tunings;
  stored->speeds.gemm_flops = tried.speeds.gemm_flops;
  store.store(base, *stored);
}

// Other work can slow a library's threads many times over, and timings taken then would send the device calls that it
// loses.
void Supervisor::measure(const Store& store, TypedFamily family) {
  const cache::Lock held = lock("timing");
  if (!lacks_timings(store, family)) return;
  const Failure earlier = store.timings(family, request_.cpu).value_or(Timings()).failure;
  worker_.allow_more_time_after(earlier);
  if (family == family.base()) time_emulation_again(store, family);
  const HostLoad load;
  const double own_before = worker_.cpu_time();
  auto timings = worker_.ask<Timings>({Task::Kind::time, family});
  const bool was_quiet = load.has_left(cores_to_be_free(), worker_.cpu_time() - own_before).value_or(true);
  timings.is_measured = was_quiet && !timings.failure && !timings.routines.empty();
  if (was_quiet && timings.routines.empty() && !timings.failure) timings.failure = {"the CPU library has none of them"};
  if (timings.failure) {
    timings.failure = timings.failure.following(earlier, request_);
    timings.failure.kind = std::min(timings.failure.kind, Failure::Kind::timeout);  // the CPU may be at fault
  }
  if (!is_wanted()) return;
  store.note_start(timings.speeds.start_seconds);
  store.store(family, request_.cpu, timings);
}

void Supervisor::measure_all(const Store& store) {
  for (const TypedFamily family : request_.families) {
    if (!store.stall(Stall::in_helper)) measure(store, family);
  }
}

// For as long as the program runs, and a minute more. The pause between two programs of a script does not count.
bool Supervisor::await_quiet() {
  constexpr int looks_a_second = 2;
  constexpr int quiet_looks = 2 * looks_a_second;
  worker_.stop();
  for (int quiet = 0, looks_left = 60 * looks_a_second; quiet < quiet_looks;) {
    const HostLoad load;
    usleep(1'000'000 / looks_a_second);
    const std::optional<bool> is_quiet = load.has_left(cores_to_be_free());
    if (!is_quiet || !is_wanted() || (kill(request_.client, 0) != 0 && --looks_left == 0)) return false;
    quiet = *is_quiet ? quiet + 1 : 0;
  }
  return true;
}

void Supervisor::go_on() {
  if (!std::exchange(request_.idle, true)) worker_.stop();
  const auto list = stored_device_list(request_);
  const auto store = list && list->one_for(request_) ? choose_device() : std::nullopt;
  if (!store || store->stall(Stall::in_helper)) return;
  if (store->device().is_gpu) prepare_others(*store);

  const cache::Lock only_one(store->prefix() + digest(request_.cpu.build) + std::to_string(request_.cpu.threads));
  if (!only_one.is_held()) return;
  constexpr int most_disturbances = 5;
  int disturbances = 0;
  bool is_quiet = false;
  for (const TypedFamily family : typed_families()) {
    while (lacks_timings(*store, family)) {
      if (!is_quiet && (disturbances++ == most_disturbances || !await_quiet())) return;
      measure(*store, family);
      const auto timings = store->timings(family, request_.cpu);
      is_quiet = timings && (timings->is_measured || timings->failure);
      if (is_quiet) break;
    }
  }
}

}  // namespace hoist::helper
