// The judge of results: sums in extended precision, against bounds that scale with the problem.
#pragma once

#include <initializer_list>

#include "tests/support/dense.hpp"

namespace hoist::test {

// A product of matrices and a scalar.
struct Term {
  Value factor;
  std::initializer_list<const Dense*> matrices;
};

// Checks that the terms add up to zero, entry by entry, within the rounding error of inner products of this length:
// the bound is a small multiple of length * epsilon * (the same sum over absolute values). This one form covers a
// product's forward error and the backward error of a solve or a factorisation. Large cases are probed with random
// vectors, in time proportional to the matrices' sizes.
void expect_componentwise_zero(Precision p, int length, std::initializer_list<Term> terms);

// LAPACK's style of test: the Frobenius norm of the sum, over scale * epsilon, stays under a small constant.
void expect_normwise_zero(Precision p, long double scale, std::initializer_list<Term> terms);

long double frobenius_norm(const Dense& a);

// Each entry is rounded once.
Dense product(const Dense& a, const Dense& b);

}  // namespace hoist::test
