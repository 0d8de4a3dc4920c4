// The device in this process. Any thread may call; they take turns, and none waits longer than a deadline.
#pragma once

#include <atomic>
#include <mutex>

#include "dispatch/cache/store.hpp"
#include "gpu/runtime/device.hpp"
#include "gpu/runtime/device_thread.hpp"

namespace hoist::dispatch {

// It must last as long as the process, since a task that hangs is left behind.
class WatchedDevice {
 public:
  // Thrown once the device has been given up, or the process has begun to exit.
  struct Closed : std::exception {};

  WatchedDevice(const DeviceList& devices, const Store& store, const Request& request, Index sharing_ranks);

  const gpu::DeviceInfo& info() const { return store_.device(); }
  bool has_failed() const { return failed_; }
  bool has_begun() const { return begun_; }
  bool has_started() const { return started_; }
  // The bytes of the device that this process may use.
  Index budget() const { return budget_; }

  // Loads the drivers' own libraries. Their constructors register thousands of exit handlers, which an exit from
  // another thread would run under them, so this must not go on behind the application's back. Throws Closed.
  void map_libraries();

  // Before a start that follows a stall. It counts as another stall until it succeeds, since the process may end first.
  void note_retry() const;

  // Opens the device if need be, loads a family's binaries and tries them on one small product. Throws OutOfMemory or
  // Closed.
  gpu::SharedKernelSet load(Precision precision, const SelfTestResult& self_test, std::vector<std::string> binaries);

  // Throws OutOfMemory, Declined or Closed.
  void run(const gpu::Job& job, const gpu::SharedKernelSet& kernel_set, Index memory_limit, double seconds,
           fallback::ThreadPools::Spinners spinners);

 private:
  void open();
  void perform(std::function<void()> task, bool starting, double seconds,
               fallback::ThreadPools::Spinners* spinners = nullptr);
  void remember_stall(const Failure& failure) const;
  void give_up(std::string_view cause);

  const DeviceList& devices_;
  const Store& store_;
  const Request& request_;
  const Index sharing_ranks_;
  const Failure earlier_stall_;
  std::atomic<Index> budget_;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> mapped_ = false;
  std::atomic<bool> begun_ = false;
  std::atomic<bool> started_ = false;

  std::mutex turn_;
  std::unique_ptr<gpu::DeviceThread> thread_;
  std::unique_ptr<gpu::Device> device_;
  std::vector<std::pair<Precision, gpu::Tuning>> tried_;
};

}  // namespace hoist::dispatch
