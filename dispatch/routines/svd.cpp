// The SVD, and least squares through it.

#include "dispatch/routines/spectral.hpp"

namespace hoist::dispatch {
namespace {

using Job = Flag<0, 'N', 'A', 'S', 'O'>;

// The reduction to a band is bound by memory.
constexpr double bidiagonal_efficiency = 0.11;

// `b` has the right-hand sides of a least-squares problem, if there are any.
Cost svd_cost(const gpu::SingularProblem& p, CpuMethod method, const HostView& b = {}) {
  const auto n = static_cast<double>(std::min(p.a.rows, p.a.cols));
  const auto entries = [](const HostView& v) { return static_cast<double>(v.rows) * static_cast<double>(v.cols); };
  // What a matrix that is not square adds, and the right-hand sides, is all work with reflectors.
  double reflections = n * (entries(p.a) - n * n + 4 * entries(b));
  double of_vectors = 0;
  for (const HostView& vectors : {p.u, p.vt}) {
    if (vectors.empty()) continue;
    reflections += 2 * n * (entries(vectors) - n * n);
    of_vectors += vector_terms;
  }
  return cost_of(p.a.precision,
                 {{2 * reduction_terms * n * n * n, bidiagonal_efficiency},
                  {of_vectors * n * n * n, vector_efficiency(method, 0.002)},
                  {reflections, reflector_efficiency}},
                 2 * reduction_terms + of_vectors,
                 p.a.stored_bytes() + p.u.stored_bytes() + p.vt.stored_bytes() + 2 * b.stored_bytes(), 6 * n);
}

Info offer_svd(Call& call, gpu::SingularProblem problem, CpuMethod named_method, const HostView& values) {
  const auto& [a, u, vt, accuracy] = problem;
  if (a.empty()) return std::nullopt;
  const CpuMethod method = method_at(values.rows, named_method);
  const bool has_vectors = !u.empty() || !vt.empty();
  problem.accuracy = accuracy_of(method, has_vectors);
  if (run_spectral(call, svd_cost(problem, named_method), problem, u.rows > vt.rows ? u : vt, values)) return 0;
  // bdsqr may never return if it has vectors to update. gesdd looks for NaN before it gets there.
  if (!has_vectors || method != CpuMethod::qr_iteration) return std::nullopt;
  if (named_method != method && call.reason != Reason::small && holds(a, is_nan)) return std::nullopt;
  return refuse_if_not_finite(call, a, {values, u, vt});
}

Info offer_minimum_norm(Call& call, gpu::MinimumNormProblem problem, const HostView& values, Integers rank) {
  if (problem.a.empty() || problem.b.empty()) return std::nullopt;
  const CpuMethod named = problem.wants_vectors ? CpuMethod::qr_iteration : CpuMethod::divide_and_conquer;
  const CpuMethod method = method_at(values.rows, named);
  problem.accuracy = accuracy_of(method, true);
  const Cost cost =
      svd_cost({problem.a, {}, problem.a.row_block({0, problem.wants_vectors ? values.rows : 0})}, named, problem.b);
  const auto result = run_spectral(call, cost, problem, problem.b, values);
  const bool may_hang = method != named;  // in the leaves of gelsd's tree
  const Info info = result ? 0 : may_hang ? refuse_if_not_finite(call, problem.a, {values, problem.b}) : std::nullopt;
  if (info) rank.set(0, result ? result->rank : 0);
  return info;
}

// Where gesvd's two jobs put U and V'.
gpu::SingularProblem singular_problem(char job_u, char job_vt, const HostView& a, Array u, Index ldu, Array vt,
                                      Index ldvt) {
  const Index size = std::min(a.rows, a.cols);
  const HostView own_u = u.matrix(job_u == 'A' || job_u == 'S' ? a.rows : 0, job_u == 'A' ? a.rows : size, ldu);
  const HostView own_vt = vt.matrix(job_vt == 'A' ? a.cols : job_vt == 'S' ? size : 0, a.cols, ldvt);
  return {a, job_u == 'O' ? a.col_block({0, size}) : own_u, job_vt == 'O' ? a.row_block({0, size}) : own_vt};
}

// The least workspace of these three depends on the path that LAPACK takes; each accepts that of the thriftiest.
bool gesvd(Reader& reader, Job job_u, Job job_vt, M m, N n, Array a, Integer lda, Array s, Array u, Integer ldu,
           Array vt, Integer ldvt, Array work, Integer lwork, IfComplex<Array>, IntegerArray info) {
  const Index size = std::min<Index>(m, n);
  reader.require(job_u != 'O' || job_vt != 'O');
  const Workspace workspace(reader, work, lwork, (is_complex(reader.precision) ? 3 : 5) * size);
  const auto problem = singular_problem(job_u.letter, job_vt.letter, a.matrix(m, n, lda), u, ldu, vt, ldvt);
  return workspace.report(offer_lapack(reader, info, offer_svd, problem, CpuMethod::qr_iteration, s.real_vector(size)));
}

bool gesdd(Reader& reader, Job job, M m, N n, Array a, Integer lda, Array s, Array u, Integer ldu, Array vt,
           Integer ldvt, Array work, Integer lwork, IfComplex<Array>, IntegerArray, IntegerArray info) {
  const Index size = std::min<Index>(m, n);
  const Workspace workspace(reader, work, lwork,
                            (is_complex(reader.precision) ? 3
                             : job == 'N'                 ? 8
                                                          : 3 * size + 7) *
                                size);
  // Job O puts the longer vectors in A.
  const auto problem = singular_problem(job == 'O' && m < n ? 'S' : job.letter, job == 'O' && m >= n ? 'S' : job.letter,
                                        a.matrix(m, n, lda), u, ldu, vt, ldvt);
  return workspace.report(
      offer_lapack(reader, info, offer_svd, problem, CpuMethod::divide_and_conquer, s.real_vector(size)));
}

// The depth of gelsd's tree on the CPU, whose leaves have 25 rows. Its workspaces grow with this.
Index gelsd_levels(Index size) { return std::max<Index>(static_cast<Index>(std::log2(size / 26.0)) + 1, 0); }

bool gelsd(Reader& reader, M m, N n, Nrhs nrhs, Array a, Integer lda, Array b, Integer ldb, Array s, RealFactor rcond,
           IntegerArray rank, Array work, Integer lwork, IfComplex<Array> rwork, IntegerArray iwork,
           IntegerArray info) {
  const Index size = std::min<Index>(m, n);
  const Workspace workspace(reader, work, lwork, ((is_complex(reader.precision) ? 2 : 62) + nrhs) * size);
  const double given = rcond.value.real();
  const double roundoff = is_double(reader.precision) ? 0x1p-53 : 0x1p-24;
  const gpu::MinimumNormProblem problem{a.matrix(m, n, lda), b.matrix(std::max<Index>(m, n), nrhs, ldb),
                                        given <= 0 || given >= 1 ? roundoff : given};
  if (!offer_lapack(reader, info, offer_minimum_norm, problem, s.real_vector(size), rank)) return false;
  report_length(iwork, (3 * gelsd_levels(size) + 11) * size);
  report_length(rwork,
                (8 * gelsd_levels(size) + 60) * size + 75 * nrhs + std::max<Index>(676, n * (nrhs + 1) + 2 * nrhs));
  return workspace.report(true);
}

bool gelss(Reader& reader, M m, N n, Nrhs nrhs, Array a, Integer lda, Array b, Integer ldb, Array s, RealFactor rcond,
           IntegerArray rank, Array work, Integer lwork, IfComplex<Array>, IntegerArray info) {
  const Index size = std::min<Index>(m, n);
  const Workspace workspace(reader, work, lwork, (is_complex(reader.precision) ? 3 : 5) * size);
  const double given = rcond.value.real();
  const gpu::MinimumNormProblem problem{.a = a.matrix(m, n, lda),
                                        .b = b.matrix(std::max<Index>(m, n), nrhs, ldb),
                                        .threshold = given >= 0                    ? given
                                                     : is_double(reader.precision) ? 0x1p-52
                                                                                   : 0x1p-23,
                                        .wants_vectors = true};
  // With no threshold, what the tiniest values become depends on LAPACK's scaling.
  reader.require(problem.threshold > 0);
  return workspace.report(offer_lapack(reader, info, offer_minimum_norm, problem, s.real_vector(size), rank));
}

}  // namespace

constinit const Signature gelss_signature = signature_of<gelss>;
constinit const Signature gesdd_signature = signature_of<gesdd>;
constinit const Signature gesvd_signature = signature_of<gesvd>;
constinit const Signature gelsd_signature = signature_of<gelsd>;

}  // namespace hoist::dispatch
