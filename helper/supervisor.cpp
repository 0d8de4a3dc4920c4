#include "helper/supervisor.hpp"

#include <algorithm>
#include <csignal>
#include <span>

#include "dispatch/startup/process.hpp"
#include "helper/worker.hpp"

namespace hoist::helper {

using namespace dispatch;

namespace {

// A compute unit of a card with tensor cores does at most 128 multiplications with their additions in a cycle.
double plain_flops_at_most(const gpu::DeviceInfo& device, Precision precision) {
  return (is_double(precision) ? 128 : 256) * 1e6 * static_cast<double>(device.compute_units * device.clock_mhz);
}

// A family may use the programs that passed with the products, if it has their tuning.
SelfTestResult building_on(const SelfTestResult& base, Precision precision, SelfTestResult result) {
  result.speeds = base.speeds;
  for (const gpu::ProgramName& name : base.programs) {
    const bool is_new = !std::ranges::contains(result.programs, name);
    if (is_new && result.tuning(precision) == base.tuning(precision)) result.programs.push_back(name);
  }
  return result;
}

// The first, unless only the second could pass: what is stored must be tried again if any part of it should be.
Failure either(const Failure& first, const Failure& second) {
  return !first || (first.kind == Failure::Kind::proven && second && second.kind != Failure::Kind::proven) ? second
                                                                                                           : first;
}

}  // namespace

void Supervisor::beat(std::atomic<Index>& count) const {
  if (request_.ends_with_client && kill(request_.client, 0) != 0) throw TransientFailure("the command was interrupted");
  ++count;
  cache::Lock::renew_all();
}

// One that is waited for never queues behind one of idle priority, which may be starving.
cache::Lock Supervisor::lock(const std::string& name) {
  return cache::Lock(request_.idle ? name + "-idle" : name, [this] { beat(mailbox_.beats_in_queue); });
}

DeviceList Supervisor::list_devices() {
  const Failure earlier = stored_device_list(request_).value_or(DeviceList()).failure;
  worker_.allow_more_time_after(earlier);
  DeviceList list = worker_.list_devices();
  if (!list.one_for(request_)) list.failure = list.failure.following(earlier, request_);
  store_device_list(request_, list);
  return list;
}

std::optional<Store> Supervisor::choose_device() {
  std::optional<DeviceList> list = stored_device_list(request_);
  const auto lacks_device = [&] { return !list || !list->one_for(request_); };
  if (lacks_device()) {
    const Index attempts = list ? list->failure.attempts : -1;
    const cache::Lock held = lock("devices");
    list = stored_device_list(request_);
    const bool was_just_tried = list && list->failure.attempts != attempts;
    if (lacks_device() && (!list || (!was_just_tried && list->failure.is_due(request_)))) list = list_devices();
  }
  const auto device = list->one_for(request_);
  return device ? std::optional(Store(*device, request_)) : std::nullopt;
}

// A stray signal or a moment without memory is no reason to go on to plainer kernels.
SelfTestResult Supervisor::test(TypedFamily family, const gpu::Tuning& tuning) {
  const auto result = worker_.ask<SelfTestResult>({Task::Kind::self_test, family, tuning});
  const bool may_pass_now = result.failure && result.failure.kind == Failure::Kind::passing;
  return may_pass_now ? worker_.ask<SelfTestResult>({Task::Kind::self_test, family, tuning}) : result;
}

// The fastest rival that passes, or else the last one's failure.
SelfTestResult Supervisor::test_rivals(const gpu::DeviceInfo& device, TypedFamily family,
                                       const std::vector<gpu::Tuning>& rivals) {
  constexpr double clear_lead = 1.3;  // more than other processes on the device can fake
  SelfTestResult best = test(family, rivals.front());
  for (const gpu::Tuning& rival : std::span(rivals).subspan(1)) {
    if (clear_lead * best.speeds.gemm_flops > plain_flops_at_most(device, family.precision)) break;
    SelfTestResult next = test(family, rival);
    next.passed_over = either(best.passed_over, best.failure);
    const auto wins = [&] { return best.failure || next.speeds.gemm_flops > clear_lead * best.speeds.gemm_flops; };
    // The choice lasts, so the loser gets a second timing in case the device was busy during its first.
    if (!best.failure && wins()) {
      const SelfTestResult again = test(family, best.tuning(family.precision));
      best.speeds = again.speeds;
      next.passed_over = either(next.passed_over, again.failure);
    }
    if (wins()) best = next;
  }
  return best;
}

SelfTestResult Supervisor::try_emulation(TypedFamily family, const SelfTestResult& base) try {
  return worker_.ask<SelfTestResult>({Task::Kind::try_emulation, family, base.tuning(family.precision)});
} catch (const TransientFailure& failure) {  // its timing takes more memory than the native kernels need
  return {{failure.what()}};
}

// Adds the emulation of double precision to a base family that has passed, if that passes too and might be faster.
SelfTestResult Supervisor::with_emulation(const Store& store, TypedFamily family, SelfTestResult native) {
  constexpr double most_disturbance = 8;  // by other processes on the device, which a later timing makes good
  const Precision precision = family.precision;
  if (!may_gain_by_emulation(store.device(), precision) || native.tuning(precision).emulates) return native;
  const SelfTestResult tried = try_emulation(family, native);
  native.passed_over = either(native.passed_over, tried.failure);
  if (tried.failure || tried.tuning(precision).emulation_costs.term >= most_disturbance) return native;
  native.speeds.gemm_flops = std::max(native.speeds.gemm_flops, tried.speeds.gemm_flops);
  native.tunings = tried.tunings;
  native.programs = building_on(native, precision, tried).programs;
  return native;
}

SelfTestResult Supervisor::find_working_kernels(const Store& store, TypedFamily family) {
  const auto base = family == family.base() ? std::nullopt : store.self_test(family.base());
  const std::unique_ptr<cache::Lock> quiet_device(base ? nullptr : new auto(lock("timing")));  // GEMM is timed too
  Failure passed_over;
  if (const auto tuned = base ? std::nullopt : store.tuned(family.precision)) {
    SelfTestResult result = test(family, *tuned);
    if (!result.failure) return with_emulation(store, family, result);
    passed_over = result.failure;
  }

  Failure failure;  // of the first portable kernels, which says most
  std::vector rivals = base ? std::vector{base->tuning(family.precision)}
                            : rival_tunings(store.device(), family.precision, request_.kernels);
  for (;;) {
    SelfTestResult result = test_rivals(store.device(), family, rivals);
    result.passed_over = passed_over = either(passed_over, either(result.passed_over, result.failure));
    if (!result.failure)
      return base ? building_on(*base, family.precision, result) : with_emulation(store, family, result);
    const bool is_portable = rivals.back().ptx == 0;
    if (is_portable && result.failure.kind == Failure::Kind::timeout) return {.failure = result.failure};
    if (is_portable) failure = either(failure, result.failure);
    const auto plainer = plainer_tuning(store.device(), family.precision, rivals.back());
    if (!plainer) return {.failure = either(failure, passed_over)};
    rivals = {*plainer};
  }
}

void Supervisor::note_outcome(const Store& store, const Failure& failure) {
  if (failure.kind != Failure::Kind::timeout) return store.forget(Stall::in_helper);
  store.store(Stall::in_helper, failure.following(store.stall(Stall::in_helper), request_));
}

// Whether the family has passed.
bool Supervisor::complete_self_test(const Store& store, TypedFamily family) {
  std::optional<SelfTestResult> stored = store.self_test(family);
  const auto is_complete = [&] { return stored && !stored->failure && store.binaries(*stored); };
  if (is_complete()) return true;
  const Index attempts = stored ? stored->failure.attempts : 0;
  const cache::Lock held = lock(store.prefix() + family.name());
  stored = store.self_test(family);
  if (is_complete()) return true;
  const Failure earlier = stored ? stored->failure : Failure();
  if (earlier && (earlier.attempts != attempts || !earlier.is_due(request_))) return false;  // or it was just tried

  worker_.allow_more_time_after(store.stall(Stall::in_helper));
  worker_.allow_more_time_after(earlier);
  SelfTestResult result;
  if (stored && !earlier) {  // binaries are missing, and the same tuning gives the same bits as before
    const SelfTestResult again = test(family, stored->tuning(family.precision));
    const auto base = family == family.base() ? std::nullopt : store.self_test(family.base());
    result = *stored;
    result.failure = again.failure;
    result.programs = base ? building_on(*base, family.precision, again).programs : again.programs;
  } else {
    result = find_working_kernels(store, family);
    if (result.passed_over) result.passed_over = result.passed_over.following({}, request_);
  }
  if (result.failure) result.failure = result.failure.following(earlier, request_);
  store.store(family, result);
  note_outcome(store, result.failure);
  return !result.failure;
}

bool Supervisor::prepare(const Store& store, TypedFamily family) {
  return complete_self_test(store, family.base()) && complete_self_test(store, family);
}

void Supervisor::prepare_all(const Store& store) {
  constexpr Index cores_for_compiling_at_once = 8;
  const Precision precision = request_.family.precision;
  const auto is_new = [&](TypedFamily family) { return !store.self_test(family); };
  if (std::ranges::count_if(request_.families, is_new) > 1 && own_cores() >= cores_for_compiling_at_once) {
    const gpu::Tuning first =
        store.tuned(precision).value_or(default_tuning(store.device(), precision, request_.kernels));
    worker_.ask<SelfTestResult>({Task::Kind::compile_all, request_.family, first});
  }
  for (const TypedFamily family : request_.families) {
    upgrade(store, family);
    if (!prepare(store, family) && store.stall(Stall::in_helper)) return;
  }
}

// The kernels in use stay unless better ones pass. Other families take their tuning from the products, so they follow.
void Supervisor::upgrade(const Store& store, TypedFamily family) {
  const cache::Lock held = lock(store.prefix() + family.name());
  std::optional<SelfTestResult> stored = store.self_test(family);
  if (!stored || !stored->passed_over || !stored->passed_over.is_due(request_)) return;
  const Failure earlier = stored->passed_over;
  stored->passed_over = earlier.following(earlier, request_);
  store.store(family, *stored);  // so that no other program begins the same

  worker_.allow_more_time_after(earlier);
  SelfTestResult result = find_working_kernels(store, family);
  if (result.failure) return;
  if (result.passed_over) {
    stored->passed_over = result.passed_over.following(earlier, request_);
    return store.store(family, *stored);
  }
  store.forget(family);
  store.store(family, result);
}

SelfTestResult Supervisor::answer() try {
  if (request_.task == Request::Task::list_devices) return list_devices(), SelfTestResult();
  const TypedFamily family = request_.family;
  const auto store = choose_device();
  if (request_.task == Request::Task::try_tuning) {
    const std::string why = store ? misfit(store->device(), family.precision, request_.tuning) : "there is no device";
    const cache::Lock held = lock("timing");
    return why.empty() ? worker_.ask<SelfTestResult>({Task::Kind::try_tuning, family, request_.tuning})
                       : SelfTestResult{{why}};
  }
  if (store && request_.task == Request::Task::measure) return measure_all(*store), SelfTestResult();
  if (!store || !store->serves(family)) return {};
  if (request_.task == Request::Task::upgrade) return upgrade(*store, family), SelfTestResult();
  if (request_.task == Request::Task::prepare) prepare(*store, family);
  if (request_.task == Request::Task::prepare_all) prepare_all(*store);
  return {};
} catch (const std::exception& error) {
  return {{error.what()}};
}

}  // namespace hoist::helper
