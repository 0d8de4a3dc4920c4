#include "gpu/jobs/blas_jobs.hpp"

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/multiply.hpp"
#include "gpu/blas/multiply_vector.hpp"
#include "gpu/blas/solve.hpp"
#include "gpu/jobs/strips.hpp"

namespace hoist::gpu {

Index block_height(const Solve& problem) {
  constexpr Index always_tall = 8192;  // from here on the device would wait too long for all of A
  const Index m = problem.b.rows;
  if (m < std::min(problem.b.cols / 2, always_tall)) return m;
  // Six to ten blocks: with fewer the last one comes down too late, and with more the host copies short runs.
  return round_up(std::clamp(efficient_run(problem.b.precision), ceil_div(m, 10), ceil_div(m, 6)), 256);
}

// Substitution is a chain of small launches as long as B is tall. So each block of rows goes up with its part of A, is
// solved and comes down, and the one chain hides behind the bus. A wide B has a short chain, and flows past in strips.
void run_job(Session& session, const Solve& problem, Index* columns_written) {
  const Index height = block_height(problem);
  if (height >= problem.b.rows) {
    session.require_room({problem.a.bytes(), problem.b.bytes()});
    const DeviceView a = session.bring(problem.a);
    const auto solve_strip = [&](Stream& stream, const DeviceView& x) {
      scale(stream, problem.alpha, x);
      solve(stream, a, x);
    };
    return transform_columns(session, problem.b, solve_strip, columns_written);
  }

  // Each block is dense on the device, since the bus is slow with short runs.
  struct Block {
    Range steps;
    HostAndDevice a;
    HostAndDevice b;
    Upload upload;
  };
  session.require_room(
      {problem.a.row_block({0, (problem.b.rows + height) / 2}).bytes(), problem.b.bytes(), problem.b.bytes()});
  const DeviceView x = session.allocate_like(problem.b);
  std::vector<Block> blocks;
  for_each_range({0, x.rows}, height, [&](Range steps) {
    const Range rows = problem.rows_at(steps);
    const HostAndDevice a = with_device_copy(session, problem.a.block(rows, problem.rows_at({0, steps.end})));
    const HostAndDevice b = with_device_copy(session, problem.b.row_block(rows));
    session.upload(a.host, a.device);
    blocks.push_back({steps, a, b, session.upload(b.host, b.device)});
  });
  for (const auto& [steps, a, b, upload] : blocks) {
    session.await(session.main, upload);
    multiply(session.main, -1, a.device.col_block(problem.rows_at({0, steps.begin}, steps.end)).general(),
             x.row_block(problem.rows_at({0, steps.begin})), problem.alpha, b.device);
    solve(session.main, a.device.col_block(problem.rows_at(steps, steps.end)), b.device);
    session.download(b.device, b.host, session.main.mark(), columns_written);
    if (steps.end < x.rows) copy(session.main, b.device, x.row_block(problem.rows_at(steps)));
  }
}

void run_job(Session& session, const VectorProduct& problem, Index* columns_written) {
  const auto& [alpha, host_a, host_x, beta, host_y, both_ways] = problem.product;
  session.require_room({host_a.bytes(), host_x.bytes(), host_y.bytes()});
  const DeviceView a = session.bring(host_a);
  const DeviceView x = session.bring(host_x);
  const DeviceView y = beta == 0.0 ? session.allocate_like(host_y) : session.bring(host_y);
  multiply_vector(session.main, alpha, a, problem.x_reversed ? x.rows_reversed() : x, beta,
                  problem.y_reversed ? y.rows_reversed() : y);
  session.download(y, host_y, session.main.mark(), columns_written);
}

}  // namespace hoist::gpu
