// Symmetric and Hermitian eigenproblems.

#include "dispatch/routines/spectral.hpp"

namespace hoist::dispatch {
namespace {

using Job = Flag<0, 'N', 'V'>;
using Subset = Flag<0, 'A', 'V', 'I'>;

// The reduction to a band is bound by memory.
constexpr double tridiagonal_efficiency = 0.18;

// An interval of values may hold no vectors at all.
Cost eigen_cost(const gpu::EigenProblem& p, CpuMethod method) {
  const auto n = static_cast<double>(p.a.rows);
  const HostView vectors = p.vectors.col_block({0, p.vectors.empty() ? 0 : p.places.size()});
  const double of_vectors = vector_terms * static_cast<double>(vectors.cols) / n;
  return cost_of(p.a.precision,
                 {{reduction_terms * n * n * n, tridiagonal_efficiency},
                  {of_vectors * n * n * n, vector_efficiency(method, 0.006)}},
                 reduction_terms + of_vectors, p.a.stored_bytes() + vectors.stored_bytes(), 3 * n);
}

// `found` gets the number of eigenvalues, unless it is null.
Info offer_eigenproblem(Call& call, gpu::EigenProblem problem, CpuMethod named_method, const HostView& values,
                        Integers found) {
  const HostView& a = problem.a;
  if (a.empty()) return std::nullopt;
  const CpuMethod method = method_at(a.rows, named_method);
  problem.accuracy = accuracy_of(method, !problem.vectors.empty());
  const auto result = run_spectral(call, eigen_cost(problem, method), problem, problem.vectors, values);
  // Only all the vectors come from stemr, which may never return.
  const bool may_hang =
      method == CpuMethod::representation_tree && !problem.vectors.empty() && problem.places.size() == a.rows;
  const Info info = result ? 0 : may_hang ? refuse_if_not_finite(call, a, {values, problem.vectors}) : std::nullopt;
  if (info && found.data != nullptr) found.set(0, result ? std::ssize(result->values) : a.rows);
  return info;
}

bool offer_all_eigenvalues(Reader& reader, Job job, Uplo uplo, const HostView& a, Array w, CpuMethod method,
                           IntegerArray info) {
  const gpu::EigenProblem problem{a.hermitian(uplo.part()), job == 'V' ? a : HostView{}, {0, a.rows}};
  return offer_lapack(reader, info, offer_eigenproblem, problem, method, w.real_vector(a.rows), Integers{});
}

bool syev(Reader& reader, Job job, Uplo uplo, N n, Array a, Integer lda, Array w, Array work, Integer lwork,
          IfComplex<Array>, IntegerArray info) {
  const Workspace workspace(reader, work, lwork, (is_complex(reader.precision) ? 2 : 3) * n - 1);
  return workspace.report(
      offer_all_eigenvalues(reader, job, uplo, a.matrix(n, n, lda), w, CpuMethod::qr_iteration, info));
}

bool syevd(Reader& reader, Job job, Uplo uplo, N n, Array a, Integer lda, Array w, Array work, Integer lwork,
           IfComplex<Array> rwork, IfComplex<Integer> lrwork, IntegerArray iwork, Integer liwork, IntegerArray info) {
  const Index least = is_complex(reader.precision) ? (job == 'V' ? n * (n + 2) : n + 1)
                                                   : (job == 'V' ? 2 * n * (n + 3) + 1 : 2 * n + 1);
  const Workspace workspace(reader, work, lwork, n > 1 ? least : 1);
  reader.require(liwork >= (job == 'V' && n > 1 ? 5 * n + 3 : 1));
  reader.require(!lrwork || *lrwork >= (job == 'V' && n > 1 ? n * (2 * n + 5) + 1 : n));
  if (!offer_all_eigenvalues(reader, job, uplo, a.matrix(n, n, lda), w, CpuMethod::divide_and_conquer, info))
    return false;
  report_length(iwork, liwork);
  if (lrwork) report_length(rwork, *lrwork);
  return workspace.report(true);
}

// Arguments that the range does not use are not read, so they arrive as arrays.
bool syevr(Reader& reader, Job job, Subset range, Uplo uplo, N n, Array a, Integer lda, Array vl, Array vu,
           IntegerArray il, IntegerArray iu, Array, IntegerArray m, Array w, Array z, Integer ldz, IntegerArray support,
           Array work, Integer lwork, IfComplex<Array> rwork, IfComplex<Integer> lrwork, IntegerArray iwork,
           Integer liwork, IntegerArray info) {
  const Workspace workspace(reader, work, lwork, (is_complex(reader.precision) ? 2 : 26) * n);
  reader.require(liwork >= 10 * n && (!lrwork || *lrwork >= 24 * n));
  gpu::EigenProblem problem{a.matrix(n, n, lda).hermitian(uplo.part()), z.matrix(job == 'V' ? Index{n} : 0, n, ldz)};
  if (range == 'V') {
    problem.above = load_scalar(real_of(reader.precision), address_of(vl.vector(1))).real();
    problem.up_to = load_scalar(real_of(reader.precision), address_of(vu.vector(1))).real();
    reader.require(problem.above < problem.up_to);
  } else {
    problem.places = range == 'I' ? Range{il[0] - 1, iu[0]} : Range{0, n};
    reader.require(problem.places.begin >= 0 && !problem.places.empty() && problem.places.end <= n);
  }
  if (!offer_lapack(reader, info, offer_eigenproblem, problem, CpuMethod::representation_tree, w.real_vector(n), m))
    return false;
  // LAPACK gives the supports only along with all the vectors.
  for (Index i = 0; job == 'V' && problem.places.size() == n && i < 2 * n; ++i)
    support.set(i, i % 2 == 0 ? 1 : Index{n});
  report_length(iwork, liwork);
  if (lrwork) report_length(rwork, *lrwork);
  return workspace.report(true);
}

}  // namespace

constinit const Signature syev_signature = signature_of<syev>;
constinit const Signature syevd_signature = signature_of<syevd>;
constinit const Signature syevr_signature = signature_of<syevr>;

}  // namespace hoist::dispatch
