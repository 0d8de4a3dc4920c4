// Brings each unit from unknown to running: examined by the helper, and then loaded into this process.
#pragma once

#include <map>

#include "dispatch/driver.hpp"

namespace hoist::dispatch {

// It must last as long as the process. Any thread may call.
class Startup {
 public:
  // What the store says of a unit. It never changes once it is known.
  struct Findings {
    Reason obstacle = Reason::large;  // otherwise why the unit cannot run
    std::string complaint;            // what to tell the user about that
    Verdict verdict;
    double start_seconds = 0;
    Timings timings;                                       // unless HOIST_THRESHOLD makes them needless
    std::map<std::string, Index, std::less<>> thresholds;  // of the routines that were timed and ever win
  };

  explicit Startup(const fallback::Library& cpu);

  const Request& request() const { return request_; }

  // Null for a unit that has not been examined. This reads a few small files, once.
  const Findings* findings(Unit unit);
  // Has the unit compiled and tested while the application computes. Timing needs a quiet machine, so that is left for
  // examine().
  void examine_ahead(Unit unit);
  // These two wait for their work, or for the thread that is already at it.
  const Findings& examine(Unit unit);
  // Null if the unit cannot run after all. Throws as Driver::load() does.
  gpu::SharedKit load(Unit unit);

  // Says why a unit cannot run, unless that has been said of another.
  void complain(const std::string& complaint);

  // Once a unit without an obstacle is known.
  Driver& driver() { return *driver_; }
  Index sharing_ranks() const { return sharing_ranks_; }

 private:
  struct Stage {
    std::atomic<bool> looked_up = false;
    std::atomic<const Findings*> findings = nullptr;
    std::optional<Findings> storage;
    std::atomic<bool> loaded = false;
    gpu::SharedKit kit;
  };

  Stage& stage_of(Unit unit) { return stages_.at(static_cast<std::size_t>(unit.precision)).at(unit.family); }
  bool find_device();
  std::optional<Findings> read_findings(Unit unit);
  void look_up(Unit unit, const Failure& otherwise);
  Failure ask_helper(Unit unit, bool caller_waits = true);

  const Request request_;
  const std::vector<std::string> environment_;
  std::array<std::array<Stage, families.size()>, all_precisions.size()> stages_;
  std::atomic<bool> complained_ = false;

  std::mutex examining_;
  bool helper_asked_ = false;
  std::mutex loading_;
  std::mutex reading_;
  std::optional<Survey> survey_;
  std::optional<Store> store_;
  std::optional<Driver> driver_;
  Index sharing_ranks_ = 1;
};

}  // namespace hoist::dispatch
