#include "tests/checks/lapack.hpp"
#include "tests/support/accuracy.hpp"

namespace hoist::test {
namespace {

Output overwrite_triangle(const Lapack& lapack, const char* family, char uplo, const Dense& a) {
  const Matrix stored = lapack.store(a, triangle_part(uplo));
  const int info = lapack.call(family, {uplo, a.rows(), stored, stored.ld()});
  return {info, stored.read()};
}

Output solve_with_triangle(const Lapack& lapack, const char* family, char uplo, const Matrix& a, const Dense& b) {
  const Matrix x = lapack.store(b);
  const int info = lapack.call(family, {uplo, b.rows(), b.columns(), a, a.ld(), x, x.ld()});
  return {info, a.read(), x.read()};
}

}  // namespace

Output potrf(const Lapack& lapack, char uplo, const Dense& a) { return overwrite_triangle(lapack, "potrf", uplo, a); }

Output potri(const Lapack& lapack, char uplo, const Dense& factor) {
  return overwrite_triangle(lapack, "potri", uplo, factor);
}

Output lauum(const Lapack& lapack, char uplo, const Dense& a) { return overwrite_triangle(lapack, "lauum", uplo, a); }

Output potrs(const Lapack& lapack, char uplo, const Dense& factor, const Dense& b) {
  const Matrix stored = lapack.store(factor, triangle_part(uplo));
  stored.freeze();
  return solve_with_triangle(lapack, "potrs", uplo, stored, b);
}

Output posv(const Lapack& lapack, char uplo, const Dense& a, const Dense& b) {
  return solve_with_triangle(lapack, "posv", uplo, lapack.store(a, triangle_part(uplo)), b);
}

void expect_cholesky(Precision p, char uplo, const Dense& a, const Dense& factor) {
  for (int i = 0; i < a.rows(); ++i) {
    CHECK(factor(i, i).real() > 0 && factor(i, i).imag() == 0, "diagonal entry %d is not real and positive", i);
  }
  const Dense lower = op(uplo == 'L' ? 'N' : 'C', factor);
  const Dense upper = op('C', lower);
  expect_componentwise_zero(p, a.rows(), {{1, {&lower, &upper}}, {-1, {&a}}});
}

}  // namespace hoist::test
