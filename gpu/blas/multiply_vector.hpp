#pragma once

#include "gpu/runtime/stream.hpp"

namespace hoist::gpu {

// y = alpha A x + beta y for a general or Hermitian A. The vectors are single columns.
void multiply_vector(Stream& stream, Scalar alpha, const DeviceView& a, const DeviceView& x, Scalar beta,
                     const DeviceView& y);

// How kernels/vector_tiles.cl cuts a general matrix or a lower triangle. Each work-group takes a run of the tiles.
struct Tiling {
  static constexpr Index strip_width = 64;

  Tiling(const Stream& stream, const DeviceView& a);

  Index groups(Index run_length) const { return ceil_div(tiles, run_length); }
  // The most groups that share a strip.
  Index slots(Index run_length) const { return std::min(ceil_div(longest_strip, run_length) + 1, groups(run_length)); }

  Index strips;
  Index longest_strip;
  Index tiles = 0;
};

}  // namespace hoist::gpu
