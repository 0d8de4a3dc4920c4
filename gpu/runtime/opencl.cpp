#include "gpu/runtime/opencl.hpp"

#include "gpu/runtime/device_info.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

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

// The loader passes calls on through a table in each object, so it serves a platform that it has not listed itself.
cl_platform_id platform_of_driver(const char* file) {
  void* driver = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
  void* lookup = driver != nullptr ? dlsym(driver, "clGetExtensionFunctionAddress") : nullptr;
  void* list = lookup != nullptr ? reinterpret_cast<void* (*)(const char*)>(lookup)("clIcdGetPlatformIDsKHR") : nullptr;
  cl_platform_id platform = nullptr;
  if (list != nullptr) reinterpret_cast<decltype(&clGetPlatformIDs)>(list)(1, &platform, nullptr);
  return platform;
}

}  // namespace

std::vector<cl::Platform> list_platforms() {
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error& error) {
    if (error.err() != CL_PLATFORM_NOT_FOUND_KHR) throw;
  }
  if (std::getenv("OCL_ICD_VENDORS") != nullptr) return platforms;  // the user has chosen the drivers
  const cl::Platform nvidia(platform_of_driver(nvidia_driver));
  if (nvidia() != nullptr && !std::ranges::contains(platforms, nvidia)) platforms.push_back(nvidia);
  return platforms;
}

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
