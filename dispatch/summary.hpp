// The totals of a process's calls, or of all the processes of a program.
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
  double saved_seconds = 0;
  std::map<std::string, Index> large_on_cpu;  // by reason
};

struct Summary {
  std::set<std::string> devices;
  std::vector<RoutineTotals> routines;  // in the order of their names

  // Makes the row if need be.
  RoutineTotals& totals_of(std::string_view routine);
  void add(const Summary& other);
  // Each line begins with `prefix`.
  std::string table(std::string_view prefix) const;
};

}  // namespace hoist::dispatch
