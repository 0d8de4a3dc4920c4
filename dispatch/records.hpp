// What hoist-helper is asked, and what it finds out. dispatch/store.hpp keeps the findings.
#pragma once

#include "dispatch/call.hpp"
#include "dispatch/family.hpp"
#include "gpu/runtime/kit.hpp"

namespace hoist::dispatch {

// The CPU library that the device competes with.
struct Cpu {
  std::string file;
  std::string build;
  fallback::Naming naming = fallback::Naming::plain;
  bool wide = false;
  int threads = 1;
  int copy_threads = 1;
};

// The settings that matter to the helper.
struct Request {
  std::string machine;  // a digest of the drivers that are installed and the variables that steer them
  std::string device = "auto";
  Index rank = 0;
  bool portable = false;
  double timeout = 30;  // seconds for one step, such as one program's compilation
  Index memory = 0;     // a cap in bytes, or 0
  Cpu cpu;
  Unit unit;
  bool timed = false;  // whether to time the unit's routines, besides testing them
};

struct Failure {
  std::string cause;     // in words; empty if nothing failed
  double timeout = 0;    // the seconds that ran out, if that is the cause
  bool passing = false;  // as when the device is busy, which is no reason not to try again

  explicit operator bool() const { return !cause.empty(); }
  // A longer time limit earns another try.
  bool is_outdated(double time_limit) const { return timeout > 0 && time_limit > timeout; }
};

// What listing the devices showed.
struct Survey {
  Failure failure;
  std::vector<gpu::DeviceInfo> devices;       // without their handles
  std::vector<std::string> driver_files;      // the libraries that it loaded
  std::vector<std::string> entry_files;       // those of them that the OpenCL loader opens itself
  std::vector<std::string> driver_variables;  // the environment variables that it changed
  Index time = 0;                             // seconds since 1970
};

struct Speeds {
  double gemm_flops = 0;     // a second, with the operands on the device
  double bus_bytes = 0;      // a second, from ordinary memory, one way
  double vector_bytes = 0;   // a second that gemv and symv read; measured only for `hoist tune`
  double start_seconds = 0;  // to list the devices and open this one
};

// How a unit did in the known-answer tests.
struct Verdict {
  Failure failure;
  Failure passed_over;  // why the kernels that were tried first are not the ones in use
  gpu::Tunings tunings;
  std::vector<gpu::ProgramName> programs;  // those that passed; jobs may use no others
  Speeds speeds;

  const gpu::Tuning& tuning(Precision precision) const { return tunings.at(static_cast<std::size_t>(precision)); }
};

// A square case on both routes, from ordinary memory and back.
struct Sample {
  Cost cost;
  double cpu_seconds = 0;
  double device_seconds = 0;
};

struct Ladder {
  std::string routine;
  std::vector<Sample> samples;  // of growing size; never empty
};

// The measurements of a unit against one CPU library and thread count.
struct Timings {
  double cpu_flops = 0;  // of a large GEMM
  Speeds speeds;
  std::vector<Ladder> ladders;
  Index disturbed_at = 0;  // seconds since 1970, if the machine was busy with other work
};

// As JSON, for Request, Failure, Survey, Verdict, Timings and gpu::Tuning. decode() gives nothing for any other text.
template <class Record>
std::string encode(const Record& record);
template <class Record>
std::optional<Record> decode(std::string_view text);

}  // namespace hoist::dispatch
