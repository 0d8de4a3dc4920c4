// Times each routine of a family on both routes, over square cases of growing size.
#include <fmt/core.h>

#include <thread>

#include "helper/worker.hpp"
#include "trials/selection.hpp"

namespace hoist::helper {
namespace {

using dispatch::Sample;

// Not powers of two, at which the CPU's caches do worst.
constexpr Index first_size = 120;
constexpr Index last_size = 1920;

// At a size that keeps its threads busy.
double gemm_flops(const fallback::Library& cpu, Precision precision, int threads) {
  const Index n = threads > 4 ? 12 * first_size : 4 * first_size;
  std::vector<std::byte> a(n * n * size_of(precision));
  std::vector<std::byte> c(a.size());
  const auto multiply = [&] {
    cpu.call(precision, "gemm",
             {'N', 'N', n, n, n, {precision, 1}, a.data(), n, a.data(), n, {precision, 0}, c.data(), n});
  };
  cpu.set_threads(threads);
  multiply();
  return flops_per_term(precision) * n * n * n / best_seconds(multiply);
}

// The program's library, if it is not the one that the trials can call.
const fallback::Library* wide_library(const dispatch::Cpu& theirs) {
  const auto* library = theirs.wide ? fallback::Library::open(theirs.file.c_str(), theirs.naming) : nullptr;
  return library != nullptr && library->wide() ? library : nullptr;
}

// Both routes get the same operands, since making them takes longer than the calls.
Sample time_case(Worker& worker, const trials::Case& call, bool is_first) {
  bool on_device = false;
  try {
    worker.run(call, on_device, [&](const trials::Trial::Step& invoke, const trials::Trial::Step& restore) {
      Sample sample{.cpu_seconds = best_seconds(invoke, restore)};
      if (is_first) {  // threads that lose to one alone by more than it takes to wake them have been disturbed
        constexpr double waking_seconds = 1e-4;
        worker.cpu().set_threads(1);
        restore();
        sample.cpu_seconds = std::min(sample.cpu_seconds, best_seconds(invoke, restore) + waking_seconds);
        worker.cpu().set_threads(worker.request().cpu.threads);
      }
      on_device = true;
      restore();
      invoke();  // the first call of a size allocates
      restore();
      sample.device_seconds = best_seconds(invoke, restore);
      sample.cost = worker.cost();
      throw sample;  // which spares the residual
    });
  } catch (const Sample& sample) {
    return sample;
  }
  return {};
}

// Larger cases would take long, or only confirm the winner.
bool are_conclusive(const std::vector<Sample>& samples) {
  if (samples.empty()) return false;
  const Sample& last = samples.back();
  const bool is_clear =
      last.device_seconds > 0.02 || (last.cpu_seconds > 0.002 && last.cpu_seconds > 3 * last.device_seconds);
  return last.cpu_seconds > 0.005 || (samples.size() > 1 && is_clear);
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

std::vector<Sample> time_square_cases(Worker& worker, const trials::Case& routine) {
  std::vector<Sample> samples;
  for (Index n = first_size; n <= last_size && !are_conclusive(samples); n *= 2) {
    const trials::Case call = with_shape(routine, {n});
    worker.begin_step(fmt::format("timing {} at size {}", call.label(), n));
    try {
      const Sample sample = time_case(worker, call, samples.empty());
      if (sample.cost.flops == 0) break;  // it was forwarded
      samples.push_back(sample);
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
  const dispatch::Cpu& theirs = worker.request().cpu;
  const fallback::Library* wide = wide_library(theirs);
  dispatch::Timings timings = worker.store().timings(family.base(), theirs).value_or(dispatch::Timings());
  if (!timings.is_measured) {
    timings = {self_test->speeds, measure_bus_bytes(worker), 0, theirs.threads};
    timings.speeds.gemm_flops = std::max(timings.speeds.gemm_flops, measure_gemm_flops(worker, family.precision));
    timings.speeds.start_seconds = worker.start_wall_seconds();
    worker.begin_step("timing the CPU");
    timings.cpu_flops = gemm_flops(wide != nullptr ? *wide : worker.cpu(), family.precision, theirs.threads);
    if (wide != nullptr) std::this_thread::sleep_for(std::chrono::milliseconds(150));  // until its threads sleep
  }
  const double speedup =
      wide != nullptr ? timings.cpu_flops / gemm_flops(worker.cpu(), family.precision, theirs.threads) : 1;

  timings.routines.clear();
  for (const dispatch::TypedRoutine& routine : routines_of(family)) {
    if (worker.cpu().find(routine.name() + std::string("_")) == nullptr) continue;
    const trials::Case call = cases_of(routine.name()).front();
    if (call.routine->shares_timings && !timings.routines.empty()) {
      timings.routines.push_back({routine.name(), timings.routines.back().samples});
      continue;
    }
    std::vector<Sample> samples = time_square_cases(worker, call);
    for (Sample& sample : samples) sample.cpu_seconds /= speedup;
    if (!samples.empty()) timings.routines.push_back({routine.name(), std::move(samples)});
  }
  return timings;
}

}  // namespace hoist::helper
