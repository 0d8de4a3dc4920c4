// gemv, symv and hemv.

#include <cmath>

#include "dispatch/routines/attempt.hpp"
#include "dispatch/routines/level3.hpp"
#include "dispatch/routines/signature.hpp"
#include "gpu/jobs/blas_jobs.hpp"

namespace hoist::dispatch {
namespace {

bool vector_product(Reader& reader, Scalar alpha, const HostView& a, Array x, Index incx, Scalar beta, Array y,
                    Index incy) {
  gpu::VectorProduct problem{{alpha, a, x.vector(a.cols, incx), beta, y.vector(a.rows, incy)}, incx < 0, incy < 0};
  Product& product = problem.product;
  if (!reader.valid || a.empty() || (alpha == 0.0 && beta == 1.0)) return false;
  if (alpha == 0.0) {
    product.a = product.a.col_block({0, 0}).general();
    product.b = product.b.row_block({0, 0});
  }
  Cost cost = cost_of(product);
  cost.order = std::sqrt(product.volume());
  if (!admit(reader, cost)) return false;
  if (attempt(reader, cost, problem).has_written()) return true;  // y is one column, so it arrives whole or not at all
  on_cpu(reader);
  return false;
}

bool gemv(Reader& reader, Transpose op, M m, N n, Factor alpha, Array a, Integer lda, Array x, Integer incx,
          Factor beta, Array y, Integer incy) {
  return vector_product(reader, alpha, op(a.matrix(m, n, lda)), x, incx, beta, y, incy);
}

bool symv(Reader& reader, Uplo uplo, N n, Factor alpha, Array a, Integer lda, Array x, Integer incx, Factor beta,
          Array y, Integer incy) {
  return vector_product(reader, alpha, a.matrix(n, n, lda).hermitian(uplo.part()), x, incx, beta, y, incy);
}

}  // namespace

constinit const Signature gemv_signature = signature_of<gemv>;
constinit const Signature symv_signature = signature_of<symv>;

}  // namespace hoist::dispatch
