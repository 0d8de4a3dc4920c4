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

// For the divide-and-conquer drivers. The matrices that are graded down to underflow may be left to the CPU.
inline const char* routes_for(const std::string& name) {
  return name.starts_with("graded") || name == "wild band" || name == "largest diagonal" ? "device|cpu" : "device";
}

std::vector<Named> hard_hermitian_matrices(Precision p, int n);
std::vector<Named> hard_general_matrices(Precision p, int rows, int columns);

}  // namespace hoist::test
