// The cores that the job was given. With OMP_PROC_BIND, OpenMP binds the main thread to one of them, often before
// main() begins, and every thread or process that it starts inherits that.
#pragma once

#include <sched.h>

#include <optional>

#include "base/precision.hpp"

namespace hoist {

// Those on which the process began, if OpenMP has been told to spread its threads over them. Nothing if it has not, or
// has a list of places of its own.
const std::optional<cpu_set_t>& openmp_cores();

// Lets the calling thread run on all of those.
void leave_openmp_place();

// OMP_NUM_THREADS, for the outermost level.
std::optional<Index> openmp_threads();

// Those on which the calling thread may run now.
cpu_set_t allowed_cores();

// While it lives, the calling thread stays on the core that it is on. On a busy machine the kernel would wake it on any
// core at hand, and leave it to share that for milliseconds.
class StayOnCore {
 public:
  StayOnCore();
  StayOnCore(const StayOnCore&) = delete;
  StayOnCore& operator=(const StayOnCore&) = delete;
  ~StayOnCore();

 private:
  cpu_set_t allowed_{};
  bool is_bound_ = false;
};

}  // namespace hoist
