// The second stage of a reduction: from a band to a tridiagonal or bidiagonal matrix (kernels/band_chase.cl).
#pragma once

#include "gpu/runtime/session.hpp"

namespace hoist::gpu {

// The reflectors of one side of a chase. Column j has those of sweep j - 1, from row j on.
struct ChasedReflectors {
  DeviceView vectors;

  // C = Q C or Q' C
  void apply(Stream& stream, bool adjoint, const DeviceView& c) const;
};

struct Chase {
  ChasedReflectors left;
  ChasedReflectors right;  // the same, for a Hermitian band
};

// A is square, and stores a lower triangle if it is Hermitian. Its band is as wide as band_width() says, and lies above
// the diagonal otherwise. `band` gets the diagonal and the entries beside it in turn.
Chase chase_band(Session& session, const DeviceView& a, const DeviceView& band);

}  // namespace hoist::gpu
