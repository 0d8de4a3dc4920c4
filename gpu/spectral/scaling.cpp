#include "gpu/spectral/scaling.hpp"

#include <cmath>
#include <numeric>

#include "gpu/blas/elementwise.hpp"
#include "gpu/lapack/inspect.hpp"
#include "gpu/runtime/errors.hpp"
#include "gpu/spectral/grading.hpp"

namespace hoist::gpu {
namespace {

// In bits. Up to the first the order of the rows hardly matters, and up to the second neither does the method.
constexpr int even = 5;
constexpr int gentle = 10;

// The part of an exponent whose power of two the precision can hold.
int step_towards(int exponent, Precision precision) {
  const int limit = is_double(precision) ? 1000 : 120;
  return std::clamp(exponent, -limit, limit);
}

std::vector<std::int32_t> last_to_first(Index count) {
  std::vector<std::int32_t> order(count);
  std::iota(order.rbegin(), order.rend(), 0);
  return order;
}

// The size of the rounding errors that each row of a band brings to a value. In a tridiagonal matrix, an entry beside
// the diagonal counts through what it takes from the pivot.
std::vector<double> scales_of(const std::vector<double>& band, bool tridiagonal) {
  std::vector<double> scales(band.size() / 2);
  const auto taken = [](double beside, double other) {
    return beside > 0 ? beside * (beside / std::max(beside, other)) : 0;
  };
  for (std::size_t i = 0; i < scales.size(); ++i) {
    const double after = band[2 * i + 1];
    scales[i] = std::max(band[2 * i], tridiagonal && after > 0 ? taken(after, band[2 * i + 2]) : after);
    if (tridiagonal && i > 0) scales[i] = std::max(scales[i], taken(band[2 * i - 1], scales[i - 1]));
  }
  return scales;
}

}  // namespace

int steepest(Precision precision, Accuracy accuracy) {
  if (accuracy == Accuracy::vectors) return gentle;
  if (accuracy == Accuracy::half_of_vectors) return is_double(precision) ? 26 : gentle;
  return is_double(precision) ? 300 : 36;  // the reductions form products of three entries, which must not underflow
}

// Householder's reductions keep the small values of a matrix that falls from its first row and column on. LAPACK takes
// the matrix as it comes, which suits a band and may suit other patterns of zeros that sorting would destroy.
ScaledMatrix::ScaledMatrix(Session& session, const DeviceView& a, Accuracy accuracy)
    : session_(session), hermitian_(a.mirrored()) {
  const Grading grading(session, a);
  const bool can_cope = grading.is_band() || grading.is_dense();
  if (grading.steepness() > (can_cope ? steepest(a.precision, accuracy) : gentle))
    throw Declined(Declined::Cause::graded);
  if (grading.steepness() > even && !grading.is_band() && grading.is_dense()) {
    expected_exponents_ = grading.expected_exponents();
    rows_ = {session, grading.sorted_rows()};
    cols_ = a.mirrored() ? rows_ : Permutation(session, grading.sorted_cols());
  } else if (a.part == Part::upper) {  // which LAPACK reduces from its last column back
    rows_ = cols_ = {session, last_to_first(a.rows)};
  }
  if (grading.steepness() <= even && !grading.is_band()) stages_ = Stages::fastest;
  exponent_ = grading.exponent();
  view_ = allocate_aligned(session, a.precision, a.rows, a.cols);
  const DeviceView stored = a.mirrored() ? view_.hermitian(Part::lower) : view_;
  const int step = step_towards(-exponent_, a.precision);
  gather(session.main, std::ldexp(1, step), a, rows_.indices(), cols_.indices(), stored);
  if (step != -exponent_) shift_exponents(session.main, stored, -exponent_ - step, stored);
}

void ScaledMatrix::require_grading_in(const DeviceView& band, std::vector<double> values) const {
  if (expected_exponents_.empty()) return;
  std::vector<double> entries = read_reals(session_, band);
  for (std::vector<double>* numbers : {&entries, &values}) {
    for (double& number : *numbers) number = std::abs(number);
  }
  std::vector<double> scales = scales_of(entries, hermitian_);
  std::ranges::sort(scales);
  std::ranges::sort(values);
  const double slack = 16 * std::sqrt(view_.rows);  // the band's entries are norms of rows
  for (std::size_t k = 0; k < scales.size(); ++k) {
    if (scales[k] > slack * std::max(values[k], std::ldexp(1, expected_exponents_[k])))
      throw Declined(Declined::Cause::graded);
  }
}

std::vector<double> ScaledMatrix::unscaled(std::vector<double> values) const {
  const bool single = !is_double(view_.precision);
  for (double& value : values) {
    value = single ? std::ldexp(static_cast<float>(value), exponent_) : std::ldexp(value, exponent_);
  }
  return values;
}

void shift_exponents(Stream& stream, const DeviceView& from, int exponent, const DeviceView& to) {
  const int step = step_towards(exponent, to.precision);
  add(stream, std::ldexp(1, step), from, 0, to);
  if (step != exponent) shift_exponents(stream, to, exponent - step, to);
}

}  // namespace hoist::gpu
