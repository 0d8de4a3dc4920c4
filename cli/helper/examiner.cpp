#include "cli/helper/examiner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "cli/helper/workshop.hpp"
#include "cli/system/child.hpp"
#include "cli/system/clock.hpp"
#include "dispatch/cache.hpp"

namespace hoist::helper {

using namespace dispatch;

struct Task {
  enum class Kind : std::uint8_t { survey, gemm_speed, examine, time, try_tuning } kind;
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
  if (task.kind != Task::Kind::gemm_speed) test_known_answers(workshop, task.unit);
  verdict.programs = workshop.programs_used();
  if (task.kind == Task::Kind::try_tuning) {
    test_known_answers(workshop, {precision, 1});
    verdict.speeds.vector_bytes = measure_vector_bytes(workshop, precision);
  }
  if (task.unit == task.unit.base()) {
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

// The tunings to try, the most promising first.
std::vector<gpu::Tuning> Examiner::base_candidates(const Store& records, Precision precision, Failure& passed_over) {
  constexpr double clear_lead = 1.1;
  std::vector<gpu::Tuning> rivals = rival_tunings(records.device(), precision, request_.portable);
  if (const auto tuned = records.tuned(precision)) rivals.insert(rivals.begin(), *tuned);
  if (rivals.size() == 1 || records.tuned(precision)) return rivals;
  std::vector<gpu::Tuning> ranked;
  double best = 0;
  for (const gpu::Tuning& rival : rivals) {
    if (!rival.tensor && best > plain_flops_at_most(records.device(), precision)) {
      ranked.push_back(rival);  // it cannot win, so it is compiled only if it is needed
      continue;
    }
    try {
      const double speed = ask<Verdict>({Task::Kind::gemm_speed, {precision}, rival}).speeds.gemm_flops;
      const bool leads = speed > clear_lead * best;
      ranked.insert(leads ? ranked.begin() : ranked.end(), rival);
      if (leads) best = speed;
    } catch (const Failed& failed) {
      if (failed.failure.passing) throw;
      passed_over = failed.failure;
    }
  }
  return ranked.empty() ? std::vector{default_tuning(records.device(), precision, true)} : ranked;
}

Verdict Examiner::examine(const Store& records, Unit unit) {
  const auto base = unit == unit.base() ? std::nullopt : records.verdict(unit.base());
  if (base && base->failure) return {base->failure};
  Failure passed_over;
  Failure failure;  // of the first portable kernels, which says most
  auto candidates =
      base ? std::vector{base->tuning(unit.precision)} : base_candidates(records, unit.precision, passed_over);
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const gpu::Tuning tuning = candidates[i];
    try {
      auto verdict = ask<Verdict>({Task::Kind::examine, unit, tuning});
      verdict.passed_over = passed_over;
      return base ? building_on(*base, unit.precision, verdict) : verdict;
    } catch (const Failed& failed) {
      if (failed.failure.passing) throw;
      if (!passed_over) passed_over = failed.failure;
      if (i + 1 < candidates.size()) continue;
      if (!tuning.inline_ptx && failed.failure.timeout > 0) return {failed.failure};
      if (!tuning.inline_ptx && !failure) failure = failed.failure;
    }
    if (const auto plainer = plainer_tuning(records.device(), unit.precision, tuning)) candidates.push_back(*plainer);
  }
  return {failure};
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
