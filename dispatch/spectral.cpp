#include "dispatch/spectral.hpp"

#include "dispatch/lapack_piece.hpp"
#include "dispatch/settings.hpp"

namespace hoist::dispatch {
namespace {

// OpenBLAS's speed at each stage, as a share of its GEMM's. The reductions to a band are bound by memory, and QR
// iteration runs on one thread.
constexpr double tridiagonal_efficiency = 0.18;
constexpr double bidiagonal_efficiency = 0.11;
constexpr double reflector_efficiency = 0.3;

double vector_efficiency(CpuMethod method, double of_qr_iteration) {
  return method == CpuMethod::qr_iteration ? of_qr_iteration : reflector_efficiency;
}

struct Stage {
  double terms;
  double cpu_efficiency;
};

Cost cost_of(Precision precision, std::initializer_list<Stage> stages, double square_terms, double bytes,
             double serial_columns) {
  double terms = 0;
  double load = 0;
  for (const Stage& stage : stages) {
    terms += stage.terms;
    load += stage.terms / stage.cpu_efficiency;
  }
  return lapack_cost(precision, terms, square_terms, bytes, serial_columns, terms / load);
}

// The terms, over n³, of a reduction to tridiagonal form (to bidiagonal form twice as many) and of one set of vectors.
constexpr double reduction_terms = 2.0 / 3;
constexpr double vector_terms = 5.0 / 3;

// An interval of values may hold no vectors at all.
Cost cost_of(const gpu::EigenProblem& p, CpuMethod method) {
  const auto n = static_cast<double>(p.a.rows);
  const HostView vectors = p.vectors.col_block({0, p.vectors.empty() ? 0 : p.places.size()});
  const double of_vectors = vector_terms * static_cast<double>(vectors.cols) / n;
  return cost_of(p.a.precision,
                 {{reduction_terms * n * n * n, tridiagonal_efficiency},
                  {of_vectors * n * n * n, vector_efficiency(method, 0.006)}},
                 reduction_terms + of_vectors, p.a.stored_bytes() + vectors.stored_bytes(), 3 * n);
}

// `b` has the right-hand sides of a least-squares problem, if there are any.
Cost cost_of(const gpu::SingularProblem& p, CpuMethod method, const HostView& b = {}) {
  const auto n = static_cast<double>(std::min(p.a.rows, p.a.cols));
  const auto entries = [](const HostView& v) { return static_cast<double>(v.rows) * static_cast<double>(v.cols); };
  // What a matrix that is not square adds, and the right-hand sides, is all work with reflectors.
  double reflections = n * (entries(p.a) - n * n + 4 * entries(b));
  double of_vectors = 0;
  for (const HostView& vectors : {p.u, p.vt}) {
    if (vectors.empty()) continue;
    reflections += 2 * n * (entries(vectors) - n * n);
    of_vectors += vector_terms;
  }
  return cost_of(p.a.precision,
                 {{2 * reduction_terms * n * n * n, bidiagonal_efficiency},
                  {of_vectors * n * n * n, vector_efficiency(method, 0.002)},
                  {reflections, reflector_efficiency}},
                 2 * reduction_terms + of_vectors,
                 p.a.stored_bytes() + p.u.stored_bytes() + p.vt.stored_bytes() + 2 * b.stored_bytes(), 6 * n);
}

template <class Real>
bool all_finite(const std::byte* first, Index count) {
  bool finite = true;
  for (Index i = 0; i < count; ++i) {
    Real value = 0;
    std::memcpy(&value, first + i * sizeof value, sizeof value);
    finite &= std::isfinite(value);
  }
  return finite;
}

bool is_finite(const HostView& a) {
  const auto check = is_double(a.precision) ? all_finite<double> : all_finite<float>;
  const HostView off_diagonal = a.mirrored() ? a.triangle(a.part, Diagonal::unit) : a;
  for (Index col = 0; col < a.cols; ++col) {
    const Range rows = off_diagonal.stored_rows({col, col + 1});
    if (!check(address_of(a, rows.begin, col), rows.size() * components(a.precision))) return false;
    if (a.mirrored() && !check(address_of(a, col, col), 1)) return false;
  }
  return true;
}

void fill_with_nan(const HostView& a) {
  for (Index col = 0; col < a.cols; ++col) {
    for (Index row = 0; row < a.rows; ++row) store_scalar(a.precision, {NAN, NAN}, address_of(a, row, col));
  }
}

using Views = std::initializer_list<HostView>;

// Runs the job and stores its values. OpenBLAS may never return on Inf or NaN, so a large call that the device has
// not done, for whatever reason, is checked before it goes there.
template <class Problem>
Info carry_out(Call& call, const Cost& cost, const Problem& problem, Views inputs, Views outputs,
               const HostView& values, gpu::SpectralResult& result) {
  if (admit(call, cost, *std::ranges::max_element(outputs, {}, &HostView::rows))) {
    if (attempt(call, cost, problem, result, gpu::run_job) == Outcome::done) {
      for (Index i = 0; i < std::ssize(result.values); ++i) {
        store_scalar(values.precision, result.values[i], address_of(values, i));
      }
      return 0;
    }
    if (result.columns_overwritten > 0) result.backup.restore();
    on_cpu(call);
  }
  if (call.reason == Reason::small || settings().device == "none" || std::ranges::all_of(inputs, is_finite))
    return std::nullopt;
  call.reason = Reason::non_finite;
  fill_with_nan(values);
  std::ranges::for_each(outputs, fill_with_nan);
  return 1;
}

}  // namespace

Info offer_eigenproblem(Call& call, const gpu::EigenProblem& problem, CpuMethod method, const HostView& values,
                        Integers found) {
  if (problem.a.empty()) return std::nullopt;
  gpu::SpectralResult result;
  const Range promised{0, problem.places.size()};
  const Info info = carry_out(call, cost_of(problem, method), problem, {problem.a},
                              {problem.vectors.col_block(promised)}, values, result);
  if (info && found.data != nullptr) found.set(0, info == 0 ? std::ssize(result.values) : promised.end);
  return info;
}

Info offer_svd(Call& call, const gpu::SingularProblem& problem, CpuMethod method, const HostView& values) {
  if (problem.a.empty()) return std::nullopt;
  gpu::SpectralResult result;
  return carry_out(call, cost_of(problem, method), problem, {problem.a}, {problem.u, problem.vt}, values, result);
}

Info offer_minimum_norm(Call& call, const gpu::MinimumNormProblem& problem, const HostView& values, Integers rank) {
  if (problem.a.empty() || problem.b.empty()) return std::nullopt;
  gpu::SpectralResult result;
  const Cost cost = cost_of({problem.a, {}, {}}, CpuMethod::divide_and_conquer, problem.b);
  const Info info = carry_out(call, cost, problem, {problem.a, problem.b.row_block({0, problem.a.rows})}, {problem.b},
                              values, result);
  if (info) rank.set(0, result.rank);
  return info;
}

}  // namespace hoist::dispatch
