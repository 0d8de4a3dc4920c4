#include "gpu/jobs/pivoted_qr_job.hpp"

#include "gpu/jobs/strips.hpp"
#include "gpu/lapack/pivoted_qr.hpp"

namespace hoist::gpu {

void run_job(Session& session, const PivotedQr& problem, PivotedQr::Progress* progress) {
  session.require_room({problem.a.bytes()});
  const HostAndDevice a{problem.a, session.bring(problem.a)};
  const HostAndDevice tau = with_device_copy(session, problem.tau);
  progress->swaps.resize(tau.host.rows);
  session.read(factor_pivoted_qr(session, a.device, tau.device), std::span(progress->swaps));
  const Event done = session.main.mark();
  progress->backup.take(session, a.host);
  session.download(tau.device, tau.host, done);
  session.download(a.device, a.host, done, &progress->columns);
}

}  // namespace hoist::gpu
