// The compiled kernels of one device. A program is built when one of its kernels is first asked for.
#pragma once

#include <map>
#include <string_view>

#include "gpu/runtime/opencl.hpp"
#include "gpu/runtime/tuning.hpp"

namespace hoist::gpu {

class Programs {
 public:
  Programs(cl::Context context, DeviceInfo device, const Tunings& tunings)
      : context_(std::move(context)), device_(std::move(device)), tunings_(tunings) {}

  const Tuning& tuning(Precision precision) const { return tunings_.at(static_cast<std::size_t>(precision)); }

  // The names must outlive this object.
  cl::Kernel& kernel(std::string_view program, const char* name, Precision precision);

 private:
  using Key = std::pair<std::string_view, Precision>;

  cl::Program build(std::string_view program, Precision precision) const;

  cl::Context context_;
  DeviceInfo device_;
  Tunings tunings_;
  std::map<Key, cl::Program> programs_;
  std::map<Key, cl::Kernel> kernels_;
};

}  // namespace hoist::gpu
