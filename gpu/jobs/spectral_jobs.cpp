#include "gpu/jobs/spectral_jobs.hpp"

#include "gpu/blas/elementwise.hpp"
#include "gpu/lapack/cholesky.hpp"
#include "gpu/lapack/inspect.hpp"
#include "gpu/spectral/eigensolver.hpp"
#include "gpu/spectral/generalized.hpp"
#include "gpu/spectral/svd.hpp"

namespace hoist::gpu {
namespace {

// One of the real squares that divide and conquer keeps for the vectors of A.
Index square_bytes(const HostView& a, bool wanted) {
  const Index size = std::min(a.rows, a.cols) + 1;
  return wanted ? size * size * size_of(real_of(a.precision)) : 0;
}

Index triangle_bytes(const HostView& a) {
  const Index size = std::min(a.rows, a.cols);
  return Bidiagonal::begins_with_qr(std::max(a.rows, a.cols), size) ? size * size * size_of(a.precision) : 0;
}

bool overwrites(const HostView& output, const HostView& input) {
  return !output.empty() && output.memory == input.memory;
}

void deliver(Session& session, const DeviceView& from, const HostView& to, const HostView& input, Overwrite* progress) {
  session.download(from, to, session.main.mark(), overwrites(to, input) ? &progress->columns : nullptr);
}

}  // namespace

void run_job(Session& session, const EigenProblem& problem, SpectralProgress* progress) {
  const HostView& a = problem.a;
  const bool wants_vectors = !problem.vectors.empty();
  const Index square = square_bytes(a, wants_vectors);
  session.require_room({a.bytes(), a.bytes(), problem.b.bytes(), problem.b.bytes(), square, square, square});
  const HostAndDevice b{problem.b, problem.b.empty() ? DeviceView{} : session.bring(problem.b)};
  const DeviceView uploaded = session.allocate_like(a);
  const Upload arrival = session.upload(a, uploaded);
  const DeviceView l = b.device.triangle(Part::lower);
  if (!b.host.empty()) {
    Cholesky cholesky(b.device);
    factor(session, cholesky);
    progress->indefinite_at = first_on_diagonal(session, b.device, is_not_positive);
    if (progress->indefinite_at != 0) return replace(session, {b}, progress);
  }
  session.await(session.main, arrival);
  if (!b.host.empty()) reduce_to_standard(session.main, problem.type, uploaded, l);
  Eigensolver solver(session, uploaded, wants_vectors, problem.accuracy);
  if (overwrites(problem.vectors, a)) progress->backup.take(session, a);

  progress->backup.take(session, b.host);
  if (!b.host.empty()) session.download(b.device, b.host, nullptr, &progress->columns);

  const std::vector<double> all = solver.read_values();
  const auto place_after = [&](double bound) { return std::ranges::upper_bound(all, bound) - all.begin(); };
  const Range found =
      problem.places.empty() ? Range{place_after(problem.above), place_after(problem.up_to)} : problem.places;
  progress->values.assign(all.begin() + found.begin, all.begin() + found.end);
  if (!wants_vectors || found.empty()) return;
  const DeviceView vectors = uploaded.general().col_block({0, found.size()});
  solver.write_vectors(found, vectors);
  if (!b.host.empty()) restore_vectors(session.main, problem.type, l, vectors);
  deliver(session, vectors, problem.vectors.col_block({0, found.size()}), a, progress);
}

void run_job(Session& session, const StandardForm& problem, Overwrite* progress) {
  session.require_room({problem.a.bytes(), problem.a.bytes(), problem.l.bytes()});
  const DeviceView a = session.bring(problem.a);
  reduce_to_standard(session.main, problem.type, a, session.bring(problem.l));
  replace(session, {{problem.a, a}}, progress);
}

void run_job(Session& session, const SingularProblem& problem, SpectralProgress* progress) {
  const auto& [a, u, vt, accuracy] = problem;
  const Index square = square_bytes(a, !u.empty() || !vt.empty());
  session.require_room({a.bytes(), a.bytes(), triangle_bytes(a), u.bytes(), vt.bytes(), square, square, square,
                        square_bytes(a, !u.empty() && !vt.empty())});
  Svd svd(session, session.bring(a), !u.empty(), !vt.empty(), accuracy);
  if (overwrites(u, a) || overwrites(vt, a)) progress->backup.take(session, a);
  progress->values = svd.read_values();

  // The longer vectors go first, so that they come down while the others are computed.
  for (const bool left : {a.rows >= a.cols, a.rows < a.cols}) {
    const HostView& host = left ? u : vt;
    if (host.empty()) continue;
    const DeviceView output = session.allocate_like(host);
    left ? svd.write_u(output) : svd.write_v(output.adjoint());
    deliver(session, output, host, a, progress);
  }
}

void run_job(Session& session, const MinimumNormProblem& problem, SpectralProgress* progress) {
  const auto& [a, host_b, threshold, accuracy, wants_vectors] = problem;
  const Index square = square_bytes(a, true);
  session.require_room(
      {a.bytes(), a.bytes(), triangle_bytes(a), host_b.bytes(), host_b.bytes(), square, square, square, square});
  const DeviceView uploaded = session.bring(a);
  const Range given{0, a.rows};
  const DeviceView b = session.allocate_like(host_b);
  fill(session.main, 0, 0, b);
  session.await(session.main, session.upload(host_b.row_block(given), b.row_block(given), session.main.mark()));

  Svd svd(session, uploaded, true, true, accuracy);
  progress->backup.take(session, host_b.row_block(given));
  progress->values = svd.read_values();
  progress->rank = svd.rank(threshold);
  svd.solve_minimum_norm(progress->rank, b, uploaded);
  deliver(session, b, host_b, host_b, progress);
  if (!wants_vectors) return;
  const Range rows{0, std::min(a.rows, a.cols)};
  svd.write_v(uploaded.row_block(rows).adjoint());
  replace(session, {{a.row_block(rows), uploaded.row_block(rows)}}, progress);
}

}  // namespace hoist::gpu
