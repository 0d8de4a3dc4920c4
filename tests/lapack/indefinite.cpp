// Bunch and Kaufman's factorisation, what is done with it, and pivoted Cholesky. OpenBLAS's unblocked routines, which
// have no device form, show that the formats agree.
#include <algorithm>
#include <numeric>

#include "tests/checks/routines.hpp"
#include "tests/support/accuracy.hpp"

namespace hoist::test {
namespace {

// Which routines, and which triangle.
struct Kind {
  Lapack lapack;
  char mirror;
  char uplo;

  std::string name(const char* rest) const { return (mirror == 'C' ? "he" : "sy") + std::string(rest); }
  Matrix store(const Dense& a) const { return lapack.store(a, triangle_part(uplo)); }
  Kind on_cpu() const { return {{.p = lapack.p, .library = Library::openblas}, mirror, uplo}; }
};

std::vector<Kind> kinds(Precision p) {
  std::vector<Kind> all{{random_lapack(p), 'T', 'L'}, {random_lapack(p), 'T', 'U'}};
  if (p.is_complex()) all.insert(all.end(), {{random_lapack(p), 'C', 'L'}, {random_lapack(p), 'C', 'U'}});
  return all;
}

Output sytrf(const Kind& kind, const Dense& a) {
  const Matrix stored = kind.store(kind.mirror == 'C' ? with_nan_imaginary_diagonal(a) : a);
  std::vector<int> pivots(a.rows());
  const Arguments arguments{kind.uplo, a.rows(), stored, stored.ld(), pivots};
  const int info = kind.lapack.library == Library::hoist
                       ? kind.lapack.call_with_workspace(kind.name("trf"), arguments, 1)
                       : kind.lapack.call(kind.name("tf2"), arguments);
  return {.info = info, .a = stored.read(), .pivots = pivots};
}

Dense sytrs(const Kind& kind, const char* routine, Output factors, const Dense& b) {
  const Matrix stored = kind.store(factors.a);
  const Matrix x = kind.lapack.store(b);
  const Matrix work = kind.lapack.store(Dense(b.rows(), 1));
  Arguments arguments{kind.uplo, b.rows(), b.columns(), stored, stored.ld(), factors.pivots, x, x.ld()};
  if (std::string(routine) == "trs2") arguments.emplace_back(work);
  CHECK(kind.lapack.call(kind.name(routine), arguments) == 0, "the solve failed");
  CHECK(same_bits(stored.read(), factors.a), "the factors have changed");
  return x.read();
}

Dense symmetric_matrix(const Kind& kind, const std::string& pattern, int n) {
  Dense a = random_dense(kind.lapack.p, n, n);
  for (int j = 0; j < n; ++j) {
    for (int i = j; i < n; ++i) {
      if (pattern == "saddle point" && std::min(i, j) >= n - n / 3) a(i, j) = 0;
      if (pattern == "zero diagonal" && i == j && n > 1) a(i, j) = 0;
      if (pattern == "only blocks") a(i, j) = i == j ? 0 : i == j + n / 2 ? 8 : a(i, j) / 8.0;
      // One pivot of one at either end, so that the blocks after it lie across every even edge.
      if (pattern == "shifted blocks")
        a(i, j) = (i == j && i % (n - 1) == 0) || (i == j + 1 && j % 2 == 1) ? 8 : a(i, j) / 64.0;
    }
  }
  return mirrored(a, 'L', kind.mirror);
}

void check_solves(const Kind& kind, const Dense& a) {
  const Precision p = kind.lapack.p;
  const Output ours = sytrf(kind, a);
  expect_info(ours, 0);
  const Dense b = random_dense(p, a.rows(), pick({1, 9}));
  expect_solution(p, a, sytrs(kind.on_cpu(), "trs", ours, b), b);
  expect_solution(p, a, sytrs(kind, pick({"trs", "trs2"}), sytrf(kind.on_cpu(), a), b), b);
}

TEST_IN_PRECISIONS(either_library_solves_with_the_others_indefinite_factors) {
  for (const int n : {1, 2, 3, 15, 16, 17, 63, 64, 65, on_gpu() ? 700 : 131}) {
    const Kind kind = kinds(p).at(random_int(0, p.is_complex() ? 3 : 1));
    check_solves(kind, symmetric_matrix(kind, "random", n));
  }
  for (const char* pattern : {"saddle point", "zero diagonal"}) {
    for (const Kind& kind : kinds(p)) check_solves(kind, symmetric_matrix(kind, pattern, on_gpu() ? 300 : 70));
  }
}

TEST_IN_PRECISIONS(blocks_of_two_lie_where_lapacks_do) {
  for (const char* pattern : {"only blocks", "shifted blocks"}) {
    for (const Kind& kind : kinds(p)) {
      const Dense a = symmetric_matrix(kind, pattern, on_gpu() ? 200 : 70);
      const std::vector<int> pivots = sytrf(kind, a).pivots;
      CHECK(pivots == sytrf(kind.on_cpu(), a).pivots && std::ranges::count_if(pivots, [](int k) { return k > 0; }) <= 2,
            "the pivots differ");
      check_solves(kind, a);
    }
  }
}

TEST_IN_PRECISIONS(equal_candidates_are_chosen_as_lapack_chooses) {
  for (const Kind& kind : kinds(p)) {
    Dense a(40, 40, 1);
    for (int k = 0; k < 40; ++k) a(k, k) = 0;
    const int first = kind.uplo == 'L' ? 0 : 39;
    CHECK(sytrf(kind, a).pivots[first] == sytrf(kind.on_cpu(), a).pivots[first], "the first pivot differs");
  }
}

TEST_IN_PRECISIONS(an_exactly_singular_matrix_has_lapacks_info) {
  constexpr int n = 90;
  for (const Kind& kind : kinds(p)) {
    Dense a = symmetric_matrix(kind, "random", n);
    for (int k = 0; k < n; ++k) a(k, k) = 2 * n;
    for (int k = 0; k < n; ++k) a(k, 20) = a(20, k) = a(k, 70) = a(70, k) = 0;
    const Matrix stored = kind.store(a);
    const Dense b = random_dense(p, n, 2);
    const Matrix x = kind.lapack.store(b);
    std::vector<int> pivots(n);
    const int info =
        kind.lapack.call_with_workspace(kind.name("sv"), {kind.uplo, n, 2, stored, stored.ld(), pivots, x, x.ld()}, 1);
    CHECK(info == (kind.uplo == 'L' ? 21 : 71) && same_bits(x.read(), b), "info is %d, or B has changed", info);
    CHECK(std::ranges::all_of(stored.read(), is_finite), "the factors are not finite");
  }
}

TEST_IN_PRECISIONS(indefinite_drivers_inverses_and_conditions) {
  constexpr int n = 100;
  for (const Kind& kind : kinds(p)) {
    const Dense a = symmetric_matrix(kind, "saddle point", n);
    const Dense b = random_dense(p, n, 20);
    const Matrix stored = kind.store(a);
    const Matrix x = kind.lapack.store(b);
    std::vector<int> pivots(n);
    CHECK(kind.lapack.call_with_workspace(kind.name("sv"), {kind.uplo, n, 20, stored, stored.ld(), pivots, x, x.ld()},
                                          1) == 0,
          "sysv failed");
    expect_solution(p, a, x.read(), b);

    const Matrix work = kind.lapack.store(Dense(200 * n, 1));
    const Matrix reciprocal(p.real(), Dense(1, 1));
    std::vector<int> integers(n);
    Arguments of_condition{kind.uplo, n, stored, stored.ld(), pivots, 1.0, reciprocal, work};
    if (!p.is_complex()) of_condition.emplace_back(integers);
    CHECK(kind.lapack.call(kind.name("con"), of_condition) == 0, "sycon failed");

    const bool blocked = pick({false, true});
    Arguments of_inverse{kind.uplo, n, stored, stored.ld(), pivots, work};
    if (blocked) of_inverse.emplace_back(200 * n);
    CHECK(kind.lapack.call(kind.name(blocked ? "tri2" : "tri"), of_inverse) == 0, "sytri failed");
    const Dense inverse = mirrored(stored.read(), kind.uplo, kind.mirror);
    expect_inverse(p, a, inverse);
    double norm = 0;
    for (int j = 0; j < n; ++j) {
      const auto add = [](double sum, Value entry) { return sum + std::abs(entry); };
      norm = std::max(norm, std::ranges::fold_left(block(inverse, 0, j, n, 1), 0.0, add));
    }
    const double ratio = norm * reciprocal.read()(0, 0).real();
    CHECK(ratio > 0.99 && ratio < 5, "the inverse's norm is %g times its estimate", ratio);
  }
}

struct Semidefinite {
  int info;
  int rank;
  std::vector<int> order;
  Dense factor;
};

Semidefinite pstrf(const Lapack& lapack, char uplo, const Dense& a, double tolerance) {
  const int n = a.rows();
  const Matrix stored = lapack.store(a, triangle_part(uplo));
  const Matrix work = lapack.store(Dense(2 * n, 1));
  Semidefinite result{0, -1, std::vector<int>(n), a};
  result.info = lapack.call(lapack.library == Library::hoist ? "pstrf" : "pstf2",
                            {uplo, n, stored, stored.ld(), result.order, &result.rank, tolerance, work});
  result.factor = block(op(uplo == 'L' ? 'N' : 'C', stored.read()), 0, 0, n, result.rank);
  return result;
}

TEST_IN_PRECISIONS(pivoted_cholesky_finds_the_rank) {
  for (const auto& [n, rank] : {std::pair{1, 1}, {40, 1}, {70, 16}, {150, 64}, {150, 65}, {150, 150}}) {
    const Dense g = block(random_invertible(p, n), 0, 0, n, rank);
    const Dense a = mirrored(scaled(p, 1, product(g, op('C', g))), 'L', 'C');
    const double tolerance = pick({-1.0, 1e-4 * static_cast<double>(frobenius_norm(a)) / n});
    const auto [info, found, order, l] = pstrf(random_lapack(p), pick({'L', 'U'}), a, tolerance);
    CHECK(found == rank && info == (rank < n ? 1 : 0), "the rank is %d, and info %d", found, info);
    Dense permuted(n, n);
    for (int k = 0; k < n * n; ++k) permuted(k % n, k / n) = a(order[k % n] - 1, order[k / n] - 1);
    const Dense adjoint = op('C', l);
    expect_normwise_zero(p, std::sqrt(n) * frobenius_norm(a), {{1, {&l, &adjoint}}, {-1, {&permuted}}});
    for (int k = 1; k < rank; ++k) CHECK(l(k, k).real() <= l(k - 1, k - 1).real(), "pivot %d is not the largest", k);
  }
}

TEST_IN_PRECISIONS(pivoted_cholesky_breaks_ties_and_stops_as_lapack_does) {
  Dense a(100, 100);
  for (int k = 0; k < 100; ++k) a(k, k) = random_int(-1, 5);
  for (const double tolerance : {-1.0, 3.0, 9.0}) {
    const Semidefinite ours = pstrf({p}, 'U', a, tolerance);
    const Semidefinite theirs = pstrf({.p = p, .library = Library::openblas}, 'U', a, tolerance);
    CHECK(ours.rank == theirs.rank && ours.order == theirs.order, "the rank is %d, not %d, or the order differs",
          ours.rank, theirs.rank);
  }
}

}  // namespace
}  // namespace hoist::test
