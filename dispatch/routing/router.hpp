// Decides where the library's calls run, and runs their jobs on the device.
#pragma once

#include "dispatch/call.hpp"

namespace hoist::dispatch {

Executor& router();

// For any call of any routine, as long as the program's first is among them.
void start_early_if_asked(const fallback::Library& cpu);

// These two let an entry point forward a call without asking.
bool may_reach_device(Level level);
// A call with less work than its routine's square case of this order stays on the CPU.
Index least_order();

}  // namespace hoist::dispatch
