// The calls in progress that a device might win, on whichever route they run.
#pragma once

#include "dispatch/call.hpp"

namespace hoist::dispatch {

// Counts the call until end_large_call(), unless it is part of another that its thread is making.
void begin_large_call(Call& call);
void end_large_call(Call& call);
int count_large_calls();
// What LAPACK makes of Inf and NaN depends on every rounding before it, so the finite parts of such a call stay on the
// CPU too.
bool is_part_of_non_finite_call(const Call& call);

// Has the CPU library do a counted call with one thread fewer, if it would fill all `cores` and hardly misses one.
// Otherwise the helper would get no core at all, and a start would hold up one thread, for which all others wait.
void spare_a_core(const Call& call, Index cores);
// The library's threads, with one that is being spared.
int usual_threads(const fallback::Library& cpu);

}  // namespace hoist::dispatch
