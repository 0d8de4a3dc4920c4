// The cores that the job was given. With OMP_PROC_BIND, OpenMP binds the main thread to one of them, often before
// main() begins, and every thread or process that it starts inherits that.
#pragma once

#include <sched.h>

#include <optional>

namespace hoist {

// Those on which the process began, if OpenMP has been told to spread its threads over them. Nothing if it has not, or
// has a list of places of its own.
const std::optional<cpu_set_t>& openmp_cores();

// Lets the calling thread run on all of those.
void leave_openmp_place();

}  // namespace hoist
