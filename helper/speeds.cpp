// The speeds of the device, the bus and a core on their own.
#include <cmath>
#include <utility>

#include "base/clock.hpp"
#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/multiply.hpp"
#include "gpu/blas/multiply_vector.hpp"
#include "helper/worker.hpp"

namespace hoist::helper {
namespace {

using Kernels = std::function<void(gpu::Stream&, const DeviceView& a, const DeviceView& c)>;

// As many chains of multiplications with their additions as keep the widest vector units nearly as busy as a good GEMM
// does, and fit the registers of narrower ones. Returns the operations in double precision.
[[gnu::always_inline]] inline double run_chains() {
  using Vector = double __attribute__((vector_size(64)));
  constexpr int steps = 100'000;
  static volatile double seed = 0.125;
  const Vector addend = Vector{} + seed;
  Vector chains[7];
  for (Vector& chain : chains) chain = Vector{} + seed;
  for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 7
    for (Vector& chain : chains) chain = chain * chain + addend;
  }
  double sum = 0;
  for (const Vector& chain : chains) {
    for (std::size_t lane = 0; lane < sizeof(Vector) / sizeof(double); ++lane) sum += chain[lane];
  }
  [[maybe_unused]] volatile const double kept = sum;
  return 2.0 * steps * sizeof chains / sizeof(double);
}

#ifdef __x86_64__
[[gnu::target("avx512f")]] double run_avx512_chains() { return run_chains(); }
[[gnu::target("fma")]] double run_fma_chains() { return run_chains(); }

double saturate_core() {
  return __builtin_cpu_supports("avx512f") ? run_avx512_chains()
         : __builtin_cpu_supports("fma")   ? run_fma_chains()
                                           : run_chains();
}
#else
double saturate_core() { return run_chains(); }
#endif

// The best speed over square cases of growing size n, whose work is n to this power. They end when the time is long
// and has grown with the work: time that does not is spent waiting for other processes' turns on the device.
double speed_on_device(Worker& worker, Precision precision, int power, Index largest, const Kernels& kernels) {
  constexpr double long_enough = 0.002;
  constexpr double too_long = 0.1;
  const Index most_bytes = std::min(worker.budget() / 4, worker.store().device().largest_allocation);
  double best = 0;
  double earlier_seconds = INFINITY;
  for (Index n = worker.tuning(precision).gemm_tile();; n *= 2) {
    double seconds = 0;
    worker.run([&](gpu::Session& session) {
      const DeviceView a = session.allocate(precision, n, n);
      const DeviceView c = session.allocate(precision, n, n);
      fill_for_timing(session.main, a);
      const auto once = [&] { return session.main.time_kernels([&] { kernels(session.main, a, c); }); };
      once();
      seconds = least_of(once);
    });
    best = std::max(best, std::pow(n, power) / seconds);
    const bool is_steady = earlier_seconds > long_enough && seconds > 3 * earlier_seconds;
    if (is_steady || seconds > too_long || n >= largest || 4 * n * n * size_of(precision) > most_bytes) return best;
    earlier_seconds = seconds;
  }
}

}  // namespace

void fill_for_timing(gpu::Stream& stream, const DeviceView& a) {
  const double imaginary = is_complex(a.precision) ? 0.2 : 0;  // or emulation would refuse it as real data
  fill(stream, {1 / 3.0, imaginary}, {1 / 7.0, imaginary}, a);
}

double least_of(const std::function<double()>& run) {
  double best = INFINITY;
  double spent = 0;
  for (int runs = 0; runs < 1 || (runs < 2 && spent < 0.008) || (runs < 5 && spent < 0.003); ++runs) {
    const double seconds = run();
    best = std::min(best, seconds);
    spent += seconds;
  }
  return best;
}

double best_seconds(const std::function<void()>& action, const std::function<void()>& between) {
  bool is_first = true;
  return least_of([&] {
    if (!std::exchange(is_first, false) && between) between();
    const Stopwatch watch;
    action();
    return watch.seconds();
  });
}

double measure_core_flops(Precision precision) {
  double flops = 0;
  const double seconds = least_of([&] {
    const double before = cpu_time(CLOCK_THREAD_CPUTIME_ID);
    const Stopwatch watch;
    flops = saturate_core();
    const double on_core = cpu_time(CLOCK_THREAD_CPUTIME_ID) - before;
    return on_core > 0 ? std::min(on_core, watch.seconds()) : watch.seconds();  // some kernels count only whole ticks
  });
  return (is_double(precision) ? 1 : 2) * flops / seconds;
}

double measure_gemm_flops(Worker& worker, Precision precision) {
  worker.begin_step("timing GEMM");
  const auto square = [](gpu::Stream& stream, const auto& a, const auto& c) { multiply(stream, 1, a, a, 0, c); };
  return flops_per_term(precision) * speed_on_device(worker, precision, 3, 4096, square);
}

// A GeForce card has tensor cores for BF16 and next to none for double precision, on which that form relies.
double measure_usable_flops(Worker& worker, Precision precision) {
  constexpr double most_lead = 3;
  const double flops = measure_gemm_flops(worker, precision);
  const gpu::Tuning tuning = worker.tuning(precision);
  if (!fastest_form(tuning.ptx, precision, tuning.gemm)) return flops;
  const auto square = [&](gpu::Stream& stream, const auto& a, const auto& c) {
    multiply(stream, 1, gpu::Packed{a, tuning.gemm}, a, 0, c);
  };
  return std::min(flops, most_lead * flops_per_term(precision) * speed_on_device(worker, precision, 3, 2048, square));
}

double measure_vector_bytes(Worker& worker, Precision precision) {
  worker.begin_step("timing gemv and symv");
  constexpr double matrices_read = 2.5;
  const auto each_form = [](gpu::Stream& stream, const auto& a, const auto& c) {
    for (const DeviceView& form : {a, a.transposed(), a.hermitian(Part::lower)}) {
      multiply_vector(stream, 1, form, a.col_block({0, 1}), 0, c.col_block({0, 1}));
    }
  };
  return matrices_read * size_of(precision) * speed_on_device(worker, precision, 2, 8192, each_form);
}

double measure_bus_bytes(Worker& worker) {
  worker.begin_step("timing the bus");
  constexpr Index rows = 1024;
  const Index bytes = std::min<Index>(worker.store().device().is_cpu ? 4 << 20 : 64 << 20, worker.budget() / 2);
  std::vector<std::byte> memory(bytes, std::byte{1});
  const auto host =
      HostView::column_major(memory.data(), Precision::s, rows, bytes / rows / size_of(Precision::s), rows);
  const auto there_and_back = [&] {
    worker.run([&](gpu::Session& session) {
      const DeviceView copy = session.bring(host);
      session.download(copy, host, session.main.mark());
    });
  };
  constexpr Index staging_bytes = 32 << 20;  // whose pages may not have been touched yet
  for (Index moved = 0; moved < staging_bytes; moved += bytes) there_and_back();
  return 2 * static_cast<double>(host.bytes()) / best_seconds(there_and_back);
}

}  // namespace hoist::helper
