#include "gpu/jobs/cholesky_jobs.hpp"

#include "gpu/lapack/cholesky.hpp"
#include "gpu/lapack/inspect.hpp"

namespace hoist::gpu {

void run_job(Session& session, const CholeskyFactorization& problem, FactorProgress* progress) {
  session.require_room({problem.a.bytes(), problem.b.bytes()});
  const HostAndDevice a = with_device_copy(session, problem.a);
  Cholesky cholesky(a.device);
  RightHandSides b(session, problem.b);
  upload_and_factor(session, a.host, cholesky, download_as_final(session, a, &progress->a_columns),
                    [&] { b.upload(); });
  progress->info = first_on_diagonal(session, a.device, is_not_positive);
  if (progress->info != 0) return;
  b.solve([&](Stream& stream, const DeviceView& x) { solve_with_cholesky(stream, a.device, x); }, &progress->b_columns);
}

void run_job(Session& session, const CholeskySolve& problem, Index* columns_written) {
  session.require_room({problem.l.bytes(), problem.b.bytes()});
  const DeviceView l = session.bring(problem.l);
  transform_columns(
      session, problem.b, [&](Stream& stream, const DeviceView& x) { solve_with_cholesky(stream, l, x); },
      columns_written);
}

}  // namespace hoist::gpu
