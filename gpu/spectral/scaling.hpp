// A matrix as the reductions need it: about 1 in size, and in the order in which they keep its small values.
#pragma once

#include <vector>

#include "gpu/lapack/permutation.hpp"
#include "gpu/spectral/reduction.hpp"

namespace hoist::gpu {

// What must be as accurate as in LAPACK, for the small values of a graded matrix. Sorting and bisection see to the
// values. Divide and conquer finds their vectors only to within rounding errors of the largest value.
enum class Accuracy : std::uint8_t {
  values,
  half_of_vectors,  // for LAPACK's own divide and conquer, which does better only by chance
  vectors
};

// The steepest grading, in bits, at which the device reaches that.
int steepest(Precision precision, Accuracy accuracy);

class ScaledMatrix {
 public:
  // A is general or Hermitian, finite and not wide. Waits for the main stream. Declines a matrix that is too steeply
  // graded for `accuracy`.
  ScaledMatrix(Session& session, const DeviceView& a, Accuracy accuracy);

  // A reordered copy, divided by 2^exponent.
  const DeviceView& view() const { return view_; }
  Stages stages() const { return stages_; }
  int exponent() const { return exponent_; }
  const Permutation& rows() const { return rows_; }
  const Permutation& cols() const { return cols_; }
  // Declines if the reduction to this band, which has these values, has mixed small rows into large ones. LAPACK, which
  // does not sort, may not have.
  void require_grading_in(const DeviceView& band, std::vector<double> values) const;
  // A's eigenvalues or singular values, from the copy's.
  std::vector<double> unscaled(std::vector<double> values) const;

 private:
  Session& session_;
  bool hermitian_;
  std::vector<int> expected_exponents_;  // if it has been sorted
  DeviceView view_;
  Stages stages_ = Stages::one;
  int exponent_ = 0;
  Permutation rows_;
  Permutation cols_;
};

// To = 2^exponent From. The two may be the same.
void shift_exponents(Stream& stream, const DeviceView& from, int exponent, const DeviceView& to);

}  // namespace hoist::gpu
