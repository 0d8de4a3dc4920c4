#include "cli/helper/examiner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <span>

#include "cli/helper/workshop.hpp"
#include "cli/system/child.hpp"
#include "cli/system/clock.hpp"
#include "dispatch/cache.hpp"

namespace hoist::helper {

using namespace dispatch;

struct Task {
  enum class Kind : std::uint8_t { survey, examine, time, try_tuning } kind;
  Unit unit;
  gpu::Tuning tuning;
};

namespace {

// The step that the worker begins, or at the end its result or its failure.
struct Message {
  enum class Kind : std::uint8_t { step, result, failure } kind = Kind::step;
  std::array<char, 60000> text{};
};

struct Failed {
  Failure failure;
};

std::string carry_out(Workshop& workshop, const Task& task) {
  const Precision precision = task.unit.precision;
  if (task.kind == Task::Kind::survey) return encode(workshop.survey());
  if (task.kind == Task::Kind::time) return encode(measure_timings(workshop, task.unit));

  Verdict verdict{.tunings = tunings_around(workshop.store().device(), precision, task.tuning)};
  workshop.use(verdict.tunings);
  test_known_answers(workshop, task.unit);
  verdict.programs = workshop.programs_used();
  if (task.kind == Task::Kind::try_tuning) {
    test_known_answers(workshop, {precision, 1});
    verdict.speeds.vector_bytes = measure_vector_bytes(workshop, precision);
  }
  if (task.unit == task.unit.base()) {
    const cache::Lock machine("timing", workshop.request().timeout / 2);
    verdict.speeds.gemm_flops = measure_gemm_flops(workshop, precision);
    verdict.speeds.bus_bytes = workshop.bus_bytes();
    verdict.speeds.start_seconds = workshop.start_seconds();
    verdict.tunings.at(static_cast<std::size_t>(precision)).flops_per_byte =
        verdict.speeds.gemm_flops / verdict.speeds.bus_bytes;
  }
  return encode(verdict);
}

void serve(cli::Child& parent, const Request& request) {
  const auto send = [&](Message::Kind kind, const std::string& text) {
    Message message{kind};
    text.copy(message.text.data(), message.text.size() - 1);
    parent.send(message);
  };
  Workshop workshop(request, [&](const std::string& step) { send(Message::Kind::step, step); });
  for (;;) {
    const auto task = parent.receive<Task>();
    try {
      send(Message::Kind::result, carry_out(workshop, task));
    } catch (...) {
      send(Message::Kind::failure, encode(workshop.explain(std::current_exception())));
    }
  }
}

// A compute unit of a card with tensor cores does at most 128 multiplications with their additions in a cycle.
double plain_flops_at_most(const gpu::DeviceInfo& device, Precision precision) {
  return (is_double(precision) ? 128 : 256) * 1e6 * static_cast<double>(device.compute_units * device.clock_mhz);
}

// A family may use the programs that passed with the products, if it has their tuning.
Verdict building_on(const Verdict& base, Precision precision, Verdict verdict) {
  verdict.speeds = base.speeds;
  for (const gpu::ProgramName& name : base.programs) {
    const bool is_new = std::ranges::count(verdict.programs, name) == 0;
    if (is_new && verdict.tuning(precision) == base.tuning(precision)) verdict.programs.push_back(name);
  }
  return verdict;
}

// The wait for another helper, which times each of its steps too.
double patience(const Request& request) { return 20 * request.timeout; }

}  // namespace

Examiner::Examiner(Request request) : request_(std::move(request)) {}

Examiner::~Examiner() = default;

// After any failure the driver is in doubt, so the next task gets a new worker.
template <class Record>
Record Examiner::exchange(const Task& task) {
  std::string step = "starting the driver";
  Failure failure;
  worker_->send(task);
  for (cli::Stopwatch watch; !failure; watch = {}) {
    try {
      const auto message = worker_->receive<Message>(request_.timeout);
      if (message.kind == Message::Kind::result) return decode<Record>(message.text.data()).value();
      if (message.kind == Message::Kind::failure) failure = decode<Failure>(message.text.data()).value();
      step = message.text.data();
    } catch (const cli::ChildLost& lost) {
      const bool was_killed = std::string_view(lost.what()).find("signal 9 ") != std::string_view::npos;
      failure = watch.seconds() < request_.timeout
                    ? Failure{fmt::format("{} {}", step, lost.what()), 0, was_killed}
                    : Failure{fmt::format("{} did not end within {:g} s (HOIST_START_TIMEOUT)", step, request_.timeout),
                              request_.timeout};
    }
  }
  worker_.reset();
  throw Failed{failure};
}

const Survey& Examiner::survey() {
  worker_.reset();
  worker_ = std::make_unique<cli::Child>([this](cli::Child& parent) { serve(parent, request_); });
  try {
    survey_ = exchange<Survey>({Task::Kind::survey});
  } catch (const Failed& failed) {
    survey_ = {failed.failure};
  }
  survey_.time = std::time(nullptr);
  store_survey(request_, survey_);
  return survey_;
}

template <class Record>
Record Examiner::ask(const Task& task) {
  if (!worker_ && survey().failure) throw Failed{{survey_.failure.cause, 0, true}};
  return exchange<Record>(task);
}

std::optional<Store> Examiner::store() {
  const cache::Lock lock("survey", patience(request_));
  const auto stored = stored_survey(request_);
  const auto device = gpu::choose_device((stored ? *stored : survey()).devices, request_.device, request_.rank);
  return device ? std::optional(Store(*device, request_)) : std::nullopt;
}

// Throws only a failure that will pass.
Verdict Examiner::test(Unit unit, const gpu::Tuning& tuning) {
  try {
    return ask<Verdict>({Task::Kind::examine, unit, tuning});
  } catch (const Failed& failed) {
    if (failed.failure.passing) throw;
    return {.failure = failed.failure};
  }
}

// The fastest rival that passes, or else the last one's failure.
Verdict Examiner::test_rivals(const gpu::DeviceInfo& device, Unit unit, const std::vector<gpu::Tuning>& rivals) {
  constexpr double clear_lead = 1.3;  // more than other processes on the device can fake
  Verdict best = test(unit, rivals.front());
  for (const gpu::Tuning& rival : std::span(rivals).subspan(1)) {
    if (!rival.tensor && clear_lead * best.speeds.gemm_flops > plain_flops_at_most(device, unit.precision)) continue;
    Verdict next = test(unit, rival);
    next.passed_over = best.passed_over ? best.passed_over : best.failure;
    const auto wins = [&] { return best.failure || next.speeds.gemm_flops > clear_lead * best.speeds.gemm_flops; };
    // The choice lasts, so the loser gets a second timing in case the device was busy during its first.
    if (!best.failure && wins()) best.speeds = test(unit, best.tuning(unit.precision)).speeds;
    if (wins()) best = next;
  }
  return best;
}

Verdict Examiner::examine(const Store& records, Unit unit) {
  const auto base = unit == unit.base() ? std::nullopt : records.verdict(unit.base());
  if (base && base->failure) return {.failure = base->failure};
  Failure passed_over;
  if (const auto tuned = base ? std::nullopt : records.tuned(unit.precision)) {
    Verdict verdict = test(unit, *tuned);
    if (!verdict.failure) return verdict;
    passed_over = verdict.failure;
  }

  Failure failure;  // of the first portable kernels, which says most
  std::vector rivals = base ? std::vector{base->tuning(unit.precision)}
                            : rival_tunings(records.device(), unit.precision, request_.portable);
  for (;;) {
    Verdict verdict = test_rivals(records.device(), unit, rivals);
    if (!passed_over) passed_over = verdict.passed_over ? verdict.passed_over : verdict.failure;
    verdict.passed_over = passed_over;
    if (!verdict.failure) return base ? building_on(*base, unit.precision, verdict) : verdict;
    if (!rivals.back().inline_ptx && (!failure || verdict.failure.timeout > 0)) failure = verdict.failure;
    const auto plainer = plainer_tuning(records.device(), unit.precision, rivals.back());
    if (!plainer || failure.timeout > 0) return {.failure = failure};
    rivals = {*plainer};
  }
}

Failure Examiner::complete(const Store& records, Unit unit, bool timed) {
  const cache::Lock lock(records.prefix() + unit.name(), patience(request_));
  if (records.given_up()) return {};
  try {
    auto verdict = records.verdict(unit);
    if (verdict && !records.binaries(*verdict)) {
      // The same tuning gives the same bits as before.
      const Verdict again = ask<Verdict>({Task::Kind::examine, unit, verdict->tuning(unit.precision)});
      const auto base = unit == unit.base() ? std::nullopt : records.verdict(unit.base());
      verdict->programs = base ? building_on(*base, unit.precision, again).programs : again.programs;
      records.store(unit, *verdict);
    }
    if (!verdict) records.store(unit, verdict.emplace(examine(records, unit)));
    // A compiler that hangs would cost every other unit the same wait.
    if (verdict->failure.timeout > 0) records.give_up(verdict->failure);
    if (timed && !verdict->failure && !unit.is_level2() && !records.timings(unit)) {
      const cache::Lock machine("timing", patience(request_));
      records.store(unit, ask<Timings>({Task::Kind::time, unit}));
    }
  } catch (const Failed& failed) {
    if (failed.failure.passing) return failed.failure;
    records.store(unit, Verdict{failed.failure});
  }
  return {};
}

Failure Examiner::prepare(Unit unit) {
  try {
    const auto records = store();
    if (!records || !records->device().supports(unit.precision)) return {};
    const Failure failure = unit == unit.base() ? Failure() : complete(*records, unit.base(), false);
    return failure ? failure : complete(*records, unit, request_.timed);
  } catch (const std::exception& error) {
    return {error.what()};
  }
}

Verdict Examiner::try_tuning(Precision precision, const gpu::Tuning& tuning) {
  try {
    const auto records = store();
    const std::string why = records ? misfit(records->device(), precision, tuning) : "there is no device";
    return why.empty() ? ask<Verdict>({Task::Kind::try_tuning, {precision}, tuning}) : Verdict{{why}};
  } catch (const Failed& failed) {
    return {failed.failure};
  }
}

}  // namespace hoist::helper
