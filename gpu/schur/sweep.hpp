#pragma once

#include "gpu/schur/window.hpp"

namespace hoist::gpu {

// Chases a bulge for each column of `shifts` through a block of T that has split from the rest (kernels/bulges.cl).
// With `whole`, the rest of T and Z are updated too.
void sweep(Stream& stream, const SchurPair& pair, Range block, const DeviceView& shifts, bool whole);

}  // namespace hoist::gpu
