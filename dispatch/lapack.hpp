// LAPACK calls. Each gives `info`, or nothing if the call stays on the CPU with its operands untouched.
//
// One that is too large for the device is split on the host, around Level-3 calls. The same recursion finishes a call
// from the columns that a failed device has written.
#pragma once

#include <optional>

#include "dispatch/call.hpp"
#include "gpu/streaming/condition_job.hpp"

namespace hoist::dispatch {

using Info = std::optional<Index>;
using fallback::Integers;

// dispatch/lu.cpp. With an empty B, only the factorisation. Transposed factors solve the transposed system.
Info offer_lu(Call& call, const HostView& a, Integers pivots, const HostView& b);
Info offer_lu_solve(Call& call, const HostView& factors, Integers pivots, const HostView& b);
Info offer_lu_inverse(Call& call, const HostView& factors, Integers pivots);

// dispatch/cholesky.cpp and dispatch/triangle.cpp. A and L are lower triangles, and T is either kind.
Info offer_cholesky(Call& call, const HostView& a, const HostView& b);
Info offer_cholesky_solve(Call& call, const HostView& l, const HostView& b);
Info offer_triangle_solve(Call& call, const HostView& t, const HostView& b);
Info offer_triangle_inverse(Call& call, const HostView& l);
Info offer_triangle_product(Call& call, const HostView& l);
Info offer_cholesky_inverse(Call& call, const HostView& l);

// dispatch/qr.cpp. A view by rows is the adjoint of an LQ problem's matrix, or of a C that is multiplied on the right.
Info offer_qr(Call& call, const HostView& a, const HostView& tau);
Info offer_q(Call& call, const HostView& a, const HostView& tau);
Info offer_q_product(Call& call, const HostView& vectors, const HostView& tau, bool adjoint, const HostView& c);
Info offer_least_squares(Call& call, const HostView& a, bool adjoint, const HostView& b);

// dispatch/whole.cpp. `order` is LAPACK's jpvt.
Info offer_pivoted_qr(Call& call, const HostView& a, Integers order, const HostView& tau);
Info offer_hessenberg(Call& call, const HostView& a, Range active, const HostView& tau);
Info offer_condition(Call& call, gpu::ConditionProblem problem, const HostView& reciprocal);

}  // namespace hoist::dispatch
