// LAPACK's drivers for Hermitian eigenproblems, the SVD and minimum-norm least squares. The complex ones take a real
// workspace as well, so each has a function of its own that adds only that.
#pragma once

#include <cmath>

#include "dispatch/spectral.hpp"
#include "fortran_abi/lapack.hpp"

namespace hoist::abi {

using dispatch::CpuMethod;

using EigenJob = Flag<0, 'N', 'V'>;
using EigenRange = Flag<0, 'A', 'V', 'I'>;
using SingularJob = Flag<0, 'N', 'A', 'S', 'O'>;

// These leave a length that is enough in the first entry of a workspace, as Workspace::report does.
inline bool report_length(bool handled, IntegerArray iwork, Index length) {
  if (handled) iwork.set(0, length);
  return handled;
}
inline bool report_length(bool handled, Array rwork, Index length) {
  const HostView first = rwork.real_vector(1);
  if (handled) store_scalar(first.precision, static_cast<double>(length), address_of(first));
  return handled;
}

inline bool offer_all_eigenvalues(Reader& reader, EigenJob job, Uplo uplo, const HostView& a, Array w, CpuMethod method,
                                  IntegerArray info) {
  const gpu::EigenProblem problem{a.hermitian(uplo.part()), job == 'V' ? a : HostView{}, {0, a.rows}};
  return offer_lapack(reader, info, dispatch::offer_eigenproblem, problem, method, w.real_vector(a.rows),
                      fallback::Integers{});
}

inline bool syev(Reader& reader, EigenJob job, Uplo uplo, N n, Array a, Integer lda, Array w, Array work, Integer lwork,
                 IntegerArray info) {
  const Workspace workspace(reader, work, lwork, (is_complex(reader.precision) ? 2 : 3) * n - 1);
  return workspace.report(
      offer_all_eigenvalues(reader, job, uplo, a.matrix(n, n, lda), w, CpuMethod::qr_iteration, info));
}

inline bool heev(Reader& reader, EigenJob job, Uplo uplo, N n, Array a, Integer lda, Array w, Array work, Integer lwork,
                 Array, IntegerArray info) {
  return syev(reader, job, uplo, n, a, lda, w, work, lwork, info);
}

inline bool syevd(Reader& reader, EigenJob job, Uplo uplo, N n, Array a, Integer lda, Array w, Array work,
                  Integer lwork, IntegerArray iwork, Integer liwork, IntegerArray info) {
  const Index least = is_complex(reader.precision) ? (job == 'V' ? n * (n + 2) : n + 1)
                                                   : (job == 'V' ? 2 * n * (n + 3) + 1 : 2 * n + 1);
  const Workspace workspace(reader, work, lwork, n > 1 ? least : 1);
  reader.require(liwork >= (job == 'V' && n > 1 ? 5 * n + 3 : 1));
  const bool handled =
      offer_all_eigenvalues(reader, job, uplo, a.matrix(n, n, lda), w, CpuMethod::divide_and_conquer, info);
  return report_length(workspace.report(handled), iwork, liwork);
}

inline bool heevd(Reader& reader, EigenJob job, Uplo uplo, N n, Array a, Integer lda, Array w, Array work,
                  Integer lwork, Array rwork, Integer lrwork, IntegerArray iwork, Integer liwork, IntegerArray info) {
  reader.require(lrwork >= (job == 'V' && n > 1 ? n * (2 * n + 5) + 1 : n));
  return report_length(syevd(reader, job, uplo, n, a, lda, w, work, lwork, iwork, liwork, info), rwork, lrwork);
}

// Arguments that the range does not use are not read, so they arrive as arrays.
inline bool syevr(Reader& reader, EigenJob job, EigenRange range, Uplo uplo, N n, Array a, Integer lda, Array vl,
                  Array vu, IntegerArray il, IntegerArray iu, Array, IntegerArray m, Array w, Array z, Integer ldz,
                  IntegerArray support, Array work, Integer lwork, IntegerArray iwork, Integer liwork,
                  IntegerArray info) {
  const Workspace workspace(reader, work, lwork, (is_complex(reader.precision) ? 2 : 26) * n);
  reader.require(liwork >= 10 * n);
  gpu::EigenProblem problem{a.matrix(n, n, lda).hermitian(uplo.part()), z.matrix(job == 'V' ? Index{n} : 0, n, ldz)};
  if (range == 'V') {
    problem.above = load_scalar(real_of(reader.precision), address_of(vl.vector(1))).real();
    problem.up_to = load_scalar(real_of(reader.precision), address_of(vu.vector(1))).real();
    reader.require(problem.above < problem.up_to);
  } else {
    problem.places = range == 'I' ? Range{il[0] - 1, iu[0]} : Range{0, n};
    reader.require(problem.places.begin >= 0 && !problem.places.empty() && problem.places.end <= n);
  }
  const bool handled = offer_lapack(reader, info, dispatch::offer_eigenproblem, problem, CpuMethod::divide_and_conquer,
                                    w.real_vector(n), m);
  // LAPACK gives the supports only along with all the vectors.
  for (Index i = 0; handled && job == 'V' && problem.places.size() == n && i < 2 * n; ++i) {
    support.set(i, i % 2 == 0 ? 1 : Index{n});
  }
  return report_length(workspace.report(handled), iwork, liwork);
}

inline bool heevr(Reader& reader, EigenJob job, EigenRange range, Uplo uplo, N n, Array a, Integer lda, Array vl,
                  Array vu, IntegerArray il, IntegerArray iu, Array tolerance, IntegerArray m, Array w, Array z,
                  Integer ldz, IntegerArray support, Array work, Integer lwork, Array rwork, Integer lrwork,
                  IntegerArray iwork, Integer liwork, IntegerArray info) {
  reader.require(lrwork >= 24 * n);
  return report_length(syevr(reader, job, range, uplo, n, a, lda, vl, vu, il, iu, tolerance, m, w, z, ldz, support,
                             work, lwork, iwork, liwork, info),
                       rwork, lrwork);
}

// Where gesvd's two jobs put U and V'.
inline gpu::SingularProblem singular_problem(char job_u, char job_vt, const HostView& a, Array u, Index ldu, Array vt,
                                             Index ldvt) {
  const Index size = std::min(a.rows, a.cols);
  const HostView own_u = u.matrix(job_u == 'A' || job_u == 'S' ? a.rows : 0, job_u == 'A' ? a.rows : size, ldu);
  const HostView own_vt = vt.matrix(job_vt == 'A' ? a.cols : job_vt == 'S' ? size : 0, a.cols, ldvt);
  return {a, job_u == 'O' ? a.col_block({0, size}) : own_u, job_vt == 'O' ? a.row_block({0, size}) : own_vt};
}

// The least workspace of these three depends on the path that LAPACK takes; each accepts that of the thriftiest.
inline bool gesvd(Reader& reader, SingularJob job_u, SingularJob job_vt, M m, N n, Array a, Integer lda, Array s,
                  Array u, Integer ldu, Array vt, Integer ldvt, Array work, Integer lwork, IntegerArray info) {
  const Index size = std::min<Index>(m, n);
  reader.require(job_u != 'O' || job_vt != 'O');
  const Workspace workspace(reader, work, lwork, (is_complex(reader.precision) ? 3 : 5) * size);
  const auto problem = singular_problem(job_u.letter, job_vt.letter, a.matrix(m, n, lda), u, ldu, vt, ldvt);
  return workspace.report(
      offer_lapack(reader, info, dispatch::offer_svd, problem, CpuMethod::qr_iteration, s.real_vector(size)));
}

inline bool complex_gesvd(Reader& reader, SingularJob job_u, SingularJob job_vt, M m, N n, Array a, Integer lda,
                          Array s, Array u, Integer ldu, Array vt, Integer ldvt, Array work, Integer lwork, Array,
                          IntegerArray info) {
  return gesvd(reader, job_u, job_vt, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, info);
}

inline bool gesdd(Reader& reader, SingularJob job, M m, N n, Array a, Integer lda, Array s, Array u, Integer ldu,
                  Array vt, Integer ldvt, Array work, Integer lwork, IntegerArray, IntegerArray info) {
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
      offer_lapack(reader, info, dispatch::offer_svd, problem, CpuMethod::divide_and_conquer, s.real_vector(size)));
}

inline bool complex_gesdd(Reader& reader, SingularJob job, M m, N n, Array a, Integer lda, Array s, Array u,
                          Integer ldu, Array vt, Integer ldvt, Array work, Integer lwork, Array, IntegerArray iwork,
                          IntegerArray info) {
  return gesdd(reader, job, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, iwork, info);
}

// The depth of gelsd's tree on the CPU, whose leaves have 25 rows. Its workspaces grow with this.
inline Index gelsd_levels(Index size) { return std::max<Index>(static_cast<Index>(std::log2(size / 26.0)) + 1, 0); }

inline bool gelsd(Reader& reader, M m, N n, Nrhs nrhs, Array a, Integer lda, Array b, Integer ldb, Array s,
                  RealFactor rcond, IntegerArray rank, Array work, Integer lwork, IntegerArray iwork,
                  IntegerArray info) {
  const Index size = std::min<Index>(m, n);
  const Workspace workspace(reader, work, lwork, ((is_complex(reader.precision) ? 2 : 62) + nrhs) * size);
  const double given = rcond.value.real();
  const double roundoff = is_double(reader.precision) ? 0x1p-53 : 0x1p-24;
  const gpu::MinimumNormProblem problem{a.matrix(m, n, lda), b.matrix(std::max<Index>(m, n), nrhs, ldb),
                                        given <= 0 || given >= 1 ? roundoff : given};
  const bool handled = offer_lapack(reader, info, dispatch::offer_minimum_norm, problem, s.real_vector(size), rank);
  return workspace.report(handled) && report_length(true, iwork, (3 * gelsd_levels(size) + 11) * size);
}

inline bool complex_gelsd(Reader& reader, M m, N n, Nrhs nrhs, Array a, Integer lda, Array b, Integer ldb, Array s,
                          RealFactor rcond, IntegerArray rank, Array work, Integer lwork, Array rwork,
                          IntegerArray iwork, IntegerArray info) {
  const Index size = std::min<Index>(m, n);
  return gelsd(reader, m, n, nrhs, a, lda, b, ldb, s, rcond, rank, work, lwork, iwork, info) &&
         report_length(
             true, rwork,
             (8 * gelsd_levels(size) + 60) * size + 75 * nrhs + std::max<Index>(676, n * (nrhs + 1) + 2 * nrhs));
}

}  // namespace hoist::abi
