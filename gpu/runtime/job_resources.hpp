// What one job owns while it runs. gpu/runtime/device.cpp holds what all jobs share.
#pragma once

#include "gpu/runtime/control.hpp"
#include "gpu/runtime/memory_pool.hpp"
#include "gpu/runtime/programs.hpp"

namespace hoist::gpu {

struct JobResources {
  const DeviceInfo& device;
  LoadedKernels& kernels;
  Control& control;  // lent for the job, since making a buffer costs as much as a mid-sized call
  JobMemory memory;
  bool trusts_grid_barriers;   // false for a while after one has timed out
  bool scans_uploads = false;  // for Inf and NaN
};

}  // namespace hoist::gpu
