#include "helper/supervisor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <span>

#include "dispatch/json.hpp"
#include "helper/worker.hpp"

namespace hoist::helper {

using namespace dispatch;

struct Task {
  enum class Kind : std::uint8_t { list_devices, self_test, time, try_tuning } kind;
  TypedFamily family;
  gpu::Tuning tuning;
};

namespace {

// The step that the worker begins, or at the end its result or its failure.
struct Message {
  enum class Kind : std::uint8_t { step, result, failure, transient_failure } kind = Kind::step;
  std::array<char, 60000> text{};
};

std::string carry_out(Worker& worker, const Task& task) {
  const Precision precision = task.family.precision;
  if (task.kind == Task::Kind::list_devices) return encode(worker.list_devices());
  if (task.kind == Task::Kind::time) return encode(measure_timings(worker, task.family));

  SelfTestResult result{.tunings = tunings_around(worker.store().device(), precision, task.tuning)};
  worker.use(result.tunings);
  run_self_test(worker, task.family);
  result.programs = worker.programs_used();
  if (task.family == task.family.base()) {
    result.speeds = worker.start();
    result.speeds.gemm_flops = measure_gemm_flops(worker, precision);
    result.speeds.bus_bytes = worker.bus_bytes();
    result.tunings.at(static_cast<std::size_t>(precision)).flops_per_byte =
        result.speeds.gemm_flops / result.speeds.bus_bytes;
  }
  if (task.kind == Task::Kind::try_tuning) {
    run_self_test(worker, {precision, FamilyId::vector});
    result.speeds.vector_bytes = measure_vector_bytes(worker, precision);
  }
  return encode(result);
}

void serve(Child& parent, const Request& request) {
  const auto send = [&](Message::Kind kind, const std::string& text) {
    Message message{kind};
    text.copy(message.text.data(), message.text.size() - 1);
    parent.send(message);
  };
  Worker worker(request, [&](const std::string& step) { send(Message::Kind::step, step); });
  for (;;) {
    const auto task = parent.receive<Task>();
    try {
      send(Message::Kind::result, carry_out(worker, task));
    } catch (...) {
      const auto [failure, is_transient] = worker.explain(std::current_exception());
      send(is_transient ? Message::Kind::transient_failure : Message::Kind::failure, encode(failure));
    }
  }
}

// A compute unit of a card with tensor cores does at most 128 multiplications with their additions in a cycle.
double plain_flops_at_most(const gpu::DeviceInfo& device, Precision precision) {
  return (is_double(precision) ? 128 : 256) * 1e6 * static_cast<double>(device.compute_units * device.clock_mhz);
}

// A family may use the programs that passed with the products, if it has their tuning.
SelfTestResult building_on(const SelfTestResult& base, Precision precision, SelfTestResult result) {
  result.speeds = base.speeds;
  for (const gpu::ProgramName& name : base.programs) {
    const bool is_new = std::ranges::count(result.programs, name) == 0;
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
  if (request_.command != 0 && kill(request_.command, 0) != 0) throw TransientFailure("the command was interrupted");
  ++count;
  cache::Lock::renew_all();
}

cache::Lock Supervisor::lock(const std::string& name) {
  return {name, [this] { beat(mailbox_.beats_in_queue); }};
}

// After any failure the driver is in doubt, so the next task gets a new worker. Throws TransientFailure.
template <class Record>
Record Supervisor::exchange(const Task& task) {
  Record failed;
  worker_->send(task);
  for (std::string step = "starting the driver"; !failed.failure;) {
    try {
      const auto message = worker_->receive<Message>(time_limit_, [this] { beat(mailbox_.beats_at_work); });
      if (message.kind == Message::Kind::result) return decode<Record>(message.text.data()).value();
      if (message.kind == Message::Kind::step) {
        step = message.text.data();
        continue;
      }
      failed.failure = decode<Failure>(message.text.data()).value();
      if (message.kind == Message::Kind::transient_failure) throw TransientFailure(failed.failure.cause);
    } catch (const ChildLate&) {
      failed.failure = {fmt::format("{} did not end within {:g} s (HOIST_START_TIMEOUT)", step, time_limit_),
                        Failure::Kind::timeout};
    } catch (const ChildLost& lost) {
      failed.failure = {fmt::format("{} {}", step, lost.what())};
    }
  }
  worker_.reset();
  return failed;
}

template <class Record>
Record Supervisor::ask(const Task& task) {
  Record failed;
  if (!worker_) failed.failure = start_worker().failure;
  return failed.failure ? failed : exchange<Record>(task);
}

// Nobody waits for what follows a time-out, and a machine that is always slow must get there in the end.
void Supervisor::allow_more_time_after(const Failure& earlier) {
  if (earlier.kind != Failure::Kind::timeout || earlier.is_outdated(request_)) return;
  time_limit_ =
      std::max(time_limit_, std::ldexp(request_.timeout, static_cast<int>(std::clamp<Index>(earlier.attempts, 1, 4))));
}

DeviceList Supervisor::start_worker() {
  worker_.reset();
  worker_ = std::make_unique<Child>([this](Child& parent) { serve(parent, request_); });
  return exchange<DeviceList>({Task::Kind::list_devices});
}

DeviceList Supervisor::list_devices() {
  const Failure earlier = stored_device_list(request_).value_or(DeviceList()).failure;
  allow_more_time_after(earlier);
  DeviceList list = start_worker();
  if (gpu::best_devices(list.devices, request_.device).empty())
    list.failure = list.failure.following(earlier, request_);
  store_device_list(request_, list);
  return list;
}

std::optional<Store> Supervisor::choose_device() {
  std::optional<DeviceList> list = stored_device_list(request_);
  const auto lacks_device = [&] { return !list || gpu::best_devices(list->devices, request_.device).empty(); };
  if (lacks_device()) {
    const Index attempts = list ? list->failure.attempts : -1;
    const cache::Lock held = lock("devices");
    list = stored_device_list(request_);
    const bool was_just_tried = list && list->failure.attempts != attempts;
    if (lacks_device() && (!list || (!was_just_tried && list->failure.is_due(request_)))) list = list_devices();
  }
  const auto device = gpu::choose_device(list->devices, request_.device, request_.rank);
  return device ? std::optional(Store(*device, request_)) : std::nullopt;
}

// A stray signal or a moment without memory is no reason to go on to plainer kernels.
SelfTestResult Supervisor::test(TypedFamily family, const gpu::Tuning& tuning) {
  const auto result = ask<SelfTestResult>({Task::Kind::self_test, family, tuning});
  const bool may_pass_now = result.failure && result.failure.kind == Failure::Kind::passing;
  return may_pass_now ? ask<SelfTestResult>({Task::Kind::self_test, family, tuning}) : result;
}

// The fastest rival that passes, or else the last one's failure.
SelfTestResult Supervisor::test_rivals(const gpu::DeviceInfo& device, TypedFamily family,
                                       const std::vector<gpu::Tuning>& rivals) {
  constexpr double clear_lead = 1.3;  // more than other processes on the device can fake
  SelfTestResult best = test(family, rivals.front());
  for (const gpu::Tuning& rival : std::span(rivals).subspan(1)) {
    const bool is_plain = rival.gemm == gpu::GemmForm::portable;
    if (is_plain && clear_lead * best.speeds.gemm_flops > plain_flops_at_most(device, family.precision)) continue;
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

SelfTestResult Supervisor::find_working_kernels(const Store& store, TypedFamily family) {
  const auto base = family == family.base() ? std::nullopt : store.self_test(family.base());
  std::optional<cache::Lock> quiet_device;  // the products are timed as well
  if (!base) quiet_device.emplace("timing", [this] { beat(mailbox_.beats_in_queue); });
  Failure passed_over;
  if (const auto tuned = base ? std::nullopt : store.tuned(family.precision)) {
    SelfTestResult result = test(family, *tuned);
    if (!result.failure) return result;
    passed_over = result.failure;
  }

  Failure failure;  // of the first portable kernels, which says most
  std::vector rivals = base ? std::vector{base->tuning(family.precision)}
                            : rival_tunings(store.device(), family.precision, request_.portable);
  for (;;) {
    SelfTestResult result = test_rivals(store.device(), family, rivals);
    result.passed_over = passed_over = either(passed_over, either(result.passed_over, result.failure));
    if (!result.failure) return base ? building_on(*base, family.precision, result) : result;
    const bool is_portable = !rivals.back().inline_ptx;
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

  allow_more_time_after(store.stall(Stall::in_helper));
  allow_more_time_after(earlier);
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

// A program that does not wait would disturb the timings. A failure is tried again all the same, since no call waits
// after one.
void Supervisor::complete_timings(const Store& store, TypedFamily family) {
  const auto is_wanted = [&](const std::optional<Timings>& stored) {
    if (stored) return stored->failure && stored->failure.is_due(request_);
    return mailbox_.caller_waits || bool(store.stall(Stall::in_helper));
  };
  if (!is_wanted(store.timings(family, request_.cpu))) return;
  const cache::Lock held = lock("timing");
  const auto stored = store.timings(family, request_.cpu);
  if (!is_wanted(stored)) return;
  const Failure earlier = stored ? stored->failure : Failure();
  allow_more_time_after(earlier);
  auto timings = ask<Timings>({Task::Kind::time, family});
  if (timings.failure) {
    timings.failure = timings.failure.following(earlier, request_);
    if (timings.failure.kind == Failure::Kind::proven)
      timings.failure.kind = Failure::Kind::passing;  // the CPU may be at fault
  }
  store.store(family, request_.cpu, timings);
  note_outcome(store, timings.failure);
}

// The kernels in use stay unless better ones pass. Other families take their tuning from the products, so they follow.
void Supervisor::upgrade(const Store& store, TypedFamily family) {
  const cache::Lock held = lock(store.prefix() + family.name());
  std::optional<SelfTestResult> stored = store.self_test(family);
  if (!stored || !stored->passed_over || !stored->passed_over.is_due(request_)) return;
  const Failure earlier = stored->passed_over;
  stored->passed_over = earlier.following(earlier, request_);
  store.store(family, *stored);  // so that no other program begins the same

  allow_more_time_after(earlier);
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
    return why.empty() ? ask<SelfTestResult>({Task::Kind::try_tuning, family, request_.tuning}) : SelfTestResult{{why}};
  }
  if (!store || !store->device().supports(family.precision)) return {};
  if (request_.task == Request::Task::upgrade) return upgrade(*store, family), SelfTestResult();
  const bool has_passed = complete_self_test(*store, family.base()) && complete_self_test(*store, family);
  if (has_passed && request_.timed && family.id != FamilyId::vector) complete_timings(*store, family);
  return {};
} catch (const std::exception& error) {
  return {{error.what()}};
}

}  // namespace hoist::helper
