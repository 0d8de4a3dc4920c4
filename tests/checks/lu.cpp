#include "tests/checks/lapack.hpp"
#include "tests/support/accuracy.hpp"

namespace hoist::test {
namespace {

constexpr int unset_pivot = -77;

std::vector<int> pivots_with_sentinel(int count) {
  std::vector<int> pivots(count + 1, unset_pivot);
  return pivots;
}

std::vector<int> without_sentinel(std::vector<int> pivots) {
  CHECK(pivots.back() == unset_pivot, "a pivot was written past the end");
  pivots.pop_back();
  return pivots;
}

double pivot_measure(Value value) { return std::abs(value.real()) + std::abs(value.imag()); }

}  // namespace

Output getrf(const Lapack& lapack, const Dense& a) {
  const Matrix stored = lapack.store(a);
  auto pivots = pivots_with_sentinel(std::min(a.rows(), a.columns()));
  const int info = lapack.call("getrf", {a.rows(), a.columns(), stored, stored.ld(), pivots});
  return {.info = info, .a = stored.read(), .pivots = without_sentinel(pivots)};
}

Output getrs(const Lapack& lapack, char trans, const Output& lu, const Dense& b) {
  const Matrix factors = lapack.store(lu.a);
  const Matrix x = lapack.store(b);
  factors.freeze();
  auto pivots = lu.pivots;
  const int info = lapack.call("getrs", {trans, b.rows(), b.columns(), factors, factors.ld(), pivots, x, x.ld()});
  CHECK(pivots == lu.pivots, "getrs changed the pivots");
  return {info, {0, 0}, x.read()};
}

Output gesv(const Lapack& lapack, const Dense& a, const Dense& b) {
  const Matrix stored = lapack.store(a);
  const Matrix x = lapack.store(b);
  auto pivots = pivots_with_sentinel(a.rows());
  const int info = lapack.call("gesv", {b.rows(), b.columns(), stored, stored.ld(), pivots, x, x.ld()});
  return {info, stored.read(), x.read(), without_sentinel(pivots)};
}

Output getri(const Lapack& lapack, const Output& lu) {
  const int n = lu.a.rows();
  const Matrix stored = lapack.store(lu.a);
  auto pivots = lu.pivots;
  const int info = lapack.call_with_workspace("getri", {n, stored, stored.ld(), pivots}, n);
  CHECK(pivots == lu.pivots, "getri changed the pivots");
  return {info, stored.read()};
}

void expect_pivots_in_range(const Output& lu) {
  for (int j = 0; j < std::ssize(lu.pivots); ++j) {
    CHECK(lu.pivots[j] > j && lu.pivots[j] <= lu.a.rows(), "pivot %d is %d", j + 1, lu.pivots[j]);
  }
}

LuParts lu_parts(const Dense& a, const Output& lu) {
  expect_pivots_in_range(lu);
  const int steps = std::min(a.rows(), a.columns());
  LuParts parts{a, triangular(block(lu.a, 0, 0, a.rows(), steps), 'L', 'U'),
                triangular(block(lu.a, 0, 0, steps, a.columns()), 'U')};
  for (int j = 0; j < a.columns(); ++j) {
    for (int i = 0; i < steps; ++i) std::swap(parts.permuted(i, j), parts.permuted(lu.pivots[i] - 1, j));
  }
  return parts;
}

void expect_lu(Precision p, const Dense& a, const Output& lu) {
  const auto [permuted, l, u] = lu_parts(a, lu);
  expect_componentwise_zero(p, u.rows(), {{1, {&l, &u}}, {-1, {&permuted}}});
  // L(i, j) U(j, j) is what row i offered as the pivot of step j.
  for (int j = 0; j < u.rows(); ++j) {
    const double largest = pivot_measure(u(j, j)) * (1 + 16 * p.epsilon()) + 8 * p.epsilon() * p.smallest_normal();
    for (int i = j + 1; i < l.rows(); ++i) {
      CHECK(pivot_measure(l(i, j) * u(j, j)) <= largest, "row %d had a larger pivot for column %d", i, j);
    }
  }
}

}  // namespace hoist::test
