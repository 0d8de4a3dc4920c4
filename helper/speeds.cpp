// The speeds of the device and the bus on their own.
#include <cmath>

#include "base/clock.hpp"
#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/multiply.hpp"
#include "gpu/blas/multiply_vector.hpp"
#include "helper/worker.hpp"

namespace hoist::helper {
namespace {

using Kernels = std::function<void(gpu::Stream&, const DeviceView& a, const DeviceView& c)>;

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
      fill(session.main, 1 / 3.0, 1 / 7.0, a);
      const auto once = [&] {
        kernels(session.main, a, c);
        session.main.finish();
      };
      once();
      seconds = best_seconds(once);
    });
    best = std::max(best, std::pow(n, power) / seconds);
    const bool is_steady = earlier_seconds > long_enough && seconds > 3 * earlier_seconds;
    if (is_steady || seconds > too_long || n >= largest || 4 * n * n * size_of(precision) > most_bytes) return best;
    earlier_seconds = seconds;
  }
}

}  // namespace

double best_seconds(const std::function<void()>& action, const std::function<void()>& between) {
  double best = INFINITY;
  double spent = 0;
  for (int runs = 0; runs < 1 || (runs < 3 && spent < 0.04) || (runs < 12 && spent < 0.004); ++runs) {
    if (between && runs > 0) between();
    const Stopwatch watch;
    action();
    best = std::min(best, watch.seconds());
    spent += watch.seconds();
  }
  return best;
}

double measure_gemm_flops(Worker& worker, Precision precision) {
  worker.begin_step("timing GEMM");
  const auto square = [](gpu::Stream& stream, const auto& a, const auto& c) { multiply(stream, 1, a, a, 0, c); };
  return flops_per_term(precision) * speed_on_device(worker, precision, 3, 4096, square);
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
  there_and_back();
  return 2 * static_cast<double>(host.bytes()) / best_seconds(there_and_back);
}

}  // namespace hoist::helper
