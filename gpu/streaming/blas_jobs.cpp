#include "gpu/streaming/blas_jobs.hpp"

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/multiply.hpp"
#include "gpu/blas/multiply_vector.hpp"
#include "gpu/blas/solve.hpp"
#include "gpu/streaming/strips.hpp"

namespace hoist::gpu {

// As in a product there are two phases. A goes up in blocks of rows, each with its part of B's leading columns, which
// are solved as they come. The other columns then flow through in strips.
void run_job(Session& session, const Solve& problem, Index* columns_written) {
  constexpr Index block_count = 8;
  session.require_room({problem.a.bytes(), problem.b.bytes()});
  const Mirrored a = mirror_of(session, problem.a);
  const Mirrored b = mirror_of(session, problem.b);
  const Index m = b.host.rows;
  const Index width = solve_width(b.host);
  const Range lead{0, std::min(std::max<Index>(m / 2 / width, 1) * width, b.host.cols)};
  const bool lower = a.host.part == Part::lower;

  std::vector<std::pair<Range, Upload>> blocks;
  for_each_range({0, m}, round_up(ceil_div(m, block_count), 256), [&](Range step) {
    const Range rows = lower ? step : Range{m - step.end, m - step.begin};
    session.upload(a.host.row_block(rows), a.device.row_block(rows));
    blocks.emplace_back(rows, session.upload(b.host.block(rows, lead), b.device.block(rows, lead)));
  });
  Strips strips(session, {lead.end, b.host.cols}, width, {b});

  for (const auto& [rows, upload] : blocks) {
    const Range solved = lower ? Range{0, rows.begin} : Range{rows.end, m};
    const DeviceView x = b.device.block(rows, lead);
    session.main.wait(session.arrival(upload));
    multiply(session.main, -1, a.device.block(rows, solved).general(), b.device.block(solved, lead), problem.alpha, x);
    solve(session.main, a.device.block(rows), x);
  }
  session.download(b.device.col_block(lead), b.host.col_block(lead), session.main.mark(), columns_written);
  const auto solve_strip = [&](Stream& stream, Range columns) {
    scale(stream, problem.alpha, b.device.col_block(columns));
    solve(stream, a.device, b.device.col_block(columns));
  };
  strips.run(solve_strip, b, columns_written);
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
