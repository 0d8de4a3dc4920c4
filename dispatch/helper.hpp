// Starting hoist-helper, which compiles, tests and measures where a crash or a hang does no harm.
#pragma once

#include "dispatch/records.hpp"

namespace hoist::dispatch {

// Waits until the helper has put what the request needs into the store, or says why it could not. The helper is no
// child of the application, holds none of its files, and carries on if the application ends.
Failure run_helper(const Request& request, std::vector<std::string> variables);

// Where the helper writes its answer, a Failure.
inline constexpr int helper_answer_descriptor = 3;

}  // namespace hoist::dispatch
