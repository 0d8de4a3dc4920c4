// Matrices that are hard for an eigensolver or an SVD.
#pragma once

#include <functional>

#include "tests/support/dense.hpp"

namespace hoist::test {

struct Named {
  const char* name;
  Dense a;
};

// A dense matrix whose i-th singular value is value(i).
Dense with_singular_values(Precision p, int rows, int columns, const std::function<double(int)>& value);

// For the divide-and-conquer drivers, which leave steeply graded matrices to the CPU. Two get steeper as they grow.
inline const char* routes_for(const std::string& name, int size) {
  const bool has_grown_steep = size > 128 && (name == "Kahan" || name == "Wilkinson");
  const bool is_steep = name.starts_with("graded") || name == "wild band" || name == "largest diagonal";
  return is_steep || has_grown_steep ? "device|cpu" : "device";
}

std::vector<Named> hard_hermitian_matrices(Precision p, int n);
std::vector<Named> hard_general_matrices(Precision p, int rows, int columns);

}  // namespace hoist::test
