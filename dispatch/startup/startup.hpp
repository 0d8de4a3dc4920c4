// Brings each family from unknown to running: examined by the helper, and then loaded into this process.
//
// Either takes longer than most single calls save. So the first large calls run on the CPU while their estimated time
// is added up. The sums use no clock, so with the same measurements every run takes the same routes.
#pragma once

#include <list>
#include <map>

#include "dispatch/startup/findings.hpp"
#include "dispatch/startup/helper_process.hpp"
#include "dispatch/startup/process.hpp"
#include "dispatch/startup/watched_device.hpp"

namespace hoist::dispatch {

// It must last as long as the process. Any thread may call.
class Startup {
 public:
  // `cpu` is the first library to make a large call. Its threads decide how many copy.
  explicit Startup(const fallback::Library& cpu);

  // What is known of the call's family beside its CPU library. This reads a few small files, once.
  const Findings& findings(const Call& call);
  // The same for a call that looks as if it could gain, though its family has an obstacle. Once such calls add up to
  // enough, this has the family examined, or says why it cannot run.
  const Findings& examine_if_worthwhile(const Call& call);
  // For a call that the device would win. Reason::none once such calls add up to enough and the family is loaded.
  // Throws as WatchedDevice::load() does.
  Reason start_if_worthwhile(const Call& call);

  Index cores() const { return cores_; }

  // These need findings without an obstacle, and the last a family that is loaded.
  WatchedDevice& device() { return *device_; }
  Index sharing_ranks() const { return sharing_ranks_; }
  const gpu::SharedKernelSet& kernels(const Call& call) { return stage_of(call).kernels; }

 private:
  // One family beside one CPU library.
  struct Stage {
    Request request;
    std::atomic<const Findings*> findings = nullptr;
    std::atomic<double> unexamined_seconds = 0;
    bool helper_was_started = false;
    std::atomic<bool> was_awaited = false;
    std::atomic<bool> upgrade_begun = false;
    std::atomic<bool> loading_begun = false;
    std::atomic<bool> loaded = false;
    gpu::SharedKernelSet kernels;
  };
  struct Examination {
    Stage& stage;
    bool awaited_throughout;
    HelperProcess helper;
  };

  Stage& stage_of(const Call& call);
  Findings read_findings(const Request& request);
  void publish(Stage& stage, Findings findings);
  double weight_of(const Call& call) const;
  void examine(Stage& stage, bool may_wait, double patience);
  void begin_examination(Stage& stage, bool awaited);
  void finish_examination();
  void load_in_background(Stage& stage, bool retries_start);
  Reason load(Stage& stage, double patience);
  void load_binaries(Stage& stage, const SelfTestResult& self_test, std::vector<std::string> binaries);
  void complain(const std::string& complaint);

  const Request request_;
  const std::vector<std::string> environment_;
  const Index cores_ = own_cores();
  const bool is_forced_;                       // HOIST_THRESHOLD=0 makes any call worth any wait
  std::atomic<double> spent_seconds_ = 0;      // on the CPU, by calls that the device would have won
  std::atomic<double> promising_seconds_ = 0;  // by those and by calls of families with an obstacle
  std::atomic<bool> complained_ = false;

  std::mutex reading_;  // held only briefly, for what follows
  std::map<std::pair<const fallback::Library*, TypedFamily>, Stage> stages_;
  std::list<Findings> published_;
  std::optional<DeviceList> devices_;
  std::optional<Store> store_;
  std::optional<WatchedDevice> device_;
  Index sharing_ranks_ = 1;

  std::mutex examining_;
  std::optional<Examination> examination_;
  bool cache_was_checked_ = false;
  bool has_met_trouble_ = false;

  std::mutex loading_;
};

}  // namespace hoist::dispatch
