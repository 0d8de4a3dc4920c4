// Brings each family from unknown to running on one device: examined by the helper, and then loaded into this process.
#pragma once

#include <list>
#include <map>
#include <set>

#include "dispatch/startup/findings.hpp"
#include "dispatch/startup/helper_process.hpp"
#include "dispatch/startup/process.hpp"
#include "dispatch/startup/start_ledger.hpp"
#include "dispatch/startup/watched_device.hpp"

namespace hoist::dispatch {

// It must last as long as the process. Any thread may call.
class Startup {
 public:
  // `cpu` is the first library to make a large call. Its threads decide how many copy.
  // `place` is the device's, in HOIST_DEVICE's list.
  Startup(const fallback::Library& cpu, Index place);

  // What is known of the call's family beside its CPU library. This reads a few small files, once.
  const Findings& findings(const Call& call);
  // The same for a call that looks as if it could gain, though its family has an obstacle. Once such calls add up to
  // enough, this has the family examined, or says why it cannot run.
  const Findings& examine_if_worthwhile(const Call& call);
  // For a call that the device would win. Reason::none once such calls add up to enough and the family is loaded.
  // Throws as WatchedDevice::load() does.
  Reason start_if_worthwhile(const Call& call);
  // For a call whose family lacks measured timings. Once such calls add up to enough, the helper is left to take them.
  void refine_if_worthwhile(const Call& call);
  // Sets going whatever the call's family needs next, and waits for nothing.
  void start_early(const Call& call);
  // Whether a large call should leave a core to the start or the helper in the background.
  bool wants_a_core() const;

  Index cores() const { return cores_; }
  // The length of that list, which is 0 until findings() has found the devices.
  Index count_devices() const { return listed_; }
  // Whether the call's family could run at once.
  bool has_loaded(const Call& call) { return has_moved_over_ && stage_of(call).loaded; }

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
    std::atomic<bool> is_fresh = false;  // examined during this run, so that the driver may be slow to load it
    std::atomic<bool> upgrade_begun = false;
    std::atomic<bool> loading_begun = false;
    std::atomic<bool> loading_ended = false;  // in the background, well or not
    std::atomic<bool> loaded = false;
    gpu::SharedKernelSet kernels;
  };
  struct Examination {
    Stage& stage;
    HelperProcess helper;
  };

  Stage& stage_of(const Call& call);
  Findings read_findings(const Request& request);
  void publish(Stage& stage, Findings findings);
  void examine(Stage& stage, const Call& call, bool may_wait);
  bool await_examination(const Call& call);
  void begin_examination(Stage& stage, bool awaited);
  void finish_examination();
  void leave_to_helper(Request request) const;
  bool has_room_to_start(const Findings& found);
  void load_in_background(Stage& stage, bool maps_first);
  Reason load(Stage& stage, const Call& call);
  void load_binaries(Stage& stage, const SelfTestResult& self_test, std::vector<std::string> binaries);
  void complain(const std::string& complaint);

  const Request request_;
  const std::vector<std::string> environment_;
  const Index cores_ = own_cores();
  const bool is_eager_;  // the user has said that any call is worth any wait
  StartLedger ledger_;
  std::atomic<bool> has_moved_over_ = false;
  std::atomic<double> promising_seconds_ = 0;  // on the CPU, by calls of families with an obstacle
  std::atomic<double> untimed_seconds_ = 0;    // by calls of families that lack timings
  std::atomic<bool> is_examining_ = false;
  std::atomic<int> fresh_loads_ = 0;
  std::atomic<bool> complained_ = false;
  std::atomic<Index> listed_ = 0;

  std::mutex reading_;  // held only briefly, for what follows
  std::map<std::pair<const fallback::Library*, TypedFamily>, Stage> stages_;
  std::list<Findings> published_;
  std::optional<DeviceList> devices_;
  std::optional<Store> store_;
  std::optional<WatchedDevice> device_;
  Index sharing_ranks_ = 1;

  std::mutex examining_;
  std::optional<Examination> examination_;
  std::set<std::string> refined_;  // the CPU libraries for which a helper goes on
  bool cache_was_checked_ = false;
  bool has_met_trouble_ = false;

  std::mutex loading_;
};

}  // namespace hoist::dispatch
