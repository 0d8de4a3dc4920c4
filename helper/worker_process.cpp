#include "helper/worker_process.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "dispatch/json.hpp"
#include "helper/worker.hpp"

namespace hoist::helper {

using namespace dispatch;

namespace {

// The step that the worker begins, or at the end its result or its failure.
struct Message {
  enum class Kind : std::uint8_t { step, result, failure, transient_failure } kind = Kind::step;
  std::array<char, 60000> text{};
};

// On top of a tuning that has passed.
SelfTestResult try_emulation(Worker& worker, const Task& task) {
  const Precision precision = task.family.precision;
  SelfTestResult result{.tunings = tunings_around(worker.store().device(), precision, task.tuning)};
  gpu::Tuning& tuning = result.tunings.at(std::to_underlying(precision));
  tuning.emulates = false;
  tuning.emulation_costs = {};
  worker.use(result.tunings);
  const double native_flops = measure_gemm_flops(worker, precision);
  tuning.emulates = true;
  worker.use(result.tunings);
  test_emulation(worker, precision);
  result.programs = worker.programs_used();
  tuning.emulation_costs = measure_emulation(worker, precision, native_flops);
  worker.use(result.tunings);
  result.speeds.gemm_flops = measure_gemm_flops(worker, precision);
  return result;
}

std::string carry_out(Worker& worker, const Task& task) {
  const Precision precision = task.family.precision;
  if (task.kind == Task::Kind::list_devices) return encode(worker.list_devices());
  if (task.kind == Task::Kind::time) return encode(measure_timings(worker, task.family));
  if (task.kind == Task::Kind::try_emulation) return encode(try_emulation(worker, task));

  SelfTestResult result{.tunings = tunings_around(worker.store().device(), precision, task.tuning)};
  worker.use(result.tunings);
  result.speeds = worker.start();
  if (task.kind == Task::Kind::compile_all) worker.compile_all(precision);
  if (task.kind == Task::Kind::open_device || task.kind == Task::Kind::compile_all) return encode(result);
  run_self_test(worker, task.family);
  result.programs = worker.programs_used();
  if (task.family == task.family.base()) {
    result.speeds.gemm_flops = measure_usable_flops(worker, precision);
    result.speeds.link_bytes = worker.device().link_bytes();
    result.speeds.core_flops = measure_core_flops(precision);
  }
  if (task.kind == Task::Kind::try_tuning) {
    run_self_test(worker, {precision, FamilyId::vector});
    result.speeds.vector_bytes = measure_vector_bytes(worker, precision);
  }
  return encode(result);
}

void serve(Child& parent, const Request& request) {
  if (const sched_param none{}; request.idle) sched_setscheduler(0, SCHED_IDLE, &none);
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

}  // namespace

// Idle priority is not enough. Threads that yield as they wait, as OpenBLAS's do, hand their core even to such a
// worker, and then the whole pool waits for a time slice. So on a full machine it runs for one look in two seconds.
void WorkerProcess::give_way() {
  constexpr std::chrono::milliseconds look(40);
  constexpr int most_looks = 50;
  if (cpu_time() - cpu_time_seen_ < 0.01) return;
  if (!load_.has_slack()) {
    child_->set_paused(true);
    for (int looks = 0; looks == 0 || (looks < most_looks && !load_.has_slack()); ++looks) {
      meanwhile_();
      load_ = {};
      std::this_thread::sleep_for(look);
    }
    child_->set_paused(false);
  }
  load_ = {};
  cpu_time_seen_ = cpu_time();
}

// After any failure the driver is in doubt, so the next task gets a new worker.
template <class Record>
Record WorkerProcess::exchange(const Task& task) {
  Record failed;
  child_->send(task);
  load_ = {};
  cpu_time_seen_ = cpu_time();
  for (std::string step = "starting the driver"; !failed.failure;) {
    try {
      const auto message = child_->receive<Message>(time_limit_, [&] {
        meanwhile_();
        if (request_.idle && task.kind != Task::Kind::time) give_way();
      });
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
  child_.reset();
  return failed;
}

template <class Record>
Record WorkerProcess::ask(const Task& task) {
  Record failed;
  if (!child_) failed.failure = list_devices().failure;
  return failed.failure ? failed : exchange<Record>(task);
}

template SelfTestResult WorkerProcess::ask(const Task&);
template Timings WorkerProcess::ask(const Task&);

// Nobody waits for what follows a time-out, and a machine that is always slow must get there in the end.
void WorkerProcess::allow_more_time_after(const Failure& earlier) {
  if (earlier.kind != Failure::Kind::timeout || earlier.is_outdated(request_)) return;
  time_limit_ =
      std::max(time_limit_, std::ldexp(request_.timeout, static_cast<int>(std::clamp<Index>(earlier.attempts, 1, 4))));
}

DeviceList WorkerProcess::list_devices() {
  child_.reset();
  child_ = std::make_unique<Child>([this](Child& parent) { serve(parent, request_); });
  return exchange<DeviceList>({Task::Kind::list_devices});
}

}  // namespace hoist::helper
