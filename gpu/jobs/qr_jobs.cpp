#include "gpu/jobs/qr_jobs.hpp"

#include <limits>

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/solve.hpp"
#include "gpu/lapack/inspect.hpp"
#include "gpu/lapack/qr.hpp"
#include "gpu/lapack/triangle.hpp"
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

// Each T is the inverse of the S of its reflectors. The caller's memory below their diagonals is left alone.
void download_triangles(Session& session, const Qr& qr, const HostAndDevice& t) {
  const Reflectors narrow(session, qr.matrix(), qr.q().tau(), t.host.rows);
  const auto triangle = [](const auto& all, Range block) {
    return all.block({0, block.size()}, block).triangle(Part::upper);
  };
  for_each_range({0, t.host.cols}, t.host.rows, [&](Range block) {
    narrow.prepare(session.main, block);
    invert_lower(session.main, narrow.triangle(block).transposed(), triangle(t.device, block).transposed());
  });
  const Event ready = session.main.mark();
  for_each_range({0, t.host.cols}, t.host.rows,
                 [&](Range block) { session.download(triangle(t.device, block), triangle(t.host, block), ready); });
}

// The reflectors of QL, in the last columns of A, as those of QR.
Reflectors bring_reversed(Session& session, const HostView& a, const HostView& host_tau) {
  const DeviceView tau = session.bring(host_tau);
  HostView vectors = a.col_block({a.cols - tau.rows, a.cols}).triangle(Part::upper, Diagonal::unit);
  vectors.shift = tau.rows - a.rows;
  return Reflectors::prepared(session, session.bring(vectors).reversed(), tau.rows_reversed());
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
  const DeviceView t = problem.t.empty() ? DeviceView{} : session.allocate_like(problem.t);
  upload_and_factor(session, a.host, qr, [&](Range columns, const Event& ready) {
    if (columns.begin < tau.rows) session.download(qr.q().tau().row_block(columns), tau.row_block(columns), ready);
    if (!t.empty() && columns.end == a.host.cols) download_triangles(session, qr, {problem.t, t});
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

void run_job(Session& session, const Reversed<QrFactorization>& problem, Overwrite* progress) {
  const HostView& host_tau = problem.tau;
  session.require_room({problem.a.bytes(), bytes_of_triangles(session, host_tau.precision, host_tau.rows)});
  const DeviceView a = session.bring(problem.a);
  Qr qr(session, a.reversed());
  factor(session, qr);
  const HostAndDevice tau = with_device_copy(session, host_tau);
  copy(session.main, qr.q().tau().rows_reversed(), tau.device);
  replace(session, {tau, {problem.a, a}}, progress);
}

void run_job(Session& session, const Reversed<QFormation>& problem, Overwrite* progress) {
  const HostView& tau = problem.tau;
  session.require_room({problem.a.bytes(), problem.a.bytes(), bytes_of_triangles(session, tau.precision, tau.rows)});
  const HostAndDevice q = with_device_copy(session, problem.a);
  bring_reversed(session, problem.a, tau).form(session.main, q.device.reversed());
  replace(session, {q}, progress);
}

void run_job(Session& session, const Reversed<QProduct>& problem, Overwrite* progress) {
  const HostView& tau = problem.tau;
  session.require_room({problem.a.bytes(), problem.c.bytes(), bytes_of_triangles(session, tau.precision, tau.rows)});
  const Reflectors q = bring_reversed(session, problem.a, tau);
  const DeviceView c = session.bring(problem.c);
  q.apply(session.main, problem.adjoint, c.rows_reversed());
  replace(session, {{problem.c, c}}, progress);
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
