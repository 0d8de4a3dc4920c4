// gelsd and gelss, against OpenBLAS's.
#include "tests/eigen/drivers.hpp"
#include "tests/eigen/gallery.hpp"
#include "tests/support/accuracy.hpp"

namespace hoist::test {
namespace {

// For an A whose singular values that count are within a small factor of each other.
Spectrum expect_openblas_answer(Precision p, const Dense& a, const Dense& b, double rcond, int rank) {
  const Spectrum theirs = gelsd({.p = p, .library = Library::openblas}, a, b, rcond);
  Spectrum ours = gelsd({.p = p, .minimum_workspace = pick({false, true})}, a, b, rcond);
  CHECK(ours.info == 0 && ours.rank == rank && theirs.rank == rank, "info is %d, and the rank %d and not %d or %d",
        ours.info, ours.rank, rank, theirs.rank);
  const double size = a.rows() + a.columns();
  expect_close(p, std::sqrt(size) * frobenius_norm(theirs.values), ours.values, theirs.values);
  const Dense x = block(theirs.left, 0, 0, a.columns(), b.columns());
  expect_close(p, size * frobenius_norm(x), block(ours.left, 0, 0, a.columns(), b.columns()), x);
  return ours;
}

Dense of_rank(Precision p, int m, int n, int rank) {
  return with_singular_values(p, m, n, [&](int i) { return i < rank ? 1 + 1.0 * i / rank : 0; });
}

TEST_IN_PRECISIONS(gelsd_finds_the_rank_and_the_shortest_solution) {
  for (const auto& [m, n] : {std::pair{1, 1}, {1, 6}, {6, 1}, {70, 70}, {80, 66}, {66, 80}, {200, 35}, {35, 200}}) {
    for (const int rank : {std::min(m, n), (std::min(m, n) + 1) / 2, 0}) {
      expect_openblas_answer(p, of_rank(p, m, n, rank), random_dense(p, m, pick({1, 5, 90})), 1e-3, rank);
    }
  }
}

TEST_IN_PRECISIONS(gelss_gives_the_same_and_the_right_singular_vectors) {
  for (const auto& [m, n] : {std::pair{1, 1}, {70, 70}, {200, 35}, {35, 200}}) {
    const int rank = (std::min(m, n) + 1) / 2;
    const Dense a = of_rank(p, m, n, rank);
    const Dense b = random_dense(p, m, 3);
    const Spectrum ours = gelss({.p = p, .minimum_workspace = pick({false, true})}, a, b, 1e-3);
    const Spectrum same = gelsd({p}, a, b, 1e-3);
    CHECK(ours.info == 0 && ours.rank == rank && same_bits(ours.left, same.left), "the rank is %d", ours.rank);
    Spectrum squared{.values = ours.values, .left = op('C', ours.vt)};
    for (Value& value : squared.values) value *= -value;  // which ascend
    expect_eigenpairs(p, scaled(p, -1, product(op('C', a), a)), squared);
  }
}

TEST_IN_PRECISIONS(gelsd_leaves_the_residuals_length_below_the_solution) {
  for (const int m : {50, 150}) {
    const int n = 40;
    const Dense a = of_rank(p, m, n, n);
    const Dense b = scaled(p, 1024, random_dense(p, m, 1));
    const Dense x = expect_openblas_answer(p, a, b, -1, n).left;
    Dense residual = product(a, block(x, 0, 0, n, 1));
    for (int i = 0; i < m; ++i) residual(i, 0) -= b(i, 0);
    const long double difference = frobenius_norm(residual) - frobenius_norm(block(x, n, 0, m - n, 1));
    CHECK(std::abs(difference) <= m * p.epsilon() * frobenius_norm(b), "the lengths differ by %Lg", difference);
  }
}

TEST_IN_PRECISIONS(gelsd_cuts_where_rcond_says) {
  const int n = 29;  // the last values are zero, and only keep the problem from LAPACK's QR iteration
  const Dense dense = with_singular_values(p, n, n, [](int i) { return i < 10 ? std::ldexp(1, -i) : 0; });
  for (const auto& [rcond, rank] : {std::pair{0.3, 2}, {0.01, 7}}) {
    const int found = gelsd({p}, dense, random_dense(p, n, 1), rcond).rank;
    CHECK(found == rank, "the rank for %g is %d, not %d", rcond, found, rank);
  }

  // Only a graded matrix can have values that are both this small and exact.
  accept_routes("device|cpu");
  Dense a(n, n);
  for (int i = 0; i < 12; ++i)
    a(i, (5 * i) % 12) = i < 10 ? std::ldexp(1, -i) : i == 10 ? 2 * p.epsilon() : p.epsilon() / 2;
  const Dense b = random_dense(p, n, 1);
  // Outside (0, 1) it stands for the unit roundoff.
  for (const auto& [rcond, rank] : {std::pair{0.3, 2}, {0.01, 7}, {-1, 11}, {0, 11}, {1, 11}}) {
    const int found = gelsd({p}, a, b, rcond).rank;
    CHECK(found == rank, "the rank for %g is %d, not %d", rcond, found, rank);
  }
}

TEST_IN_PRECISIONS(gelsd_sees_zero_columns_at_its_default_threshold) {
  for (const auto& [m, n] : {std::pair{60, 50}, {200, 50}}) {
    Dense a = of_rank(p, m, n, n);
    for (int i = 0; i < m; ++i) a(i, 0) = a(i, n - 1) = 0;
    const int rank = gelsd({p}, a, random_dense(p, m, 2), -1).rank;
    CHECK(rank == n - 2, "the rank is %d", rank);
  }
}

TEST_IN_PRECISIONS(gelsd_is_accurate_near_overflow_and_underflow) {
  const Dense a = of_rank(p, 30, 40, 20);
  const Dense b = random_dense(p, 30, 2);
  const double tiny = p.smallest_normal() / p.epsilon();
  const double huge = 0.25 / p.smallest_normal();
  for (const auto& [of_a, of_b] : {std::pair{tiny, tiny}, {huge, huge}, {tiny, 1}, {1, tiny}, {4, huge}}) {
    expect_openblas_answer(p, scaled(p, of_a, a), scaled(p, of_b, b), 1e-3, 20);
  }
}

}  // namespace
}  // namespace hoist::test
