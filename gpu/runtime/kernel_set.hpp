// The kernels that a job may use: how they are tuned, and where their binaries come from.
#pragma once

#include <functional>
#include <tuple>
#include <utility>

#include "gpu/runtime/tuning.hpp"

namespace hoist::gpu {

struct ProgramName {
  std::string program;  // kernels/<program>.cl
  Precision precision = Precision::d;

  bool operator==(const ProgramName&) const = default;
  bool operator<(const ProgramName& other) const {
    return std::tie(program, precision) < std::tie(other.program, other.precision);
  }
};

struct KernelSet {
  Tunings tunings;
  // Asked once for each program, when a job first needs it. What it throws ends the job.
  std::function<std::string(const ProgramName&)> binary;

  const Tuning& tuning(Precision precision) const { return tunings.at(std::to_underlying(precision)); }
};

using SharedKernelSet = std::shared_ptr<const KernelSet>;

}  // namespace hoist::gpu
