#include "dispatch/spectral.hpp"

#include "dispatch/lapack_piece.hpp"
#include "dispatch/settings.hpp"

namespace hoist::dispatch {
namespace {

// OpenBLAS's speed as a share of its GEMM's. The reductions are bound by memory, and QR iteration uses one thread.
constexpr double eigenvalue_efficiency = 0.15;
constexpr double singular_value_efficiency = 0.06;
constexpr double rotation_efficiency = 0.005;

double efficiency_of(CpuMethod method, bool wants_vectors, double of_values) {
  if (!wants_vectors) return of_values;
  return method == CpuMethod::qr_iteration ? rotation_efficiency : 1.5 * of_values;
}

// Reducing to a band, and for each set of vectors the merges and the reflectors.
Cost cost_of(const gpu::EigenProblem& p, CpuMethod method) {
  const auto n = static_cast<double>(p.a.rows);
  const double square_terms = p.vectors.empty() ? 2.0 / 3 : 7.0 / 3;
  return lapack_cost(p.a.precision, square_terms * n * n * n, square_terms, p.a.stored_bytes() + p.vectors.bytes(),
                     3 * n, efficiency_of(method, !p.vectors.empty(), eigenvalue_efficiency));
}

Cost cost_of(const gpu::SingularProblem& p, CpuMethod method) {
  const auto n = static_cast<double>(std::min(p.a.rows, p.a.cols));
  double terms = 2 * elimination_terms(p.a) + 2 * n * n * n / 3;
  double square_terms = 4.0 / 3;
  for (const HostView& vectors : {p.u, p.vt}) {
    if (vectors.empty()) continue;
    terms += n * (2 * static_cast<double>(vectors.rows * vectors.cols) - n * n / 3);
    square_terms += 5.0 / 3;
  }
  return lapack_cost(p.a.precision, terms, square_terms, p.a.stored_bytes() + p.u.bytes() + p.vt.bytes(), 6 * n,
                     efficiency_of(method, !p.u.empty() || !p.vt.empty(), singular_value_efficiency));
}

Cost cost_of(const gpu::MinimumNormProblem& p) {
  Cost cost = cost_of(gpu::SingularProblem{p.a}, CpuMethod::divide_and_conquer);
  const double terms = 4 * static_cast<double>(p.a.rows * p.a.cols) * static_cast<double>(p.b.cols);
  cost.work += terms * 3 / 4;
  cost.flops += terms * flops_per_term(p.a.precision);
  cost.bytes += 2 * p.b.stored_bytes();
  return cost;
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
  if (admit(call, cost, std::ranges::max(outputs, {}, &HostView::rows))) {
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
  const Info info = carry_out(call, cost_of(problem), problem, {problem.a, problem.b.row_block({0, problem.a.rows})},
                              {problem.b}, values, result);
  if (info) rank.set(0, result.rank);
  return info;
}

}  // namespace hoist::dispatch
