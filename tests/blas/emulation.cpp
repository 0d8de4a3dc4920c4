// Double precision from products of bytes. It rounds a sum of integers only once, which shows from outside that it ran.

#include <cmath>
#include <functional>

#include "tests/support/accuracy.hpp"
#include "tests/support/call.hpp"
#include "tests/support/process.hpp"

namespace hoist::test {
namespace {

__extension__ using Wide = __int128;

Dense multiplied(Precision p, const Dense& a, const Dense& b) {
  const char op_a = pick({'N', 'T', 'C'});
  const char op_b = pick({'N', 'T', 'C'});
  const Matrix left(p, op(op_a, a));
  const Matrix right(p, op(op_b, b));
  const Matrix c(p, Dense(a.rows(), b.columns(), NAN));
  blas(Api::fortran, p, "gemm",
       {op_a, op_b, a.rows(), b.columns(), a.columns(), Value{1}, left, left.ld(), right, right.ld(), Value{0}, c,
        c.ld()});
  return c.read();
}

Dense filled(int rows, int columns, const std::function<Value(int, int)>& entry) {
  Dense a(rows, columns);
  for (int j = 0; j < columns; ++j) {
    for (int i = 0; i < rows; ++i) a(i, j) = entry(i, j);
  }
  return a;
}

Dense integers(Precision p, int rows, int columns, int bits) {
  return filled(rows, columns, [&](int, int) {
    const Value x = random_value(p) * std::ldexp(1.0, bits);
    return Value(std::round(x.real()), std::round(x.imag()));
  });
}

Value rounded_once(const Dense& a, const Dense& b, int i, int j) {
  const auto times = [](double x, double y) { return Wide{std::llround(x)} * std::llround(y); };
  Wide real = 0;
  Wide imag = 0;
  for (int l = 0; l < a.columns(); ++l) {
    real += times(a(i, l).real(), b(l, j).real()) - times(a(i, l).imag(), b(l, j).imag());
    imag += times(a(i, l).real(), b(l, j).imag()) + times(a(i, l).imag(), b(l, j).real());
  }
  return {static_cast<double>(real), static_cast<double>(imag)};
}

// The entries from this row on that are not the exact sums, rounded once and scaled.
int count_misses(const Dense& a, const Dense& b, const Dense& c, double scale = 1, int first_row = 0) {
  int misses = 0;
  for (int j = 0; j < c.columns(); j += 1 + c.columns() / 64) {
    for (int i = first_row; i < c.rows(); ++i) misses += c(i, j) != scale * rounded_once(a, b, i, j) ? 1 : 0;
  }
  return misses;
}

// A job that cuts k rounds C after each panel.
constexpr int uncut_depth = 250;

void sums_are_rounded_once(Precision p) {
  for (int round = 0; round < (on_gpu() ? 30 : 6); ++round) {
    const int bits = pick({1, 8, 30, 45, 45});
    const int k = random_int(48, uncut_depth);
    const int most = on_gpu() ? 1100 : 150;
    const Dense a = integers(p, random_int(1, most), k, bits);
    const Dense b = integers(p, k, random_int(1, 2 * most), bits);
    const double scale = pick({0x1p-400, 1.0, 0x1p380});
    set_context(text("%d x %d x %d, %d bits, scale %a", a.rows(), b.columns(), k, bits, scale));
    const int misses = count_misses(a, b, multiplied(p, scaled(p, scale, a), scaled(p, scale, b)), scale * scale);
    CHECK(misses == 0, "%d entries differ", misses);
  }
}

// Rows and columns that are parallel reach the bound that the moduli allow.
void the_largest_sums_fit(Precision p) {
  const Value turn(1, p.is_complex() ? 1 : 0);
  for (int step = 0; step < 8; ++step) {
    const auto size = [&](int line) { return std::round(0x1p40 * std::exp2((8 * line + step) / 256.0)); };
    const Dense a = filled(32, 64, [&](int i, int) { return (i % 2 == 0 ? size(i) : -size(i)) * turn; });
    const Dense b = filled(64, 32, [&](int, int j) { return size(j) * turn; });
    CHECK(count_misses(a, b, multiplied(p, a, b)) == 0, "a sum has wrapped round");
  }
}

void one_row_costs_only_its_tiles(Precision p) {
  constexpr int highest_tile = 128;
  const Dense a = integers(p, 2 * highest_tile + 9, 100, 45);
  const Dense b = integers(p, 100, 70, 45);
  for (const double special : {0x1p200, double{INFINITY}, double{NAN}}) {
    if (p.is_complex() && !std::isfinite(special)) continue;  // the CPU library's
    Dense spoilt = a;
    spoilt(3, 7) = special;
    const Dense c = multiplied(p, spoilt, b);
    CHECK(count_misses(a, b, c, 1, highest_tile) == 0, "the other tiles are not emulated");
    CHECK(count_misses(a, b, c, 1, 4) > 0, "its tile is not native");
    for (int j = 0; j < c.columns(); ++j) {
      const double found = c(3, j).real();
      CHECK(std::isnan(special) ? std::isnan(found) : found == special * b(7, j).real(), "column %d has %g", j, found);
    }
  }
}

// The grading passes through the edge of what is certified.
void hard_operands_keep_the_bound(Precision p) {
  constexpr int k = 96;
  constexpr int n = 40;
  using Size = std::function<double(int line, int l)>;
  const auto expect_bound = [&](const std::string& kind, const Size& of_a, const Size& of_b) {
    set_context(kind);
    const Dense a = filled(n, k, [&](int i, int l) { return random_value(p) * of_a(i, l); });
    const Dense b = filled(k, n, [&](int l, int j) { return random_value(p) * of_b(j, l); });
    const Dense c = multiplied(p, a, b);
    expect_componentwise_zero(p, k, {{1, {&a, &b}}, {-1, {&c}}});
  };
  for (const double bits : {2, 4, 6, 8, 12, 20, 60, 300}) {
    const auto graded = [&](int line, int l) { return std::exp2(bits * ((line + l) % k) / k); };
    expect_bound(text("rotations over %g bits", bits), graded, [&](int line, int l) { return 1 / graded(line, l); });
    const Size outlier = [&](int line, int l) { return l == line ? std::exp2(bits) : 1; };
    expect_bound(text("outliers of %g bits", bits), outlier, [](int line, int l) { return l == line + 1 ? 0 : 1; });
  }
  const Size one = [](int, int) { return 1; };
  for (const int period : {2, 3, 10}) {
    expect_bound(
        "disjoint", [&](int, int l) { return l % period == 0 ? 0x1p-70 : 1; },
        [&](int, int l) { return l % period == 0 ? 1 : 0x1p-70; });
  }
  expect_bound("triangular", [](int line, int l) { return l <= 2 * line ? 1 : 0; }, one);
  expect_bound("zero rows", [](int line, int) { return line % 3; }, one);
  expect_bound("some subnormals", [](int, int l) { return l % 9 == 0 ? 0x1p-1050 : 1; }, one);
  expect_bound("subnormal rows", [](int, int) { return 0x1p-1040; }, [](int, int) { return 0x1p400; });
  expect_bound(
      "scaled lines", [](int line, int) { return std::exp2(20 * line - 400); },
      [](int line, int) { return std::exp2(400 - 20 * line); });
}

void the_identity_is_exact(Precision p) {
  for (const int k : {3, 16, 17, 40, 130}) {
    for (const double spread : {1e-9, 0.1, 1.0, 1e9}) {
      const Dense b = filled(k, 20, [&](int, int) { return 1.0 + spread * random_value(p); });
      CHECK(same_bits(multiplied(p, identity(k, k), b), b), "k = %d, spread %g", k, spread);
    }
  }
}

// As in differentiation by a complex step.
void small_imaginary_parts_keep_their_digits(Precision p) {
  const Precision real{'d'};
  const Dense a = random_dense(real, 30, 100);
  const Dense b = random_dense(real, 100, 30);
  for (const double step : {1e-2, 1e-5, 1e-30}) {
    const Value factor(1, step);
    const Dense c = multiplied(p, scaled(p, factor, a), scaled(p, factor, b));
    const Dense derivative = filled(30, 30, [&](int i, int j) { return c(i, j).imag() / (2 * step); });
    expect_componentwise_zero(real, 200, {{1, {&a, &b}}, {-1, {&derivative}}});
  }
}

CHILD(emulates) {
  capture_log();
  const Precision p{arguments[0][0]};
  for (const auto check : {sums_are_rounded_once, the_largest_sums_fit, one_row_costs_only_its_tiles,
                           hard_operands_keep_the_bound, the_identity_is_exact})
    check(p);
  if (p.is_complex()) small_imaginary_parts_keep_their_digits(p);
}

// The workspace holds a part of each dimension, and the first part of A has no tile that is certified.
CHILD(emulates_in_pieces) {
  capture_log();
  const Precision p{'d'};
  Dense a = random_dense(p, 530, 270);
  for (const int row : {0, 64, 128, 192}) a(row, row) = 0x1p90;
  const Dense b = random_dense(p, 270, 300);
  const Dense c = multiplied(p, a, b);
  expect_componentwise_zero(p, a.columns(), {{1, {&a, &b}}, {-1, {&c}}});
  sums_are_rounded_once(p);
}

TEST(emulation_fits_a_small_memory) {
  expect_success(run_child("emulates_in_pieces", {}, forced({"HOIST_KERNELS=Auto, INT8", "HOIST_DEVICE_MEMORY=56M"})));
}

TEST(emulated_products_are_certified_or_native) {
  for (const std::string& kernels : on_gpu() ? Words{"int8", "ampere,int8", "portable,int8"} : Words{"int8"}) {
    for (const char* precision : {"d", "z"})
      expect_success(run_child("emulates", {precision}, forced({"HOIST_KERNELS=" + kernels})));
  }
}

}  // namespace
}  // namespace hoist::test
