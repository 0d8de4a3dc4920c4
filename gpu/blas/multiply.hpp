// C = alpha A B + beta C for views of any structure, on the one GEMM of kernels/gemm_tiles.cl.
#pragma once

#include "gpu/blas/packing.hpp"

namespace hoist::gpu {

// C is rounded after each piece of k. With shallower pieces, single precision would be less accurate than OpenBLAS.
constexpr Index accurate_depth(Precision precision) { return is_double(precision) ? 1 : 1024 / components(precision); }

// Only the stored part of C is computed. C must not overlap A or B.
void multiply(Stream& stream, Scalar alpha, const DeviceView& a, const DeviceView& b, Scalar beta, const DeviceView& c);

// The same for an A that is already packed, and whose source is still there. B has no triangle of zeros. An A with
// no memory is packed here, and takes exactly its form.
void multiply(Stream& stream, Scalar alpha, const Packed& a, const DeviceView& b, Scalar beta, const DeviceView& c);

// The same for a step of a factorisation, on which others wait. A small one takes a kernel that needs no packing.
void multiply_promptly(Stream& stream, Scalar alpha, const DeviceView& a, const DeviceView& b, Scalar beta,
                       const DeviceView& c);

}  // namespace hoist::gpu
