#include "gpu/jobs/symmetric_pivoting_jobs.hpp"

namespace hoist::gpu {

void run_job(Session& session, const IndefiniteFactorization& problem, PivotingProgress* progress) {
  const auto& [host_a, host_b] = problem;
  session.require_room({host_a.bytes(), host_a.bytes(), host_b.empty() ? 0 : host_a.bytes(), host_b.bytes()});
  const DeviceView a = session.bring(host_a);
  const DeviceView b = host_b.empty() ? DeviceView{} : session.bring(host_b);
  progress->pivots = factor_indefinite(session, a);
  const bool solves = !b.empty() && progress->pivots.stop == 0;
  if (solves) IndefiniteFactors(session, a, progress->pivots.swaps).solve(b);
  replace(session, {{host_a, a}, {solves ? host_b : HostView{}, b}}, progress);
}

void run_job(Session& session, const IndefiniteSolve& problem, Overwrite* progress) {
  const auto& [host_factors, swaps, host_b] = problem;
  const Index bytes = host_factors.bytes();
  session.require_room({bytes, bytes, host_b.empty() ? bytes : host_b.bytes(), host_b.empty() ? bytes : 0});
  const DeviceView a = session.bring(host_factors);
  const IndefiniteFactors factors(session, a, swaps);
  const HostAndDevice output =
      host_b.empty() ? HostAndDevice{host_factors, a} : HostAndDevice{host_b, session.bring(host_b)};
  host_b.empty() ? factors.invert(a) : factors.solve(output.device);
  replace(session, {output}, progress);
}

void run_job(Session& session, const SemidefiniteFactorization& problem, PivotingProgress* progress) {
  const HostView& host = problem.a;
  session.require_room({host.bytes(), host.bytes()});
  const DeviceView a = session.bring(host);
  progress->pivots = factor_semidefinite(session, a, problem.tolerance);
  progress->order = order_after(progress->pivots.swaps, a.rows);
  const Range columns{0, std::ssize(progress->pivots.swaps)};
  const Range last{columns.end, std::min(columns.end + 1, a.rows)};
  replace(session, {{host.col_block(columns), a.col_block(columns)}, {host.block(last), a.block(last)}}, progress);
}

}  // namespace hoist::gpu
