// The OpenCL devices of this machine, and the choice among them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/precision.hpp"

namespace cl {
class Device;
}

namespace hoist::gpu {

inline constexpr const char* nvidia_driver = "libnvidia-opencl.so.1";

struct DeviceInfo {
  std::shared_ptr<cl::Device> handle;
  std::string name;
  std::string platform;
  std::string driver;
  bool is_gpu = false;
  bool is_cpu = false;
  bool shares_host_memory = false;
  bool exact_float = false;    // has subnormals, Inf and NaN in single precision
  bool exact_double = false;   // has double precision, with the same
  bool flushes_float = false;  // lacks only the subnormals
  bool rounds_float_division = false;
  int nvidia_generation = 0;  // the major compute capability, or 0 for another vendor
  int nvidia_revision = 0;    // the minor one
  Index compute_units = 0;
  Index unit_lanes = 64;  // about how many floats one of them multiplies in a cycle
  Index clock_mhz = 0;
  Index memory = 0;
  Index largest_allocation = 0;
  Index local_memory = 0;
  Index largest_group = 0;
  Index ordinal = 0;  // among the devices of its platform

  // Its place in a list, if it is a CPU. PoCL 3 aborts when two devices run one binary at once, so each gets its own.
  Index twin = 0;

  // Which the messages of kernels/panel.cl need. NVIDIA's drivers know the instruction from 545 on.
  bool moves_16_bytes_whole() const { return std::strtol(driver.c_str(), nullptr, 10) >= 545; }
  bool is(const DeviceInfo& other) const { return platform == other.platform && ordinal == other.ordinal; }
  bool supports(Precision precision) const { return is_double(precision) ? exact_double : exact_float; }
};

// The devices of all platforms, in the order that HOIST_DEVICE's index counts them. This starts every driver.
// With a name, only that platform's.
std::vector<DeviceInfo> list_devices(const std::string& only_platform = {});

// The devices that fit `wanted` equally well. That is "auto", "cpu", an index or part of a name, in lower case.
std::vector<DeviceInfo> best_devices(const std::vector<DeviceInfo>& devices, const std::string& wanted);

inline constexpr Index most_devices = 16;  // in one process
inline bool is_list(const std::string& wanted) { return wanted == "all" || wanted.contains(','); }

// What a process uses: one of those, over which the ranks spread. `wanted` may also be "all", or a list with commas,
// which gives nothing if any item does.
std::vector<DeviceInfo> choose_devices(const std::vector<DeviceInfo>& devices, const std::string& wanted, Index rank);

}  // namespace hoist::gpu
