// A = L L' on a lower triangle. An upper one is its transpose.
#pragma once

#include "gpu/lapack/factorization.hpp"

namespace hoist::gpu {

// The first pivot that is not positive stays on the diagonal, and what follows it means nothing.
class Cholesky : public Factorization {
 public:
  explicit Cholesky(const DeviceView& a) : Factorization(a.triangle(Part::lower)) {}

  void factor_block(Stream& stream, Range block) override;
  void apply(Stream& stream, Range factored, Range columns) override;
  Index units_needed(const Stream& stream, Range block) const override;
};

// B = inverse(L L') B.
void solve_with_cholesky(Stream& stream, const DeviceView& l, const DeviceView& b);

}  // namespace hoist::gpu
