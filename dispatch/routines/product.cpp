// Level 3, apart from trsm.

#include "dispatch/routines/level3.hpp"
#include "dispatch/routines/signature.hpp"

namespace hoist::dispatch {
namespace {

HostView mirrored(const HostView& a, Uplo uplo, bool hermitian) {
  return hermitian ? a.hermitian(uplo.part()) : a.symmetric(uplo.part());
}

bool gemm(Reader& reader, Transpose op_a, Transpose op_b, M m, N n, K k, Factor alpha, Array a, Integer lda, Array b,
          Integer ldb, Factor beta, Array c, Integer ldc) {
  const Product product{alpha, a.matrix(op_a, m, k, lda), b.matrix(op_b, k, n, ldb), beta, c.matrix(m, n, ldc)};
  return reader.valid && offer(reader, product);
}

bool gemmt(Reader& reader, Uplo uplo, Transpose op_a, Transpose op_b, N n, K k, Factor alpha, Array a, Integer lda,
           Array b, Integer ldb, Factor beta, Array c, Integer ldc) {
  const Product product{alpha, a.matrix(op_a, n, k, lda), b.matrix(op_b, k, n, ldb), beta,
                        c.matrix(n, n, ldc).triangle(uplo.part())};
  return reader.valid && offer(reader, product);
}

template <bool hermitian>
bool symm(Reader& reader, Side side, Uplo uplo, M m, N n, Factor alpha, Array a, Integer lda, Array b, Integer ldb,
          Factor beta, Array c, Integer ldc) {
  const Index order = side == 'L' ? m.value : n.value;
  const Product product{alpha, side(mirrored(a.matrix(order, order, lda), uplo, hermitian)), side(b.matrix(m, n, ldb)),
                        beta, side(c.matrix(m, n, ldc))};
  return reader.valid && offer(reader, product);
}

// C = alpha op(A) op(B)' + beta C on one triangle, and with `both_ways` the mirror image of that product too.
template <bool hermitian>
bool rank_update(Reader& reader, Uplo uplo, Transpose op, Index n, Index k, Scalar alpha, Array a, Index lda, Array b,
                 Index ldb, Scalar beta, Array c, Index ldc, bool both_ways) {
  reader.require(!is_complex(reader.precision) || op != (hermitian ? 'T' : 'C'));
  const HostView triangle = c.matrix(n, n, ldc).triangle(uplo.part(), hermitian ? Diagonal::real : Diagonal::stored);
  const Product product{
      alpha,    a.matrix(op, n, k, lda), b.matrix(op, n, k, ldb).transposed().conjugated(hermitian), beta, triangle,
      both_ways};
  return reader.valid && offer(reader, product);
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

bool trmm(Reader& reader, Side side, Uplo uplo, Transpose op, Diag diag, M m, N n, Factor alpha, Array a, Integer lda,
          Array b, Integer ldb) {
  const Index order = side == 'L' ? m.value : n.value;
  const HostView triangle = side(op(a.matrix(order, order, lda).triangle(uplo.part(), diag.kind())));
  const HostView operand = side(b.matrix(m, n, ldb));
  const Product product{alpha, triangle, operand, 0, operand};
  return reader.valid && offer(reader, product);
}

}  // namespace

constinit const Signature gemm_signature = signature_of<gemm>;
constinit const Signature gemmt_signature = signature_of<gemmt>;
constinit const Signature symm_signature = signature_of<symm<false>>;
constinit const Signature hemm_signature = signature_of<symm<true>>;
constinit const Signature syrk_signature = signature_of<syrk<false>>;
constinit const Signature herk_signature = signature_of<syrk<true>>;
constinit const Signature syr2k_signature = signature_of<syr2k<false>>;
constinit const Signature her2k_signature = signature_of<syr2k<true>>;
constinit const Signature trmm_signature = signature_of<trmm>;

}  // namespace hoist::dispatch
