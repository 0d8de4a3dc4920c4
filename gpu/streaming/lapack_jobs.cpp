#include "gpu/streaming/lapack_jobs.hpp"

#include <limits>
#include <optional>

#include "gpu/blas/multiply.hpp"
#include "gpu/lapack/cholesky.hpp"
#include "gpu/lapack/inspect.hpp"
#include "gpu/lapack/qr.hpp"
#include "gpu/lapack/triangle.hpp"
#include "gpu/runtime/errors.hpp"
#include "gpu/streaming/strips.hpp"

namespace hoist::gpu {
namespace {

// The right-hand sides of a job that factors first. They go up behind A, while the device is busy.
class RightHandSides {
 public:
  RightHandSides(Session& session, const HostView& b) : session_(session), b_{b} {}

  void upload() {
    if (b_.host.empty()) return;
    b_ = mirror_of(session_, b_.host);
    strips_.emplace(session_, solve_strips(b_.host), std::vector{b_});
  }

  void solve(const std::function<void(Stream&, const DeviceView&)>& transform, Index* columns_written) {
    if (!strips_) return;
    strips_->run([&](Stream& stream, Range strip) { transform(stream, b_.device.col_block(strip)); }, b_,
                 columns_written);
  }

 private:
  Session& session_;
  Mirrored b_;
  std::optional<Strips> strips_;
};

OnFinal download_as_final(Session& session, const Mirrored& a, Progress* progress) {
  return [&session, a, progress](Range columns, const Event& ready) {
    session.download(a.device.col_block(columns), a.host.col_block(columns), ready, &progress->a_columns);
  };
}

// The triangles S of a Q with this many reflectors.
Index bytes_of_triangles(const Session& session, Precision precision, Index count) {
  return block_width(session.main, precision, count) * count * size_of(precision);
}

Reflectors bring_reflectors(Session& session, const Operands& operands) {
  const HostView vectors = operands.a.col_block({0, operands.tau.rows}).triangle(Part::lower, Diagonal::unit);
  const DeviceView tau = session.bring(operands.tau);
  return Reflectors::prepared(session, session.bring(vectors), tau);
}

// A = f(A), for a lower triangle. `transform` gets that and a square to work in, and returns where the result is.
void transform_triangle(Session& session, const HostView& host, Progress* progress,
                        DeviceView (*transform)(Stream&, const DeviceView&, const DeviceView&)) {
  session.require_room({host.bytes(), host.bytes()});
  const DeviceView work = session.mirror(host);
  const DeviceView result = transform(session.main, session.bring(host), work);
  session.download(result, host, session.main.mark(), &progress->a_columns);
}

DeviceView inverse_of(Stream& stream, const DeviceView& l, const DeviceView& work) {
  invert_lower(stream, l, work);
  return work;
}

DeviceView gram_of(Stream& stream, const DeviceView& l, const DeviceView& work) {
  multiply(stream, 1, l.adjoint(), l, 0, work.triangle(Part::lower, Diagonal::real));
  return work;
}

bool needs_scaling(double largest, Precision precision) {
  const double smallest = is_double(precision)
                              ? std::numeric_limits<double>::min() / std::numeric_limits<double>::epsilon()
                              : std::numeric_limits<float>::min() / std::numeric_limits<float>::epsilon();
  return largest < smallest || largest > 1 / smallest;
}

}  // namespace

void factor_lu_and_solve(Session& session, const Operands& operands, Progress* progress) {
  session.require_room({operands.a.bytes(), operands.b.bytes()});
  const Mirrored a = mirror_of(session, operands.a);
  Lu lu(session, a.device);
  RightHandSides b(session, operands.b);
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

void solve_with_lu(Session& session, const Operands& operands, Progress* progress) {
  session.require_room({operands.a.bytes(), operands.b.bytes()});
  const DeviceView pivots = session.write(std::span(operands.pivots));
  const DeviceView factors = session.bring(operands.a);
  transform_columns(
      session, operands.b, [&](Stream& stream, const DeviceView& x) { solve_with_lu(stream, factors, pivots, x); },
      &progress->b_columns);
}

void invert_with_lu(Session& session, const Operands& operands, Progress* progress) {
  session.require_room({operands.a.bytes(), operands.a.bytes()});
  const DeviceView pivots = session.write(std::span(operands.pivots));
  const DeviceView x = session.mirror(operands.a);
  invert_with_lu(session.main, session.bring(operands.a), pivots, x);
  const Event done = session.main.mark();
  progress->backup.take(session, operands.a);
  session.download(x, operands.a, done, &progress->a_columns);
}

void factor_cholesky_and_solve(Session& session, const Operands& operands, Progress* progress) {
  session.require_room({operands.a.bytes(), operands.b.bytes()});
  const Mirrored a = mirror_of(session, operands.a);
  Cholesky cholesky(a.device);
  RightHandSides b(session, operands.b);
  upload_and_factor(session, a.host, cholesky, download_as_final(session, a, progress), [&] { b.upload(); });
  progress->info = first_on_diagonal(session, a.device, is_not_positive);
  if (progress->info != 0) return;
  b.solve([&](Stream& stream, const DeviceView& x) { solve_with_cholesky(stream, a.device, x); }, &progress->b_columns);
}

void solve_with_cholesky(Session& session, const Operands& operands, Progress* progress) {
  session.require_room({operands.a.bytes(), operands.b.bytes()});
  const DeviceView l = session.bring(operands.a);
  transform_columns(
      session, operands.b, [&](Stream& stream, const DeviceView& x) { solve_with_cholesky(stream, l, x); },
      &progress->b_columns);
}

void invert_triangle(Session& session, const Operands& operands, Progress* progress) {
  transform_triangle(session, operands.a, progress, inverse_of);
}

void multiply_triangle(Session& session, const Operands& operands, Progress* progress) {
  transform_triangle(session, operands.a, progress, gram_of);
}

void invert_with_cholesky(Session& session, const Operands& operands, Progress* progress) {
  transform_triangle(session, operands.a, progress, [](Stream& stream, const DeviceView& l, const DeviceView& work) {
    return gram_of(stream, inverse_of(stream, l, work), l);
  });
}

void factor_qr(Session& session, const Operands& operands, Progress* progress) {
  const HostView& tau = operands.tau;
  session.require_room({operands.a.bytes(), bytes_of_triangles(session, tau.precision, tau.rows)});
  const Mirrored a = mirror_of(session, operands.a);
  Qr qr(session, a.device);
  const OnFinal download_columns = download_as_final(session, a, progress);
  upload_and_factor(session, a.host, qr, [&](Range columns, const Event& ready) {
    if (columns.begin < tau.rows) session.download(qr.q().tau().row_block(columns), tau.row_block(columns), ready);
    download_columns(columns, ready);
  });
}

void form_q(Session& session, const Operands& operands, Progress* progress) {
  const HostView& tau = operands.tau;
  session.require_room({operands.a.bytes(), operands.a.col_block({0, tau.rows}).bytes(),
                        bytes_of_triangles(session, tau.precision, tau.rows)});
  const DeviceView q = session.mirror(operands.a);
  bring_reflectors(session, operands).form(session.main, q);
  session.download(q, operands.a, session.main.mark(), &progress->a_columns, ColumnOrder::last_to_first);
}

void apply_q(Session& session, const Operands& operands, Progress* progress) {
  const HostView& tau = operands.tau;
  session.require_room({operands.a.bytes(), operands.b.bytes(), bytes_of_triangles(session, tau.precision, tau.rows)});
  const Reflectors q = bring_reflectors(session, operands);
  transform_columns(
      session, operands.b, [&](Stream& stream, const DeviceView& c) { q.apply(stream, operands.adjoint, c); },
      &progress->b_columns);
}

void solve_least_squares(Session& session, const Operands& operands, Progress* progress) {
  const Precision precision = operands.a.precision;
  const Range top{0, operands.a.cols};
  session.require_room({operands.a.bytes(), operands.b.bytes(), bytes_of_triangles(session, precision, top.end)});
  const DeviceView a = session.bring(operands.a);
  const DeviceView b = session.mirror(operands.b);
  const Range given{0, operands.adjoint ? top.end : b.rows};
  session.main.wait(session.arrival(session.upload(operands.b.row_block(given), b.row_block(given))));
  const double largest_in_b = largest_entry(session, b.row_block(given));
  if (needs_scaling(largest_entry(session, a), precision) ||
      (largest_in_b != 0 && needs_scaling(largest_in_b, precision))) {
    throw Declined(Declined::Cause::non_finite);
  }

  Qr qr(session, a);
  factor(session, qr);
  const DeviceView r = a.block(top).triangle(Part::upper);
  progress->info = first_on_diagonal(session, r, is_zero);
  session.download(qr.q().tau(), operands.tau, nullptr);
  session.download(a, operands.a, nullptr, &progress->a_columns);
  if (progress->info != 0) return;
  if (operands.adjoint) {  // the shortest X with A' X = B is Q inverse(R') B
    solve(session.main, r.adjoint(), b.row_block(top));
    fill(session.main, 0, 0, b.row_block({top.end, b.rows}));
    qr.q().apply(session.main, false, b);
  } else {
    qr.q().apply(session.main, true, b);
    solve(session.main, r, b.row_block(top));
  }
  session.download(b, operands.b, session.main.mark(), &progress->b_columns);
}

}  // namespace hoist::gpu
