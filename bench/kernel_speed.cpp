// Times GEMM on operands that are already on the best GPU, packing included: kernel_speed [N [K]]

#include <fmt/core.h>

#include <chrono>
#include <random>
#include <utility>
#include <vector>

#include "gpu/blas/multiply.hpp"
#include "gpu/runtime/device.hpp"

namespace hoist::gpu {
namespace {

// The chip draws more power, and so clocks lower, on random numbers than on constants.
DeviceView random_matrix(Session& session, Precision precision, Index rows, Index cols) {
  constexpr Index period = 61;
  std::vector<std::byte> values(rows * period * size_of(precision));
  std::mt19937_64 engine(rows);
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (Index i = 0; i < rows * period; ++i) {
    store_scalar(precision, {uniform(engine), uniform(engine)}, &values[i * size_of(precision)]);
  }
  const DeviceView matrix = session.allocate(precision, rows, cols);
  for_each_range({0, cols}, period, [&](Range part) {
    session.upload(HostView::column_major(values.data(), precision, rows, part.size(), rows), matrix.col_block(part));
  });
  session.finish_transfers();
  return matrix;
}

double teraflops(Session& session, Precision precision, Index n, Index k) {
  constexpr int repeats = 5;
  const DeviceView a = random_matrix(session, precision, n, k);
  const DeviceView b = random_matrix(session, precision, k, n);
  const DeviceView c = random_matrix(session, precision, n, n);
  const auto run = [&](int count) {
    for (int i = 0; i < count; ++i) multiply(session.main, -1, a, b, 1, c);
    session.main.finish();
    return std::chrono::steady_clock::now();
  };
  const auto start = run(1);
  const std::chrono::duration<double> time = run(repeats) - start;
  return (is_complex(precision) ? 8e-12 : 2e-12) * n * n * k * repeats / time.count();
}

void report(Index n, Index k) {
  const std::vector<DeviceInfo> chosen = choose_devices(list_devices(), "auto", 0);
  if (chosen.empty()) throw DeviceFailure("there is no GPU");
  for (const KernelChoice choice :
       {KernelChoice{}, {.int8 = true}, {KernelChoice::ampere}, {KernelChoice::ampere, true}, {0}}) {
    Tunings tunings;
    for (const Precision p : all_precisions)
      tunings.at(std::to_underlying(p)) = default_tuning(chosen.front(), p, choice);
    Device device(chosen.front(), std::make_shared<Copier>(4));
    const auto kernel_set = std::make_shared<KernelSet>(KernelSet{tunings});
    kernel_set->binary = [&](const ProgramName& name) {
      return device.compile(name.program, name.precision, kernel_set->tuning(name.precision));
    };
    for (const Precision p : {Precision::s, Precision::d, Precision::z}) {
      const auto job = [&](Session& session) {
        fmt::print("{}, {} kernel, {}gemm n={} k={}: {:.1f} TFLOP/s\n", chosen.front().name,
                   name_of(session.main.tuning(p), choice), letter_of(p), n, k, teraflops(session, p, n, k));
      };
      if (chosen.front().supports(p) && (is_double(p) || !choice.int8))
        device.run(job, kernel_set, chosen.front().memory);
    }
  }
}

}  // namespace
}  // namespace hoist::gpu

int main(int count, char** words) {
  try {
    const hoist::Index n = count > 1 ? std::stol(words[1]) : 8192;
    hoist::gpu::report(n, count > 2 ? std::stol(words[2]) : n);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kernel_speed [N [K]]: %s\n", error.what());
    return 1;
  }
}
