// Decides where the library's calls run, and runs their jobs on the device.
#pragma once

#include "dispatch/call.hpp"

namespace hoist::dispatch {

Executor& router();

// These two let an entry point forward a call without asking.
bool may_reach_device(Level level);
// A call with less work than its routine's square case of this order stays on the CPU.
Index least_order();

}  // namespace hoist::dispatch
