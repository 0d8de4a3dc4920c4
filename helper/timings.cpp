// Times each routine of a family on both routes, over square cases of growing size.
#include <fmt/core.h>
#include <unistd.h>

#include <ctime>

#include "helper/worker.hpp"
#include "trials/selection.hpp"

namespace hoist::helper {
namespace {

using dispatch::Sample;

// Not powers of two, at which the CPU's caches do worst.
constexpr Index first_size = 120;
constexpr Index last_size = 1920;

double gemm_flops(const fallback::Library& cpu, Precision precision, Index n) {
  std::vector<std::byte> a(n * n * size_of(precision));
  std::vector<std::byte> c(a.size());
  const double seconds = best_seconds([&] {
    cpu.call(precision, "gemm",
             {'N', 'N', n, n, n, {precision, 1}, a.data(), n, a.data(), n, {precision, 0}, c.data(), n});
  });
  return flops_per_term(precision) * n * n * n / seconds;
}

// Other work on the machine can slow OpenBLAS's threads many times over, and timings taken then would send the device
// calls that it loses. One thread alone is hardly disturbed, so its speed tells what all of them should reach.
class CpuGauge {
 public:
  CpuGauge(const fallback::Library& cpu, Precision precision, int threads) : cpu_(cpu), precision_(precision) {
    const double least_share = threads > 1 ? 0.35 : 0.8;  // two threads may share a core, and GEMM scales imperfectly
    cpu.set_threads(1);
    quiet_flops_ = least_share * threads * gemm_flops(cpu, precision, 2 * first_size);
    cpu.set_threads(threads);
    size_ = threads > 4 ? 8 * first_size : 4 * first_size;
  }

  // Waits a little for a quiet machine, and returns by how much the CPU is still too slow.
  double slowdown() {
    for (;; usleep(100'000)) {
      const double flops = gemm_flops(cpu_, precision_, size_);
      best_flops_ = std::max(best_flops_, flops);
      if (flops >= quiet_flops_) return 1;
      if (--patience_ > 0) continue;
      disturbed_ = true;
      return quiet_flops_ / flops;
    }
  }

  bool was_disturbed() const { return disturbed_; }
  double flops() const { return std::max(best_flops_, quiet_flops_); }

 private:
  const fallback::Library& cpu_;
  Precision precision_;
  Index size_;
  double quiet_flops_;
  double best_flops_ = 0;
  int patience_ = 15;
  bool disturbed_ = false;
};

// How much faster the application's library is than the one that the trials can call.
double speedup_of(const dispatch::Cpu& theirs, Precision precision, double our_flops) {
  const auto* library = theirs.wide ? fallback::Library::open(theirs.file, theirs.naming) : nullptr;
  if (library == nullptr || !library->wide()) return 1;
  CpuGauge gauge(*library, precision, theirs.threads);
  gauge.slowdown();
  return gauge.flops() / our_flops;
}

double time_case(Worker& worker, const trials::Case& call, bool on_device) {
  struct Timed {
    double seconds;
  };
  try {
    worker.run(call, on_device, [&](const trials::Trial::Step& invoke, const trials::Trial::Step& restore) {
      if (on_device) {  // the first call of a size allocates
        invoke();
        restore();
      }
      throw Timed{best_seconds(invoke, restore)};  // which spares the residual
    });
  } catch (const Timed& timed) {
    return timed.seconds;
  }
  return 0;
}

// Larger cases would take long, or only confirm the winner.
bool is_conclusive(const Sample& sample) {
  return sample.cpu_seconds > 0.015 || sample.device_seconds > 0.03 ||
         (sample.cpu_seconds > 0.003 && sample.cpu_seconds > 3 * sample.device_seconds);
}

// A disturbance only ever adds time, so each sample is held to what the others allow. Twice the size takes the CPU
// at most eight times as long and at least twice, and takes the device no less.
void smooth(std::vector<Sample>& samples) {
  for (std::size_t i = 1; i < samples.size(); ++i) {
    samples[i].cpu_seconds = std::min(samples[i].cpu_seconds, 8 * samples[i - 1].cpu_seconds);
  }
  for (std::size_t i = samples.size(); i-- > 1;) {
    samples[i - 1].cpu_seconds = std::min(samples[i - 1].cpu_seconds, samples[i].cpu_seconds / 2);
    samples[i - 1].device_seconds = std::min(samples[i - 1].device_seconds, samples[i].device_seconds);
  }
}

std::vector<Sample> time_square_cases(Worker& worker, const trials::Case& routine, double cpu_slowdown) {
  // Threads that are slower than one alone by more than it takes to wake them have been disturbed.
  constexpr double waking_seconds = 1e-4;
  worker.cpu().set_threads(1);
  const double alone = time_case(worker, with_shape(routine, {first_size}), false) + waking_seconds;
  worker.cpu().set_threads(worker.request().cpu.threads);

  std::vector<Sample> samples;
  for (Index n = first_size; n <= last_size && (samples.size() < 2 || !is_conclusive(samples.back())); n *= 2) {
    const trials::Case call = with_shape(routine, {n});
    worker.begin_step(fmt::format("timing {} at size {}", call.label(), n));
    // In this order OpenBLAS's threads are still spinning when the device starts, as they will be in programs.
    const double cpu_seconds = time_case(worker, call, false) / cpu_slowdown;
    try {
      const double device_seconds = time_case(worker, call, true);
      if (worker.cost().flops == 0) break;  // it was forwarded
      samples.push_back({worker.cost(), samples.empty() ? std::min(cpu_seconds, alone) : cpu_seconds, device_seconds});
      smooth(samples);
    } catch (const gpu::OutOfMemory&) {
      if (samples.empty()) throw;
      break;
    }
  }
  return samples;
}

}  // namespace

dispatch::Timings measure_timings(Worker& worker, dispatch::TypedFamily family) {
  const auto self_test = worker.store().self_test(family);
  if (!self_test) throw TransientFailure("the cache was emptied while the device was being measured");
  worker.use(self_test->tunings);
  dispatch::Timings timings{.speeds = self_test->speeds};
  const double bus_bytes_before = worker.bus_bytes();
  CpuGauge gauge(worker.cpu(), family.precision, worker.request().cpu.threads);
  for (const dispatch::TypedRoutine& routine : routines_of(family)) {
    if (worker.cpu().find(routine.name() + std::string("_")) == nullptr) continue;
    worker.begin_step("timing the CPU");
    std::vector<Sample> samples = time_square_cases(worker, cases_of(routine.name()).front(), gauge.slowdown());
    if (!samples.empty()) timings.routines.push_back({routine.name(), std::move(samples)});
  }
  if (gauge.was_disturbed()) timings.disturbed_at = std::time(nullptr);
  timings.speeds.bus_bytes = std::max(bus_bytes_before, measure_bus_bytes(worker));
  timings.speeds.gemm_flops = std::max(timings.speeds.gemm_flops, measure_gemm_flops(worker, family.precision));
  timings.speeds.start_seconds =
      std::min(timings.speeds.start_seconds, worker.start().start_seconds);  // the first is cold

  const double speedup = speedup_of(worker.request().cpu, family.precision, gauge.flops());
  timings.cpu_flops = speedup * gauge.flops();
  for (dispatch::RoutineTimings& timed : timings.routines) {
    for (Sample& sample : timed.samples) sample.cpu_seconds /= speedup;
  }
  return timings;
}

}  // namespace hoist::helper
