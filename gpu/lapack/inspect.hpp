// Facts about a device matrix that the host needs. Each waits for the main stream.
#pragma once

#include "gpu/runtime/session.hpp"

namespace hoist::gpu {

// The entries of a real matrix without padding.
std::vector<double> read_reals(Session& session, const DeviceView& dense);

// The largest real or imaginary part, in magnitude, of the stored entries. Inf if any is Inf or NaN.
double largest_entry(Session& session, const DeviceView& a);

struct Norms {
  double largest = 0;
  double one = 0;
  double frobenius = 0;
};

// For a finite matrix of any structure.
Norms norms_of(Session& session, const DeviceView& a);

// The 1-based place of the first entry on the diagonal for which `fails` holds, or 0.
Index first_on_diagonal(Session& session, const DeviceView& a, bool (*fails)(Scalar));
Index first_on_diagonal(const HostView& a, bool (*fails)(Scalar));

inline bool is_zero(Scalar x) { return x == 0.0; }
inline bool is_not_positive(Scalar x) { return !(x.real() > 0); }

}  // namespace hoist::gpu
