// Cholesky and the triangular routines that it builds on.
#include "tests/checks/routines.hpp"

namespace hoist::test {
namespace {

TEST_IN_PRECISIONS(the_first_indefinite_minor_is_reported) {
  const int n = 290;
  for (const char uplo : {'L', 'U'}) {
    for (const int column : {0, 31, 32, 130, n - 1}) check_indefinite_cholesky(p, uplo, n, column);
  }
}

TEST_IN_PRECISIONS(an_indefinite_system_keeps_its_right_hand_side) {
  Dense a = random_positive_definite(p, 150);
  a(140, 140) = -1;
  const Dense b = random_dense(p, 150, 3);
  const Output output = posv({p}, pick({'L', 'U'}), a, b);
  expect_info(output, 141);
  CHECK(same_bits(output.x, b), "B was changed");
}

TEST_IN_PRECISIONS(a_zero_on_a_triangles_diagonal_is_reported_and_nothing_is_changed) {
  accept_routes("device|cpu");
  for (const char uplo : {'L', 'U'}) {
    Dense a = triangular(random_dense(p, 150, 150), uplo);
    a(70, 70) = a(140, 140) = 0;
    const Dense b = random_dense(p, 150, 3);
    const Output solved = trtrs({p}, uplo, 'N', 'N', a, b);
    expect_info(solved, 71);
    CHECK(same_bits(solved.x, b), "B was changed");
    for (const Output& inverse : {trtri({p}, uplo, 'N', a), potri({p}, uplo, a)}) {
      expect_info(inverse, 71);
      CHECK(same_bits(inverse.a, a), "A was changed");
    }
  }
}

TEST_IN_PRECISIONS(cholesky_of_huge_and_tiny_matrices) {
  for (const double scale : {0x1p20 * p.smallest_normal(), 0x1p-20 / p.smallest_normal()}) {
    const char uplo = pick({'L', 'U'});
    const Dense a = scaled(p, scale, random_positive_definite(p, 70));
    expect_cholesky(p, uplo, a, potrf({p}, uplo, a).a);
  }
}

TEST_IN_PRECISIONS(openblas_can_use_our_cholesky_factor) {
  const Dense a = random_positive_definite(p, 150);
  const Dense b = random_dense(p, 150, 4);
  for (const char uplo : {'L', 'U'}) {
    expect_solution(p, a, potrs({.p = p, .library = Library::openblas}, uplo, potrf({p}, uplo, a).a, b).x, b);
  }
}

}  // namespace
}  // namespace hoist::test
