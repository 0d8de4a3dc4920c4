// Facts about a device matrix that the host needs. Each waits for the main stream.
#pragma once

#include "gpu/runtime/session.hpp"

namespace hoist::gpu {

// The entries of a real column.
std::vector<double> read_reals(Session& session, const DeviceView& column);

// The largest real or imaginary part, in magnitude, of the stored entries. Inf if any is Inf or NaN.
double largest_entry(Session& session, const DeviceView& a);

// The largest sum of a column's magnitudes. `spare` has the shape of A and is overwritten; it may be A itself.
double one_norm(Session& session, const DeviceView& a, const DeviceView& spare);

// The 1-based place of the first entry on the diagonal for which `fails` holds, or 0.
Index first_on_diagonal(Session& session, const DeviceView& a, bool (*fails)(Scalar));
Index first_on_diagonal(const HostView& a, bool (*fails)(Scalar));

inline bool is_zero(Scalar x) { return x == 0.0; }
inline bool is_not_positive(Scalar x) { return !(x.real() > 0); }

}  // namespace hoist::gpu
