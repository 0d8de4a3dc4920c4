// The supervisor's worker: a device of its own, on which the routines run without the router.
#pragma once

#include <set>

#include "dispatch/cache/store.hpp"
#include "gpu/runtime/device.hpp"
#include "gpu/runtime/device_thread.hpp"
#include "trials/selection.hpp"
#include "trials/trial.hpp"

namespace hoist::helper {

// Trouble that says nothing about the kernels, and costs the next run little to meet again. It is not stored.
struct TransientFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Worker final : dispatch::Executor {
 public:
  // `begin_step` is told what is about to be done, and restarts the supervisor's deadline.
  Worker(dispatch::Request request, std::function<void(const std::string&)> begin_step);

  const dispatch::Request& request() const { return request_; }
  void begin_step(const std::string& step);
  // The failure, and whether it is transient.
  std::pair<dispatch::Failure, bool> explain(const std::exception_ptr& error) const;

  // This comes first.
  dispatch::DeviceList list_devices();
  const dispatch::Store& store() const;
  // The library that the trials call: the program's if that loads and has 32-bit integers, and else OpenBLAS.
  const fallback::Library& cpu();

  // Jobs from now on have these tunings. Programs that the cache lacks are compiled and stored.
  void use(const gpu::Tunings& tunings);
  // The same, without forgetting the programs used so far.
  void retune(const gpu::Tunings& tunings);
  const gpu::Tunings& tunings() const { return kernel_set_->tunings; }
  // Compiles all that a precision may need of those, on a thread for each program. Errors are left to the self-tests.
  void compile_all(Precision precision);
  const gpu::Tuning& tuning(Precision precision) const { return kernel_set_->tuning(precision); }
  std::vector<gpu::ProgramName> programs_used() const { return {used_.begin(), used_.end()}; }
  static constexpr Index usual_memory = Index{4} << 30;
  void run(const gpu::Job& job, Index most_memory = usual_memory);
  Index budget(Index most = usual_memory) const;

  // Runs a case on the device or on the CPU, which `repeat` may change, and returns its residual.
  double run(const trials::Case& call, const bool& on_device, const trials::Trial::Repeater& repeat,
             trials::Trial::Options options = {});
  // Of the latest call on the device.
  const dispatch::Cost& cost() const { return cost_; }

  // The address space that starting has taken, and its time on a core, which other work does not lengthen.
  const dispatch::Speeds& start() const { return start_; }
  double start_wall_seconds() const { return start_wall_seconds_; }
  gpu::Device& device() { return *device_; }

 private:
  dispatch::Reason admit(dispatch::Call& call) override;
  dispatch::Outcome run(dispatch::Call& call, const dispatch::Cost& cost, const gpu::Job& job) override;
  void measure_start(const std::function<void()>& step);
  std::string compile(const gpu::ProgramName& name, const gpu::Tunings& tunings);
  std::string binary(const gpu::ProgramName& name, const gpu::Tunings& tunings);

  dispatch::Request request_;
  std::function<void(const std::string&)> announce_;
  std::string step_;
  std::optional<dispatch::Store> store_;
  const fallback::Library* cpu_ = nullptr;
  std::unique_ptr<gpu::Device> device_;
  gpu::DeviceThread thread_;
  fallback::ThreadPools pools_;
  gpu::SharedKernelSet kernel_set_;
  std::set<gpu::ProgramName> used_;
  dispatch::Cost cost_;
  trials::Arena arena_;
  dispatch::Speeds start_;
  double start_wall_seconds_ = 0;
};

// The cases of a routine such as "dgemm", with each choice of its flags.
inline std::vector<trials::Case> cases_of(const std::string& routine) {
  return trials::select_routines(routine + ":all", "");
}

// self_test.cpp. Throws trials::WrongResult.
void run_self_test(Worker& worker, dispatch::TypedFamily family);

// large_products.cpp. The first two throw trials::WrongResult. The last two need a tuning that emulates, and
// the last that it does so at no cost.
void test_large_form(Worker& worker, Precision precision);
void test_emulation(Worker& worker, Precision precision);
gpu::EmulationCosts measure_emulation(Worker& worker, Precision precision, double native_flops);

// speeds.cpp
void fill_for_timing(gpu::Stream& stream, const DeviceView& a);
double measure_gemm_flops(Worker& worker, Precision precision);
// The same, but no more than a few times the speed of the form that small products take.
double measure_usable_flops(Worker& worker, Precision precision);
double measure_vector_bytes(Worker& worker, Precision precision);
double measure_bus_bytes(Worker& worker);
double measure_core_flops(Precision precision);
// The shortest of a few runs, and of fewer if they are long. `run` returns its seconds.
double least_of(const std::function<double()>& run);
double best_seconds(const std::function<void()>& action, const std::function<void()>& between = nullptr);

// timings.cpp. The family has passed its tests. It takes its rates from the timings of the products, if those are
// stored.
dispatch::Timings measure_timings(Worker& worker, dispatch::TypedFamily family);

}  // namespace hoist::helper
