// A = Q H Q' with H upper Hessenberg, in LAPACK's format.
#pragma once

#include "gpu/runtime/session.hpp"

namespace hoist::gpu {

// The entries that a Hessenberg matrix stores.
template <class Memory>
View<Memory> hessenberg(const View<Memory>& a) {
  View<Memory> part = a.triangle(Part::upper);
  part.shift = -1;
  return part;
}

// A is column-major, its largest entry is about 1, and outside `active` it is triangular already. `tau` has a row for
// each column but the last. Waits for the main stream, and declines a column whose squares underflow.
void reduce_to_hessenberg(Session& session, const DeviceView& a, Range active, const DeviceView& tau);

// The Q of those reflectors, into other memory.
void form_hessenberg_q(Session& session, const DeviceView& a, Range active, const DeviceView& tau, const DeviceView& q);

}  // namespace hoist::gpu
