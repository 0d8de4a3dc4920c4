// The sizes of the rows and columns of a general or Hermitian matrix that is finite and not wide.
#pragma once

#include <vector>

#include "gpu/runtime/session.hpp"

namespace hoist::gpu {

class Grading {
 public:
  // Waits for the main stream.
  Grading(Session& session, const DeviceView& a);

  // That of the largest entry, or 0 for a zero matrix.
  int exponent() const;
  // About how far below the largest entry the smallest value lies that the entries determine, in bits.
  int steepness() const { return steepness_; }
  // Whether it is tridiagonal already or, if it is not Hermitian, upper bidiagonal.
  bool is_band() const { return entries_off_band_ == 0; }
  bool is_dense() const { return is_dense_; }

  // The rows and the columns from the largest to the smallest.
  std::vector<std::int32_t> sorted_rows() const { return sorted(rows_); }
  std::vector<std::int32_t> sorted_cols() const { return sorted(cols_); }
  // The exponents of the values that its sizes suggest, relative to the largest entry, from the smallest up.
  std::vector<int> expected_exponents() const;

 private:
  // Binary exponents with a bias, so that 0 stands for zeros.
  using Sizes = std::vector<std::int32_t>;

  static std::vector<std::int32_t> sorted(const Sizes& sizes);
  int fall(const Sizes& sizes) const;

  Sizes rows_;
  Sizes cols_;
  bool hermitian_;
  int top_ = 0;
  int steepness_ = 0;
  Index entries_off_band_ = 0;
  bool is_dense_ = false;
};

}  // namespace hoist::gpu
