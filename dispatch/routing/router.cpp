#include "dispatch/routing/router.hpp"

#include "base/once.hpp"
#include "base/warning.hpp"
#include "dispatch/routing/cost_model.hpp"
#include "dispatch/settings.hpp"
#include "dispatch/startup/process.hpp"
#include "dispatch/startup/startup.hpp"

namespace hoist::dispatch {
namespace {

constexpr Index least_useful_memory = 64 << 10;

bool is_small(const Cost& cost, Index threshold) { return cost.order * (1 + 1e-12) < static_cast<double>(threshold); }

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

Startup& startup(const Call& call) {
  static constinit Once<Startup> once;
  return once.get([&] { return Startup(*call.cpu); });
}

// Before there are timings: whether any GPU could win.
Reason guess(const Cost& cost) {
  if (settings().threshold) return Reason::none;
  return is_small(cost, unmeasured_threshold) ? Reason::small : is_promising(cost) ? Reason::none : Reason::slower;
}

// Whether this one does.
Reason judge(Call& call, const Findings& findings) {
  if (settings().threshold) return Reason::none;
  if (findings.timings.routines.empty()) return Reason::slower;
  const auto least = findings.thresholds.find(std::string_view(call.name()));
  if (least != findings.thresholds.end() && is_small(call.cost, least->second)) return Reason::small;
  Conditions conditions{.memory = static_cast<double>(startup(call).device().budget())};
  if (!estimate(findings.timings, call.name(), call.cost, conditions).device_wins()) return Reason::slower;

  const int threads = call.cpu->threads();
  const Index side_by_side = std::clamp<Index>(startup(call).cores() / threads, 1, count_callers());
  conditions.sharers = static_cast<double>(startup(call).sharing_ranks() * side_by_side);
  conditions.cpu_speedup = std::max(static_cast<double>(threads) / findings.cpu_threads, 1.0);
  const Estimate times = estimate(findings.timings, call.name(), call.cost, conditions);
  call.cpu_estimate = times.cpu_seconds;
  return times.device_wins() ? Reason::none : Reason::slower;
}

Reason route(Call& call) {
  const Findings* findings = &startup(call).findings(call);
  call.cpu_estimate = guess_cpu_seconds(call.cost, call.precision, findings->cpu_threads);
  if (findings->obstacle != Reason::none) {
    if (const Reason reason = guess(call.cost); reason != Reason::none) return reason;
    findings = &startup(call).examine_if_worthwhile(call);
    if (findings->obstacle != Reason::none) return findings->obstacle;
  }
  if (startup(call).device().has_failed()) return Reason::failed;
  const Reason reason = judge(call, *findings);
  return reason != Reason::none ? reason : startup(call).start_if_worthwhile(call);
}

Reason reason_for(const Call& call, gpu::Declined::Cause cause) {
  using enum gpu::Declined::Cause;
  if (cause == non_finite) return Reason::non_finite;
  if (cause == graded) return Reason::graded;
  if (cause == no_convergence) return Reason::no_convergence;
  static std::array<std::atomic<bool>, 2> warned;
  if (!warned.at(cause == barrier_timeout ? 1 : 0).exchange(true)) {
    warn(call.name(),
         cause == barrier_timeout
             ? " is finished on the CPU: its work-groups did not all run at once, as when the device is shared"
             : " is finished on the CPU: it needs a kernel that no self-test has run; please report this");
  }
  return Reason::failed;
}

class Router final : public Executor {
 public:
  Reason admit(Call& call) override {
    if (is_small(call.cost, least_order())) return Reason::small;
    // The CPU library calls back on the device's own thread when a job asks it for something.
    if (settings().device == "none" || !may_use_driver() || gpu::is_background_thread()) return Reason::no_device;
    if (!may_reach_device(call.routine->level)) return Reason::slower;
    if (!rounds_to_nearest()) return Reason::rounding;
    const CallersState kept;
    try {
      return route(call);
    } catch (const gpu::OutOfMemory&) {
      return Reason::memory;
    } catch (const std::bad_alloc&) {
      return Reason::memory;
    } catch (const std::exception&) {
      return Reason::failed;
    }
  }

  Outcome run(Call& call, const Cost& cost, const gpu::Job& job) override {
    const CallersState kept;
    try {
      Startup& started = startup(call);
      const double seconds = longest_device_seconds(started.findings(call).self_test.speeds, cost);
      started.device().run(job, started.kernels(call), call.memory_limit, seconds);
      return Outcome::done;
    } catch (const gpu::OutOfMemory& shortage) {
      if (shortage.refused_at > 0) call.memory_limit = std::min(shortage.refused_at, call.memory_limit) / 2;
      return call.memory_limit < least_useful_memory ? call.refuse(Reason::memory) : Outcome::too_large;
    } catch (const gpu::Declined& declined) {
      return call.refuse(reason_for(call, declined.cause));
    } catch (const std::bad_alloc&) {
      return call.refuse(Reason::memory);
    } catch (const std::exception&) {
      return call.refuse(Reason::failed);
    }
  }
};

}  // namespace

Executor& router() {
  static constinit Router only;
  return only;
}

// The bus can never feed gemv and symv as fast as the CPU computes them.
bool may_reach_device(Level level) {
  return settings().device != "none" && (level != Level::level2 || settings().threshold);
}

Index least_order() { return settings().threshold.value_or(smallest_threshold); }

}  // namespace hoist::dispatch
