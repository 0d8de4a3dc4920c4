#include "gpu/jobs/condition_job.hpp"

#include <cmath>
#include <vector>

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/solve.hpp"
#include "gpu/lapack/cholesky.hpp"
#include "gpu/lapack/inspect.hpp"
#include "gpu/lapack/lu.hpp"
#include "gpu/runtime/errors.hpp"

namespace hoist::gpu {
namespace {

void apply_inverse(Stream& stream, ConditionProblem::Kind kind, const DeviceView& a, bool adjoint,
                   const DeviceView& x) {
  if (kind == ConditionProblem::Kind::cholesky) return solve_with_cholesky(stream, a, x);
  const DeviceView matrix = adjoint ? a.adjoint() : a;
  if (kind == ConditionProblem::Kind::triangle) return solve(stream, matrix, x);
  solve_with_triangles(stream, matrix, x);  // interchanges do not change the norm
}

}  // namespace

void run_job(Session& session, const ConditionProblem& problem, ConditionProblem::Progress* result) {
  const Precision precision = problem.a.precision;
  const Index n = problem.a.rows;
  const bool factors = problem.kind == ConditionProblem::Kind::general;
  const bool is_indefinite = problem.kind == ConditionProblem::Kind::indefinite;
  session.require_room({problem.a.bytes(), factors || is_indefinite ? problem.a.bytes() : 0});
  const DeviceView given = session.bring(problem.a);
  const DeviceView a = factors ? session.allocate_like(problem.a) : given;
  if (factors) {
    copy(session.main, given, a);
    Lu lu(session, a);
    factor(session, lu);
  }
  std::optional<IndefiniteFactors> indefinite;
  if (is_indefinite) indefinite.emplace(session, a, problem.swaps);
  const DeviceView on_device = session.allocate(precision, n, 1);

  // lacn2 returns with a vector each time that it wants the inverse (request 1) or its adjoint (2) applied.
  result->vectors.resize(2 * on_device.bytes());
  const std::span x = std::span(result->vectors).first(on_device.bytes());
  const std::span v = std::span(result->vectors).last(on_device.bytes());
  std::vector<Index> signs(n);
  std::array<Index, 3> state{};
  double estimate = 0;
  for (Index request = 0;;) {
    if (is_complex(precision)) {
      problem.cpu->call(precision, "lacn2", {n, v.data(), x.data(), &estimate, &request, state.data()});
    } else {
      problem.cpu->call(precision, "lacn2", {n, v.data(), x.data(), signs.data(), &estimate, &request, state.data()});
    }
    if (request == 0) break;
    session.await(session.main, session.upload(HostView::column_major(x.data(), precision, n, 1, n), on_device));
    indefinite ? indefinite->solve(on_device) : apply_inverse(session.main, problem.kind, a, request == 2, on_device);
    if (std::isinf(largest_entry(session, on_device))) throw Declined(Declined::Cause::non_finite);
    session.read(on_device, x);
  }

  const double inverse_norm = load_scalar(real_of(precision), &estimate).real();
  const double norm = problem.norm ? *problem.norm : norms_of(session, given).one;
  // Near the ends of the range LAPACK's scaling decides the answer.
  const double limit = is_double(precision) ? 1e250 : 1e25;
  if (!(inverse_norm > 1 / limit && inverse_norm < limit && std::isfinite(norm))) {
    throw Declined(Declined::Cause::non_finite);
  }
  result->reciprocal = 1 / inverse_norm / norm;
}

}  // namespace hoist::gpu
