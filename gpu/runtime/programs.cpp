#include "gpu/runtime/programs.hpp"

#include <fmt/core.h>

#include "base/digest.hpp"
#include "gpu/runtime/errors.hpp"
#include "kernels/sources.hpp"

namespace hoist::gpu {

std::string Programs::compile(std::string_view program, Precision precision, const Tuning& tuning) const {
  const cl::Program built(context_, kernels::program_source(program));
  const std::string options = build_options(device_, program, precision, tuning);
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

const cl::Program& Programs::load(const ProgramName& name, const Tuning& tuning, const std::string& binary) {
  cl::Program& program = by_digest_[digest(binary)];
  if (program() == nullptr) {
    const cl::Program built(context_, {*device_.handle}, {{binary.begin(), binary.end()}});
    built.build(build_options(device_, name.program, name.precision, tuning).c_str());
    program = built;
  }
  return program;
}

const cl::Program& LoadedKernels::program(const ProgramName& name) {
  if (const auto known = loaded_.find(name); known != loaded_.end()) return known->second;
  const cl::Program& made = programs_.load(name, tuning(name.precision), set_->binary(name));
  return loaded_[name] = made;
}

cl::Kernel& LoadedKernels::kernel(std::string_view program_name, const char* name, Precision precision,
                                  const std::function<void()>& before_loading) {
  const std::tuple key{program_name, std::string_view(name), precision};
  if (const auto known = kernels_.find(key); known != kernels_.end()) return known->second;
  const ProgramName owner{std::string(program_name), precision};
  if (!loaded_.contains(owner)) before_loading();
  const cl::Kernel made(program(owner), name);
  return kernels_[key] = made;
}

}  // namespace hoist::gpu
