// GEMM's forms for large products: their self-test, and what emulating double precision costs.
#include "gpu/blas/emulation.hpp"
#include "gpu/blas/multiply.hpp"
#include "helper/worker.hpp"

namespace hoist::helper {
namespace {

// A product that no job has cut. The first entry of A is `corner`.
void test_product(Worker& worker, Precision precision, gpu::Shape shape, double corner) {
  trials::Arena arena;
  std::uint64_t seed = 0;
  const auto random_matrix = [&](Index rows, Index cols) {
    std::byte* memory = arena.take(trials::volume(rows, cols, size_of(precision)));
    const trials::Matrix matrix{precision, rows, cols, rows, memory, trials::Fill::random, ++seed};
    matrix.generate();
    return matrix;
  };
  const auto view = [&](const trials::Matrix& m) {
    return HostView::column_major(m.data, precision, m.rows, m.cols, m.ld);
  };
  const trials::Matrix a = random_matrix(shape.m, shape.k);
  const trials::Matrix b = random_matrix(shape.k, shape.n);
  const trials::Matrix c = random_matrix(shape.m, shape.n);
  a.set(0, 0, corner);
  worker.run([&](gpu::Session& session) {
    const DeviceView product = session.bring(view(c));
    const DeviceView left = session.bring(view(a));
    const DeviceView right = session.bring(view(b));
    multiply(session.main, 1, left, right, 0, product);
    session.download(product, view(c), session.main.mark());
  });
  const double largest_error = static_cast<double>(shape.k) * (is_double(precision) ? 0x1p-53 : 0x1p-24);
  if (!(relative_difference(dense(a) * dense(b), dense(c)) < largest_error)) throw trials::WrongResult();
}

// Scratch is a small share of a job's budget, and these jobs take little else.
constexpr Index timing_budget = Index{32} << 30;

// By the device's clock.
double seconds_of_product(Worker& worker, Precision precision, gpu::Shape shape) {
  double best = 0;
  worker.run(
      [&](gpu::Session& session) {
        const DeviceView a = session.allocate(precision, shape.m, shape.k);
        const DeviceView b = session.allocate(precision, shape.k, shape.n);
        const DeviceView c = session.allocate(precision, shape.m, shape.n);
        for (const DeviceView& operand : {a, b}) fill_for_timing(session.main, operand);
        const auto once = [&] { return session.main.time_kernels([&] { multiply(session.main, 1, a, b, 0, c); }); };
        once();
        best = least_of(once);
      },
      timing_budget);
  return best;
}

}  // namespace

// Whether a call makes such a product depends on how it is cut.
void test_large_form(Worker& worker, Precision precision) {
  constexpr gpu::Shape shape{2051, 2051, 521};
  gpu::GemmForm form{};
  worker.run([&](gpu::Session& session) {
    form = best_form(session.main, DeviceView::column_major(nullptr, precision, shape.m, shape.k, shape.m), shape.n);
  });
  if (form == worker.tuning(precision).gemm) return;
  worker.begin_step("testing a large product");
  // The form cannot hold the second of these, and so hands over to other kernels.
  for (const double corner : {1.0, 0x1p-100}) test_product(worker, precision, shape, corner);
}

void test_emulation(Worker& worker, Precision precision) {
  worker.begin_step("testing double precision from bytes");
  gpu::Tunings always = worker.tunings();
  const gpu::Tunings usual = always;
  always.at(std::to_underlying(precision)).emulation_costs = {};
  worker.retune(always);
  // Deep enough to go round the ring of slabs. The second of these leaves some tiles to the native kernel.
  for (const double corner : {1.0, 0x1p14}) test_product(worker, precision, {261, 259, 649}, corner);
  worker.retune(usual);
}

gpu::EmulationCosts measure_emulation(Worker& worker, Precision precision, double native_flops) {
  worker.begin_step("timing double precision from bytes");
  constexpr Index thin = 256;
  constexpr Index shallow = 64;
  constexpr double longest_seconds = 0.02;  // of the native product
  const double terms_a_second = native_flops / flops_per_term(precision);
  Index n = std::clamp<Index>(std::llround(std::cbrt(longest_seconds * terms_a_second) / thin), 2, 16) * thin;
  worker.run(
      [&](gpu::Session& session) {
        while (n > 2 * thin && gpu::emulation_bytes(precision, {n, n, n}) > session.main.scratch_limit()) n -= thin;
      },
      timing_budget);
  const auto cost = [&](gpu::Shape shape) { return terms_a_second * seconds_of_product(worker, precision, shape); };
  const double fixed = cost({1, 1, shallow});
  // Each is what one entry of a square face costs. They are linear in the three unknowns.
  const auto per_entry = [&](gpu::Shape shape) { return std::max(cost(shape) - fixed, 0.0) / n / n; };
  const double cube = per_entry({n, n, n});        // n term + 2 operand + result
  const double flat = per_entry({n, n, shallow});  // shallow / n of the first two, + result
  const double narrow = per_entry({n, thin, n});   // thin / n of the cube, + (1 - thin / n) operand
  const double result = std::max((flat * n - cube * shallow) / (n - shallow), 0.0);
  const double operand = std::max((narrow * n - cube * thin) / (n - thin), 0.0);
  // A disturbed run must not make the products of bytes look free.
  const double term = std::max(cube - 2 * operand - result, cube / 4) / n;
  constexpr double launches_seconds = 3e-5;
  return {term, operand, result, fixed + launches_seconds * terms_a_second};
}

}  // namespace hoist::helper
