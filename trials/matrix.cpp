#include "trials/matrix.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <string_view>

namespace hoist::trials {
namespace {

// The finaliser of SplitMix64: any entry can be made without the ones before it.
std::uint64_t scramble(std::uint64_t x) {
  x *= 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

template <class Real>
void fill_uniform(std::byte* data, Index count, std::uint64_t seed, double scale) {
  parallel_for(count, 1, [=](Index begin, Index end) {
    auto* parts = reinterpret_cast<Real*>(data);
    for (Index i = begin; i < end; ++i) parts[i] = static_cast<Real>(scale * uniform(seed, i));
  });
}

void unbalance(const Matrix& a) {
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = 0; i < a.rows; ++i) a.set(i, j, a.at(i, j) * (j % 3 == 0 ? 4.0 : 1.0) / (i % 3 == 0 ? 4.0 : 1.0));
  }
}

void clear_below_diagonal(const Matrix& a) {
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = j + 1; i < a.rows; ++i) a.set(i, j, 0);
  }
}

// Two pairs and a single row in turn, in LAPACK's standard form.
void make_blocks(const Matrix& t) {
  for (Index i = 1; i < t.rows; ++i) {
    const bool is_second = !is_complex(t.precision) && i % 5 % 2 == 1;
    t.set(i, i - 1, is_second ? -0.6 - 0.5 * uniform(t.seed, i) : 0);
    if (!is_second) continue;
    t.set(i - 1, i, 0.5);
    t.set(i, i, t.at(i - 1, i - 1));
  }
}

}  // namespace

double uniform(std::uint64_t seed, Index index) {
  return 0x1p-63 * static_cast<double>(static_cast<std::int64_t>(scramble((seed << 44) + index + 1)));
}

void Matrix::set(Index i, Index j, Scalar value) const {
  store_scalar(precision, value, data + (i + j * ld) * size_of(precision));
}

void Matrix::generate() const {
  // Random entries of this size give a spectral norm near 1/2 at every order, against a diagonal of 1 to 2.
  const bool dominant =
      fill == Fill::dominant || fill == Fill::definite || fill == Fill::triangular || fill == Fill::schur;
  const double scale = dominant ? 1 / (3 * std::sqrt(static_cast<double>(std::max(rows, cols)))) : 1;
  if (fill == Fill::zero) return static_cast<void>(std::memset(data, 0, bytes()));
  const auto fill_parts = is_double(precision) ? fill_uniform<double> : fill_uniform<float>;
  fill_parts(data, ld * cols * components(precision), seed, scale);
  if (fill == Fill::random) return;
  if (fill == Fill::unbalanced) return unbalance(*this);
  if (fill == Fill::hessenberg || fill == Fill::triangular || fill == Fill::schur) clear_below_diagonal(*this);
  if (fill == Fill::hessenberg) {
    for (Index i = 1; i < rows; ++i) set(i, i - 1, std::sqrt(static_cast<double>(rows - i) / 3));
    return;
  }
  for (Index i = 0; i < std::min(rows, cols); ++i) {
    const Scalar drawn = at(i, i) / scale;
    set(i, i,
        {dominant ? 1.5 + drawn.real() / 2 : drawn.real(), dominant && fill != Fill::definite ? drawn.imag() : 0});
  }
  if (fill == Fill::schur) make_blocks(*this);
}

std::uint64_t Matrix::hash_outside(Band band) const {
  std::atomic<std::uint64_t> sum = 0;
  parallel_for(cols, ld, [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) {
      const auto add = [&](Index from, Index to) {
        const std::string_view run(reinterpret_cast<char*>(data) + (from + j * ld) * size_of(precision),
                                   (to - from) * size_of(precision));
        sum += scramble(std::hash<std::string_view>{}(run) + j);
      };
      add(0, std::clamp<Index>(j - band.last, 0, rows));
      add(std::clamp<Index>(j - band.first + 1, 0, rows), ld);
    }
  });
  return sum;
}

}  // namespace hoist::trials
