// What hoist-helper is asked, and what it finds out. dispatch/cache/store.hpp keeps the findings.
#pragma once

#include <utility>

#include "dispatch/call.hpp"
#include "gpu/runtime/kernel_set.hpp"

namespace hoist::dispatch {

// The CPU library that the device competes with.
struct Cpu {
  std::string file;
  std::string build;
  fallback::Naming naming = fallback::Naming::plain;
  bool wide = false;
  int threads = 1;
  bool is_unoptimised = false;
};

struct Request {
  enum class Task : std::uint8_t {
    prepare,       // store the family's self-test
    prepare_all,   // the same for `families`, which have one precision, and compile on many cores
    measure,       // store the timings of `families`
    upgrade,       // try again the kernels that the family had to pass over
    list_devices,  // afresh
    hold_files,    // keep those that it was given open until the client has ended
    try_tuning     // test and measure GEMM, gemv and symv with `tuning`, and store only binaries
  };

  Task task = Task::prepare;
  std::string machine;  // a digest of the installed drivers, the variables that steer them, and the process's limits
  std::string device = "auto";
  Index rank = 0;
  Index place = 0;  // in a list of devices
  gpu::KernelChoice kernels;
  double timeout = 30;  // seconds for one step, such as one program's compilation
  Index memory = 0;     // a cap in bytes, or 0
  int copy_threads = 1;
  Cpu cpu;
  TypedFamily family;
  std::vector<TypedFamily> families;
  bool idle = false;     // nobody waits, so the helper takes only cores that would be idle
  bool goes_on = false;  // after its answer: to the other families, and to their timings once the machine is quiet
  gpu::Tuning tuning;
  int client = 0;  // the process that asks
  bool ends_with_client = false;
};

// Only what was shown to be wrong lasts. Load, a suspension, a limit or a full disk could have caused anything else, so
// that is tried again: at once after the first time, then after 1, 4 and 16 minutes, and from then on hourly.
struct Failure {
  enum class Kind : std::uint8_t { passing, timeout, proven };

  std::string cause;  // in words; empty if nothing failed
  Kind kind = Kind::passing;
  Index attempts = 0;
  // Of the latest attempt.
  Index time = 0;  // seconds since 1970
  std::string machine;
  double time_limit = 0;

  explicit operator bool() const { return !cause.empty(); }
  // Those in a row that were made under the same limits, and with the same drivers.
  Index attempts_like(const Request& request) const { return machine == request.machine ? attempts : 0; }
  bool is_due(const Request& request) const;
  // A longer time limit earns a fresh start.
  bool is_outdated(const Request& request) const { return kind == Kind::timeout && request.timeout > time_limit; }
  // This failure as it is to be stored in place of an earlier one.
  Failure following(const Failure& earlier, const Request& request) const;
};

struct DeviceList {
  Failure failure;                        // with no cause, it counts the listings that have lacked the wanted device
  std::vector<gpu::DeviceInfo> devices;   // without their handles
  std::vector<std::string> driver_files;  // the libraries that listing them loaded
  std::vector<std::string> entry_files;   // those of them that the OpenCL loader opens itself
  std::vector<std::string> driver_variables;  // the environment variables that it changed

  std::vector<gpu::DeviceInfo> all_for(const Request& request) const {
    return gpu::choose_devices(devices, request.device, request.rank);
  }
  std::optional<gpu::DeviceInfo> one_for(const Request& request) const {
    const auto all = all_for(request);
    if (request.place >= std::ssize(all)) return std::nullopt;
    gpu::DeviceInfo device = all[request.place];
    device.twin = device.is_cpu ? request.place : 0;
    return device;
  }
};

// They are measured by clocks that stand still while other work has the cores.
struct Speeds {
  double gemm_flops = 0;     // a second, with the operands on the device
  double link_bytes = 0;     // a second, from pinned memory
  double core_flops = 0;     // a second, on one core of the host
  double vector_bytes = 0;   // a second that gemv and symv read; measured only for `hoist tune`
  double start_seconds = 0;  // to list the devices and open this one
  double start_bytes = 0;    // the address space that this takes
};

struct SelfTestResult {
  Failure failure;
  Failure passed_over;  // why the kernels that were tried first are not the ones in use
  gpu::Tunings tunings;
  std::vector<gpu::ProgramName> programs;  // those that passed; jobs may use no others
  Speeds speeds;

  const gpu::Tuning& tuning(Precision precision) const { return tunings.at(std::to_underlying(precision)); }
};

// A square case on both routes, from ordinary memory and back.
struct Sample {
  Cost cost;
  double cpu_seconds = 0;
  double device_seconds = 0;
};

struct RoutineTimings {
  std::string routine;
  std::vector<Sample> samples;  // of growing size; never empty
};

// A family against one CPU library and thread count.
struct Timings {
  Speeds speeds;
  double bus_bytes = 0;  // a second, from ordinary memory, one way
  double cpu_flops = 0;  // a second, in a large GEMM
  int cpu_threads = 1;
  std::vector<RoutineTimings> routines;
  bool is_measured = false;  // on a quiet machine; if not, the samples' times count for nothing
  Failure failure;
};

}  // namespace hoist::dispatch
