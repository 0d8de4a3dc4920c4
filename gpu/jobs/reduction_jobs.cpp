#include "gpu/jobs/reduction_jobs.hpp"

#include "gpu/jobs/strips.hpp"
#include "gpu/lapack/householder.hpp"

namespace hoist::gpu {
namespace {

void hand_back(Session& session, const HostAndDevice& a, const HostAndDevice& tau, Overwrite* progress) {
  const Event done = session.main.mark();
  progress->backup.take(session, a.host);
  session.download(tau.device, tau.host, done);
  session.download(a.device, a.host, done, &progress->columns);
}

}  // namespace

void run_job(Session& session, const PivotedQr& problem, PivotedQr::Progress* progress) {
  session.require_room({problem.a.bytes()});
  const HostAndDevice a{problem.a, session.bring(problem.a)};
  const HostAndDevice tau = with_device_copy(session, problem.tau);
  progress->swaps.resize(tau.host.rows);
  session.read(factor_pivoted_qr(session, a.device, tau.device), std::span(progress->swaps));
  hand_back(session, a, tau, progress);
}

void run_job(Session& session, const HessenbergReduction& problem, Overwrite* progress) {
  session.require_room({problem.a.bytes()});
  const HostAndDevice a{problem.a, session.bring(problem.a)};
  const HostAndDevice tau = with_device_copy(session, problem.tau);
  reduce_to_hessenberg(session, a.device, problem.active, tau.device);
  hand_back(session, a, tau, progress);
}

}  // namespace hoist::gpu
