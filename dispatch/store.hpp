// The helper's findings in the cache, by machine, device, driver and version. Nothing here touches OpenCL.
// Whatever stores throws std::system_error if the cache cannot be written.
#pragma once

#include "dispatch/records.hpp"

namespace hoist::dispatch {

// This process's settings and CPU library, as a request with no unit yet.
Request current_request(const fallback::Library& cpu);

// A survey that lacks the wanted device lapses after an hour, since a driver may only have had a bad moment.
std::optional<Survey> stored_survey(const Request& request);
void store_survey(const Request& request, const Survey& survey);
void forget_survey();

// What tells one kind of device and driver from another.
std::string identity_of(const gpu::DeviceInfo& device);

// One device's records. HOIST_KERNELS=portable has its own.
class Store {
 public:
  Store(gpu::DeviceInfo device, Request request);

  const gpu::DeviceInfo& device() const { return device_; }
  // How the names of the records begin, in cache::folder().
  const std::string& prefix() const { return prefix_; }

  // Why the whole device was given up, if it was.
  Failure given_up() const;
  void give_up(const Failure& failure) const;

  std::optional<Verdict> verdict(Unit unit) const;
  void store(Unit unit, const Verdict& verdict) const;

  // For the request's CPU library and thread count. dispatch/cost_model.hpp turns them into thresholds. Those taken on
  // a busy machine lapse after ten minutes, once.
  std::optional<Timings> timings(Unit unit) const;
  void store(Unit unit, Timings timings) const;

  // The winner of `hoist tune`, which is tried before the defaults. Storing one has its precision examined afresh.
  // Throws std::invalid_argument for values that gpu::misfit() refuses.
  std::optional<gpu::Tuning> tuned(Precision precision) const;
  void store_tuned(Precision precision, const gpu::Tuning& tuning) const;
  void forget_tuned(Precision precision) const;

  // Have the device examined afresh, whatever became of it. Binaries and the winners of `hoist tune` stay.
  void forget() const;
  void forget(Precision precision) const;

  // The cache's name for a compiled program.
  std::string binary_name(const gpu::ProgramName& name, const gpu::Tunings& tunings) const;
  // The binaries of a verdict's programs, in order, unless one is missing.
  std::optional<std::vector<std::string>> binaries(const Verdict& verdict) const;

 private:
  std::string timings_name(Unit unit) const;
  std::string tuned_name(Precision precision) const;

  gpu::DeviceInfo device_;
  Request request_;
  std::string prefix_;
};

}  // namespace hoist::dispatch
