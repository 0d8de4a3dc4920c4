// Entry by entry operations. Each writes only the stored part of its output.
#pragma once

#include "gpu/runtime/stream.hpp"

namespace hoist::gpu {

// C = alpha (A_0 + A_1 + ...) + beta C, where A_0 is `first` and each next term lies `stride` entries further on.
void combine(Stream& stream, Scalar alpha, const DeviceView& first, Index terms, Index stride, Scalar beta,
             const DeviceView& c);

// C = alpha A + beta C. A may have any structure.
inline void add(Stream& stream, Scalar alpha, const DeviceView& a, Scalar beta, const DeviceView& c) {
  combine(stream, alpha, a, 1, 0, beta, c);
}

inline void copy(Stream& stream, const DeviceView& from, const DeviceView& to) { add(stream, 1, from, 0, to); }

inline void scale(Stream& stream, Scalar factor, const DeviceView& c) {
  if (factor != 1.0) combine(stream, 0, c, 0, 0, factor, c);
}

// C(i, j) = alpha A(rows[i], cols[j]). The indices have 32 bits, and a null buffer leaves them in order.
void gather(Stream& stream, Scalar alpha, const DeviceView& a, cl::Buffer* rows, cl::Buffer* cols, const DeviceView& c);

void fill(Stream& stream, Scalar off_diagonal, Scalar diagonal, const DeviceView& c);

}  // namespace hoist::gpu
