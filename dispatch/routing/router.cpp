#include "dispatch/routing/router.hpp"

#include "base/once.hpp"
#include "base/processor.hpp"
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

Startup& startup(const Call& call, Index place = 0) {
  static constinit std::array<Once<Startup>, gpu::most_devices> once;
  return once.at(place).get([&] { return Startup(*call.cpu, place); });
}

// Takes the least busy of a call's devices for one job.
class Turn {
 public:
  explicit Turn(Places ready) {
    for (int most_ahead = 0;; ++most_ahead) {
      for (place_ = 0; place_ < gpu::most_devices; ++place_) {
        int ahead = jobs_.at(place_);
        if (ready[place_] && ahead <= most_ahead && jobs_.at(place_).compare_exchange_strong(ahead, ahead + 1)) return;
      }
    }
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { --jobs_[place_]; }

  Index place() const { return place_; }

 private:
  static constinit inline std::array<std::atomic<int>, gpu::most_devices> jobs_{};
  Index place_ = 0;
};

// A thread that is in a call of its own may need its library's pool, so only a lone caller borrows any.
fallback::ThreadPools* pools_if_alone() {
  static constinit Once<fallback::ThreadPools> once;
  const bool is_alone = count_large_calls() == 1 && !gpu::is_background_thread();
  return is_alone ? &once.get([] { return fallback::ThreadPools(); }) : nullptr;
}

// Before anything is measured: whether any GPU could win.
Reason guess(const Cost& cost) {
  if (settings().threshold) return Reason::none;
  return is_small(cost, unmeasured_threshold) ? Reason::small : is_promising(cost) ? Reason::none : Reason::slower;
}

// Whether this one does.
Reason judge(Call& call, Startup& started, const Findings& findings) {
  if (settings().threshold) return begin_large_call(call), Reason::none;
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
  conditions.sharers = static_cast<double>(started.sharing_ranks() * ceil_div(side_by_side, started.count_devices()));
  if (conditions.sharers > 1) times = estimate(findings.timings, call.name(), call.cost, conditions);
  call.gain = times.gain();
  return times.device_wins() ? Reason::none : Reason::slower;
}

// The seconds that one more device would save a call that has some already.
double gain_beside_others(const Call& call, Startup& started, const Timings& timings) {
  const double seconds = estimate(timings, call.name(), call.cost).device_seconds;
  const auto others = static_cast<double>(call.ready.count());
  if (count_large_calls() > others) return seconds;
  if (call.routine->level != Level::level3 || (started.sharing_ranks() > 1 && !settings().threshold)) return 0;
  const bool splits =
      !best_shares(std::array{&timings, &timings}, call.name(), call.cost, call.cost.bytes / 3, !settings().threshold)
           .empty();
  return splits ? seconds / others / (others + 1) : 0;
}

Reason route(Call& call, Startup& started) {
  const Stopwatch watch;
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
  if (reason == Reason::none) reason = started.device().has_failed() ? Reason::failed : judge(call, started, *findings);
  if (reason == Reason::none && call.ready.any() && !started.has_loaded(call)) {
    call.gain = gain_beside_others(call, started, findings->timings);
    if (call.gain == 0) return Reason::slower;
  }
  if (reason == Reason::none) {
    if (fallback::ThreadPools* pools = pools_if_alone()) pools->meet(*call.cpu);
    reason = started.start_if_worthwhile(call);
  }
  if (reason == Reason::starting && started.wants_a_core()) spare_a_core(call, started.cores());
  if (reason == Reason::none || reason == Reason::starting || reason == Reason::failed)
    call.start_seconds += watch.seconds();
  return reason;
}

// Each device of a list earns its own start. The reason is the first device's, unless some other is ready.
Reason route(Call& call) {
  call.cpu_threads = usual_threads(*call.cpu);
  Reason first = Reason::none;
  for (Index place = 0; place == 0 || place < startup(call).count_devices(); ++place) {
    Reason reason = Reason::failed;
    try {
      reason = route(call, startup(call, place));
    } catch (const WatchedDevice::Closed&) {
      // The others may still serve.
    }
    call.ready[place] = reason == Reason::none;
    if (place == 0) first = reason;
    if (reason == Reason::starting && call.ready.none()) break;  // one start at a time
  }
  return call.ready.any() ? Reason::none : first;
}

Reason reason_for(const Call& call, Index place, gpu::Declined::Cause cause) {
  using enum gpu::Declined::Cause;
  if (cause == non_finite)
    return startup(call, place).device().info().supports(call.precision) ? Reason::non_finite : Reason::precision;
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
    const Turn turn(call.ready);
    try {
      Startup& started = startup(call, turn.place());
      const double seconds = longest_device_seconds(started.findings(call).timings, cost);
      fallback::ThreadPools* pools = pools_if_alone();
      started.device().run(job, started.kernels(call), call.memory_limit, seconds,
                           pools != nullptr ? pools->find_spinners(*call.cpu) : fallback::ThreadPools::Spinners());
      call.used.set(turn.place());
      return Outcome::done;
    } catch (const gpu::OutOfMemory& shortage) {
      if (shortage.refused_at > 0) call.memory_limit = std::min(shortage.refused_at, call.memory_limit) / 2;
      return call.memory_limit < least_useful_memory ? call.refuse(Reason::memory) : Outcome::too_large;
    } catch (const gpu::Declined& declined) {
      return call.refuse(reason_for(call, turn.place(), declined.cause));
    } catch (const std::bad_alloc&) {
      return call.refuse(Reason::memory);
    } catch (const std::exception&) {
      return call.refuse(Reason::failed);
    }
  }

  // Threads that call side by side keep the devices busy as it is.
  std::vector<Share> split(Call& call, const Cost& cost, double common_bytes) override {
    if (call.ready.count() < 2 || count_large_calls() > 1) return {};
    const CallersState kept;
    std::vector<Index> places;
    std::vector<const Timings*> timings;
    for (Index place = 0; place < gpu::most_devices; ++place) {
      if (!call.ready[place]) continue;
      places.push_back(place);
      timings.push_back(&startup(call, place).findings(call).timings);
    }
    std::vector<Share> shares = best_shares(timings, call.name(), cost, common_bytes, !settings().threshold);
    for (Share& share : shares) share.place = places[share.place];
    return shares;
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
