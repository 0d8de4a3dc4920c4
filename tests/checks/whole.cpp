#include <algorithm>
#include <numeric>

#include "tests/checks/routines.hpp"
#include "tests/support/accuracy.hpp"

namespace hoist::test {
namespace {

using Wide = std::complex<long double>;

// gecon, pocon or trcon. `arguments` are its flags. Gives rcond, and the vector that the estimator leaves in `work`.
std::pair<double, Dense> reciprocal_condition(const Lapack& lapack, const std::string& routine, Arguments arguments,
                                              const Dense& a, Part part) {
  const Matrix stored = lapack.store(a, part);
  stored.freeze();
  const Matrix result(lapack.p.real(), Dense(1, 1, NAN));
  const Matrix work = lapack.store(Dense(4 * a.rows(), 1));
  const Matrix more_work = lapack.store(Dense(2 * a.rows(), 1));
  arguments.insert(arguments.end(), {a.rows(), stored, stored.ld()});
  if (routine != "trcon") arguments.emplace_back(3.0);
  arguments.insert(arguments.end(), {result, work, more_work});
  CHECK(lapack.call(routine, arguments) == 0, "%s failed", routine.c_str());
  return {result.read()(0, 0).real(), block(work.read(), a.rows(), 0, a.rows(), 1)};
}

Output check_indefinite(const Lapack& lapack, int n, int columns) {
  const char uplo = pick({'L', 'U'});
  const Dense a = mirrored(random_dense(lapack.p, n, n), 'L', 'T');
  const Dense b = random_dense(lapack.p, n, columns);
  const Matrix stored = lapack.store(a, triangle_part(uplo));
  const Matrix x = lapack.store(b);
  std::vector<int> pivots(n);
  const int info = lapack.call_with_workspace("sysv", {uplo, n, columns, stored, stored.ld(), pivots, x, x.ld()}, 1);
  Output output{info, stored.read(), x.read(), pivots};
  expect_info(output, 0);
  expect_solution(lapack.p, a, output.x, b);
  return output;
}

Output check_pivoted_cholesky(const Lapack& lapack, int n) {
  const char uplo = pick({'L', 'U'});
  const Dense a = random_positive_definite(lapack.p, n);
  const Matrix stored = lapack.store(a, triangle_part(uplo));
  const Matrix work = lapack.store(Dense(2 * n, 1));
  std::vector<int> order(n);
  int rank = 0;
  const int info = lapack.call("pstrf", {uplo, n, stored, stored.ld(), order, &rank, -1.0, work});
  CHECK(info == 0 && rank == n, "info is %d, and the rank %d", info, rank);
  Dense permuted(n, n);
  for (int k = 0; k < n * n; ++k) permuted(k % n, k / n) = a(order[k % n] - 1, order[k / n] - 1);
  expect_cholesky(lapack.p, uplo, permuted, stored.read());
  return {.info = info, .a = stored.read(), .pivots = order};
}

// With blocks of two reflectors, whose T has one entry above its diagonal.
Output check_blocked_qr(const Lapack& lapack, const Dense& a) {
  const int steps = std::min(a.rows(), a.columns());
  const Matrix stored = lapack.store(a);
  const Matrix t = lapack.store(Dense(2, steps, NAN));
  const Matrix work = lapack.store(Dense(2 * a.columns(), 1));
  const int info = lapack.call("geqrt", {a.rows(), a.columns(), 2, stored, stored.ld(), t, t.ld(), work});
  const Dense triangles = t.read();
  Output qr{.info = info, .a = stored.read(), .tau = Dense(steps, 1)};
  for (int j = 0; j < steps; ++j) qr.tau(j, 0) = triangles(j % 2, j);
  expect_qr(lapack.p, a, qr);
  for (int j = 1; j < steps; j += 2) {
    Value overlap = std::conj(qr.a(j, j - 1));
    for (int i = j + 1; i < a.rows(); ++i) overlap += std::conj(qr.a(i, j - 1)) * qr.a(i, j);
    const Value error = triangles(0, j) + qr.tau(j - 1, 0) * overlap * qr.tau(j, 0);
    CHECK(std::abs(error) <= 8 * std::sqrt(a.rows()) * lapack.p.epsilon(), "T is wrong in column %d", j);
  }
  return qr;
}

}  // namespace

Words whole_routines() {
  return {"geqp3", "gehrd", "gecon", "pocon", "trcon", "geqlf", "orgql",
          "ormql", "gerqf", "orgrq", "ormrq", "sysv",  "pstrf", "geqrt"};
}

Output check_pivoted_qr(const Lapack& lapack, const Dense& a) {
  const Precision p = lapack.p;
  const int m = a.rows();
  const int n = a.columns();
  const Matrix stored = lapack.store(a);
  const Matrix tau = lapack.store(Dense(std::min(m, n), 1, {NAN, NAN}));
  const int length = (p.is_complex() ? 1 : 3) * n + 1;
  const Matrix work = lapack.store(Dense(length, 1));
  const Matrix real_work = lapack.store(Dense(n, 1));
  std::vector<int> order(n);
  Arguments arguments{m, n, stored, stored.ld(), order, tau, work, length};
  if (p.is_complex()) arguments.emplace_back(real_work);
  const int info = lapack.call("geqp3", arguments);
  Output qr{.info = info, .a = stored.read(), .pivots = order, .tau = tau.read()};
  expect_info(qr, 0);

  std::vector<int> columns(n);
  std::ranges::iota(columns, 1);
  CHECK(std::is_permutation(order.begin(), order.end(), columns.begin()), "jpvt is not a permutation");
  Dense permuted(m, n);
  for (int j = 0; j < n; ++j) std::copy_n(a.begin() + std::ptrdiff_t{m} * (order[j] - 1), m, &permuted(0, j));
  expect_qr(p, permuted, qr);
  // Each pivot is the longest of what was left. LAPACK's own norms are only good to the root of epsilon.
  for (int j = 0; j < n; ++j) {
    long double squares = 0;
    for (int i = std::min(j, m - 1); i >= 0; --i) {
      squares += std::norm(Wide(qr.a(i, j)));
      CHECK(std::sqrt(squares) <= std::abs(Wide(qr.a(i, i))) * (1 + std::sqrt(p.epsilon())), "column %d beats pivot %d",
            j, i);
    }
  }
  return qr;
}

Output check_hessenberg(const Lapack& lapack, int n, int first, int last) {
  const Precision p = lapack.p;
  Dense a = random_dense(p, n, n);
  for (int j = 0; j < n; ++j) {
    for (int i = j + 1; i < n; ++i) a(i, j) = j + 1 < first || i + 1 > last ? 0 : a(i, j);
  }
  const Matrix stored = lapack.store(a);
  const Matrix tau = lapack.store(Dense(n - 1, 1, {NAN, NAN}));
  const int info = lapack.call_with_workspace("gehrd", {n, first, last, stored, stored.ld(), tau}, n);
  Output output{.info = info, .a = stored.read(), .tau = tau.read()};
  expect_info(output, 0);

  const Lapack openblas{.p = p, .library = Library::openblas};
  const Matrix vectors = openblas.store(output.a);
  const Matrix scalars = openblas.store(output.tau);
  openblas.call_with_workspace("orghr", {n, first, last, vectors, vectors.ld(), scalars}, last - first);
  const Dense q = vectors.read();
  Dense h = output.a;
  for (int j = 0; j < n; ++j) {
    CHECK(j + 1 == n || (j + 1 >= first && j + 1 < last) || output.tau(j, 0) == 0.0, "tau(%d) is not zero", j);
    for (int i = j + 2; i < n; ++i) h(i, j) = 0;
  }
  expect_normwise_zero(p, std::sqrt(n) * frobenius_norm(a), {{1, {&a, &q}}, {-1, {&q, &h}}});
  return output;
}

Output check_whole(const Lapack& lapack, const std::string& routine, Shape shape) {
  const int n = shape.n;
  if (routine == "geqp3") return check_pivoted_qr(lapack, random_dense(lapack.p, shape.m, n));
  if (routine == "sysv") return check_indefinite(lapack, n, shape.k);
  if (routine == "pstrf") return check_pivoted_cholesky(lapack, n);
  if (routine == "geqrt") return check_blocked_qr(lapack, random_dense(lapack.p, shape.m, n));
  if (routine.contains('q')) return check_orthogonal(lapack, routine, shape);
  if (routine == "gehrd") return check_hessenberg(lapack, n, 1, n);

  // The estimator is LAPACK's own, and these triangles are well conditioned, so only rounding can differ.
  Dense a = random_triangles(lapack.p, n);
  for (int i = 0; routine == "pocon" && i < n; ++i) a(i, i) = lapack.p.round(std::abs(a(i, i)));
  const char norm = pick({'1', 'O', 'I'});
  const char uplo = pick({'L', 'U'});
  const char diag = routine == "trcon" ? pick({'N', 'U'}) : 'N';
  const Arguments flags = routine == "gecon"   ? Arguments{norm}
                          : routine == "pocon" ? Arguments{uplo}
                                               : Arguments{norm, uplo, diag};
  const Part part = routine == "gecon" ? Part::all : triangle_part(uplo, diag);
  const auto [ours, our_vector] = reciprocal_condition(lapack, routine, flags, a, part);
  const auto [theirs, their_vector] =
      reciprocal_condition({.p = lapack.p, .library = Library::openblas}, routine, flags, a, part);
  CHECK(std::abs(ours - theirs) <= 30 * n * lapack.p.epsilon() * theirs, "rcond is %g, and OpenBLAS's %g", ours,
        theirs);
  expect_normwise_zero(lapack.p, 30 * n * frobenius_norm(their_vector), {{1, {&our_vector}}, {-1, {&their_vector}}});
  return {0, Dense(1, 1, ours)};
}

}  // namespace hoist::test
