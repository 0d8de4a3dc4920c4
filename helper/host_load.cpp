#include "helper/host_load.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/cores.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace hoist::helper {
namespace {

// Since the machine was started. Time that a hypervisor took is no work of this machine's.
double idle_seconds() {
  const cpu_set_t allowed = allowed_cores();
  double ticks = 0;
  for (const std::string& line : split(read_file("/proc/stat"), "\n")) {
    unsigned core = 0;
    double idle = 0;
    double waiting = 0;
    double stolen = 0;
    const bool is_core = !line.starts_with("cpu ") && std::sscanf(line.c_str(), "cpu%u %*f %*f %*f %lf %lf %*f %*f %lf",
                                                                  &core, &idle, &waiting, &stolen) == 4;
    if (is_core && CPU_ISSET(core, &allowed)) ticks += idle + waiting + stolen;
  }
  return ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
}

}  // namespace

HostLoad::HostLoad() : idle_seconds_(idle_seconds()) {}

std::optional<bool> HostLoad::has_left(int cores, double own_seconds) const {
  constexpr double tolerated_cores = 0.4;
  constexpr double rounding_of_a_core = 0.004;  // seconds, since the kernel counts in ticks
  if (idle_seconds_ == 0) return std::nullopt;
  const cpu_set_t allowed = allowed_cores();
  const int all = CPU_COUNT(&allowed);
  const double free_seconds = idle_seconds() - idle_seconds_ + own_seconds + all * rounding_of_a_core;
  return free_seconds >= (std::min(cores, all) - tolerated_cores) * watch_.seconds();
}

bool HostLoad::has_slack() const {
  return idle_seconds_ == 0 || 3 * (idle_seconds() - idle_seconds_) >= watch_.seconds();
}

}  // namespace hoist::helper
