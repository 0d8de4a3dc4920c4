// Cases that broke earlier GPU libraries.
#include "tests/support/accuracy.hpp"
#include "tests/support/call.hpp"

namespace hoist::test {
namespace {

Dense from_rows(const std::array<std::array<double, 3>, 3>& rows) {
  Dense a(3, 3);
  for (int i = 0; i < 9; ++i) a(i / 3, i % 3) = rows[i / 3][i % 3];
  return a;
}

TEST_EACH_PRECISION(upper_trmm_ignores_a_filled_lower_triangle) {
  const Matrix a(
      p, from_rows({{{0.840188, 0.798440, 0.335223}, {0.394383, 0.911647, 0.768230}, {0.783099, 0.197551, 0.277775}}}));
  const Matrix b(
      p, from_rows({{{0.553970, 0.364784, 0.916195}, {0.477397, 0.513401, 0.635712}, {0.628871, 0.952230, 0.717297}}}));
  const Dense expected =
      from_rows({{{1.057424, 1.035616, 1.517808}, {0.918335, 1.199572, 1.130594}, {0.174684, 0.264505, 0.199247}}});
  blas(Api::fortran, p, "trmm", {'L', 'U', 'N', 'N', 3, 3, Value(1), a, a.ld(), b, b.ld()});
  const Dense result = b.read();
  for (int i = 0; i < 9; ++i) {
    // The inputs and the outputs are given to six decimals.
    CHECK(std::abs(result(i / 3, i % 3) - expected(i / 3, i % 3)) < 2e-6, "entry %d is wrong", i);
  }
}

TEST_EACH_PRECISION(zero_beta_overwrites_nan) {
  const int n = 70;
  const Dense a_values = random_dense(p, n, n);
  const Matrix a(p, a_values);
  const Matrix c(p, Dense(n, n, {NAN, NAN}));
  blas(Api::fortran, p, "gemm", {'N', 'N', n, n, n, Value(1), a, a.ld(), a, a.ld(), Value(0), c, c.ld()});
  const Dense result = c.read();
  expect_componentwise_zero(p, n, {{1, {&a_values, &a_values}}, {-1, {&result}}});
}

}  // namespace
}  // namespace hoist::test
