// Reductions that go one column at a time, in LAPACK's formats.
#pragma once

#include "gpu/runtime/session.hpp"

namespace hoist::gpu {

// A P = Q R, each column the longest that is left. Returns where the 32-bit numbers are of the columns that were
// swapped in, one for each step, counted from 0.
DeviceView factor_pivoted_qr(Session& session, const DeviceView& a, const DeviceView& tau);

// A = Q H Q' with H upper Hessenberg. Outside the rows and columns of `active`, A is triangular already.
void reduce_to_hessenberg(Session& session, const DeviceView& a, Range active, const DeviceView& tau);

}  // namespace hoist::gpu
