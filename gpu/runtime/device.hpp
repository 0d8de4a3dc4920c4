// An open OpenCL device. Apart from abandon(), one thread at a time uses it.
#pragma once

#include <functional>

#include "gpu/runtime/copier.hpp"
#include "gpu/runtime/errors.hpp"
#include "gpu/runtime/kernel_set.hpp"
#include "gpu/runtime/session.hpp"

namespace hoist::gpu {

using Job = std::function<void(Session&)>;

// Runs `action`, turning the driver's errors into DeviceFailure.
void translating_errors(const std::function<void()>& action);

class Device {
 public:
  Device(const DeviceInfo& info, std::shared_ptr<Copier> copier);
  ~Device();

  const DeviceInfo& info() const;

  // The driver's binary of kernels/<program>.cl. Throws BuildFailure.
  std::string compile(std::string_view program, Precision precision, const Tuning& tuning);
  // Hands one of a kernel set's binaries to the driver, ahead of the job that needs it.
  void load(const SharedKernelSet& kernel_set, const ProgramName& name);

  // Runs a job within `budget` bytes of device memory and waits for its transfers. However that ends, the caller's
  // memory is no longer touched. After OutOfMemory or Declined the device is ready for another job.
  void run(const Job& job, const SharedKernelSet& kernel_set, Index budget);

  // Cuts a job that does not end off from the caller's memory, for good.
  void abandon();

  void release_memory();
  // The bytes a second that cross the bus from pinned memory.
  double link_bytes();

  // For its guests, which any thread may invite.
  Copier& copier();

 private:
  struct State;
  class RunningJob;
  std::unique_ptr<State> state_;
};

}  // namespace hoist::gpu
