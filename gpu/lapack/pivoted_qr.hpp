// QR with column pivoting, in LAPACK's format.
#pragma once

#include "gpu/runtime/session.hpp"

namespace hoist::gpu {

// A P = Q R, each column the longest that is left. Returns where the 32-bit numbers are of the columns that were
// swapped in, one for each step, counted from 1.
DeviceView factor_pivoted_qr(Session& session, const DeviceView& whole, const DeviceView& tau);

}  // namespace hoist::gpu
