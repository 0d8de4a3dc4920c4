#include "gpu/jobs/qr_jobs.hpp"

#include <limits>

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/solve.hpp"
#include "gpu/lapack/inspect.hpp"
#include "gpu/lapack/qr.hpp"
#include "gpu/runtime/errors.hpp"

namespace hoist::gpu {
namespace {

// The triangles S of a Q with this many reflectors.
Index bytes_of_triangles(const Session& session, Precision precision, Index count) {
  return block_width(session.main, precision, count) * count * size_of(precision);
}

Reflectors bring_reflectors(Session& session, const HostView& a, const HostView& host_tau) {
  const HostView vectors = a.col_block({0, host_tau.rows}).triangle(Part::lower, Diagonal::unit);
  const DeviceView tau = session.bring(host_tau);
  return Reflectors::prepared(session, session.bring(vectors), tau);
}

bool needs_scaling(double largest, Precision precision) {
  const double smallest = is_double(precision)
                              ? std::numeric_limits<double>::min() / std::numeric_limits<double>::epsilon()
                              : std::numeric_limits<float>::min() / std::numeric_limits<float>::epsilon();
  return largest < smallest || largest > 1 / smallest;
}

}  // namespace

void run_job(Session& session, const QrFactorization& problem, Index* columns_written) {
  const HostView& tau = problem.tau;
  session.require_room({problem.a.bytes(), bytes_of_triangles(session, tau.precision, tau.rows)});
  const HostAndDevice a = with_device_copy(session, problem.a);
  Qr qr(session, a.device);
  const OnFinal download_columns = download_as_final(session, a, columns_written);
  upload_and_factor(session, a.host, qr, [&](Range columns, const Event& ready) {
    if (columns.begin < tau.rows) session.download(qr.q().tau().row_block(columns), tau.row_block(columns), ready);
    download_columns(columns, ready);
  });
}

void run_job(Session& session, const QFormation& problem, Index* columns_written) {
  const HostView& tau = problem.tau;
  session.require_room({problem.a.bytes(), problem.a.col_block({0, tau.rows}).bytes(),
                        bytes_of_triangles(session, tau.precision, tau.rows)});
  const DeviceView q = session.allocate_like(problem.a);
  bring_reflectors(session, problem.a, tau).form(session.main, q);
  session.download(q, problem.a, session.main.mark(), columns_written, ColumnOrder::last_to_first);
}

void run_job(Session& session, const QProduct& problem, Index* columns_written) {
  const HostView& tau = problem.tau;
  session.require_room({problem.a.bytes(), problem.c.bytes(), bytes_of_triangles(session, tau.precision, tau.rows)});
  const Reflectors q = bring_reflectors(session, problem.a, tau);
  transform_columns(
      session, problem.c, [&](Stream& stream, const DeviceView& c) { q.apply(stream, problem.adjoint, c); },
      columns_written);
}

void run_job(Session& session, const LeastSquares& problem, FactorProgress* progress) {
  const Precision precision = problem.a.precision;
  const Range top{0, problem.a.cols};
  session.require_room({problem.a.bytes(), problem.b.bytes(), bytes_of_triangles(session, precision, top.end)});
  const DeviceView a = session.bring(problem.a);
  const DeviceView b = session.allocate_like(problem.b);
  const Range given{0, problem.adjoint ? top.end : b.rows};
  session.await(session.main, session.upload(problem.b.row_block(given), b.row_block(given)));
  const double largest_in_b = largest_entry(session, b.row_block(given));
  if (needs_scaling(largest_entry(session, a), precision) ||
      (largest_in_b != 0 && needs_scaling(largest_in_b, precision))) {
    throw Declined(Declined::Cause::non_finite);
  }

  Qr qr(session, a);
  factor(session, qr);
  const DeviceView r = a.block(top).triangle(Part::upper);
  progress->info = first_on_diagonal(session, r, is_zero);
  session.download(qr.q().tau(), problem.tau, nullptr);
  session.download(a, problem.a, nullptr, &progress->a_columns);
  if (progress->info != 0) return;
  if (problem.adjoint) {  // the shortest X with A' X = B is Q inverse(R') B
    solve(session.main, r.adjoint(), b.row_block(top));
    fill(session.main, 0, 0, b.row_block({top.end, b.rows}));
    qr.q().apply(session.main, false, b);
  } else {
    qr.q().apply(session.main, true, b);
    solve(session.main, r, b.row_block(top));
  }
  session.download(b, problem.b, session.main.mark(), &progress->b_columns);
}

}  // namespace hoist::gpu
