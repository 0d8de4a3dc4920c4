#include "gpu/runtime/programs.hpp"

#include <fmt/core.h>

#include "gpu/runtime/errors.hpp"
#include "kernels/sources.hpp"

namespace hoist::gpu {

cl::Program Programs::build(std::string_view program, Precision precision) const {
  cl::Program built(context_, kernels::program_source(program));
  try {
    built.build(build_options(device_, precision, tuning(precision)).c_str());
  } catch (const cl::BuildError& error) {
    const auto logs = error.getBuildLog();
    throw DeviceFailure(fmt::format("{}: {}", describe(error), logs.empty() ? "" : logs.front().second));
  }
  return built;
}

cl::Kernel& Programs::kernel(std::string_view program, const char* name, Precision precision) {
  if (const auto known = kernels_.find({name, precision}); known != kernels_.end()) return known->second;
  auto built = programs_.find({program, precision});
  if (built == programs_.end()) built = programs_.emplace(Key{program, precision}, build(program, precision)).first;
  return kernels_.emplace(Key{name, precision}, cl::Kernel(built->second, name)).first->second;
}

}  // namespace hoist::gpu
