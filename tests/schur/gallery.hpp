// General matrices on which the QR algorithm converges in different ways.
#pragma once

#include "tests/support/dense.hpp"
#include "tests/support/test.hpp"

namespace hoist::test {

Words general_kinds();
Dense general_matrix(Precision p, const std::string& kind, int n);

// In LAPACK's standard form, with eigenvalues whose real parts lie around `centre`.
Dense random_schur_form(Precision p, int n, double centre = 0);

// inverse(D) A D for powers of two that are up to so many bits apart.
Dense unbalanced(Dense a, int bits);

}  // namespace hoist::test
