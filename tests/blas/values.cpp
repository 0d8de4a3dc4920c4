// Level 3 on the scalars and entries that shortcuts get wrong.
#include <algorithm>

#include "tests/checks/level3.hpp"
#include "tests/support/accuracy.hpp"

namespace hoist::test {
namespace {

// A zero here is a hole in a triangle, which the reference routines never multiply by.
Dense product_skipping_zeros(const Dense& left, const Dense& right) {
  Dense c(left.rows(), right.columns());
  for (int j = 0; j < c.columns(); ++j) {
    for (int l = 0; l < right.rows(); ++l) {
      for (int i = 0; i < c.rows(); ++i) {
        if (left(i, l) != 0.0 && right(l, j) != 0.0) c(i, j) += left(i, l) * right(l, j);
      }
    }
  }
  return c;
}

// Which entries of the result depend on a non-finite operand. They are non-finite in the matrix returned.
Dense reach_of_non_finite(const Level3& call, const Operands& operands) {
  const auto multiplied = [&](const Dense& a, const Dense& b, const Dense& in_place) {
    const auto [left, right] = factors_of(call, a, b, in_place);
    return product_skipping_zeros(left, right);
  };
  const auto add = [](Dense& sum, const Dense& more) {
    std::transform(sum.begin(), sum.end(), more.begin(), sum.begin(), [](Value x, Value y) { return x + y; });
  };
  Dense reach = multiplied(operands.a, operands.b, operands.c);
  if (call.routine == "trsm") reach = multiplied(operands.a, operands.b, reach);  // later unknowns use earlier ones
  if (call.routine.ends_with("2k")) add(reach, multiplied(operands.b, operands.a, operands.c));
  if (!call.is_triangular()) add(reach, operands.c);
  return reach;
}

// Off the diagonal, where an Inf would be divided by.
void plant(Dense& matrix, Part part, Value value) {
  for (;;) {
    const int i = random_int(0, matrix.rows() - 1);
    const int j = random_int(0, matrix.columns() - 1);
    const auto [first, end] = rows_in(part, j, matrix.rows());
    if (i != j && i >= first && i < end) return static_cast<void>(matrix(i, j) = value);
  }
}

void check_non_finite(Precision p, const Level3& call, Dense Operands::* operand, Part part, Value special) {
  const Operands clean = random_operands(p, call);
  Operands planted = clean;
  plant(planted.*operand, part, special);
  const bool is_multiplied = operand != &Operands::c || call.is_triangular();
  accept_routes(p.is_complex() && is_multiplied ? "cpu" : call.is_triangular() ? "device|mixed|cpu" : "device");
  Dense result = run_level3(p, call, planted);
  const bool on_device = checked_call()["route"] == "device";
  CHECK(on_device || checked_call()["reason"] == "non-finite", "%s", checked_call().line.c_str());
  // OpenBLAS itself spreads NaN within a diagonal block, so a call that went there is held to its standard.
  const Dense excused = on_device ? clean.c : run_level3(p, call, planted, Library::openblas);

  accept_routes("device");
  const Dense finite = run_level3(p, call, clean);
  const Dense reach = reach_of_non_finite(call, planted);
  const bool infinity_survives = on_device && call.routine != "trsm" && std::isinf(special.real());
  for (int j = 0; j < result.columns(); ++j) {
    const auto [first, end] = rows_in(call.part_of_c(), j, result.rows());
    for (int i = first; i < end; ++i) {
      const bool reached = !is_finite(reach(i, j));
      CHECK(!reached || !is_finite(result(i, j)), "entry (%d, %d) is finite", i, j);
      CHECK(
          !reached || !infinity_survives || std::isnan(reach(i, j).real()) || result(i, j).real() == reach(i, j).real(),
          "entry (%d, %d) is %g, not %g", i, j, result(i, j).real(), reach(i, j).real());
      if (reached || !is_finite(excused(i, j))) result(i, j) = finite(i, j);
    }
  }
  expect_level3_result(p, call, clean, result);
}

TEST_EACH_PRECISION(inf_and_nan_reach_only_the_entries_that_depend_on_them) {
  for (const std::string& routine : level3_routines(p)) {
    for (const Value special : {Value(INFINITY), Value(-INFINITY), Value(NAN)}) {
      Level3 call = random_level3(p, routine, 45, 70, 37);
      call.alpha = call.beta = 1;
      check_non_finite(p, call, &Operands::a, call.part_of_a(), special);
      check_non_finite(p, call, &Operands::c, call.part_of_c(), special);
      if (call.has_b()) check_non_finite(p, call, &Operands::b, Part::all, special);
    }
  }
}

TEST_EACH_PRECISION(a_late_nan_leaves_earlier_strips_right) {
  for (const char* routine : {"trmm", "trsm"}) {
    const Level3 call{.routine = routine, .m = 20, .n = 9000, .uplo = pick({'L', 'U'}), .alpha = 0.5};
    const Operands clean = random_operands(p, call);
    Operands planted = clean;
    planted.c(10, call.n - 1) = NAN;
    accept_routes("device|mixed|cpu");
    const Dense result = run_level3(p, call, planted);
    CHECK(!is_finite(result(10, call.n - 1)), "the NaN is gone");
    expect_level3_result(p, call, {clean.a, clean.b, block(clean.c, 0, 0, call.m, call.n - 1)},
                         block(result, 0, 0, call.m, call.n - 1));
  }
}

// run_level3() fills C with NaN when beta is zero, and makes A and B unreadable when alpha is zero.
TEST_EACH_PRECISION(alpha_and_beta_of_zero_and_one) {
  for (const std::string& routine : level3_routines(p)) {
    for (const double alpha : {0.0, 1.0, -0.75}) {
      for (const double beta : {0.0, 1.0, 1.5}) {
        Level3 call = random_level3(p, routine, 33, 70, 20);
        call.alpha = alpha;
        call.beta = beta;
        accept_routes(alpha == 0 ? "device|cpu" : "device");
        check_level3(p, call);
      }
    }
  }
}

TEST_EACH_PRECISION(a_large_product_with_nothing_to_do_reads_no_input) {
  accept_routes("cpu");
  check_level3(p, {.routine = "gemm", .m = 101, .n = 101, .k = 101, .alpha = 0, .beta = 1});
}

TEST_EACH_PRECISION(empty_products_only_scale) {
  for (const std::string& routine : level3_routines(p)) {
    accept_routes("cpu");
    check_level3(p, random_level3(p, routine, 5, 0, 4));
    accept_routes("device|cpu");
    const Level3 call = random_level3(p, routine, 5, 6, 0);
    if (!call.has_side()) check_level3(p, call);
  }
}

TEST_EACH_PRECISION(subnormals_are_not_flushed) {
  const double subnormal = p.smallest_normal() / 64;
  for (const std::string& routine : level3_routines(p)) {
    Level3 call = random_level3(p, routine, 20, 35, 9);
    call.alpha = call.beta = 1;
    Operands operands = random_operands(p, call);
    operands.b = scaled(p, subnormal, operands.b);
    operands.c = scaled(p, subnormal, operands.c);
    if (routine.ends_with("rk")) operands.a = scaled(p, std::sqrt(subnormal), operands.a);
    check_level3(p, call, operands);
  }
}

// Multiplying by inverted diagonal blocks would miss the componentwise bound by many orders of magnitude.
TEST_EACH_PRECISION(ill_conditioned_triangles_are_solved_by_substitution) {
  const int n = p.is_single() ? 70 : 200;
  for (const Level3& call : with_every_flag(p, {"trsm", n, n, 0})) {
    Operands operands = random_operands(p, call);
    operands.a = random_dense(p, n, n);
    for (int i = 0; i < n; ++i) operands.a(i, i) = pick({-0.25, 0.25});
    const auto [left, right] = factors_of(call, operands.a, operands.b, operands.c);
    operands.c = scaled(p, 1, product(left, right));
    check_level3(p, call, operands);
  }
}

// The square of such a diagonal entry overflows or underflows.
TEST_EACH_PRECISION(division_by_huge_and_tiny_diagonals) {
  for (const double scale : {0x1p20 * p.smallest_normal(), 0x1p-20 / p.smallest_normal()}) {
    Level3 call = random_level3(p, "trsm", 40, 37, 0);
    call.diag = 'N';
    const Operands operands = random_operands(p, call);
    check_level3(p, call, {scaled(p, scale, operands.a), operands.b, scaled(p, scale, operands.c)});
  }
}

TEST_EACH_PRECISION(rows_of_very_different_sizes_keep_their_accuracy) {
  const Level3 call{"gemm", 60, 50, 70};
  Operands operands = random_operands(p, call);
  for (int l = 0; l < call.k; ++l) {
    for (int i = 0; i < call.m; ++i) operands.a(i, l) *= std::ldexp(1, i - l);
    for (int j = 0; j < call.n; ++j) operands.b(l, j) *= std::ldexp(1, l - j);
  }
  check_level3(p, call, operands);
}

}  // namespace
}  // namespace hoist::test
