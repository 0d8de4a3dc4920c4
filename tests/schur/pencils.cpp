// ggev and gges, and their steps gghrd and hgeqz.
#include <algorithm>

#include "tests/checks/routines.hpp"
#include "tests/schur/drivers.hpp"
#include "tests/support/accuracy.hpp"

namespace hoist::test {
namespace {

struct Solution {
  Values alpha;
  Dense beta;
  Dense a;
  Dense b;
  Dense left;
  Dense right;
};

Solution solve(const Lapack& lapack, const std::string& routine, const Dense& a, const Dense& b) {
  const int n = a.rows();
  const Matrix stored_a = lapack.store(a);
  const Matrix stored_b = lapack.store(b);
  const StoredValues alpha(lapack, n);
  const Matrix beta = lapack.store(Dense(n, 1, NAN));
  const Matrix left = lapack.store(Dense(n, n, NAN));
  const Matrix right = lapack.store(Dense(n, n, NAN));
  const Matrix real_work = lapack.store(Dense(4 * n, 1));
  int unused = 0;
  Arguments before{'V', 'V', n, stored_a, stored_a.ld(), stored_b, stored_b.ld()};
  Arguments last = lapack.p.is_complex() ? Arguments{real_work} : Arguments{};
  if (routine == "gges") {
    before.insert(before.begin() + 2, {'N', &unused});
    before.emplace_back(&unused);
    last.emplace_back(&unused);
  }
  const int info =
      lapack.call_with_workspace(routine, alpha.between(before, {beta, left, left.ld(), right, right.ld()}),
                                 (lapack.p.is_complex() ? 2 : 8) * n, last);
  CHECK(info == 0, "info is %d", info);
  return {alpha.read(), beta.read(), stored_a.read(), stored_b.read(), left.read(), right.read()};
}

void expect_schur_pair(Precision p, const Dense& a, const Dense& b, const Solution& schur) {
  CHECK(same_bits(schur.b, triangular(schur.b, 'U')), "B is not triangular");
  for (const auto& [before, after] : {std::pair{&a, &schur.a}, {&b, &schur.b}}) {
    expect_normwise_zero(p, std::sqrt(a.rows()) * frobenius_norm(*before),
                         {{1, {before, &schur.right}}, {-1, {&schur.left, after}}});
  }
  for (int k = 0; k < a.rows(); ++k) {
    if (!p.is_complex() && schur.alpha[k].imag() != 0) continue;
    CHECK(schur.alpha[k] == schur.a(k, k) && schur.beta(k, 0) == schur.b(k, k), "eigenvalue %d is not the diagonal's",
          k);
  }
}

TEST_IN_PRECISIONS(pencils_take_the_blocked_routines) {
  constexpr int n = 110;
  accept_routes("mixed");
  const Dense a = random_dense(p, n, n);
  const Dense b = random_invertible(p, n);
  const Solution eigen = solve(random_lapack(p), "ggev", a, b);
  const Dense v = complex_vectors(p, eigen.alpha, eigen.right);
  Dense d(n, n);
  for (int k = 0; k < n; ++k) d(k, k) = eigen.alpha[k] / eigen.beta(k, 0);
  expect_normwise_zero(p, frobenius_norm(a) * frobenius_norm(v), {{1, {&a, &v}}, {-1, {&b, &v, &d}}});

  expect_schur_pair(p, a, b, solve(random_lapack(p), "gges", a, b));
}

TEST_IN_PRECISIONS(the_steps_of_qz_take_the_blocked_routines) {
  constexpr int n = 80;  // laqz0 hands fewer than 75 rows back
  accept_routes("mixed");
  const Lapack lapack = random_lapack(p);
  const Dense a = random_dense(p, n, n);
  const Dense b = triangular(random_positive_definite(p, n), 'U');
  const Matrix s = lapack.store(a);
  const Matrix t = lapack.store(b);
  const Matrix q = lapack.store(Dense(n, n, NAN));
  const Matrix z = lapack.store(Dense(n, n, NAN));
  CHECK(lapack.call("gghrd", {'I', 'I', n, 1, n, s, s.ld(), t, t.ld(), q, q.ld(), z, z.ld()}) == 0, "gghrd failed");
  const StoredValues alpha(lapack, n);
  const Matrix beta = lapack.store(Dense(n, 1, NAN));
  const Matrix real_work = lapack.store(Dense(n, 1));
  const int info = lapack.call_with_workspace(
      "hgeqz", alpha.between({'S', 'V', 'V', n, 1, n, s, s.ld(), t, t.ld()}, {beta, q, q.ld(), z, z.ld()}), n,
      p.is_complex() ? Arguments{real_work} : Arguments{});
  CHECK(info == 0, "info is %d", info);

  const Solution schur{alpha.read(), beta.read(), s.read(), t.read(), q.read(), z.read()};
  expect_schur_pair(p, a, b, schur);
}

TEST_IN_PRECISIONS(infinite_eigenvalues_stay_infinite) {
  constexpr int n = 100;
  accept_routes("cpu");
  Dense b = random_dense(p, n, n);
  for (int j = 0; j < n; ++j) b(17, j) = b(60, j) = 0;
  const Dense beta = solve({p}, "ggev", random_dense(p, n, n), b).beta;
  CHECK(std::ranges::count(beta, Value()) == 2, "%td of them are", std::ranges::count(beta, Value()));
}

}  // namespace
}  // namespace hoist::test
