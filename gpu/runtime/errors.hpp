// Why a job on the device ends early. All of these stop in dispatch/.
#pragma once

#include <exception>
#include <stdexcept>
#include <string>

#include "base/precision.hpp"

namespace hoist::gpu {

// The device cannot be trusted any more.
struct DeviceFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct BuildFailure : DeviceFailure {
  BuildFailure(const std::string& cause, std::string compiler_log)
      : DeviceFailure(cause), log(std::move(compiler_log)) {}
  std::string log;
};

// The job does not fit; a smaller one may.
struct OutOfMemory : std::exception {
  explicit OutOfMemory(Index bytes_held = 0) : refused_at(bytes_held) {}
  Index refused_at;  // the bytes in use when the driver refused, or 0 if it was Hoist's own limit
};

// The device is fine, but the rest of this job must be done on the CPU.
struct Declined : std::exception {
  enum class Cause : std::uint8_t { non_finite, graded, barrier_timeout, no_convergence, untested_kernel };
  explicit Declined(Cause why) : cause(why) {}
  Cause cause;
};

}  // namespace hoist::gpu
