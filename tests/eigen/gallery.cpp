#include "tests/eigen/gallery.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tests/support/accuracy.hpp"

namespace hoist::test {
namespace {

using Values = std::function<double(int)>;

Dense tabulated(int rows, int columns, const std::function<Value(int, int)>& entry) {
  Dense a(rows, columns);
  for (int j = 0; j < columns; ++j) {
    for (int i = 0; i < rows; ++i) a(i, j) = entry(i, j);
  }
  return a;
}

Dense banded(int rows, int columns, const Values& diagonal, const Values& above) {
  return tabulated(rows, columns, [&](int i, int j) { return i == j ? diagonal(i) : i + 1 == j ? above(i) : 0; });
}

// (I - 2 v v' / v' v) A, conjugated and transposed.
Dense adjoint_of_reflected(const Dense& v, const Dense& a) {
  const Dense w = product(op('C', v), a);
  const auto weight = static_cast<double>(2 / std::pow(frobenius_norm(v), 2));
  return tabulated(a.columns(), a.rows(),
                   [&](int j, int i) { return std::conj(a(i, j) - weight * v(i, 0) * w(0, j)); });
}

// The orthogonal matrix of the discrete Hartley transform.
Dense hartley(int n) {
  return tabulated(n, n, [&](int i, int j) {
    const double angle = 2 * std::numbers::pi * (i * j % n) / n;
    return (std::cos(angle) + std::sin(angle)) / std::sqrt(n);
  });
}

// Reflections alone would leave the rows as graded as the values.
Dense with_values(Precision p, int rows, int columns, bool hermitian, const Values& value) {
  Dense a = product(hartley(rows), product(banded(rows, columns, value, [](int) { return 0; }), hartley(columns)));
  for (int round = 0; round < 3; ++round) {
    const Dense v = random_dense(p, rows, 1);
    a = adjoint_of_reflected(hermitian ? v : random_dense(p, columns, 1), adjoint_of_reflected(v, a));
  }
  return scaled(p, 1, a);
}

// What is hard for both kinds of problem. A Hermitian matrix is made from the upper triangle of each.
std::vector<Named> hard_matrices(Precision p, int rows, int columns, bool hermitian) {
  const int size = std::min(rows, columns);
  const double eps = p.epsilon();
  const auto with = [&](const Values& value) { return with_values(p, rows, columns, hermitian, value); };
  const auto band = [&](const Values& diagonal, const Values& above) { return banded(rows, columns, diagonal, above); };
  const auto falling = [&](double to) { return [=](int i) { return std::pow(to, 1.0 * i / size); }; };
  const Dense random = random_dense(p, rows, columns);
  const auto graded = [&](const Values& of_row, const Values& of_column) {
    return tabulated(rows, columns, [&](int i, int j) { return random(i, j) * of_row(i) * of_column(j); });
  };
  const Values one = [](int) { return 1; };
  const Values steep = falling(p.smallest_normal());
  const Values rising = [&](int i) { return steep(std::max(size - i, 0)); };
  const double huge = 2 / p.smallest_normal();
  return {
      {"zero", Dense(rows, columns)},
      {"identity", identity(rows, columns)},
      {"all ones", Dense(rows, columns, 1)},
      {"repeated", with([](int i) { return i % 3 - 1; })},
      {"clustered", with([&](int i) { return 1 + 4 * eps * i; })},
      {"pairs", with([&](int i) { return i - i % 2 + std::sqrt(eps) * (i % 2); })},
      {"geometric", with(falling(eps * eps))},
      {"half rank", with([&](int i) { return i < size / 2 ? i + 1 : 0; })},
      {"zero columns", graded(one, [](int j) { return j % 3; })},
      {"graded down", graded(steep, steep)},
      {"graded up", graded(rising, rising)},
      {"Wilkinson", band([&](int i) { return std::abs(i - size / 2); }, one)},
      {"glued Wilkinson",
       band([](int i) { return std::abs(i % 21 - 10); }, [&](int i) { return i % 21 == 20 ? std::sqrt(eps) : 1; })},
      {"Toeplitz", band([](int) { return 2; }, [](int) { return -1; })},
      {"zero diagonal", band([](int) { return 0; }, one)},
      {"weakly coupled", band(one, [&](int i) { return eps * (i % 40); })},
      {"wild band",
       band([&](int) { return steep(random_int(0, size / 2)); }, [&](int) { return steep(random_int(0, size / 2)); })},
      {"near overflow", scaled(p, huge / std::max(rows, columns), random)},
      {"largest diagonal", band([&](int i) { return i % 2 == 0 ? 1.5 * huge : -huge; }, one)},
      {"subnormal", scaled(p, p.smallest_normal(), random)},
  };
}

}  // namespace

Dense with_singular_values(Precision p, int rows, int columns, const Values& value) {
  return with_values(p, rows, columns, false, value);
}

std::vector<Named> hard_hermitian_matrices(Precision p, int n) {
  std::vector<Named> matrices = hard_matrices(p, n, n, true);
  for (Named& matrix : matrices) matrix.a = mirrored(scaled(p, 1, matrix.a), 'U', 'C');
  return matrices;
}

std::vector<Named> hard_general_matrices(Precision p, int rows, int columns) {
  std::vector<Named> matrices = hard_matrices(p, rows, columns, false);
  matrices.push_back({"Kahan", tabulated(rows, columns, [](int i, int j) {
                        return std::pow(0.95, i) * (i == j ? 1 : i < j ? -0.31 : 0);
                      })});
  for (Named& matrix : matrices) matrix.a = scaled(p, 1, matrix.a);
  return matrices;
}

}  // namespace hoist::test
