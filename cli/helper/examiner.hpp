// Surveys, compiles, tests and measures, for hoist-helper, `hoist doctor` and `hoist tune`.
//
// All that touches OpenCL runs in a forked worker, with the request's timeout for each step, so a crash or a hang is
// only a Failure. The calling process must have no other threads, except for OpenBLAS's own.
#pragma once

#include <memory>

#include "dispatch/store.hpp"

namespace hoist::cli {
class Child;
}

namespace hoist::helper {

struct Task;

class Examiner {
 public:
  // dispatch::current_request() makes the request that a program with this environment would.
  explicit Examiner(dispatch::Request request);
  ~Examiner();

  // Lists the devices afresh, and stores that.
  const dispatch::Survey& survey();

  // The records of the device that the request chooses, if there is one.
  std::optional<dispatch::Store> store();

  // Finds out and stores what the store lacks of a unit: its verdict, and its timings if the request is `timed`.
  // Returns a failure only if that could not be done or stored; one of the device itself is in the store.
  dispatch::Failure prepare(dispatch::Unit unit);

  // Tests GEMM, gemv and symv with a tuning, and measures all of Verdict::speeds. It stores only binaries.
  dispatch::Verdict try_tuning(Precision precision, const gpu::Tuning& tuning);

 private:
  template <class Record>
  Record ask(const Task& task);
  template <class Record>
  Record exchange(const Task& task);
  dispatch::Verdict test(dispatch::Unit unit, const gpu::Tuning& tuning);
  dispatch::Verdict test_rivals(const gpu::DeviceInfo& device, dispatch::Unit unit,
                                const std::vector<gpu::Tuning>& rivals);
  dispatch::Verdict examine(const dispatch::Store& records, dispatch::Unit unit);
  dispatch::Failure complete(const dispatch::Store& records, dispatch::Unit unit, bool timed);

  dispatch::Request request_;
  std::unique_ptr<cli::Child> worker_;
  dispatch::Survey survey_;
};

}  // namespace hoist::helper
