#include "gpu/runtime/opencl.hpp"

#include <fmt/core.h>

namespace hoist::gpu {
namespace {

const char* cause_of(cl_int code) {
  switch (code) {
    case CL_DEVICE_NOT_FOUND:
    case CL_DEVICE_NOT_AVAILABLE:
      return "the device is not available";
    case CL_COMPILER_NOT_AVAILABLE:
      return "the driver has no compiler";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
      return "the device is out of memory";
    case CL_OUT_OF_RESOURCES:
      return "the device is out of resources";
    case CL_OUT_OF_HOST_MEMORY:
      return "the driver is out of host memory";
    case CL_BUILD_PROGRAM_FAILURE:
      return "the kernels did not compile";
    case CL_MAP_FAILURE:
      return "memory could not be pinned";
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
      return "an earlier command failed";
    case CL_INVALID_COMMAND_QUEUE:
    case CL_INVALID_CONTEXT:
      return "the connection to the device was lost";
    case CL_INVALID_WORK_GROUP_SIZE:
      return "the device cannot run work-groups of this size";
    case CL_INVALID_BINARY:
      return "the driver rejected the compiled kernels";
    default:
      return "the driver refused the request";
  }
}

}  // namespace

std::string describe(const cl::Error& error) {
  return fmt::format("{} failed: {} (OpenCL error {})", error.what(), cause_of(error.err()), error.err());
}

cl::CommandQueue profiling_queue_beside(const cl::CommandQueue& queue) {
  return {queue.getInfo<CL_QUEUE_CONTEXT>(), queue.getInfo<CL_QUEUE_DEVICE>(), CL_QUEUE_PROFILING_ENABLE};
}

double seconds_of(const cl::Event& event) {
  return 1e-9 * static_cast<double>(event.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                    event.getProfilingInfo<CL_PROFILING_COMMAND_START>());
}

bool has_completed(const cl::Event& event) {
  const cl_int status = event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
  if (status < 0) throw cl::Error(status, "a command on the device");
  return status == CL_COMPLETE;
}

}  // namespace hoist::gpu
