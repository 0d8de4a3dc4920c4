#pragma once

#include "gpu/runtime/stream.hpp"

namespace hoist::gpu {

// y = alpha A x + beta y for a general, symmetric or Hermitian A. The vectors are single columns.
void multiply_vector(Stream& stream, Scalar alpha, const DeviceView& a, const DeviceView& x, Scalar beta,
                     const DeviceView& y);

}  // namespace hoist::gpu
