// A Worker in a forked process, with a time limit for each step, so that a crash or a hang is only a Failure.
#pragma once

#include <memory>

#include "base/child.hpp"
#include "dispatch/cache/records.hpp"
#include "helper/host_load.hpp"

namespace hoist::helper {

struct Task {
  enum class Kind : std::uint8_t {
    list_devices,
    open_device,
    compile_all,
    self_test,
    try_emulation,
    time,
    try_tuning
  } kind;
  dispatch::TypedFamily family;
  gpu::Tuning tuning;
};

// The process must have no other threads.
class WorkerProcess {
 public:
  // `meanwhile` runs several times a second during a task.
  WorkerProcess(const dispatch::Request& request, std::function<void()> meanwhile)
      : request_(request), meanwhile_(std::move(meanwhile)) {}

  // Starts a new worker. This and ask() throw TransientFailure.
  dispatch::DeviceList list_devices();
  // For a SelfTestResult or Timings.
  template <class Record>
  Record ask(const Task& task);
  void stop() { child_.reset(); }

  void allow_more_time_after(const dispatch::Failure& earlier);
  double cpu_time() const { return child_ ? child_->cpu_time() : 0; }

 private:
  template <class Record>
  Record exchange(const Task& task);
  void give_way();

  const dispatch::Request& request_;
  std::function<void()> meanwhile_;
  double time_limit_ = request_.timeout;
  std::unique_ptr<Child> child_;
  HostLoad load_;  // since give_way() last looked
  double cpu_time_seen_ = 0;
};

}  // namespace hoist::helper
