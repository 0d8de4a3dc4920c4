// Where the time of a process has gone, or of all the processes of a program. No second is counted twice.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/precision.hpp"

namespace hoist::dispatch {

struct RoutineTotals {
  std::string routine;
  Index device_calls = 0;
  double device_seconds = 0;
  Index cpu_calls = 0;
  double cpu_seconds = 0;
  std::vector<Index> sizes;  // of the calls that hold most of the time
  std::map<std::string, double> cpu_seconds_by_reason;
  std::map<std::string, Index> large_on_cpu;  // by reason, with the calls that it has made itself

  double seconds() const { return device_seconds + cpu_seconds; }
};

struct Summary {
  std::set<std::string> devices;
  std::vector<RoutineTotals> routines;  // the longest first
  double wall_seconds = 0;
  double process_seconds = 0;   // added over the processes
  double start_seconds = 0;     // for which calls have waited for the device
  double starting_seconds = 0;  // of large calls that ran on the CPU until it was ready

  void add(const Summary& other);
  // Each line begins with `prefix`.
  std::string text(std::string_view prefix) const;
  std::string html() const;
};

}  // namespace hoist::dispatch
