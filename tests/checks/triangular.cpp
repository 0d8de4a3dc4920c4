#include "tests/checks/lapack.hpp"

namespace hoist::test {

Output trtrs(const Lapack& lapack, char uplo, char trans, char diag, const Dense& a, const Dense& b) {
  const Matrix stored = lapack.store(a, triangle_part(uplo, diag));
  const Matrix x = lapack.store(b);
  stored.freeze();
  const int info = lapack.call("trtrs", {uplo, trans, diag, b.rows(), b.columns(), stored, stored.ld(), x, x.ld()});
  return {info, {0, 0}, x.read()};
}

Output trtri(const Lapack& lapack, char uplo, char diag, const Dense& a) {
  const Matrix stored = lapack.store(a, triangle_part(uplo, diag));
  const int info = lapack.call("trtri", {uplo, diag, a.rows(), stored, stored.ld()});
  return {info, triangular(stored.read(), uplo, diag)};
}

}  // namespace hoist::test
