#include "gpu/streaming/blas_jobs.hpp"

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/multiply_vector.hpp"
#include "gpu/blas/solve.hpp"
#include "gpu/streaming/strips.hpp"

namespace hoist::gpu {

void run_job(Session& session, const Solve& problem, Index* columns_written) {
  session.require_room({problem.a.bytes(), problem.b.bytes()});
  const DeviceView a = session.bring(problem.a);
  const auto solve_strip = [&](Stream& stream, const DeviceView& b) {
    scale(stream, problem.alpha, b);
    solve(stream, a, b);
  };
  transform_columns(session, problem.b, solve_strip, columns_written);
}

void run_job(Session& session, const VectorProduct& problem, Index* columns_written) {
  const auto& [alpha, host_a, host_x, beta, host_y, both_ways] = problem.product;
  session.require_room({host_a.bytes(), host_x.bytes(), host_y.bytes()});
  const DeviceView a = session.bring(host_a);
  const DeviceView x = session.bring(host_x);
  const DeviceView y = beta == 0.0 ? session.mirror(host_y) : session.bring(host_y);
  multiply_vector(session.main, alpha, a, problem.x_reversed ? x.rows_reversed() : x, beta,
                  problem.y_reversed ? y.rows_reversed() : y);
  session.download(y, host_y, session.main.mark(), columns_written);
}

}  // namespace hoist::gpu
