#include "gpu/runtime/device_info.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "gpu/runtime/opencl.hpp"

namespace hoist::gpu {
namespace {

bool is_exact(cl_device_fp_config arithmetic) {
  constexpr cl_device_fp_config needed = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
  return (arithmetic & needed) == needed;
}

DeviceInfo inspect(const cl::Platform& platform, const cl::Device& device) {
  const std::string extensions = device.getInfo<CL_DEVICE_EXTENSIONS>();
  const auto has = [&](const char* extension) { return extensions.contains(extension); };
  constexpr cl_uint intel = 0x8086;  // which counts each vector engine as a compute unit
  const bool is_nvidia = has("cl_nv_device_attribute_query");
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  const cl_device_fp_config single = device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>();
  return {
      .handle = std::make_shared<cl::Device>(device),
      .name = device.getInfo<CL_DEVICE_NAME>(),
      .platform = platform.getInfo<CL_PLATFORM_NAME>(),
      .driver = device.getInfo<CL_DRIVER_VERSION>(),
      .is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0 && (type & CL_DEVICE_TYPE_CPU) == 0,
      .is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0,
      .shares_host_memory = device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() != CL_FALSE,
      .exact_float = is_exact(single),
      .exact_double = has("cl_khr_fp64") && is_exact(device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>()),
      .flushes_float = !is_exact(single) && is_exact(single | CL_FP_DENORM),
      .rounds_float_division = (single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
      .nvidia_generation = is_nvidia ? static_cast<int>(device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>()) : 0,
      .nvidia_revision = is_nvidia ? static_cast<int>(device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV>()) : 0,
      .compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
      .unit_lanes = (type & CL_DEVICE_TYPE_CPU) == 0 && device.getInfo<CL_DEVICE_VENDOR_ID>() == intel ? 8 : 64,
      .clock_mhz = device.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>(),
      .memory = static_cast<Index>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>()),
      .largest_allocation = static_cast<Index>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()),
      .local_memory = static_cast<Index>(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()),
      .largest_group = static_cast<Index>(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>()),
  };
}

bool fits(const DeviceInfo& device, Index position, const std::string& wanted) {
  if (wanted == "auto") return device.is_gpu;
  if (wanted == "cpu") return device.is_cpu;
  // A number too long to be an index, such as 4090, is part of a name.
  if (wanted.size() <= 2 && wanted.find_first_not_of("0123456789") == std::string::npos) {
    return std::stoi(wanted) == position;
  }
  return lower_case(device.name).contains(wanted);
}

// A card beats graphics built into the processor, and most programs work in double precision.
std::tuple<bool, bool, Index> merit(const DeviceInfo& device) {
  return {!device.shares_host_memory, device.exact_double, device.compute_units * device.unit_lanes * device.clock_mhz};
}

}  // namespace

std::vector<DeviceInfo> list_devices(const std::string& only_platform) {
  std::vector<DeviceInfo> found;
  std::exception_ptr broken;
  for (const cl::Platform& platform : list_platforms()) {
    try {
      if (!only_platform.empty() && platform.getInfo<CL_PLATFORM_NAME>() != only_platform) continue;
      std::vector<cl::Device> devices;
      platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
      for (const cl::Device& device : devices) {
        DeviceInfo info = inspect(platform, device);
        info.ordinal = std::ranges::count(found, info.platform, &DeviceInfo::platform);
        found.push_back(info);
      }
    } catch (const cl::Error& error) {  // one broken driver must not hide the others
      if (error.err() != CL_DEVICE_NOT_FOUND) broken = std::current_exception();
    }
  }
  if (found.empty() && broken) std::rethrow_exception(broken);
  return found;
}

std::vector<DeviceInfo> best_devices(const std::vector<DeviceInfo>& devices, const std::string& wanted) {
  std::vector<DeviceInfo> best;
  Index position = 0;
  for (const DeviceInfo& device : devices) {
    if (!fits(device, position++, wanted)) continue;
    if (!best.empty() && merit(device) > merit(best.front())) best.clear();
    if (best.empty() || merit(device) == merit(best.front())) best.push_back(device);
  }
  return best;
}

std::vector<DeviceInfo> choose_devices(const std::vector<DeviceInfo>& devices, const std::string& wanted, Index rank) {
  std::vector<DeviceInfo> chosen;
  if (wanted == "all" && !devices.empty()) {
    // One platform's, since a card with two drivers is listed twice.
    const DeviceInfo& best = *std::ranges::max_element(
        devices, {}, [](const DeviceInfo& each) { return std::pair{each.is_gpu, merit(each)}; });
    std::ranges::copy_if(devices, std::back_inserter(chosen),
                         [&](const DeviceInfo& each) { return each.platform == best.platform; });
    std::ranges::stable_sort(chosen, std::greater(), merit);
    chosen.resize(std::min(std::ssize(chosen), most_devices));
    return chosen;
  }
  for (const std::string& item : split(wanted, ",")) {
    const std::vector<DeviceInfo> best = best_devices(devices, item);
    if (best.empty() || item.empty() || std::ssize(chosen) == most_devices) return {};
    // A name that is repeated stands for the next of its equals.
    const auto is_taken = [&](const DeviceInfo& each) {
      return std::ranges::contains(chosen, true, [&](const DeviceInfo& taken) { return taken.is(each); });
    };
    chosen.push_back(best[(rank + std::ranges::count_if(best, is_taken)) % std::ssize(best)]);
  }
  return chosen;
}

}  // namespace hoist::gpu
