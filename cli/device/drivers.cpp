#include "cli/device/drivers.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <cstdlib>

#include "base/child.hpp"
#include "base/files.hpp"
#include "gpu/runtime/device_info.hpp"

namespace hoist::cli {
namespace {

struct Driver {
  const char* vendor;
  const char* library;
  const char* folder;  // where it is installed if the loader does not find it by name
  const char* icd_file;
  const char* access;  // what to check if it offers no device
};

constexpr auto render_access = "that /dev/dri exists here, and that you are in the group render";
constexpr std::array drivers{
    Driver{"NVIDIA", gpu::nvidia_driver, "/usr/local/nvidia/lib64/", "nvidia.icd",
           "nvidia-smi and CUDA_VISIBLE_DEVICES, and start a container with --gpus all"},
    Driver{"AMD", "libamdocl64.so", "/opt/rocm/lib/", "amdocl64.icd", render_access},
    Driver{"Intel", "libigdrcl.so", "/usr/lib/x86_64-linux-gnu/intel-opencl/", "intel.icd", render_access}};

// Loading a driver runs its code, so a child tries it.
bool loads(const std::string& file) {
  constexpr double patience = 10;
  try {
    return Child([&](Child& parent) { parent.send(dlopen(file.c_str(), RTLD_LAZY) != nullptr); })
        .receive<bool>(patience);
  } catch (const ChildLost&) {
    return true;
  }
}

// The text in which the OpenCL loader finds the names of drivers.
std::string registrations() {
  const char* vendors = std::getenv("OCL_ICD_VENDORS");
  const std::string place = vendors != nullptr ? vendors : "/etc/OpenCL/vendors";
  std::string text = place + '\n' + (place.ends_with(".icd") ? read_file(place) : "");
  if (vendors == nullptr && loads(gpu::nvidia_driver)) text += gpu::nvidia_driver;  // which Hoist finds by itself
  for (const std::string& name : sorted_names_in(place)) {
    if (name.ends_with(".icd")) text += read_file(fmt::format("{}/{}", place, name));
  }
  return text;
}

}  // namespace

std::vector<Fault> explain_missing_gpu() {
  const std::string registered = registrations();
  std::vector<Fault> faults;
  for (const Driver& driver : drivers) {
    std::string file = driver.library;
    if (!loads(file) && !loads(file.insert(0, driver.folder))) continue;
    if (registered.contains(driver.library)) {
      faults.push_back({fmt::format("{}'s OpenCL driver is installed, but offers no GPU", driver.vendor),
                        fmt::format("check {}", driver.access)});
    } else {
      faults.push_back(
          {fmt::format("{}'s OpenCL driver is installed, but no ICD file names it", driver.vendor),
           fmt::format(
               "as root, `mkdir -p /etc/OpenCL/vendors && echo {0} > /etc/OpenCL/vendors/{1}`; otherwise `export "
               "OCL_ICD_VENDORS={0} OCL_ICD_FILENAMES={0}`",
               file, driver.icd_file)});
    }
  }
  if (faults.empty()) {
    faults.push_back(
        {"no OpenCL driver for a GPU is installed",
         "install nvidia-opencl-icd (on Ubuntu, libnvidia-compute-VERSION), rocm-opencl-runtime or intel-opencl-icd"});
  }
  return faults;
}

}  // namespace hoist::cli
