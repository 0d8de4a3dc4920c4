// Starting the device takes longer than most single calls save. So the first large calls run on the CPU while their
// estimated time is added up. The sum uses no clock, so with the same measurements every run takes the same routes.

#include "dispatch/router.hpp"

#include <cmath>

#include "dispatch/cost_model.hpp"
#include "dispatch/guest.hpp"
#include "dispatch/settings.hpp"
#include "dispatch/startup.hpp"
#include "fallback/once.hpp"

namespace hoist::dispatch {
namespace {

// At this sum the work of starting begins, in the background.
constexpr double background_seconds = 0.1;
// At this one, calls wait for a unit that has never been examined. Only then is the machine quiet enough for timing.
constexpr double examination_seconds = 0.5;
constexpr Index least_useful_memory = 64 << 10;

const Diversion* diverted = nullptr;

double cube(Index n) { return std::pow(static_cast<double>(n), 3); }

bool is_below(const Cost& cost, Index size) { return cost.work * (1 + 1e-12) < cube(size); }

// The living threads that have made a call which the device would win.
int count_callers() {
  static std::atomic<int> count = 0;
  struct Caller {
    Caller() { ++count; }
    ~Caller() { --count; }
  };
  thread_local const Caller self;
  return count;
}

bool begins(double sum, std::atomic<bool>& begun) { return sum >= background_seconds && !begun.exchange(true); }

void work_ahead(const std::function<void()>& work) {
  gpu::in_background([work] {
    try {
      work();
    } catch (const std::exception&) {
      // The call that needs this done tries again, and deals with the failure.
    }
  });
}

class Router {
 public:
  explicit Router(const fallback::Library& cpu) : startup_(cpu) {}

  Reason route(Call& call, const Cost& cost) {
    const Unit unit = unit_of(call.routine);
    Account& account = accounts_.at(static_cast<std::size_t>(unit.precision)).at(unit.family);
    call.cpu_estimate = guess_cpu_seconds(cost, call.precision, startup_.request().cpu.threads);
    const Startup::Findings* findings = startup_.findings(unit);
    const bool unknown = findings == nullptr;

    if (unknown || findings->obstacle != Reason::large) {
      if (!set_threshold_ && !is_promising(cost))
        return is_below(cost, 2 * smallest_threshold) ? Reason::small : Reason::slower;
      const double sum = add(account.unexamined, call);
      const bool matters = set_threshold_ || sum >= background_seconds;
      const bool is_due = matters && spent_ + unexamined_seconds() >= examination_seconds;
      if (unknown && !is_due) {
        if (begins(sum, account.examining)) work_ahead([this, unit] { startup_.examine_ahead(unit); });
        return Reason::starting;
      }
      if (unknown) findings = &startup_.examine(unit);
      if (findings->obstacle != Reason::large) {
        if (matters) startup_.complain(findings->complaint);
        return findings->obstacle;
      }
    }
    if (startup_.driver().has_failed()) return Reason::failed;
    if (const Reason reason = set_threshold_ ? Reason::large : judge(*findings, call, cost); reason != Reason::large)
      return reason;

    // What ran on the CPU while the unit was examined counts too.
    if (const double earlier = account.unexamined.exchange(0); earlier > 0) spent_ += earlier;
    const double sum = add(spent_, call);
    if (sum < std::max(findings->start_seconds, background_seconds) && !unknown) {
      if (begins(sum, account.loading)) {
        startup_.driver().map_libraries();
        work_ahead([this, unit, start = announce_start()] { startup_.load(unit); });
      }
      return Reason::starting;
    }
    spent_ = INFINITY;
    return startup_.load(unit) ? Reason::large : Reason::failed;
  }

  void run(const Call& call, const Cost& cost, const gpu::Job& job) {
    const Unit unit = unit_of(call.routine);
    const double seconds = longest_device_seconds(startup_.findings(unit)->verdict.speeds, cost);
    startup_.driver().run(job, startup_.load(unit), call.memory_limit, seconds);
  }

 private:
  struct Account {
    std::atomic<double> unexamined = 0;
    std::atomic<bool> examining = false;
    std::atomic<bool> loading = false;
  };

  // HOIST_THRESHOLD=0 makes any call worth any wait.
  double add(std::atomic<double>& sum, const Call& call) const {
    return sum += set_threshold_ == 0 ? INFINITY : call.cpu_estimate;
  }

  double unexamined_seconds() const {
    double sum = 0;
    for (const auto& of_precision : accounts_) {
      for (const Account& account : of_precision) sum += account.unexamined;
    }
    return sum;
  }

  Reason judge(const Startup::Findings& findings, Call& call, const Cost& cost) {
    if (findings.timings.ladders.empty()) return Reason::slower;
    const auto least = findings.thresholds.find(std::string_view(call.routine));
    if (least != findings.thresholds.end() && is_below(cost, least->second)) return Reason::small;
    Conditions conditions{.memory = static_cast<double>(startup_.driver().budget())};
    if (!estimate(findings.timings, call.routine, cost, conditions).device_wins()) return Reason::slower;

    const int threads = call.cpu.threads();
    const Index side_by_side = std::clamp<Index>(cores_ / threads, 1, count_callers());
    conditions.sharers = static_cast<double>(startup_.sharing_ranks() * side_by_side);
    conditions.cpu_speedup = std::max(static_cast<double>(threads) / startup_.request().cpu.threads, 1.0);
    const Estimate times = estimate(findings.timings, call.routine, cost, conditions);
    call.cpu_estimate = times.cpu_seconds;
    return times.device_wins() ? Reason::large : Reason::slower;
  }

  const std::optional<Index> set_threshold_ = settings().threshold;
  const Index cores_ = own_cores();
  Startup startup_;
  std::atomic<double> spent_ = 0;  // on the CPU, by calls that the device would have won
  std::array<std::array<Account, families.size()>, all_precisions.size()> accounts_;
};

Router& router(const Call& call) {
  static constinit Once<Router> once;
  return once.get([&] { return Router(call.cpu); });
}

Reason route(Call& call, const Cost& cost) {
  if (is_below(cost, settings().threshold.value_or(smallest_threshold))) return Reason::small;
  // OpenBLAS calls back on the device's own thread when a job asks it for something.
  if (settings().device == "none" || !may_use_driver() || gpu::is_background_thread()) return Reason::no_device;
  if (!settings().threshold && unit_of(call.routine).is_level2()) return Reason::slower;
  const CallersState kept;
  try {
    return router(call).route(call, cost);
  } catch (const gpu::OutOfMemory&) {
    return Reason::memory;
  } catch (const std::bad_alloc&) {
    return Reason::memory;
  } catch (const std::exception&) {
    return Reason::failed;
  }
}

}  // namespace

void divert(const Diversion* diversion) { diverted = diversion; }

double smallest_volume(bool level2) {
  if (settings().device == "none" || (level2 && !settings().threshold)) return INFINITY;
  return level2 ? 0 : cube(settings().threshold.value_or(smallest_threshold));
}

bool admit(Call& call, const Cost& cost) {
  call.cost = cost;
  if (diverted != nullptr) diverted->admit(cost);
  call.reason = diverted != nullptr ? Reason::large : route(call, cost);
  return call.device_open = call.reason == Reason::large;
}

Outcome attempt(Call& call, const Cost& cost, const gpu::Job& job) {
  if (!call.device_open) return Outcome::refused;
  if (diverted != nullptr) return diverted->run(job), Outcome::done;
  const CallersState kept;
  try {
    router(call).run(call, cost, job);
    call.device_worked = true;
    return Outcome::done;
  } catch (const gpu::OutOfMemory& shortage) {
    if (shortage.refused_at > 0) call.memory_limit = std::min(shortage.refused_at, call.memory_limit) / 2;
    return call.memory_limit < least_useful_memory ? refuse(call, Reason::memory) : Outcome::too_large;
  } catch (const gpu::Declined& declined) {
    using Cause = gpu::Declined::Cause;
    return refuse(call, declined.cause == Cause::non_finite       ? Reason::non_finite
                        : declined.cause == Cause::no_convergence ? Reason::no_convergence
                                                                  : Reason::failed);
  } catch (const std::bad_alloc&) {
    return refuse(call, Reason::memory);
  } catch (const std::exception&) {
    return refuse(call, Reason::failed);
  }
}

}  // namespace hoist::dispatch
