#include "gpu/spectral/grading.hpp"

#include <functional>
#include <numeric>

#include "gpu/blas/elementwise.hpp"

namespace hoist::gpu {
namespace {

constexpr int bias = 1100;

}  // namespace

Grading::Grading(Session& session, const DeviceView& a) : hermitian_(a.mirrored()) {
  const DeviceView stored = a.as_stored();
  std::vector<std::int32_t> words(2 * stored.rows + stored.cols + a.cols);
  const DeviceView on_device = session.allocate(real_of(a.precision), std::ssize(words), 1);
  fill(session.main, 0, 0, on_device);
  const Index tiles =
      ceil_div(stored.rows, session.main.tuning(a.precision).group_size) * ceil_div(stored.cols, exponent_columns);
  const Index beside = stored.part == Part::lower || (stored.part == Part::all && a.by_rows) ? -1 : 1;
  session.main.launch({"elementwise", "find_exponents"}, a.precision, {tiles},
                      {stored, Index{bias}, beside, on_device.memory});
  session.read(on_device, std::span(words));

  auto next = words.begin();
  const auto take = [&](Index count) { return next += count, Sizes(next - count, next); };
  rows_ = take(stored.rows);
  cols_ = take(stored.cols);
  const Sizes diagonal = take(a.cols);
  entries_off_band_ = std::accumulate(next, words.end(), Index{0});
  if (a.by_rows) std::swap(rows_, cols_);
  top_ = std::ranges::max(cols_);
  is_dense_ = 4 * (entries_off_band_ + 2 * a.cols) >= 3 * a.rows * a.cols / (a.mirrored() ? 2 : 1);

  if (hermitian_) {
    // In D M D, row i reaches d(i) max(d). It gives an eigenvalue of about d(i)², or of its diagonal entry if that is
    // larger.
    for (Index i = 0; i < a.rows; ++i) {
      const int largest = std::max(rows_[i], cols_[i]);
      rows_[i] = cols_[i] = largest > 0 ? std::max({diagonal[i], 2 * largest - top_, 1}) : 0;
    }
    steepness_ = fall(rows_);
  } else {
    // Of a tall matrix's rows, only as many of the largest count as it has columns.
    Sizes largest_rows(a.cols);
    std::ranges::partial_sort_copy(rows_, largest_rows, std::greater());
    steepness_ = fall(largest_rows) + fall(cols_);
  }
}

int Grading::exponent() const { return top_ == 0 ? 0 : top_ - bias; }

// Rows and columns of zeros determine nothing.
int Grading::fall(const Sizes& sizes) const {
  int least = top_;
  for (const int size : sizes) least = size > 0 ? std::min(least, size) : least;
  return top_ - least;
}

std::vector<int> Grading::expected_exponents() const {
  Sizes rows = rows_;
  Sizes cols = cols_;
  std::ranges::sort(rows, std::greater());
  std::ranges::sort(cols, std::greater());
  std::vector<int> exponents;
  for (std::size_t k = cols.size(); k-- > 0;) {
    const bool is_zero = rows[k] == 0 || cols[k] == 0;  // such a value is only ever found to within rounding errors
    exponents.push_back(is_zero ? 0 : cols[k] - top_ + (hermitian_ ? 0 : rows[k] - top_));
  }
  return exponents;
}

std::vector<std::int32_t> Grading::sorted(const Sizes& sizes) {
  std::vector<std::int32_t> order(sizes.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::int32_t i) { return sizes[i]; });
  return order;
}

}  // namespace hoist::gpu
