// C = alpha A B + beta C for views of any structure, on the one GEMM of kernels/gemm.cl.
#pragma once

#include "gpu/runtime/stream.hpp"

namespace hoist::gpu {

// Only the stored part of C is computed. C must not overlap A or B.
void multiply(Stream& stream, Scalar alpha, const DeviceView& a, const DeviceView& b, Scalar beta, const DeviceView& c);

// An operand, seen as (rows, k), and the place of its packed form.
struct Packed {
  DeviceView source;
  cl::Buffer* memory = nullptr;
  Index first_slab = 0;
  Index slabs_per_tile = 0;

  // The range begins at a multiple of pack_depth.
  Packed depth_range(Range range) const;
};

// A left operand that serves many products is packed once, into memory of `packed_bytes`.
Index packed_bytes(const Stream& stream, const DeviceView& a);
Packed packed_in(cl::Buffer* memory, const DeviceView& a);
void pack(Stream& stream, const Packed& a);
// B has no triangle of zeros.
void multiply(Stream& stream, Scalar alpha, const Packed& a, const DeviceView& b, Scalar beta, const DeviceView& c);

}  // namespace hoist::gpu
