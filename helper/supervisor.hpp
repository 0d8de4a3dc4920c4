// Carries out a request, and stores what it finds. All that touches OpenCL is done by a WorkerProcess.
#pragma once

#include "dispatch/cache/cache.hpp"
#include "dispatch/cache/store.hpp"
#include "dispatch/startup/helper_process.hpp"
#include "helper/worker_process.hpp"

namespace hoist::helper {

class Supervisor {
 public:
  // The process must have no other threads.
  Supervisor(dispatch::Request request, dispatch::HelperMailbox& mailbox)
      : request_(std::move(request)), mailbox_(mailbox) {}

  dispatch::SelfTestResult answer();
  // What Request::goes_on asks for.
  void go_on();

 private:
  using Failure = dispatch::Failure;
  using SelfTestResult = dispatch::SelfTestResult;
  using Store = dispatch::Store;
  using TypedFamily = dispatch::TypedFamily;

  void beat(std::atomic<Index>& count) const;
  dispatch::cache::Lock lock(const std::string& name);

  dispatch::DeviceList list_devices();
  std::optional<Store> choose_device();
  SelfTestResult test(TypedFamily family, const gpu::Tuning& tuning);
  SelfTestResult test_rivals(const gpu::DeviceInfo& device, TypedFamily family, const std::vector<gpu::Tuning>& rivals);
  SelfTestResult try_emulation(TypedFamily family, const SelfTestResult& base);
  SelfTestResult with_emulation(const Store& store, TypedFamily family, SelfTestResult native);
  SelfTestResult find_working_kernels(const Store& store, TypedFamily family);
  void note_outcome(const Store& store, const Failure& failure);
  bool complete_self_test(const Store& store, TypedFamily family);
  bool prepare(const Store& store, TypedFamily family);
  void prepare_all(const Store& store);
  void upgrade(const Store& store, TypedFamily family);

  // refinement.cpp
  bool is_wanted() const;
  bool measure_second_start(const Store& store);
  void prepare_others(const Store& store);
  bool lacks_timings(const Store& store, TypedFamily family) const;
  int cores_to_be_free() const;
  void time_emulation_again(const Store& store, TypedFamily base);
  void measure(const Store& store, TypedFamily family);
  void measure_all(const Store& store);
  bool await_quiet();

  dispatch::Request request_;
  dispatch::HelperMailbox& mailbox_;
  WorkerProcess worker_{request_, [this] { beat(mailbox_.beats_at_work); }};
};

}  // namespace hoist::helper
