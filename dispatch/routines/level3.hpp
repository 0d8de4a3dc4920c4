// Products and triangular solves: to the device whole, in pieces if they do not fit, and to the CPU for whatever the
// device leaves. LAPACK calls are cut into these too.
#pragma once

#include "dispatch/call.hpp"
#include "gpu/jobs/problems.hpp"

namespace hoist::dispatch {

using gpu::Product;
using gpu::Solve;

// False if the call stays on the CPU, with nothing touched.
bool offer(Call& call, const Product& product);
bool offer(Call& call, const Solve& problem);

// A piece of an admitted call.
void carry_out(Call& call, const Product& product);
void carry_out(Call& call, const Solve& problem);

Cost cost_of(const Product& p);
Cost cost_of(const Solve& p);

}  // namespace hoist::dispatch
