// The LAPACK routines for linear systems that have a device form. Each returns false if OpenBLAS is to take the call.
#pragma once

#include "dispatch/lapack.hpp"
#include "fortran_abi/arguments.hpp"

namespace hoist::abi {

// The arguments are all read before this looks at whether they are valid.
template <class... Parameters, class... Arguments>
bool offer_lapack(Reader& reader, IntegerArray info, dispatch::Info (*offer)(dispatch::Call&, Parameters...),
                  const Arguments&... arguments) {
  const dispatch::Info result = reader.valid ? offer(reader, arguments...) : std::nullopt;
  if (result) info.set(0, *result);
  return result.has_value();
}

// The device needs no workspace, so a query (lwork = -1) goes to OpenBLAS, whose answer serves either route.
class Workspace {
 public:
  Workspace(Reader& reader, Array work, Index length, Index least) : first_(work.vector(1)), length_(length) {
    reader.require(length >= std::max<Index>(least, 1));
    if (reader.valid) reader.workspace = {first_.memory, static_cast<std::size_t>(length * size_of(reader.precision))};
  }

  // LAPACK leaves a length that is enough in the first entry.
  bool report(bool handled) const {
    if (handled) store_scalar(first_.precision, static_cast<double>(length_), address_of(first_));
    return handled;
  }

 private:
  HostView first_;
  Index length_;
};

// A triangle as a lower one: U' U = L L' and U U' = L' L for L = U', and inverse(U) is inverse(L)'.
inline HostView lower_triangle(Array a, Index n, Index lda, Uplo uplo, Diagonal diagonal = Diagonal::stored) {
  const HostView triangle = a.matrix(n, n, lda).triangle(uplo.part(), diagonal);
  return uplo == 'L' ? triangle : triangle.adjoint();
}

// A Q from LQ is the adjoint of the Q from the QR of the adjoint.
template <bool lq>
HostView as_qr(const HostView& a) {
  return lq ? a.adjoint() : a;
}

// 'T' for real matrices and 'C' for complex ones: these routines reject the other.
inline bool is_adjoint(Reader& reader, Transpose op) {
  reader.require(op != (is_complex(reader.precision) ? 'T' : 'C'));
  return op != 'N';
}

inline bool getrf(Reader& reader, M m, N n, Array a, Integer lda, IntegerArray pivots, IntegerArray info) {
  return offer_lapack(reader, info, dispatch::offer_lu, a.matrix(m, n, lda), pivots, HostView{});
}

inline bool getrs(Reader& reader, Transpose op, N n, Nrhs nrhs, Array a, Integer lda, IntegerArray pivots, Array b,
                  Integer ldb, IntegerArray info) {
  return offer_lapack(reader, info, dispatch::offer_lu_solve, op(a.matrix(n, n, lda)), pivots, b.matrix(n, nrhs, ldb));
}

inline bool gesv(Reader& reader, N n, Nrhs nrhs, Array a, Integer lda, IntegerArray pivots, Array b, Integer ldb,
                 IntegerArray info) {
  return offer_lapack(reader, info, dispatch::offer_lu, a.matrix(n, n, lda), pivots, b.matrix(n, nrhs, ldb));
}

inline bool getri(Reader& reader, N n, Array a, Integer lda, IntegerArray pivots, Array work, Integer lwork,
                  IntegerArray info) {
  const Workspace workspace(reader, work, lwork, n);
  return workspace.report(offer_lapack(reader, info, dispatch::offer_lu_inverse, a.matrix(n, n, lda), pivots));
}

inline bool potrf(Reader& reader, Uplo uplo, N n, Array a, Integer lda, IntegerArray info) {
  return offer_lapack(reader, info, dispatch::offer_cholesky, lower_triangle(a, n, lda, uplo), HostView{});
}

inline bool potrs(Reader& reader, Uplo uplo, N n, Nrhs nrhs, Array a, Integer lda, Array b, Integer ldb,
                  IntegerArray info) {
  return offer_lapack(reader, info, dispatch::offer_cholesky_solve, lower_triangle(a, n, lda, uplo),
                      b.matrix(n, nrhs, ldb));
}

inline bool posv(Reader& reader, Uplo uplo, N n, Nrhs nrhs, Array a, Integer lda, Array b, Integer ldb,
                 IntegerArray info) {
  return offer_lapack(reader, info, dispatch::offer_cholesky, lower_triangle(a, n, lda, uplo), b.matrix(n, nrhs, ldb));
}

inline bool potri(Reader& reader, Uplo uplo, N n, Array a, Integer lda, IntegerArray info) {
  return offer_lapack(reader, info, dispatch::offer_cholesky_inverse, lower_triangle(a, n, lda, uplo));
}

inline bool lauum(Reader& reader, Uplo uplo, N n, Array a, Integer lda, IntegerArray info) {
  return offer_lapack(reader, info, dispatch::offer_triangle_product, lower_triangle(a, n, lda, uplo));
}

inline bool trtrs(Reader& reader, Uplo uplo, Transpose op, Diag diag, N n, Nrhs nrhs, Array a, Integer lda, Array b,
                  Integer ldb, IntegerArray info) {
  return offer_lapack(reader, info, dispatch::offer_triangle_solve,
                      op(a.matrix(n, n, lda).triangle(uplo.part(), diag.kind())), b.matrix(n, nrhs, ldb));
}

inline bool trtri(Reader& reader, Uplo uplo, Diag diag, N n, Array a, Integer lda, IntegerArray info) {
  return offer_lapack(reader, info, dispatch::offer_triangle_inverse, lower_triangle(a, n, lda, uplo, diag.kind()));
}

template <bool lq>
bool geqrf(Reader& reader, M m, N n, Array a, Integer lda, Array tau, Array work, Integer lwork, IntegerArray info) {
  const HostView matrix = as_qr<lq>(a.matrix(m, n, lda));
  const Workspace workspace(reader, work, lwork, matrix.cols);
  return workspace.report(offer_lapack(reader, info, dispatch::offer_qr, matrix, tau.vector(std::min<Index>(m, n))));
}

template <bool lq>
bool orgqr(Reader& reader, M m, N n, K k, Array a, Integer lda, Array tau, Array work, Integer lwork,
           IntegerArray info) {
  const HostView q = as_qr<lq>(a.matrix(m, n, lda));
  reader.require(q.rows >= q.cols && q.cols >= k);
  const Workspace workspace(reader, work, lwork, q.cols);
  return workspace.report(offer_lapack(reader, info, dispatch::offer_q, q, tau.vector(k)));
}

template <bool lq>
bool ormqr(Reader& reader, Side side, Transpose op, M m, N n, K k, Array a, Integer lda, Array tau, Array c,
           Integer ldc, Array work, Integer lwork, IntegerArray info) {
  const bool right = side == 'R';  // C Q = (Q' C')'
  const HostView operand = right ? c.matrix(m, n, ldc).adjoint() : c.matrix(m, n, ldc);
  const HostView vectors = lq ? a.matrix(k, operand.rows, lda).adjoint() : a.matrix(operand.rows, k, lda);
  reader.require(k <= operand.rows);
  const Workspace workspace(reader, work, lwork, operand.cols);
  return workspace.report(offer_lapack(reader, info, dispatch::offer_q_product, vectors, tau.vector(k),
                                       (is_adjoint(reader, op) != lq) != right, operand));
}

inline bool gels(Reader& reader, Transpose op, M m, N n, Nrhs nrhs, Array a, Integer lda, Array b, Integer ldb,
                 Array work, Integer lwork, IntegerArray info) {
  const bool wide = m < n;
  const HostView tall = wide ? a.matrix(m, n, lda).adjoint() : a.matrix(m, n, lda);
  const Workspace workspace(reader, work, lwork, tall.cols + std::max<Index>(tall.cols, nrhs));
  return workspace.report(offer_lapack(reader, info, dispatch::offer_least_squares, tall,
                                       is_adjoint(reader, op) != wide, b.matrix(tall.rows, nrhs, ldb)));
}

inline bool geqp3(Reader& reader, M m, N n, Array a, Integer lda, IntegerArray order, Array tau, Array work,
                  Integer lwork, IntegerArray info) {
  const Workspace workspace(reader, work, lwork, (is_complex(reader.precision) ? 1 : 3) * n + 1);
  return workspace.report(offer_lapack(reader, info, dispatch::offer_pivoted_qr, a.matrix(m, n, lda), order,
                                       tau.vector(std::min<Index>(m, n))));
}

inline bool complex_geqp3(Reader& reader, M m, N n, Array a, Integer lda, IntegerArray order, Array tau, Array work,
                          Integer lwork, Array, IntegerArray info) {
  return geqp3(reader, m, n, a, lda, order, tau, work, lwork, info);
}

inline bool gehrd(Reader& reader, N n, Integer first, Integer last, Array a, Integer lda, Array tau, Array work,
                  Integer lwork, IntegerArray info) {
  reader.require(1 <= first && first <= last && last <= n);
  const Workspace workspace(reader, work, lwork, n);
  return workspace.report(offer_lapack(reader, info, dispatch::offer_hessenberg, a.matrix(n, n, lda),
                                       Range{first - 1, last}, tau.vector(n - 1)));
}

// Flag clears the bit that makes a letter lower case, also in the digit.
struct Norm : Flag<0, 'O', 'I', '1' & ~0x20> {
  using Flag::Flag;
  HostView operator()(const HostView& v) const { return letter == 'I' ? v.adjoint() : v; }
};

using ConditionKind = gpu::ConditionProblem::Kind;

inline bool offer_condition(Reader& reader, const gpu::ConditionProblem& problem, Array rcond, IntegerArray info) {
  reader.require(problem.norm.value_or(1) > 0);
  return offer_lapack(reader, info, dispatch::offer_condition, problem, rcond.real_vector(1));
}

inline bool gecon(Reader& reader, Norm norm, N n, Array a, Integer lda, RealFactor anorm, Array rcond, Array, Array,
                  IntegerArray info) {
  return offer_condition(reader, {ConditionKind::lu, norm(a.matrix(n, n, lda)), anorm.value.real()}, rcond, info);
}

inline bool pocon(Reader& reader, Uplo uplo, N n, Array a, Integer lda, RealFactor anorm, Array rcond, Array, Array,
                  IntegerArray info) {
  return offer_condition(reader, {ConditionKind::cholesky, lower_triangle(a, n, lda, uplo), anorm.value.real()}, rcond,
                         info);
}

inline bool trcon(Reader& reader, Norm norm, Uplo uplo, Diag diag, N n, Array a, Integer lda, Array rcond, Array, Array,
                  IntegerArray info) {
  return offer_condition(
      reader, {ConditionKind::triangle, norm(a.matrix(n, n, lda).triangle(uplo.part(), diag.kind()))}, rcond, info);
}

}  // namespace hoist::abi
