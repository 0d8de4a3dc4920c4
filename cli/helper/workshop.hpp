// The examiner's worker: a device of its own, on which Hoist's entry points run without the router.
#pragma once

#include <set>

#include "cli/trials/trial.hpp"
#include "dispatch/router.hpp"
#include "dispatch/store.hpp"
#include "gpu/runtime/device_thread.hpp"

namespace hoist::helper {

// A failure that says nothing about the kernels.
struct Hindrance : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Workshop {
 public:
  // `begin_step` is told what is about to be done, and restarts the examiner's deadline.
  Workshop(dispatch::Request request, std::function<void(const std::string&)> begin_step);

  const dispatch::Request& request() const { return request_; }
  void begin_step(const std::string& step);
  dispatch::Failure explain(const std::exception_ptr& error) const;

  // This comes first.
  dispatch::Survey survey();
  const dispatch::Store& store() const;
  const fallback::Library& cpu();

  // Jobs from now on have these tunings. Programs that the cache lacks are compiled and stored.
  void use(const gpu::Tunings& tunings);
  const gpu::Tuning& tuning(Precision precision) const { return kit_->tuning(precision); }
  std::vector<gpu::ProgramName> programs_used() const { return {used_.begin(), used_.end()}; }
  void run(const gpu::Job& job);
  Index budget() const;

  // The cases of a routine with each choice of its flags. None unless it has both a device form and a description.
  std::vector<cli::Case> cases_of(const std::string& routine);
  // Runs a case on the device or on the CPU, and returns its residual.
  double run(const cli::Case& call, bool on_device, const cli::Trial::Repeater& repeat,
             cli::Trial::Options options = {});
  // Of the latest call on the device.
  const dispatch::Cost& cost() const { return cost_; }

  double start_seconds() const { return start_seconds_; }
  double bus_bytes();

 private:
  std::string binary(const gpu::ProgramName& name, const gpu::Tunings& tunings);

  dispatch::Request request_;
  std::function<void(const std::string&)> announce_;
  std::string step_;
  std::optional<dispatch::Store> store_;
  std::optional<fallback::Library> cpu_;
  std::unique_ptr<gpu::Device> device_;
  gpu::DeviceThread thread_;
  gpu::SharedKit kit_;
  std::set<gpu::ProgramName> used_;
  dispatch::Diversion diversion_;
  dispatch::Cost cost_;
  cli::Arena arena_;
  double start_seconds_ = 0;
  double bus_bytes_ = 0;
};

// known_answers.cpp. Throws if an answer is wrong.
void test_known_answers(Workshop& workshop, dispatch::Unit unit);

// speeds.cpp
double measure_gemm_flops(Workshop& workshop, Precision precision);
double measure_vector_bytes(Workshop& workshop, Precision precision);
double measure_bus_bytes(Workshop& workshop);
// The shortest of a few runs, and of fewer if they are long.
double best_seconds(const std::function<void()>& action, const std::function<void()>& between = nullptr);

// timings.cpp. The unit has passed its tests.
dispatch::Timings measure_timings(Workshop& workshop, dispatch::Unit unit);

}  // namespace hoist::helper
