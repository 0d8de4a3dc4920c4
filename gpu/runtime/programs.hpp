// The compiled kernels of one device. A program is loaded when one of its kernels is first asked for.
#pragma once

#include <map>
#include <string_view>

#include "gpu/runtime/kernel_set.hpp"
#include "gpu/runtime/opencl.hpp"

namespace hoist::gpu {

// The programs that the driver has, which all kernel sets share.
class Programs {
 public:
  Programs(cl::Context context, DeviceInfo device) : context_(std::move(context)), device_(std::move(device)) {}

  std::string compile(std::string_view program, Precision precision, const Tuning& tuning) const;
  const cl::Program& load(const ProgramName& name, const Tuning& tuning, const std::string& binary);

 private:
  cl::Context context_;
  DeviceInfo device_;
  std::map<std::string, cl::Program> by_digest_;
};

// One kernel set's programs and kernels.
class LoadedKernels {
 public:
  LoadedKernels(Programs& programs, SharedKernelSet set) : programs_(programs), set_(std::move(set)) {}

  const Tuning& tuning(Precision precision) const { return set_->tuning(precision); }
  const cl::Program& program(const ProgramName& name);
  // Both names must outlive this object.
  // Calls `before_loading` if the program is new.
  cl::Kernel& kernel(std::string_view program_name, const char* name, Precision precision,
                     const std::function<void()>& before_loading);

 private:
  Programs& programs_;
  SharedKernelSet set_;
  std::map<ProgramName, cl::Program> loaded_;
  std::map<std::tuple<std::string_view, std::string_view, Precision>, cl::Kernel> kernels_;
};

}  // namespace hoist::gpu
