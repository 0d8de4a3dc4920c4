#pragma once

#include "gpu/runtime/stream.hpp"

namespace hoist::gpu {

// Solves A X = B in place, by substitution, for a triangular A. For X A = B, transpose both.
// If A is lower, B may be a lower triangle too, with its zeros in memory; they then cost nothing.
void solve(Stream& stream, const DeviceView& a, const DeviceView& b);

}  // namespace hoist::gpu
