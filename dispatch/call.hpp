// One call of a routine that has a device form, and what became of it.
#pragma once

#include <limits>
#include <span>

#include "fallback/library.hpp"

namespace hoist::dispatch {

// Why a call went where it did. docs/settings.md explains each.
enum class Reason : std::uint8_t {
  large,
  small,
  slower,
  trivial,
  no_device,
  starting,
  precision,
  memory,
  non_finite,
  no_convergence,
  failed
};

// What a problem takes, for judging where it runs faster.
struct Cost {
  double work = 0;            // n³, for the n at which the routine's square case does as much
  double flops = 0;           // real operations
  double bytes = 0;           // over the bus, both ways together
  double serial_columns = 0;  // steps on the device that wait for each other
  double cpu_efficiency = 1;  // OpenBLAS's speed on large problems of this kind, as a share of its GEMM's
};

// Plain data, so that the application's xerbla_ may jump or throw past it.
struct Call {
  const fallback::Library& cpu;
  Precision precision;
  const char* routine;  // a literal, such as "dgemm"
  Reason reason = Reason::trivial;
  bool device_worked = false;
  bool cpu_worked = false;
  bool device_open = false;                                // the rest of this call may still use the device
  Index memory_limit = std::numeric_limits<Index>::max();  // lowered each time the driver refuses memory
  double cpu_estimate = 0;                                 // seconds, if it was worked out
  Cost cost;                                               // likewise
  // LAPACK's `work`. The CPU finishes a call in it, since by then a failed allocation could not be made good.
  std::span<std::byte> workspace;
};

}  // namespace hoist::dispatch
