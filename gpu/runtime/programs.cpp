#include "gpu/runtime/programs.hpp"

#include <fmt/core.h>

#include "gpu/runtime/errors.hpp"
#include "kernels/sources.hpp"

namespace hoist::gpu {

std::string Programs::compile(std::string_view program, Precision precision, const Tuning& tuning) const {
  const cl::Program built(context_, kernels::program_source(program));
  const std::string options = build_options(device_, precision, tuning);
  try {
    built.build(options.c_str());
  } catch (const cl::BuildError& error) {
    const auto logs = error.getBuildLog();
    throw BuildFailure(fmt::format("{}.cl did not compile", program),
                       fmt::format("{}\n{}\n{}\n", options, describe(error), logs.empty() ? "" : logs.front().second));
  }
  const auto binaries = built.getInfo<CL_PROGRAM_BINARIES>();
  if (binaries.empty() || binaries.front().empty())
    throw DeviceFailure("the driver does not hand out compiled kernels");
  return {binaries.front().begin(), binaries.front().end()};
}

const cl::Program& Programs::program(const ProgramName& name) {
  auto& [kit, loaded] = *current_;
  if (const auto known = loaded.programs.find(name); known != loaded.programs.end()) return known->second;
  const std::string binary = kit->binary(name);
  cl::Program& shared = by_binary_[std::hash<std::string>()(binary)];
  if (shared() == nullptr) {
    const cl::Program built(context_, {*device_.handle}, {{binary.begin(), binary.end()}});
    built.build(build_options(device_, name.precision, tuning(name.precision)).c_str());
    shared = built;
  }
  return loaded.programs[name] = shared;
}

cl::Kernel& Programs::kernel(std::string_view program_name, const char* name, Precision precision) {
  auto& kernels = current_->second.kernels;
  if (const auto known = kernels.find({name, precision}); known != kernels.end()) return known->second;
  const cl::Kernel made(program({std::string(program_name), precision}), name);
  return kernels[{name, precision}] = made;
}

}  // namespace hoist::gpu
