// The compiled kernels of one device. A program is loaded when one of its kernels is first asked for.
#pragma once

#include <map>
#include <string_view>

#include "gpu/runtime/kit.hpp"
#include "gpu/runtime/opencl.hpp"

namespace hoist::gpu {

class Programs {
 public:
  Programs(cl::Context context, DeviceInfo device) : context_(std::move(context)), device_(std::move(device)) {}

  std::string compile(std::string_view program, Precision precision, const Tuning& tuning) const;

  // The rest speaks of this kit, until the next.
  void use(const SharedKit& kit) { current_ = &*kits_.try_emplace(kit).first; }
  const Tuning& tuning(Precision precision) const { return current_->first->tuning(precision); }
  const cl::Program& program(const ProgramName& name);
  // The kernel's name must outlive this object.
  cl::Kernel& kernel(std::string_view program_name, const char* name, Precision precision);

 private:
  struct Loaded {
    std::map<ProgramName, cl::Program> programs;
    std::map<std::pair<std::string_view, Precision>, cl::Kernel> kernels;
  };

  cl::Context context_;
  DeviceInfo device_;
  std::map<SharedKit, Loaded> kits_;
  std::pair<const SharedKit, Loaded>* current_ = nullptr;
  std::map<std::size_t, cl::Program> by_binary_;  // by its hash: kits have most programs in common
};

}  // namespace hoist::gpu
