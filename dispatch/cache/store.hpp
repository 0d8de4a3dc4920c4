// The helper's findings in the cache, by machine, device, driver and version. Nothing here touches OpenCL.
// Whatever stores throws std::system_error if the cache cannot be written.
#pragma once

#include "dispatch/cache/records.hpp"

namespace hoist::dispatch {

Cpu describe(const fallback::Library& cpu);
// This process's settings, as a request with no family yet. The library may be null.
Request current_request(const fallback::Library* cpu, Index place = 0);

std::optional<DeviceList> stored_device_list(const Request& request);
void store_device_list(const Request& request, const DeviceList& list);
void forget_device_lists();

// Where the driver has missed its deadline.
enum class Stall : std::uint8_t { in_helper, in_program };

// What tells one kind of device and driver from another.
std::string identity_of(const gpu::DeviceInfo& device);

// One device's records. Each value of HOIST_KERNELS has its own.
class Store {
 public:
  Store(gpu::DeviceInfo device, Request request);

  const gpu::DeviceInfo& device() const { return device_; }
  // Whether its arithmetic is good enough for the family.
  bool serves(TypedFamily family) const;
  // How the names of the records begin, in cache::folder().
  const std::string& prefix() const { return prefix_; }

  // While there is one, no call waits for what might hang again.
  Failure stall(Stall where) const;
  void store(Stall where, const Failure& failure) const;
  void forget(Stall where) const;

  // The shortest that any helper has seen. A driver's first start fills a cache of its own, and takes much longer.
  double start_seconds() const;
  void note_start(double seconds) const;

  std::optional<SelfTestResult> self_test(TypedFamily family) const;
  void store(TypedFamily family, const SelfTestResult& result) const;

  // dispatch/routing/cost_model.hpp turns these into thresholds.
  std::optional<Timings> timings(TypedFamily family, const Cpu& cpu) const;
  void store(TypedFamily family, const Cpu& cpu, const Timings& timings) const;
  // Whether they are due to be measured, given what timings() has found.
  bool lacks_timings(TypedFamily family, const std::optional<Timings>& stored) const;

  // The winner of `hoist tune`, which is tried before the defaults. Storing one has its precision examined afresh.
  // Throws std::invalid_argument for values that gpu::misfit() refuses.
  std::optional<gpu::Tuning> tuned(Precision precision) const;
  void store_tuned(Precision precision, const gpu::Tuning& tuning) const;
  void forget_tuned(Precision precision) const;

  // Have the device examined afresh, whatever became of it. Binaries and the winners of `hoist tune` stay.
  void forget() const;
  // With the products go all the families of their precision.
  void forget(TypedFamily family) const;

  // The cache's name for a compiled program.
  std::string binary_name(const gpu::ProgramName& name, const gpu::Tunings& tunings) const;
  // The binaries of the programs that passed a self-test, in order, unless one is missing.
  std::optional<std::vector<std::string>> binaries(const SelfTestResult& self_test) const;

 private:
  std::string timings_name(TypedFamily family, const Cpu& cpu) const;
  std::string stall_name(Stall where) const;
  std::string tuned_name(Precision precision) const;

  gpu::DeviceInfo device_;
  Request request_;
  std::string prefix_;
};

}  // namespace hoist::dispatch
