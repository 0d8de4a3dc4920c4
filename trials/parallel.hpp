#pragma once

#include <functional>

#include "base/precision.hpp"

namespace hoist::trials {

// Calls body(begin, end) on pieces that cover [0, count), on all cores if count * cost (in matrix entries) is worth it.
// The threads end before this returns, so nothing competes with a timed call.
void parallel_for(Index count, Index cost, const std::function<void(Index, Index)>& body);

}  // namespace hoist::trials
