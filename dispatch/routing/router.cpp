#include "dispatch/routing/router.hpp"

#include "base/once.hpp"
#include "base/warning.hpp"
#include "dispatch/routing/cost_model.hpp"
#include "dispatch/routing/large_calls.hpp"
#include "dispatch/settings.hpp"
#include "dispatch/startup/process.hpp"
#include "dispatch/startup/startup.hpp"

namespace hoist::dispatch {
namespace {

constexpr Index least_useful_memory = 64 << 10;

bool is_small(const Cost& cost, Index threshold) { return cost.order * (1 + 1e-12) < static_cast<double>(threshold); }

Startup& startup(const Call& call) {
  static constinit Once<Startup> once;
  return once.get([&] { return Startup(*call.cpu); });
}

// A thread that is in a call of its own may need its library's pool, so only a lone caller borrows any.
fallback::ThreadPools* pools_if_alone() {
  static constinit Once<fallback::ThreadPools> once;
  return count_large_calls() == 1 ? &once.get([] { return fallback::ThreadPools(); }) : nullptr;
}

// Before anything is measured: whether any GPU could win.
Reason guess(const Cost& cost) {
  if (settings().threshold) return Reason::none;
  return is_small(cost, unmeasured_threshold) ? Reason::small : is_promising(cost) ? Reason::none : Reason::slower;
}

// Whether this one does.
Reason judge(Call& call, const Findings& findings) {
  if (settings().threshold) return begin_large_call(call), Reason::none;
  Startup& started = startup(call);
  Conditions conditions{.cpu_speedup = std::max(static_cast<double>(call.cpu_threads) / findings.cpu.threads, 1.0),
                        .is_unoptimised = findings.cpu.is_unoptimised,
                        .memory = static_cast<double>(started.device().budget())};
  const auto least = findings.thresholds.find(std::string_view(call.name()));
  if (least != findings.thresholds.end() && is_small(call.cost, least->second)) return Reason::small;
  Estimate times = estimate(findings.timings, call.name(), call.cost, conditions);
  call.cpu_estimate = times.cpu_seconds;
  if (findings.lacks_timings && guess(call.cost) == Reason::none) started.refine_if_worthwhile(call);
  if (!times.device_wins()) {
    return findings.timings.routines.empty() && guess(call.cost) == Reason::small ? Reason::small : Reason::slower;
  }

  begin_large_call(call);
  const Index side_by_side = std::clamp<Index>(started.cores() / call.cpu_threads, 1, count_large_calls());
  conditions.sharers = static_cast<double>(started.sharing_ranks() * side_by_side);
  if (conditions.sharers > 1) times = estimate(findings.timings, call.name(), call.cost, conditions);
  call.gain = times.gain();
  return times.device_wins() ? Reason::none : Reason::slower;
}

Reason route(Call& call) {
  call.cpu_threads = usual_threads(*call.cpu);
  const Stopwatch watch;
  Startup& started = startup(call);
  const Findings* findings = &started.findings(call);
  call.gain = call.cpu_estimate =
      guess_cpu_seconds(call.cost, call.precision, call.cpu_threads, findings->cpu.is_unoptimised);
  Reason reason = Reason::none;
  if (findings->obstacle != Reason::none) {
    if (reason = guess(call.cost); reason != Reason::none) return reason;
    begin_large_call(call);
    findings = &started.examine_if_worthwhile(call);
    reason = findings->obstacle;
  }
  if (reason == Reason::none) reason = started.device().has_failed() ? Reason::failed : judge(call, *findings);
  if (reason == Reason::none) {
    if (fallback::ThreadPools* pools = pools_if_alone()) pools->meet(*call.cpu);
    reason = started.start_if_worthwhile(call);
  }
  if (reason == Reason::starting && started.wants_a_core()) spare_a_core(call, started.cores());
  if (reason == Reason::none || reason == Reason::starting || reason == Reason::failed)
    call.start_seconds = watch.seconds();
  return reason;
}

Reason reason_for(const Call& call, gpu::Declined::Cause cause) {
  using enum gpu::Declined::Cause;
  if (cause == non_finite)
    return startup(call).device().info().supports(call.precision) ? Reason::non_finite : Reason::precision;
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
    if (settings().device == "none" || !may_use_driver()) return Reason::no_device;
    if (!may_reach_device(call.routine->level)) return Reason::slower;
    if (!rounds_to_nearest()) return Reason::rounding;
    if (is_part_of_non_finite_call(call)) return Reason::non_finite;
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
      const double seconds = longest_device_seconds(started.findings(call).timings, cost);
      fallback::ThreadPools* pools = pools_if_alone();
      started.device().run(job, started.kernels(call), call.memory_limit, seconds,
                           pools != nullptr ? pools->find_spinners(*call.cpu) : fallback::ThreadPools::Spinners());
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

void start_early_if_asked(const fallback::Library& cpu) try {
  static constinit std::atomic<bool> was_called = false;
  if (!settings().early_start || settings().device == "none" || !may_use_driver() || was_called.exchange(true)) return;
  const CallersState kept;
  for (const char* name : {"dgemm", "sgemm"}) {
    Call call{find_routine(name).value(), router(), &cpu};
    call.cpu_threads = cpu.threads();
    if (startup(call).findings(call).obstacle != Reason::precision) return startup(call).start_early(call);
  }
} catch (const std::exception&) {
  // The first large call tries again.
}

// The bus can never feed gemv and symv as fast as the CPU computes them.
bool may_reach_device(Level level) {
  return settings().device != "none" && (level != Level::level2 || settings().threshold);
}

Index least_order() { return settings().threshold.value_or(smallest_threshold); }

}  // namespace hoist::dispatch
