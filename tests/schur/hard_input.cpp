// Extreme scales, gradings, and Inf and NaN.
#include <algorithm>

#include "tests/checks/routines.hpp"
#include "tests/schur/drivers.hpp"
#include "tests/schur/gallery.hpp"
#include "tests/support/process.hpp"

namespace hoist::test {
namespace {

TEST_IN_PRECISIONS(scales_near_overflow_and_underflow_change_no_digit) {
  const Dense a = random_dense(p, 60, 60);
  const Eigensystem usual = geev({p}, "VV", a);
  for (const int exponent : p.is_single() ? std::array{120, -100} : std::array{1016, -960}) {
    const double factor = std::ldexp(1, exponent);
    const Dense extreme = scaled(p, factor, a);
    const Eigensystem result = geev({p}, "VV", extreme);
    for (int i = 0; i < 60; ++i) CHECK(result.values[i] == factor * usual.values[i], "eigenvalue %d has changed", i);
    CHECK(same_bits(result.left, usual.left) && same_bits(result.right, usual.right), "the vectors have changed");
    const Eigensystem schur = gees({p}, 'V', extreme);
    Values values = schur.values;
    for (Value& value : values) value /= factor;
    expect_schur_form(p, a, values, scaled(p, 1 / factor, schur.a), schur.right);
  }
}

// Each row multiplies a vector's entries by the reciprocal of the roundoff.
TEST_IN_PRECISIONS(back_substitution_never_overflows) {
  Dense a = triangular(random_dense(p, 150, 150), 'U');
  for (int k = 0; k < 150; ++k) a(k, k) = 1;
  expect_eigensystem(p, a, geev({p}, "VV", a));
}

TEST_IN_PRECISIONS(a_corner_too_small_to_square_still_counts) {
  constexpr int n = 30;
  Dense a = general_matrix(p, "Jordan block", n);
  a(n - 1, 0) = p.is_single() ? 0x1p-90 : 0x1p-600;
  accept_routes("cpu");
  const Eigensystem ours = gees({p}, 'N', a);
  CHECK(checked_call()["reason"] == "graded" && ours.info == 0, "%s", checked_call().line.c_str());
}

// D M D for a well conditioned M, which determines even the smallest eigenvalue to nearly all digits.
Dense graded(Precision p, int n, int bits, const std::string& direction) {
  std::vector<double> sizes(n);
  for (int k = 0; k < n; ++k) {
    const int place = direction == "down" ? k : direction == "up" ? n - 1 - k : random_int(0, n - 1);
    sizes[k] = std::exp2(-bits * place / (2.0 * n));
  }
  Dense a = random_triangles(p, n);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) a(i, j) = p.round(a(i, j) * sizes[i] * sizes[j]);
  }
  return a;
}

using Wide = std::complex<long double>;

// By elimination with complete pivoting, which keeps the digits of a graded matrix.
Wide shifted_determinant(const Dense& a, Value shift) {
  const int n = a.rows();
  std::vector<std::vector<Wide>> rows(n, std::vector<Wide>(n));
  for (int k = 0; k < n * n; ++k) rows[k % n][k / n] = Wide(a(k % n, k / n)) - Wide(k % n == k / n ? shift : 0);
  Wide determinant = 1;
  while (!rows.empty()) {
    const auto largest = [](std::vector<Wide>& row) {
      return std::ranges::max_element(row, {}, [](Wide x) { return std::abs(x.real()) + std::abs(x.imag()); });
    };
    std::swap(*std::ranges::max_element(rows, {}, [&](auto& row) { return std::abs(*largest(row)); }), rows.back());
    const auto column = largest(rows.back()) - rows.back().begin();
    for (std::vector<Wide>& row : rows) std::swap(row[column], row.back());
    const std::vector<Wide> pivot = std::move(rows.back());
    rows.pop_back();
    determinant *= pivot.back();
    for (std::vector<Wide>& row : rows) {
      const Wide factor = row.back() / pivot.back();
      row.pop_back();
      for (std::size_t j = 0; j < row.size(); ++j) row[j] -= factor * pivot[j];
    }
  }
  return determinant;
}

// The worst relative error of the smallest values, by Weierstrass's correction.
double error_of_smallest(const Dense& a, Values values) {
  std::ranges::sort(values, {}, [](Value value) { return std::abs(value); });
  long double worst = 0;
  for (const int j : {0, 2, 4}) {
    Wide error = shifted_determinant(a, values[j]);
    for (int k = 0; k < a.rows(); ++k) error /= k == j ? Wide(values[j]) : Wide(values[k]) - Wide(values[j]);
    worst = std::max(worst, std::abs(error));
  }
  return std::min<double>(worst, 1);
}

// In a process of its own, since here OpenBLAS's geev would hand its parts to the device.
CHILD(print_graded_errors) {
  const Precision p{arguments[0][0]};
  accept_routes("");
  for (const int bits : {8, 30, 45, 200}) {
    for (const std::string direction : {"down", bits < 100 ? "up" : "down", bits < 100 ? "shuffled" : "down"}) {
      const Dense a = graded(p, std::stoi(arguments[1]), p.is_single() ? bits / 3 - 2 : bits, direction);
      std::printf("%g %s by %d bits\n", error_of_smallest(a, geev({p}, "NN", a).values), direction.c_str(), bits);
    }
  }
}

TEST_IN_PRECISIONS(graded_matrices_keep_the_digits_that_openblas_finds) {
  const Words arguments{{p.letter}, on_gpu() ? "130" : "80"};
  const Outcome ours = expect_success(run_child("print_graded_errors", arguments, forced()));
  const Words theirs =
      split_lines(expect_success(run_child("print_graded_errors", arguments, {"HOIST_DEVICE=none"})).out);
  std::vector<LoggedCall> calls = logged_calls(ours.err, routine_name(p, "geev"));
  std::erase_if(calls, [](const LoggedCall& call) { return call["reason"] == "trivial"; });  // the queries
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const std::string line = split_lines(ours.out).at(i);
    CHECK(calls[i]["route"] == "device" || (i >= 3 && calls[i]["reason"] == "graded"), "%s", calls[i].line.c_str());
    CHECK(std::stod(line) <= 100 * std::max(std::stod(theirs.at(i)), p.epsilon()), "the error is %s, and OpenBLAS's %s",
          line.c_str(), theirs.at(i).c_str());
  }
  CHECK(calls.size() == 12, "%s", ours.describe().c_str());
}

TEST_IN_PRECISIONS(inf_is_the_cpu_librarys) {
  Dense a = random_dense(p, 30, 30);
  a(4, 20) = INFINITY;
  accept_routes("cpu");
  const Lapack lapack{p};
  const Matrix stored = lapack.store(a);
  const Matrix tau = lapack.store(Dense(29, 1));
  lapack.call_with_workspace("gehrd", {30, 1, 30, stored, stored.ld(), tau}, 30);
  CHECK(checked_call()["reason"] == "non-finite", "%s", checked_call().line.c_str());
  const int info = geevx(lapack, 'N', "NN", 'N', a).info;
  CHECK(checked_call()["reason"] == "non-finite", "%s", checked_call().line.c_str());
  CHECK(info == geevx(plain_lapack(p), 'N', "NN", 'N', a).info, "info is %d", info);
}

}  // namespace
}  // namespace hoist::test
