// Matrices as mathematical objects: what a test generates and reasons about. Hoist only sees a Matrix (matrix.hpp).
#pragma once

#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/precision.hpp"

namespace hoist::test {

enum class Part { all, lower, upper, strictly_lower, strictly_upper };

// The part that BLAS's UPLO and DIAG flags name.
Part triangle_part(char uplo, char diag = 'N');
Part transposed(Part part);

// The first row of a column that lies in the part, and one past its last.
std::pair<int, int> rows_in(Part part, int column, int rows);

class Dense {
 public:
  Dense(int rows, int columns, Value value = 0)
      : rows_(rows), columns_(columns), values_(static_cast<std::size_t>(rows) * columns, value) {}

  int rows() const { return rows_; }
  int columns() const { return columns_; }
  Value& operator()(int i, int j) { return values_[i + static_cast<std::size_t>(j) * rows_]; }
  Value operator()(int i, int j) const { return values_[i + static_cast<std::size_t>(j) * rows_]; }
  auto begin() { return values_.begin(); }
  auto end() { return values_.end(); }
  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }

 private:
  int rows_;
  int columns_;
  std::vector<Value> values_;
};

// Each case starts from a seed made from its name, so it draws the same numbers alone as in the suite.
void seed_random(const std::string& name);
int random_int(int lowest, int highest);
Value random_value(Precision p);  // each part uniform in (-1, 1)
Dense random_dense(Precision p, int rows, int columns);
Dense random_hermitian(Precision p, int n);
Dense random_positive_definite(Precision p, int n);
// Both triangles are well conditioned, with this diagonal or a unit one.
Dense random_triangles(Precision p, int n);

template <typename T>
T pick(std::initializer_list<T> choices) {
  return choices.begin()[random_int(0, static_cast<int>(choices.size()) - 1)];
}

// Well conditioned, but only pivoting finds that out.
Dense random_invertible(Precision p, int n);

Dense identity(int rows, int columns);
Dense op(char trans, const Dense& a);  // 'N', 'T' or 'C'
Dense block(const Dense& a, int row, int column, int rows, int columns);
// With NaN below it, up to this many rows.
Dense extended(const Dense& a, int rows);
Dense scaled(Precision p, Value factor, Dense a);
Dense triangular(Dense a, char uplo, char diag = 'N');
// The symmetric ('T') or Hermitian ('C') matrix that a triangle stands for.
Dense mirrored(Dense a, char uplo, char trans);
Dense with_nan_imaginary_diagonal(Dense a);
bool is_finite(Value value);
bool same_bits(const Dense& a, const Dense& b);

}  // namespace hoist::test
