#include "cli/device/tune.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "cli/json.hpp"
#include "cli/system/progress.hpp"

namespace hoist::cli {
namespace {

using dispatch::Speeds;
using gpu::Tuning;

struct Parameter {
  Index Tuning::* value;
  std::vector<Index> choices;
  double Speeds::* goal;
};

const std::vector<Parameter>& parameters() {
  static const std::vector<Parameter> list{{&Tuning::gemm_item, {4, 8}, &Speeds::gemm_flops},
                                           {&Tuning::gemm_depth, {4, 8, 16}, &Speeds::gemm_flops},
                                           {&Tuning::vector_columns, {8, 16, 32}, &Speeds::vector_bytes},
                                           {&Tuning::group_size, {256, 64, 16}, &Speeds::gemm_flops}};
  return list;
}

// The work-group's size bears on both speeds, so GEMM must not gain at too great a cost to gemv and symv.
bool gains(const dispatch::SelfTestResult& challenger, const dispatch::SelfTestResult& holder, double Speeds::* goal) {
  constexpr double least_gain = 1.03;
  constexpr double least_kept = 0.7;
  if (challenger.failure || holder.failure) return !challenger.failure;
  return challenger.speeds.*goal > least_gain * (holder.speeds.*goal) &&
         challenger.speeds.vector_bytes > least_kept * holder.speeds.vector_bytes;
}

std::string describe_attempt(const Attempt& attempt) {
  const auto& [precision, tuning, result, self_test, thresholds] = attempt;
  const std::string start = fmt::format("{}  {:<50}", letter_of(precision), describe(tuning));
  if (self_test.failure) return fmt::format("{}skipped: {}\n", start, printable(self_test.failure.cause));
  return fmt::format("{}{:>12.1f} {:>16.1f}  {}\n{}", start, self_test.speeds.gemm_flops / 1e9,
                     self_test.speeds.vector_bytes / 1e9, result,
                     thresholds.empty() ? "" : "Thresholds:\n" + describe(thresholds));
}

// What the searches of all precisions share.
struct Session {
  const TuneOptions& options;
  Machine machine;
  Stopwatch watch;
  JsonList json;

  void report(const Attempt& attempt) {
    options.json ? json.print(to_json(attempt)) : print_now(describe_attempt(attempt));
  }
};

// Changes one parameter at a time, for as long as that gains.
class Search {
 public:
  Search(Session& session, Precision precision, double deadline)
      : session_(session), store_(*session.machine.store), precision_(precision), deadline_(deadline) {}

  // Whether any candidate worked.
  bool run() {
    const std::vector<Tuning> rivals = rival_tunings(store_.device(), precision_, session_.machine.request.kernels);
    tried_ = {rivals.front()};
    best_ = {precision_, rivals.front(), "default", measure(rivals.front())};
    session_.report(best_);
    // An earlier winner comes next, so that what replaces it has beaten it.
    if (const auto earlier = store_.tuned(precision_)) {
      Tuning same_gemm = *earlier;
      same_gemm.vector_columns = best_.tuning.vector_columns;
      challenge(*earlier, same_gemm == best_.tuning ? &Speeds::vector_bytes : &Speeds::gemm_flops);
    }
    for (const Tuning& rival : rivals) challenge(rival, &Speeds::gemm_flops);
    for (bool changed = true; changed;) {
      const Tuning before = best_.tuning;
      for (const Parameter& parameter : parameters()) vary(parameter);
      changed = best_.tuning != before;
    }
    return finish();
  }

 private:
  // A new process for each, so that no candidate inherits a damaged driver.
  dispatch::SelfTestResult measure(const Tuning& tuning) {
    const double start = session_.watch.seconds();
    show_progress(start / session_.options.seconds, fmt::format("{}: {}", letter_of(precision_), describe(tuning)));
    dispatch::SelfTestResult self_test = session_.machine.ask_helper(Machine::Task::try_tuning, {precision_}, tuning);
    if (!self_test.failure) last_seconds_ = session_.watch.seconds() - start;
    return self_test;
  }

  // For one more candidate, and the thresholds after it.
  bool has_time() const { return session_.watch.seconds() + 2 * last_seconds_ < deadline_; }

  void vary(const Parameter& parameter) {
    if (best_.tuning.gemm != gpu::GemmForm::portable && parameter.goal == &Speeds::gemm_flops)
      return;  // That kernel has one shape.
    for (const Index choice : parameter.choices) {
      Tuning candidate = best_.tuning;
      candidate.*parameter.value = choice;
      if (has_time()) challenge(candidate, parameter.goal);
    }
  }

  void challenge(const Tuning& tuning, double Speeds::* goal) {
    if (std::ranges::contains(tried_, tuning) || !misfit(store_.device(), precision_, tuning).empty()) return;
    tried_.push_back(tuning);
    Attempt attempt{precision_, tuning, "no gain", measure(tuning)};
    bool wins = gains(attempt.self_test, best_.self_test, goal);
    if (wins && !best_.self_test.failure) {
      // A busy machine only ever slows a run, so the holder keeps its best speed and the challenger has to win twice.
      double& held = best_.self_test.speeds.*goal;
      held = std::max(held, measure(best_.tuning).speeds.*goal);
      attempt.self_test = measure(tuning);
      wins = gains(attempt.self_test, best_.self_test, goal);
    }
    if (wins) {
      attempt.result = "better";
      best_ = attempt;
      store_.store_tuned(precision_, tuning);
    }
    session_.report(attempt);
  }

  // The library's own examination has the last word.
  bool finish() {
    if (best_.self_test.failure) return false;
    store_.store_tuned(precision_, best_.tuning);
    show_progress(session_.watch.seconds() / session_.options.seconds, "measuring the thresholds");
    session_.machine.examine({{precision_}});
    const auto report = session_.machine.report({precision_});
    best_.result = "winner";
    best_.self_test.failure = !report                     ? session_.machine.stall()
                              : report->self_test.failure ? report->self_test.failure
                                                          : report->self_test.passed_over;
    if (best_.self_test.failure) store_.forget_tuned(precision_);
    if (report) best_.thresholds = report->thresholds;
    session_.report(best_);
    return !best_.self_test.failure;
  }

  Session& session_;
  const dispatch::Store& store_;
  Precision precision_;
  double deadline_;
  double last_seconds_ = 0;
  std::vector<Tuning> tried_;
  Attempt best_{};
};

}  // namespace

Status tune(const TuneOptions& options) {
  Session session{options};
  if (!session.machine.store) throw NoDevice();
  const dispatch::Store& store = *session.machine.store;
  std::vector<Precision> precisions;
  for (const Precision precision : {Precision::d, Precision::s, Precision::z, Precision::c}) {
    if (options.precisions.contains(letter_of(precision)) && store.serves({precision})) {
      precisions.push_back(precision);
    }
  }
  if (precisions.empty()) throw std::runtime_error("the device has none of these precisions; see `hoist doctor`");
  if (const auto failure = session.machine.stall(); failure && !options.reset) {
    throw std::runtime_error("the device was given up (" + failure.cause + "); see `hoist doctor`");
  }
  if (!options.json) {
    print_now(options.reset ? "Back to the defaults for " + printable(store.device().name) + "\n"
                            : fmt::format("Device: {}\n   {:<50}GEMM GFLOP/s  gemv, symv GB/s\n",
                                          printable(store.device().name), "kernels"));
  }

  bool all_work = true;
  for (std::size_t index = 0; index < precisions.size(); ++index) {
    const double now = session.watch.seconds();
    if (options.reset) {
      store.forget_tuned(precisions[index]);
    } else if (index == 0 || now < options.seconds) {
      const double share = (options.seconds - now) / static_cast<double>(precisions.size() - index);
      all_work &= Search(session, precisions[index], now + share).run();
    } else if (!options.json) {
      print_now(fmt::format("{}  not searched: the time is up\n", letter_of(precisions[index])));
    }
  }
  if (options.json) session.json.finish();
  return all_work ? success : failure;
}

}  // namespace hoist::cli
