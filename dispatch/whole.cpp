// Routines that the device does whole or not at all.

#include <cmath>

#include "dispatch/lapack_piece.hpp"
#include "gpu/streaming/reduction_jobs.hpp"

namespace hoist::dispatch {
namespace {

// Half of these routines' terms are in gemv on the CPU, and all of them in passes over memory on the device.
constexpr double cpu_efficiency = 0.03;

template <class Problem>
std::optional<gpu::Progress> run_whole(Call& call, const Cost& cost, const Problem& problem,
                                       void (*job)(gpu::Session&, const Problem&, gpu::Progress*)) {
  if (!admit(call, cost, problem.a)) return std::nullopt;
  gpu::Progress progress;
  attempt(call, cost, problem, progress, job);
  if ((call.device_worked = progress.a_columns == problem.a.cols)) return progress;
  if (progress.a_columns > 0) progress.backup.restore();
  on_cpu(call);
  return std::nullopt;
}

}  // namespace

Info offer_pivoted_qr(Call& call, const HostView& a, Integers order, const HostView& tau) {
  // Columns that the caller has fixed go through geqrf, which OpenBLAS calls here.
  for (Index j = 0; j < a.cols; ++j) {
    if (order[j] != 0) return std::nullopt;
  }
  if (a.empty()) return std::nullopt;
  const Cost cost =
      lapack_cost(a.precision, 2 * elimination_terms(a), 2.0 / 3, 3.0 * a.bytes(), 4.0 * tau.rows, cpu_efficiency);
  const auto progress = run_whole(call, cost, gpu::Operands{.a = a, .tau = tau}, gpu::factor_pivoted_qr);
  if (!progress) return std::nullopt;
  for (Index j = 0; j < a.cols; ++j) order.set(j, j + 1);
  for (Index j = 0; j < tau.rows; ++j) {
    const Index other = progress->pivots[j];
    const Index column = order[other];
    order.set(other, order[j]);
    order.set(j, column);
  }
  return 0;
}

Info offer_hessenberg(Call& call, const HostView& a, Range active, const HostView& tau) {
  if (active.size() < 2) return std::nullopt;
  const double terms = 5.0 / 3 * std::pow(active.size(), 2) * static_cast<double>(a.rows);
  const Cost cost = lapack_cost(a.precision, terms, 5.0 / 3, 3.0 * a.bytes(), 8.0 * active.size(), 2 * cpu_efficiency);
  return run_whole(call, cost, gpu::HessenbergProblem{a, active, tau}, gpu::reduce_to_hessenberg) ? Info(0)
                                                                                                  : std::nullopt;
}

Info offer_condition(Call& call, gpu::ConditionProblem problem, const HostView& reciprocal) {
  const HostView& a = problem.a;
  if (a.empty() || (problem.norm && !std::isnormal(*problem.norm))) return std::nullopt;
  // About five solves, which LAPACK does on one thread and with care.
  const double triangles = problem.kind == gpu::ConditionProblem::Kind::triangle ? 1 : 2;
  const auto n = static_cast<double>(a.rows);
  const Cost cost{n * n * n, 2.5 * triangles * n * n * flops_per_term(a.precision), a.stored_bytes(), triangles * n / 2,
                  0.004};
  if (!admit(call, cost)) return std::nullopt;
  problem.cpu = &call.cpu;
  double result = 0;
  if (attempt(call, cost, problem, result, gpu::estimate_condition) != Outcome::done) {
    on_cpu(call);
    return std::nullopt;
  }
  store_scalar(reciprocal.precision, result, address_of(reciprocal));
  return 0;
}

}  // namespace hoist::dispatch
