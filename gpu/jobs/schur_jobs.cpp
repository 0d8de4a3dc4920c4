#include "gpu/jobs/schur_jobs.hpp"

#include <cmath>

#include "gpu/blas/elementwise.hpp"
#include "gpu/jobs/strips.hpp"
#include "gpu/lapack/inspect.hpp"
#include "gpu/runtime/errors.hpp"
#include "gpu/schur/hessenberg.hpp"
#include "gpu/schur/qr_iteration.hpp"
#include "gpu/schur/schur_form.hpp"
#include "gpu/spectral/grading.hpp"
#include "gpu/spectral/reduction.hpp"
#include "gpu/spectral/scaling.hpp"

namespace hoist::gpu {
namespace {

// The reduction applies a reflector from both sides at once, which costs a graded matrix's small eigenvalues up to ten
// times the error of LAPACK's. The iteration and the substitution keep what LAPACK keeps.
constexpr Accuracy of_reduction = Accuracy::half_of_vectors;

// Divides A by the power of two that makes its largest entry about 1, and returns that exponent. Declines a grading
// beyond what `accuracy` allows.
int scale_to_one(Session& session, const DeviceView& a, Accuracy accuracy) {
  const Grading grading(session, a);
  if (grading.steepness() > steepest(a.precision, accuracy)) throw Declined(Declined::Cause::graded);
  const int exponent = grading.exponent() & ~1;  // even, so that square roots keep their digits
  shift_exponents(session.main, a, -exponent, a);
  return exponent;
}

// Declines if a block's entry would underflow, which would turn its pair into two real eigenvalues.
std::vector<Scalar> unscaled(std::vector<Scalar> values, int exponent, Precision precision) {
  for (Scalar& value : values) {
    const bool is_pair = !is_complex(precision) && value.imag() != 0;
    // The smaller entry is no less than the square of the imaginary part over the larger, which is at most about n.
    if (is_pair &&
        2 * std::ilogb(value.imag()) - std::ilogb(4 * values.size()) + exponent < (is_double(precision) ? -1070 : -145))
      throw Declined(Declined::Cause::graded);
    value = {std::ldexp(value.real(), exponent), std::ldexp(value.imag(), exponent)};
  }
  return values;
}

// A copy with zeros where the caller's matrix stores nothing.
DeviceView bring_with_zeros(Session& session, const HostView& host) {
  const DeviceView uploaded = session.bring(host);
  copy(session.main, uploaded, uploaded.general());
  return uploaded.general();
}

DeviceView no_rows_of(const DeviceView& t) { return t.row_block({0, 0}); }

}  // namespace

void run_job(Session& session, const GeneralEigenProblem& problem, SchurProgress* progress) {
  Stream& stream = session.main;
  const HostView& a = problem.a;
  const Precision precision = a.precision;
  const Index n = a.rows;
  const bool wants_vectors = !problem.left.empty() || !problem.right.empty();
  const bool needs_z = wants_vectors || !problem.schur_vectors.empty();
  session.require_room({a.bytes(), a.bytes(), needs_z ? a.bytes() : 0, wants_vectors ? a.bytes() : 0,
                        std::min(problem.left.bytes(), problem.right.bytes())});
  const DeviceView spare = session.bring(a);
  const DeviceView t = allocate_aligned(session, precision, n, n);
  const Balance balance(session, a, spare, problem.permutes, problem.scales, t);
  const Range active = (progress->balancing = balance.balancing()).active;
  progress->norm = norms_of(session, t).one;
  const int exponent = scale_to_one(session, t, of_reduction);
  if (problem.has_usual_size && std::abs(exponent) > (is_double(precision) ? 400 : 35))
    throw Declined(Declined::Cause::graded);

  const DeviceView tau = session.allocate(precision, n - 1, 1);
  const DeviceView z = needs_z ? session.allocate(precision, n, n) : no_rows_of(t);
  reduce_to_hessenberg(session, t, active, tau);
  if (needs_z) form_hessenberg_q(session, t, active, tau, z);
  copy(stream, hessenberg(t), t);
  if (problem.wants_schur_form) progress->backup.take(session, a);
  iterate_to_schur_form(session, *problem.cpu, {t, z}, active, needs_z || problem.wants_schur_form);
  const std::vector<Scalar> values = read_eigenvalues(session, t);
  progress->values = unscaled(values, exponent, precision);

  const DeviceView right = spare;
  const DeviceView left = problem.left.empty() || problem.right.empty() ? spare : session.allocate(precision, n, n);
  if (!problem.right.empty()) find_eigenvectors(session, {t, z}, values, false, right);
  if (!problem.left.empty()) find_eigenvectors(session, {t, z}, values, true, left);
  if (problem.wants_conditions) progress->conditions = read_conditions(session, t, left, right);
  for (const auto& [host, device, sign] :
       {std::tuple{problem.right, right, 1}, {problem.left, left, -1}, {problem.schur_vectors, z, 0}}) {
    if (host.empty()) continue;
    if (sign != 0) normalise_lengths(stream, t, balance.exponents(), sign, device);
    balance.permute_back(device);
    session.expect_fresh(host);
    session.download(device, host, stream.mark());
  }
  if (!problem.wants_schur_form) return;
  shift_exponents(stream, t, exponent, t);
  session.download(t, a, stream.mark(), &progress->columns);
}

void run_job(Session& session, const HessenbergReduction& problem, Overwrite* progress) {
  const HostView& host = problem.a;
  session.require_room({host.bytes()});
  const DeviceView a = allocate_aligned(session, host.precision, host.rows, host.cols);
  session.await(session.main, session.upload(host, a));
  const HostAndDevice tau = with_device_copy(session, problem.tau);
  const int exponent = scale_to_one(session, a, of_reduction);
  progress->backup.take(session, host);
  reduce_to_hessenberg(session, a, problem.active, tau.device);
  shift_exponents(session.main, hessenberg(a), exponent, hessenberg(a));
  session.download(tau.device, tau.host, session.main.mark());
  session.download(a, host, session.main.mark(), &progress->columns);
}

void run_job(Session& session, const HessenbergQ& problem, Overwrite* progress) {
  const auto& [host, active, tau] = static_cast<const HessenbergReduction&>(problem);
  session.require_room({host.bytes(), host.bytes()});
  const DeviceView a = session.allocate_like(host);
  const DeviceView factors = session.allocate_like(tau);
  const Range rows{active.begin + 1, active.end};
  const Range cols{active.begin, active.end - 1};
  session.upload(host.block(rows, cols).triangle(Part::lower, Diagonal::unit), a.block(rows, cols));
  session.await(session.main, session.upload(tau.row_block(cols), factors.row_block(cols)));
  const HostAndDevice q = with_device_copy(session, host);
  form_hessenberg_q(session, a, active, factors, q.device);
  replace(session, {q}, progress);
}

void run_job(Session& session, const SchurIteration& problem, SchurProgress* progress) {
  const auto& [h, active, wants_schur_form, host_z, reads_z, cpu] = problem;
  session.require_room({h.bytes(), reads_z ? h.rows * host_z.col_block({0, 1}).bytes() : host_z.bytes()});
  const DeviceView t = bring_with_zeros(session, hessenberg(h));
  // Each block outside the active one is taken to be a single entry.
  for (const Range outside : {Range{0, active.begin + 1}, Range{active.end - 1, h.rows}}) {
    copy(session.main, t.block(outside).triangle(Part::upper), t.block(outside));
  }
  const DeviceView z = host_z.empty() ? no_rows_of(t) : session.allocate(h.precision, host_z.rows, h.cols);
  const DeviceView stored_z = z.col_block(reads_z ? active : Range{0, host_z.cols});
  fill(session.main, 0, 1, z);
  if (reads_z) session.await(session.main, session.upload(host_z, stored_z, session.main.mark()));
  const int exponent = scale_to_one(session, t, Accuracy::values);
  iterate_to_schur_form(session, *cpu, {t, z}, active, wants_schur_form || !z.empty());
  progress->values = unscaled(read_eigenvalues(session, t), exponent, h.precision);
  shift_exponents(session.main, t, exponent, t);
  replace(session, {{wants_schur_form ? h : HostView{}, t}, {host_z, stored_z}}, progress);
}

void run_job(Session& session, const SchurReordering& problem, SchurProgress* progress) {
  session.require_room({problem.t.bytes(), problem.z.bytes()});
  const DeviceView t = bring_with_zeros(session, problem.t);
  const DeviceView z = problem.z.empty() ? no_rows_of(t) : session.bring(problem.z);
  const std::vector<Scalar> values = read_eigenvalues(session, t);
  std::vector<bool> selected(t.rows);
  for (Index k = 0; k < t.rows; ++k) {
    const Index conjugate = is_complex(t.precision) || values[k].imag() == 0 ? k : values[k].imag() > 0 ? k + 1 : k - 1;
    selected[k] = problem.select[k] != 0 || problem.select[conjugate] != 0;
  }
  reorder(session, *problem.cpu, {t, z}, selected);
  progress->values = read_eigenvalues(session, t);
  replace(session, {{problem.t, t}, {problem.z, z}}, progress);
}

void run_job(Session& session, const SchurEigenvectors& problem, Overwrite* progress) {
  const Index n = problem.t.rows;
  const Index bytes = problem.t.bytes();
  session.require_room({bytes, bytes, bytes, problem.left.bytes(), problem.right.bytes()});
  const DeviceView t = bring_with_zeros(session, problem.t);
  scale_to_one(session, t, Accuracy::values);
  const std::vector<Scalar> values = read_eigenvalues(session, t);
  const DeviceView all = session.allocate(t.precision, n, n);
  cl::Buffer* selected = problem.selected.empty() ? nullptr : session.write(std::span(problem.selected)).memory;
  for (const bool left : {false, true}) {
    const HostView& host = left ? problem.left : problem.right;
    if (host.empty()) continue;
    const DeviceView output = problem.transforms ? session.bring(host) : session.allocate_like(host);
    find_eigenvectors(session, {t, problem.transforms ? output : no_rows_of(t)}, values, left, all);
    gather(session.main, 1, all, nullptr, selected, output);
    if (problem.transforms) progress->backup.take(session, host);
    session.download(output, host, session.main.mark(), problem.transforms ? &progress->columns : nullptr);
  }
}

// The adjoint of a Schur form is one again when it is reversed, and the rows or columns of X with it.
void run_job(Session& session, const SylvesterEquation& problem, Overwrite* progress) {
  const auto& [host_a, host_b, sign, host_c] = problem;
  session.require_room({host_a.bytes(), host_a.bytes(), host_b.bytes(), host_b.bytes(), host_c.bytes()});
  const auto upper_form = [&](const HostView& host, double factor) {
    const DeviceView uploaded = session.bring(host);
    const DeviceView form = session.allocate(host.precision, host.rows, host.cols);
    add(session.main, factor, host.by_rows ? uploaded.reversed() : uploaded, 0, form);
    return form;
  };
  const DeviceView a = upper_form(host_a, 1);
  const DeviceView b = upper_form(host_b, sign);
  const DeviceView c = session.bring(host_c);
  progress->backup.take(session, host_c);
  const DeviceView x = host_a.by_rows ? c.rows_reversed() : c;
  solve_sylvester(session, a, b, host_b.by_rows ? x.cols_reversed() : x);
  session.download(c, host_c, session.main.mark(), &progress->columns);
}

}  // namespace hoist::gpu
