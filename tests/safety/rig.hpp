// A machine of a test's own: its cache, its driver's faults, and its measurements.
#pragma once

#include <unistd.h>

#include "tests/support/files.hpp"
#include "tests/support/log.hpp"
#include "tests/support/process.hpp"

namespace hoist::test {

// Calls with exact answers, which any thread may make. `call` is "dgemm:N", "sgemm:MxNxK", "dgesv:N" or "dpotrf:N".
void call_and_check(const std::string& call);

// The reasons of the logged calls, with a space between them.
std::string reasons(const Outcome& outcome);

void expect_reasons(const Outcome& outcome, const std::string& expected, const std::string& warning = {});

// For what happens in the background. It fails the case after five minutes.
template <class Condition>
void await(const char* what, const Condition& holds) {
  for (int tries = 0; !holds(); ++tries) {
    CHECK(tries < 3000, "it never happened that %s", what);
    usleep(100'000);
  }
}

class Rig {
 public:
  // A warm rig begins with a copy of the tests' cache, in which dgemm has passed its tests.
  enum Start { cold, warm };
  explicit Rig(Start start = cold);

  std::string cache() const { return home_ + "/cache/hoist"; }
  Words files(const std::string& part = {}) const;

  // Calls are logged. Later entries win.
  Words environment(const Words& more) const;
  // Runs call_and_check() on each word in a new process, which must succeed. "NAME=value" sets a variable instead.
  Outcome run(const Words& calls, const Words& settings = {}) const;
  // The same with HOIST_THRESHOLD=0, and the faults of saboteur.cpp.
  Outcome force(const Words& calls, const std::string& sabotage = {}, Words settings = {}) const;

  // The steps of starting that the runs since the last look have reached.
  std::string trace() const;

  // Stores timings by which the CPU does 1 GFLOP/s, and the device so many and 10 GB/s over the bus.
  void pretend(const std::string& routine, double device_gigaflops, double start_seconds,
               const Words& settings = {}) const;

  // Stores for the kernels of dgemm a speed and a bus that any optimised CPU library beats, and no timings.
  void pretend_slow_device() const;

 private:
  std::string home_ = scratch_folder();
};

}  // namespace hoist::test
