// The small values of a graded matrix, and their vectors, keep the digits that the same driver of OpenBLAS keeps.
#include <algorithm>
#include <functional>

#include "tests/eigen/drivers.hpp"
#include "tests/eigen/jacobi.hpp"
#include "tests/support/accuracy.hpp"
#include "tests/support/process.hpp"

namespace hoist::test {
namespace {

struct Grading {
  std::string name;
  std::vector<double> scales;
};

Grading random_grading(Precision p, int n) {
  const double span = std::pow(10, p.is_single() ? random_int(1, 4) : random_int(1, 12));
  const int place = pick({0, n - 1, random_int(1, n - 2)});
  const std::pair<const char*, std::function<double(int)>> kinds[] = {
      {"falling", [&](int i) { return 1 - i / (n - 1.0); }},
      {"rising", [&](int i) { return i / (n - 1.0); }},
      {"shuffled", [&](int) { return random_int(0, 1000) / 1000.0; }},
      {"one large", [&](int i) { return i == place ? 1 : 0; }},
      {"one small", [&](int i) { return i == place ? 0 : 1; }},
      {"large half", [&](int i) { return (2 * i < n) == (place == 0) ? 1 : 0; }}};
  const auto& [name, height] = kinds[random_int(0, std::size(kinds) - 1)];
  Grading grading{text("%s by %g at %d", name, span, place)};
  for (int i = 0; i < n; ++i) grading.scales.push_back(std::pow(span, height(i)));
  return grading;
}

Dense graded(Precision p, const std::vector<double>& of_rows, Dense a, const std::vector<double>& of_columns) {
  for (int j = 0; j < a.columns(); ++j) {
    for (int i = 0; i < a.rows(); ++i) a(i, j) = p.round(a(i, j) * (of_rows[i] * of_columns[j]));
  }
  return a;
}

// tridiag(-1, 2, -1)
Dense second_differences(int n) {
  Dense t(n, n);
  for (int i = 0; i < n; ++i) {
    t(i, i) = 2;
    if (i > 0) t(i, i - 1) = t(i - 1, i) = -1;
  }
  return t;
}

// Once no digit is left, a larger error is no worse.
double value_error(const Dense& values, const ExactSpectrum& exact) {
  double worst = 0;
  for (int i = 0; i < values.rows(); ++i)
    worst = std::max<double>(worst, std::abs(values(i, 0).real() / exact.values[i] - 1));
  return std::min(worst, 1.0);
}

// The sine of the widest angle, each times the relative gap that no method can do without.
double vector_error(const Dense& vectors, const ExactSpectrum& exact) {
  double worst = 0;
  for (int j = 0; j < vectors.columns(); ++j) {
    Value overlap = 0;
    for (int i = 0; i < vectors.rows(); ++i) overlap += std::conj(exact.vectors(i, j)) * vectors(i, j);
    double squares = 0;
    for (int i = 0; i < vectors.rows(); ++i) squares += std::norm(vectors(i, j) - overlap * exact.vectors(i, j));
    long double gap = 1;
    for (const int other : {j - 1, j + 1}) {
      if (other >= 0 && other < vectors.columns())
        gap = std::min(gap, std::abs(exact.values[other] / exact.values[j] - 1));
    }
    worst = std::max<double>(worst, std::sqrt(squares) * gap);
  }
  return worst;
}

void expect_as_accurate(Precision p, const std::string& what, double ours, double theirs) {
  CHECK(ours <= 100 * std::max(theirs, p.epsilon()), "%s: the error is %.2g, and OpenBLAS's %.2g", what.c_str(), ours,
        theirs);
}

int calls_on_device = 0;

void compare(Precision p, const std::string& what, bool with_vectors, const ExactSpectrum& exact,
             const std::function<Spectrum(const Lapack&)>& solve, Dense (*vectors_of)(const Spectrum&)) {
  accept_routes("device|cpu");
  const Spectrum ours = solve({p});
  CHECK(checked_call()["route"] == "device" || checked_call()["reason"] == "graded", "%s", checked_call().line.c_str());
  calls_on_device += checked_call()["route"] == "device" ? 1 : 0;
  const Spectrum theirs = solve({.p = p, .library = Library::openblas});
  CHECK(ours.info == 0 && theirs.info == 0, "info is %d", ours.info);
  expect_as_accurate(p, "values of " + what, value_error(ours.values, exact), value_error(theirs.values, exact));
  if (!with_vectors) return;
  // The device's vectors may lose 10 bits, or half of double precision beside LAPACK's own divide and conquer.
  const bool divides = contains(checked_call()["routine"], "evd") || contains(checked_call()["routine"], "sdd");
  const double allowed = std::ldexp(p.epsilon(), divides && !p.is_single() ? 26 : 10);
  const double error = vector_error(vectors_of(ours), exact);
  if (error > allowed) expect_as_accurate(p, "vectors of " + what, error, vector_error(vectors_of(theirs), exact));
}

void compare_eigensolvers(Precision p, const std::string& name, const Dense& a) {
  const ExactSpectrum exact = exact_eigenpairs(a);
  for (const char* driver : {"ev", "evd", "evr"}) {
    for (const char uplo : {'L', 'U'}) {
      for (const char job : {'N', 'V'}) {
        compare(
            p, text("%s %c%c, %s", driver, job, uplo, name.c_str()), job == 'V', exact,
            [&](const Lapack& lapack) { return eigen(lapack, driver, job, uplo, a); },
            [](const Spectrum& result) { return result.left; });
      }
    }
  }
}

void compare_svds(Precision p, const std::string& name, const Dense& tall) {
  const ExactSpectrum exact = exact_svd(tall);
  for (const std::string jobs : {"NN", "N", "SS", "S"}) {
    const std::string what = text("%s, %d x %d, %s", jobs.c_str(), tall.rows(), tall.columns(), name.c_str());
    compare(
        p, what, jobs[0] == 'S', exact, [&](const Lapack& lapack) { return svd(lapack, jobs, tall); },
        [](const Spectrum& result) { return op('C', result.vt); });
    compare(
        p, "the adjoint of " + what, jobs[0] == 'S', exact,
        [&](const Lapack& lapack) { return svd(lapack, jobs, op('C', tall)); },
        [](const Spectrum& result) { return result.left; });
  }
}

int rounds() { return exhaustive() ? 20 : 5; }

TEST_IN_PRECISIONS(graded_eigenproblems_are_as_accurate_as_in_openblas) {
  calls_on_device = 0;
  for (int round = 0; round < rounds(); ++round) {
    const int n = random_int(15, 70);
    const auto [name, scales] = random_grading(p, n);
    const int kind = random_int(0, 2);
    const Dense base = kind == 0   ? random_hermitian(p, n)
                       : kind == 1 ? random_positive_definite(p, n)
                                   : second_differences(n);
    compare_eigensolvers(p, text("kind %d, n = %d, %s", kind, n, name.c_str()), graded(p, scales, base, scales));
  }
  CHECK(calls_on_device >= 3 * rounds(), "only %d calls ran on the device", calls_on_device);
}

TEST_IN_PRECISIONS(graded_svds_are_as_accurate_as_in_openblas) {
  calls_on_device = 0;
  for (int round = 0; round < rounds(); ++round) {
    const int n = random_int(15, 50);
    const int m = pick({n, n + n / 4, n + 11 * n / 20, n + 7 * n / 10, 3 * n});
    const int sides = random_int(1, 3);
    const Grading rows = sides != 1 ? random_grading(p, m) : Grading{"even", std::vector(m, 1.0)};
    const Grading columns = sides != 2 ? random_grading(p, n) : Grading{"even", std::vector(n, 1.0)};
    compare_svds(p, "rows " + rows.name + ", columns " + columns.name,
                 graded(p, rows.scales, random_dense(p, m, n), columns.scales));
  }
  CHECK(calls_on_device >= 2 * rounds(), "only %d calls ran on the device", calls_on_device);
}

TEST_IN_PRECISIONS(graded_least_squares_are_as_accurate_as_in_openblas) {
  accept_routes("device|cpu");
  for (int round = 0; round < rounds(); ++round) {
    const int n = random_int(15, 70);
    const int m = pick({n + n / 4, 3 * n});
    const auto [name, scales] = random_grading(p, n);
    const Dense even = random_dense(p, m, n);
    const Dense x = random_dense(p, n, 1);
    const Dense b = scaled(p, 1, product(even, x));
    const auto error = [&, &of_columns = scales](Library library) {
      const Dense found =
          gelsd({.p = p, .library = library}, graded(p, std::vector(m, 1.0), even, of_columns), b, -1).left;
      double worst = 0;
      for (int i = 0; i < n; ++i) worst = std::max(worst, std::abs(found(i, 0) * of_columns[i] - x(i, 0)));
      return worst;
    };
    expect_as_accurate(p, text("gelsd %d x %d, %s", m, n, name.c_str()), error(Library::hoist),
                       error(Library::openblas));
  }
}

// Its rows are all of a size, and its least singular value is about 2^-n.
TEST_IN_PRECISIONS(a_bidiagonal_matrix_keeps_its_tiny_singular_value) {
  const int n = p.is_single() ? 40 : 100;
  Dense a = identity(n, n);
  for (int i = 1; i < n; ++i) a(i - 1, i) = 2;
  const double theirs = svd({.p = p, .library = Library::openblas}, "N", a).values(n - 1, 0).real();
  const double ours = svd({p}, "N", a).values(n - 1, 0).real();
  CHECK(theirs < std::ldexp(2, -n) && std::abs(ours / theirs - 1) < 100 * p.epsilon(), "%g, and OpenBLAS %g", ours,
        theirs);
}

void expect_lowest(const Dense& a, double expected) {
  const double lowest = eigen({{'d'}}, "ev", 'N', 'U', a).values(0, 0).real();
  CHECK(std::abs(lowest / expected - 1) < 5e-6, "the lowest is %.8g, not %.8g", lowest, expected);
}

TEST(a_penalty_on_the_boundary_leaves_the_lowest_mode) {
  Dense k = second_differences(300);
  k(299, 299) += 1e15;
  expect_lowest(k, 1.09661e-4);
}

TEST(a_steep_potential_leaves_the_ground_state) {
  const double h = 7.8 / 299;
  Dense hamiltonian = scaled(p, 1 / (h * h), second_differences(300));
  for (int i = 0; i < 300; ++i) hamiltonian(i, i) += 400 * (std::pow(0.05 + i * h, -12) - std::pow(0.05 + i * h, -6));
  expect_lowest(hamiltonian, -54.67423);
}

TEST_IN_PRECISIONS(a_covariance_with_one_large_variable_keeps_its_other_eigenvalues) {
  const int n = 80;
  const Dense samples = random_dense(p, 4 * n, n);
  for (const int place : {0, n - 1}) {
    std::vector<double> scales(n, 1);
    scales[place] = p.is_single() ? 1e3 : 1e8;
    const Dense covariance = mirrored(graded(p, scales, product(op('C', samples), samples), scales), 'L', 'C');
    compare_eigensolvers(p, text("variable %d", place), covariance);
    accept_routes("device");
    CHECK(eigen({p}, "ev", 'N', place == 0 ? 'L' : 'U', covariance).values(0, 0).real() > 0, "it is not definite");
  }
}

TEST(columns_that_fall_by_sixteen_digits_keep_their_singular_values) {
  const int n = 60;
  std::vector<double> scales(n);
  for (int j = 0; j < n; ++j) scales[j] = std::pow(10, 8 - 16.0 * j / (n - 1));
  calls_on_device = 0;
  compare_svds(p, "falling", graded(p, std::vector(n, 1.0), random_dense(p, n, n), scales));
  CHECK(calls_on_device == 4, "the values alone did not all come from the device");
}

TEST_IN_PRECISIONS(ordinary_matrices_get_their_vectors_from_the_device) {
  const int n = 90;
  Dense positive = random_hermitian(p, n);
  for (Value& entry : positive) entry = p.round(entry + 1.0);
  for (const Dense& a : {positive, random_positive_definite(p, n), second_differences(n)}) {
    expect_eigenpairs(p, a, eigen({p}, "evr", 'V', 'U', a));
    expect_svd(p, a, svd({p}, "SS", a));
  }
}

}  // namespace
}  // namespace hoist::test
