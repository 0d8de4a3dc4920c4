// Preloaded, this says which of its platform's devices each MPI rank opens. PoCL gives them all the same name.

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "tests/support/interposing.hpp"

[[gnu::visibility("default")]] cl_context clCreateContext(const cl_context_properties* properties, cl_uint num_devices,
                                                          const cl_device_id* devices,
                                                          void (*pfn_notify)(const char*, const void*, size_t, void*),
                                                          void* user_data, cl_int* errcode_ret) {
  cl_platform_id platform = nullptr;
  clGetDeviceInfo(devices[0], CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr);
  std::array<cl_device_id, 8> all{};
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, all.size(), all.data(), nullptr);
  if (const char* rank = std::getenv("OMPI_COMM_WORLD_LOCAL_RANK")) {
    std::fprintf(stderr, "rank %s opens device %td\n", rank, std::ranges::find(all, devices[0]) - all.begin());
  }
  return REAL(clCreateContext)(properties, num_devices, devices, pfn_notify, user_data, errcode_ret);
}
