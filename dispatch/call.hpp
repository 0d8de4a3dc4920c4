// One call of a routine that has a device form, and what became of it.
#pragma once

#include <bitset>
#include <cmath>
#include <functional>
#include <limits>
#include <span>
#include <utility>

#include "base/frame_mark.hpp"
#include "dispatch/catalogue.hpp"
#include "fallback/library.hpp"
#include "gpu/runtime/device_info.hpp"

namespace hoist::gpu {
class Session;
}

namespace hoist::dispatch {

// Why a call, or a part of it, stays on the CPU. docs/settings.md explains each.
enum class Reason : std::uint8_t {
  none,
  small,
  slower,
  trivial,
  no_device,
  starting,
  precision,
  rounding,
  memory,
  non_finite,
  graded,
  no_convergence,
  failed,
  no_gpu_form
};

// As the log gives it.
inline const char* name_of(Reason reason) {
  constexpr std::array names{"large",    "small",          "slower",   "trivial",    "no-device",
                             "starting", "precision",      "rounding", "memory",     "non-finite",
                             "graded",   "no-convergence", "failed",   "no-gpu-form"};
  static_assert(names.size() == static_cast<std::size_t>(Reason::no_gpu_form) + 1);
  return names.at(std::to_underlying(reason));
}

// What a problem takes, for judging where it runs faster.
struct Cost {
  double order = 0;           // the n at which the routine's square case does as much work
  double flops = 0;           // real operations
  double bytes = 0;           // over the bus, both ways together
  double serial_columns = 0;  // steps on the device that wait for each other
  double cpu_efficiency = 1;  // OpenBLAS's speed on large problems and 16 threads, as a share of its GEMM's
};

// For a solve. The CPU library shares out the right-hand sides, so however few they are, one thread reads all these
// bytes. Beyond the caches, that takes as long as a larger solve, which this one then counts as.
inline Cost reading_alone(Cost cost, double bytes) {
  constexpr double cached_bytes = 32 << 20;
  constexpr double flops_beside_a_byte = 50;  // of GEMM on all threads
  const double ratio = (bytes - cached_bytes) * flops_beside_a_byte * cost.cpu_efficiency / cost.flops;
  if (cost.flops == 0 || ratio <= 1) return cost;
  cost.order *= std::cbrt(ratio);
  cost.cpu_efficiency /= ratio;
  return cost;
}

enum class Outcome : std::uint8_t {
  done,
  too_large,  // smaller pieces are worth trying
  refused     // the CPU has to do what the job left undone
};

class Executor;

// Places in HOIST_DEVICE's list.
using Places = std::bitset<gpu::most_devices>;

// One device's part of a problem that is split by columns.
struct Share {
  Index place;
  double fraction;
};

// Plain data, so that the application's xerbla_ may jump or throw past it.
struct Call : TypedRoutine {
  Executor& executor;
  const fallback::Library* cpu;  // null only with an executor that admits nothing
  Reason reason = Reason::trivial;
  bool device_tried = false;
  bool device_refused = false;  // the rest of the call is then the CPU's
  bool device_worked = false;
  bool cpu_worked = false;
  Index memory_limit = std::numeric_limits<Index>::max();  // lowered each time the driver refuses memory
  Cost cost;
  // What the router has worked out, if it came so far.
  int cpu_threads = 1;
  double cpu_estimate = 0;  // seconds
  double gain = 0;          // the seconds that the device would save
  bool is_counted = false;  // see routing/large_calls.hpp
  Places ready;             // the devices that may take its jobs
  Places used;              // those that have done one
  FrameMark mark;
  double start_seconds = 0;  // for which it has waited for the helper or the device's start
  // LAPACK's `work`. The CPU finishes a call in it, since by then a failed allocation could not be made good.
  std::span<std::byte> workspace;

  Outcome refuse(Reason why) {
    reason = why;
    device_refused = true;
    return Outcome::refused;
  }
};

// While one lives, its thread is in a routine of the CPU library that Hoist has chosen in place of the program's.
struct SubstituteRoutine {
  SubstituteRoutine() { is_running = true; }
  SubstituteRoutine(const SubstituteRoutine&) = delete;
  SubstituteRoutine& operator=(const SubstituteRoutine&) = delete;
  ~SubstituteRoutine() { is_running = false; }

  static constinit inline thread_local bool is_running = false;
};

// Decides whether a call goes to the device, and runs its jobs there. In the library that is the router. hoist-helper
// has its own, since it tests and times the routines.
class Executor {
 public:
  // The call's cost has been set.
  virtual Reason admit(Call& call) = 0;
  // A job for an admitted call, or for a piece of one. It must own all that it uses apart from the caller's matrices,
  // since one that hangs is left behind.
  virtual Outcome run(Call& call, const Cost& cost, const std::function<void(gpu::Session&)>& job) = 0;
  // How to split a piece of an admitted call, if that gains. Each device needs all of the `common_bytes`.
  virtual std::vector<Share> split(Call&, const Cost&, [[maybe_unused]] double common_bytes) { return {}; }

 protected:
  ~Executor() = default;
};

// For learning the cost of a call that is not to run on the device.
class CostProbe final : public Executor {
 public:
  Reason admit(Call&) override { return Reason::small; }
  Outcome run(Call& call, const Cost&, const std::function<void(gpu::Session&)>&) override {
    return call.refuse(Reason::small);
  }
};

}  // namespace hoist::dispatch
