// Khronos's bindings as Hoist uses them. They are slow to compile, so only this folder's sources include them.
#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <string>

namespace hoist::gpu {

// For example "clBuildProgram failed: the kernels did not compile (-11)".
std::string describe(const cl::Error& error);

// Those of the loader, and NVIDIA's even if no ICD file names its driver, as in most containers.
std::vector<cl::Platform> list_platforms();

// Whether the command has ended. Throws if it ended in an error.
bool has_completed(const cl::Event& event);

// A queue on the same device, whose finished commands tell how long they took.
cl::CommandQueue profiling_queue_beside(const cl::CommandQueue& queue);
double seconds_of(const cl::Event& event);

}  // namespace hoist::gpu
