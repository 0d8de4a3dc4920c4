#include "tests/checks/routines.hpp"
#include "tests/support/accuracy.hpp"

namespace hoist::test {
namespace {

// An earlier GPU library was right at 128 and wrong at 129. LAPACK's |PA - LU| / (|A| n) is about 2e-9 in single
// precision, a thirtieth of epsilon; this allows a tenth.
TEST_IN_PRECISIONS(lu_residual_is_at_lapacks_level) {
  for (const int n : {127, 128, 129, 255, 256, 257, 513}) {
    const Dense a = random_dense(p, n, n);
    const auto [permuted, l, u] = lu_parts(a, getrf({p}, a));
    expect_normwise_zero(p, frobenius_norm(a) * n * (p.is_complex() ? 2 : 1) / 100, {{1, {&l, &u}}, {-1, {&permuted}}});
  }
}

TEST_IN_PRECISIONS(the_first_of_equal_entries_is_the_pivot) {
  for (const int m : {5, 300, 5000}) {
    Dense a = scaled(p, 0.25, random_dense(p, m, 3));
    const int first = random_int(0, m / 2);
    for (int i = first; i < m; i += random_int(1, 3)) a(i, 0) = pick({-2.0, 2.0});
    const Output lu = getrf({p}, a);
    CHECK(lu.pivots[0] == first + 1, "the pivot is %d, not %d", lu.pivots[0], first + 1);
  }
}

TEST(complex_pivots_are_ranked_by_the_sum_of_their_parts) {
  for (const char letter : {'c', 'z'}) {
    Dense a(2, 1, 4);
    a(1, 0) = {2.5, -2.5};
    CHECK(getrf({{letter}}, a).pivots[0] == 2, "the modulus chose the pivot");
  }
}

TEST_IN_PRECISIONS(a_zero_pivot_is_reported_and_the_factorisation_completes) {
  for (const int column : {0, 31, 32, 130, 289}) check_singular_lu(p, random_int(290, 310), 290, column);
  const Output zero = getrf({p}, Dense(40, 70));
  expect_info(zero, 1);
  for (int j = 0; j < 40; ++j) CHECK(zero.pivots[j] == j + 1, "a zero matrix had rows exchanged");
}

TEST_IN_PRECISIONS(a_singular_system_keeps_its_right_hand_side) {
  Dense a = random_dense(p, 150, 150);
  for (int i = 0; i < 150; ++i) a(i, 140) = 0;
  const Dense b = random_dense(p, 150, 3);
  const Output output = gesv({p}, a, b);
  expect_info(output, 141);
  expect_lu(p, a, output);
  CHECK(same_bits(output.x, b), "B was changed");

  accept_routes("device|cpu");
  const Output inverse = getri({p}, output);
  expect_info(inverse, 141);
  CHECK(same_bits(inverse.a, output.a), "the factors were changed");
}

TEST_IN_PRECISIONS(lu_of_huge_and_tiny_matrices) {
  for (const double scale : {0x1p20 * p.smallest_normal(), 0x1p-20 / p.smallest_normal()}) {
    const Dense a = scaled(p, scale, random_dense(p, 70, 70));
    expect_lu(p, a, getrf({p}, a));
  }
}

// Its reciprocal overflows, so LAPACK divides by it.
TEST_IN_PRECISIONS(a_subnormal_pivot_gives_finite_multipliers) {
  const Dense a = scaled(p, p.smallest_normal() / 64, random_dense(p, 50, 1));
  expect_lu(p, a, getrf({p}, a));
}

TEST_IN_PRECISIONS(openblas_can_use_our_lu) {
  const Lapack openblas{.p = p, .library = Library::openblas};
  const Dense a = random_invertible(p, 150);
  const Dense b = random_dense(p, 150, 4);
  const Output lu = getrf({p}, a);
  CHECK(lu.pivots == getrf(openblas, a).pivots, "the pivots differ from OpenBLAS's");
  expect_solution(p, a, getrs(openblas, 'N', lu, b).x, b);
  expect_inverse(p, a, getri(openblas, lu).a);
}

}  // namespace
}  // namespace hoist::test
