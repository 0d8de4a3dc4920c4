#include "gpu/streaming/reduction_jobs.hpp"

#include "gpu/lapack/householder.hpp"
#include "gpu/streaming/strips.hpp"

namespace hoist::gpu {
namespace {

void hand_back(Session& session, const Mirrored& a, const Mirrored& tau, Progress* progress) {
  const Event done = session.main.mark();
  progress->backup.take(session, a.host);
  session.download(tau.device, tau.host, done);
  session.download(a.device, a.host, done, &progress->a_columns);
}

}  // namespace

void factor_pivoted_qr(Session& session, const Operands& operands, Progress* progress) {
  session.require_room({operands.a.bytes()});
  const Mirrored a{operands.a, session.bring(operands.a)};
  const Mirrored tau = mirror_of(session, operands.tau);
  progress->pivots.resize(tau.host.rows);
  session.read(factor_pivoted_qr(session, a.device, tau.device), std::span(progress->pivots));
  hand_back(session, a, tau, progress);
}

void reduce_to_hessenberg(Session& session, const HessenbergProblem& problem, Progress* progress) {
  session.require_room({problem.a.bytes()});
  const Mirrored a{problem.a, session.bring(problem.a)};
  const Mirrored tau = mirror_of(session, problem.tau);
  reduce_to_hessenberg(session, a.device, problem.active, tau.device);
  hand_back(session, a, tau, progress);
}

}  // namespace hoist::gpu
