// Preloaded, this spoils OpenCL as the environment says. CRASH_ON, HANG_ON, MISCOMPILE_ON and REFUSE_ON are shell
// patterns for the compiler's options, of which the first that matches counts. NO_DOUBLE hides double precision.
#include <fnmatch.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <string>

#include "tests/support/interposing.hpp"

namespace {

bool matches(const char* variable, const std::string& options) {
  const char* pattern = std::getenv(variable);
  return pattern != nullptr && fnmatch(pattern, options.c_str(), FNM_EXTMATCH) == 0;
}

}  // namespace

[[gnu::visibility("default")]] cl_int clBuildProgram(cl_program program, cl_uint num_devices,
                                                     const cl_device_id* device_list, const char* options,
                                                     void (*pfn_notify)(cl_program, void*), void* user_data) {
  std::string text = options != nullptr ? options : "";
  if (matches("CRASH_ON", text)) std::abort();
  if (matches("HANG_ON", text)) pause();
  if (matches("MISCOMPILE_ON", text)) {
    text += " -DIS_DOUBLE=0";
  } else if (matches("REFUSE_ON", text)) {
    return CL_INVALID_COMMAND_QUEUE;
  }
  return REAL(clBuildProgram)(program, num_devices, device_list, text.c_str(), pfn_notify, user_data);
}

[[gnu::visibility("default")]] cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name,
                                                      size_t param_value_size, void* param_value,
                                                      size_t* param_value_size_ret) {
  const cl_int status = REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value, param_value_size_ret);
  if (param_name == CL_DEVICE_DOUBLE_FP_CONFIG && param_value != nullptr && std::getenv("NO_DOUBLE") != nullptr) {
    std::memset(param_value, 0, param_value_size);
  }
  return status;
}
