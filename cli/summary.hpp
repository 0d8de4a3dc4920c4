// Adds up the tables that HOIST_LOG=summary writes, one for each process of a program.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

namespace hoist::cli {

struct RoutineTotals {
  std::int64_t device_calls = 0;
  double device_seconds = 0;
  std::int64_t cpu_calls = 0;
  double cpu_seconds = 0;
  double saved_seconds = 0;
  std::map<std::string, std::int64_t> large_on_cpu;  // by reason
};

struct Summary {
  std::set<std::string> devices;
  std::map<std::string, RoutineTotals> routines;
};

Summary read_summary(const std::string& log_path);
std::string describe(const Summary& summary);

}  // namespace hoist::cli
