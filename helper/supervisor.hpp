// Carries out a request, and stores what it finds. All that touches OpenCL runs in a forked worker, with a time limit
// for each step, so a crash or a hang is only a Failure.
#pragma once

#include <memory>

#include "base/child.hpp"
#include "dispatch/cache/cache.hpp"
#include "dispatch/cache/store.hpp"
#include "dispatch/startup/helper_process.hpp"

namespace hoist::helper {

struct Task;

class Supervisor {
 public:
  // The process must have no other threads.
  Supervisor(dispatch::Request request, dispatch::HelperMailbox& mailbox)
      : request_(std::move(request)), mailbox_(mailbox) {}

  dispatch::SelfTestResult answer();

 private:
  using Failure = dispatch::Failure;
  using SelfTestResult = dispatch::SelfTestResult;
  using Store = dispatch::Store;
  using TypedFamily = dispatch::TypedFamily;

  void beat(std::atomic<Index>& count) const;
  dispatch::cache::Lock lock(const std::string& name);
  template <class Record>
  Record exchange(const Task& task);
  template <class Record>
  Record ask(const Task& task);
  void allow_more_time_after(const Failure& earlier);

  dispatch::DeviceList start_worker();
  dispatch::DeviceList list_devices();
  std::optional<Store> choose_device();
  SelfTestResult test(TypedFamily family, const gpu::Tuning& tuning);
  SelfTestResult test_rivals(const gpu::DeviceInfo& device, TypedFamily family, const std::vector<gpu::Tuning>& rivals);
  SelfTestResult find_working_kernels(const Store& store, TypedFamily family);
  void note_outcome(const Store& store, const Failure& failure);
  bool complete_self_test(const Store& store, TypedFamily family);
  void complete_timings(const Store& store, TypedFamily family);
  void upgrade(const Store& store, TypedFamily family);

  const dispatch::Request request_;
  dispatch::HelperMailbox& mailbox_;
  double time_limit_ = request_.timeout;
  std::unique_ptr<Child> worker_;
};

}  // namespace hoist::helper
