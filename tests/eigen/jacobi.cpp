#include "tests/eigen/jacobi.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace hoist::test {
namespace {

using Wide = std::complex<long double>;
using Columns = std::vector<std::vector<Wide>>;

Columns columns_of(const Dense& a) {
  Columns columns(a.columns());
  for (int j = 0; j < a.columns(); ++j) {
    for (int i = 0; i < a.rows(); ++i) columns[j].emplace_back(a(i, j));
  }
  return columns;
}

// The rotation that makes the Hermitian matrix (first, between; conj(between), second) diagonal.
struct Rotation {
  Rotation(long double first, long double second, Wide between) {
    const long double size = std::abs(between);
    is_needed = size > 0x1p-62L * std::sqrt(std::abs(first * second));
    if (!is_needed) return;
    const long double ratio = (second - first) / (2 * size);
    const long double tangent = std::copysign(1.0L, ratio) / (std::abs(ratio) + std::hypot(1.0L, ratio));
    cosine = 1 / std::hypot(1.0L, tangent);
    sine = cosine * tangent * between / size;
    shift = tangent * size;
  }

  void apply(std::vector<Wide>& x, std::vector<Wide>& y) const {
    for (std::size_t i = 0; i < x.size(); ++i) {
      std::tie(x[i], y[i]) = std::pair{cosine * x[i] - std::conj(sine) * y[i], sine * x[i] + cosine * y[i]};
    }
  }

  bool is_needed;
  long double cosine = 1;
  Wide sine;
  long double shift = 0;  // from the first entry of the diagonal to the second
};

// `rotate` treats one pair of columns, and says whether they needed it.
template <class Rotate>
void sweep_until_done(int n, Rotate rotate) {
  for (int sweep = 0, rotations = 1; rotations > 0 && sweep < 60; ++sweep) {
    rotations = 0;
    for (int q = 1; q < n; ++q) {
      for (int p = 0; p < q; ++p) rotations += rotate(p, q) ? 1 : 0;
    }
  }
}

ExactSpectrum in_order(const std::vector<long double>& values, const Columns& vectors, int sign) {
  const int n = static_cast<int>(values.size());
  std::vector<int> order(n);
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](int j) { return sign * values[j]; });
  ExactSpectrum spectrum{{}, Dense(n, n)};
  for (int j = 0; j < n; ++j) {
    spectrum.values.push_back(values[order[j]]);
    for (int i = 0; i < n; ++i) spectrum.vectors(i, j) = Value(vectors[order[j]][i]);
  }
  return spectrum;
}

Wide inner_product(const std::vector<Wide>& x, const std::vector<Wide>& y) {
  Wide sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) sum += std::conj(x[i]) * y[i];
  return sum;
}

}  // namespace

ExactSpectrum exact_eigenpairs(const Dense& hermitian) {
  const int n = hermitian.rows();
  Columns a = columns_of(hermitian);
  Columns vectors = columns_of(identity(n, n));
  std::vector<long double> values(n);
  for (int i = 0; i < n; ++i) values[i] = a[i][i].real();
  sweep_until_done(n, [&](int p, int q) {
    const Rotation rotation(values[p], values[q], a[q][p]);
    if (!rotation.is_needed) return false;
    rotation.apply(a[p], a[q]);
    rotation.apply(vectors[p], vectors[q]);
    values[p] -= rotation.shift;
    values[q] += rotation.shift;
    a[q][p] = a[p][q] = 0;
    for (int i = 0; i < n; ++i) std::tie(a[i][p], a[i][q]) = std::pair{std::conj(a[p][i]), std::conj(a[q][i])};
    return true;
  });
  return in_order(values, vectors, 1);
}

ExactSpectrum exact_svd(const Dense& a) {
  const int n = a.columns();
  Columns columns = columns_of(a);
  Columns vectors = columns_of(identity(n, n));
  const auto square = [&](int j) { return inner_product(columns[j], columns[j]).real(); };
  sweep_until_done(n, [&](int p, int q) {
    const Rotation rotation(square(p), square(q), inner_product(columns[p], columns[q]));
    if (!rotation.is_needed) return false;
    rotation.apply(columns[p], columns[q]);
    rotation.apply(vectors[p], vectors[q]);
    return true;
  });
  std::vector<long double> values(n);
  for (int j = 0; j < n; ++j) values[j] = std::sqrt(square(j));
  return in_order(values, vectors, -1);
}

}  // namespace hoist::test
