#include "gpu/jobs/lu_jobs.hpp"

namespace hoist::gpu {

void run_job(Session& session, const LuFactorization& problem, LuFactorization::Progress* progress) {
  session.require_room({problem.a.bytes(), problem.b.bytes()});
  const HostAndDevice a = with_device_copy(session, problem.a);
  Lu lu(session, a.device);
  RightHandSides b(session, problem.b);
  upload_and_factor(session, a.host, lu, nullptr, [&] { b.upload(); });

  // Later pivots move the rows of earlier columns, so nothing is final before the end.
  progress->pivots.resize(lu.steps());
  session.read(lu.pivots(), std::span(progress->pivots));
  const auto zero = std::ranges::find_if(progress->pivots, [](Pivot pivot) { return pivot < 0; });
  progress->info = zero == progress->pivots.end() ? 0 : zero - progress->pivots.begin() + 1;
  session.download(a.device, a.host, nullptr, &progress->a_columns);
  if (progress->info != 0) return;
  b.solve([&](Stream& stream, const DeviceView& x) { solve_with_lu(stream, a.device, lu.pivots(), x); },
          &progress->b_columns);
}

void run_job(Session& session, const LuSolve& problem, Index* columns_written) {
  session.require_room({problem.factors.bytes(), problem.b.bytes()});
  const DeviceView pivots = session.write(std::span(problem.pivots));
  const DeviceView factors = session.bring(problem.factors);
  transform_columns(
      session, problem.b, [&](Stream& stream, const DeviceView& x) { solve_with_lu(stream, factors, pivots, x); },
      columns_written);
}

void run_job(Session& session, const LuInverse& problem, Overwrite* progress) {
  session.require_room({problem.factors.bytes(), problem.factors.bytes()});
  const DeviceView pivots = session.write(std::span(problem.pivots));
  const DeviceView x = session.allocate_like(problem.factors);
  invert_with_lu(session.main, session.bring(problem.factors), pivots, x);
  const Event done = session.main.mark();
  progress->backup.take(session, problem.factors);
  session.download(x, problem.factors, done, &progress->columns);
}

}  // namespace hoist::gpu
