// Jacobi's methods in extended precision. They find the small values of a graded matrix to full relative accuracy,
// whichever way it is graded.
#pragma once

#include <vector>

#include "tests/support/dense.hpp"

namespace hoist::test {

struct ExactSpectrum {
  std::vector<long double> values;  // eigenvalues ascend, and singular values descend
  Dense vectors;                    // the eigenvectors, or the right singular vectors
};

ExactSpectrum exact_eigenpairs(const Dense& hermitian);
// For a matrix that is not wide.
ExactSpectrum exact_svd(const Dense& a);

}  // namespace hoist::test
