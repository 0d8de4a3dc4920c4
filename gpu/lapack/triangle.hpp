#pragma once

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/solve.hpp"

namespace hoist::gpu {

// X = inverse(L), by substitution. All of X is written, its zeros too.
inline void invert_lower(Stream& stream, const DeviceView& l, const DeviceView& x) {
  fill(stream, 0, 1, x.general());
  solve(stream, l, x.triangle(Part::lower));
}

}  // namespace hoist::gpu
