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

std::vector<Named> hard_hermitian_matrices(Precision p, int n);
std::vector<Named> hard_general_matrices(Precision p, int rows, int columns);

}  // namespace hoist::test
