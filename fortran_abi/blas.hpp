// The BLAS routines with a device form. Each returns false if OpenBLAS is to take the call.
#pragma once

#include "dispatch/blas.hpp"
#include "fortran_abi/arguments.hpp"

namespace hoist::abi {

template <class Problem>
bool offer_if_valid(Reader& reader, const Problem& problem) {
  return reader.valid && dispatch::offer(reader, problem);
}

inline HostView mirrored(const HostView& a, Uplo uplo, bool hermitian) {
  return hermitian ? a.hermitian(uplo.part()) : a.symmetric(uplo.part());
}

inline bool gemm(Reader& reader, Transpose op_a, Transpose op_b, M m, N n, K k, Factor alpha, Array a, Integer lda,
                 Array b, Integer ldb, Factor beta, Array c, Integer ldc) {
  return offer_if_valid(
      reader, Product{alpha, a.matrix(op_a, m, k, lda), b.matrix(op_b, k, n, ldb), beta, c.matrix(m, n, ldc)});
}

inline bool gemmt(Reader& reader, Uplo uplo, Transpose op_a, Transpose op_b, N n, K k, Factor alpha, Array a,
                  Integer lda, Array b, Integer ldb, Factor beta, Array c, Integer ldc) {
  return offer_if_valid(reader, Product{alpha, a.matrix(op_a, n, k, lda), b.matrix(op_b, k, n, ldb), beta,
                                        c.matrix(n, n, ldc).triangle(uplo.part())});
}

template <bool hermitian>
bool symm(Reader& reader, Side side, Uplo uplo, M m, N n, Factor alpha, Array a, Integer lda, Array b, Integer ldb,
          Factor beta, Array c, Integer ldc) {
  const Index order = side == 'L' ? m.value : n.value;
  return offer_if_valid(reader, Product{alpha, side(mirrored(a.matrix(order, order, lda), uplo, hermitian)),
                                        side(b.matrix(m, n, ldb)), beta, side(c.matrix(m, n, ldc))});
}

// C = alpha op(A) op(B)' + beta C on one triangle, and with `both_ways` the mirror image of that product too.
template <bool hermitian>
bool rank_update(Reader& reader, Uplo uplo, Transpose op, Index n, Index k, Scalar alpha, Array a, Index lda, Array b,
                 Index ldb, Scalar beta, Array c, Index ldc, bool both_ways) {
  reader.require(!is_complex(reader.precision) || op != (hermitian ? 'T' : 'C'));
  const HostView triangle = c.matrix(n, n, ldc).triangle(uplo.part(), hermitian ? Diagonal::real : Diagonal::stored);
  return offer_if_valid(
      reader, Product{alpha, a.matrix(op, n, k, lda), b.matrix(op, n, k, ldb).transposed().conjugated(hermitian), beta,
                      triangle, both_ways});
}

template <bool hermitian>
bool syrk(Reader& reader, Uplo uplo, Transpose op, N n, K k, Number<hermitian> alpha, Array a, Integer lda,
          Number<hermitian> beta, Array c, Integer ldc) {
  return rank_update<hermitian>(reader, uplo, op, n, k, alpha, a, lda, a, lda, beta, c, ldc, false);
}

template <bool hermitian>
bool syr2k(Reader& reader, Uplo uplo, Transpose op, N n, K k, Factor alpha, Array a, Integer lda, Array b, Integer ldb,
           Number<hermitian> beta, Array c, Integer ldc) {
  return rank_update<hermitian>(reader, uplo, op, n, k, alpha, a, lda, b, ldb, beta, c, ldc, true);
}

// trsm if `inverse`, else trmm.
template <bool inverse>
bool triangular(Reader& reader, Side side, Uplo uplo, Transpose op, Diag diag, M m, N n, Factor alpha, Array a,
                Integer lda, Array b, Integer ldb) {
  const Index order = side == 'L' ? m.value : n.value;
  const HostView triangle = side(op(a.matrix(order, order, lda).triangle(uplo.part(), diag.kind())));
  const HostView operand = side(b.matrix(m, n, ldb));
  return inverse ? offer_if_valid(reader, Solve{alpha, triangle, operand})
                 : offer_if_valid(reader, Product{alpha, triangle, operand, 0, operand});
}

inline bool vector_product(Reader& reader, Scalar alpha, const HostView& a, Array x, Index incx, Scalar beta, Array y,
                           Index incy) {
  return offer_if_valid(
      reader, VectorProduct{{alpha, a, x.vector(a.cols, incx), beta, y.vector(a.rows, incy)}, incx < 0, incy < 0});
}

inline bool gemv(Reader& reader, Transpose op, M m, N n, Factor alpha, Array a, Integer lda, Array x, Integer incx,
                 Factor beta, Array y, Integer incy) {
  return vector_product(reader, alpha, op(a.matrix(m, n, lda)), x, incx, beta, y, incy);
}

template <bool hermitian>
bool symv(Reader& reader, Uplo uplo, N n, Factor alpha, Array a, Integer lda, Array x, Integer incx, Factor beta,
          Array y, Integer incy) {
  return vector_product(reader, alpha, mirrored(a.matrix(n, n, lda), uplo, hermitian), x, incx, beta, y, incy);
}

}  // namespace hoist::abi
