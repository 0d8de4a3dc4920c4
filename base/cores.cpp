#include "base/cores.hpp"

#include <sys/syscall.h>

#include "base/environment.hpp"
#include "base/once.hpp"
#include "base/processor.hpp"
#include "base/quantity.hpp"
#include "base/spelling.hpp"

namespace hoist {
namespace {

constinit cpu_set_t cores_at_load{};

const cpu_set_t* get_cores_at_load() { return &cores_at_load; }

}  // namespace

// The loader runs the resolver of an indirect function before any library's constructor, so it can call nothing.
extern "C" __attribute__((no_sanitize("address", "thread"))) decltype(&get_cores_at_load) hoist_note_cores() {
  raw_system_call(SYS_sched_getaffinity, 0, sizeof cores_at_load, &cores_at_load);
  return &get_cores_at_load;
}
const cpu_set_t* first_cores() __attribute__((ifunc("hoist_note_cores"), visibility("hidden")));

namespace {

std::optional<cpu_set_t> find_openmp_cores() {
  const std::string binding = lower_case(variable("OMP_PROC_BIND"));
  const std::string_view places = variable("OMP_PLACES");
  const bool binds = binding != "false" && !(binding.empty() && places.empty());
  const bool has_list =
      places.find_first_of("0123456789") != std::string::npos || !variable("GOMP_CPU_AFFINITY").empty();
  return binds && !has_list && CPU_COUNT(first_cores()) > 0 ? std::optional(*first_cores()) : std::nullopt;
}

}  // namespace

const std::optional<cpu_set_t>& openmp_cores() {
  static constinit Once<std::optional<cpu_set_t>> once;
  return once.get(find_openmp_cores);
}

std::optional<Index> openmp_threads() {
  const std::string_view levels = variable("OMP_NUM_THREADS");
  return parse_count(levels.substr(0, levels.find(',')));
}

void leave_openmp_place() {
  if (const auto& cores = openmp_cores()) sched_setaffinity(0, sizeof *cores, &*cores);
}

cpu_set_t allowed_cores() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  return allowed;
}

StayOnCore::StayOnCore() {
  cpu_set_t here{};
  CPU_SET(sched_getcpu(), &here);
  is_bound_ = sched_getaffinity(0, sizeof allowed_, &allowed_) == 0 && sched_setaffinity(0, sizeof here, &here) == 0;
}

StayOnCore::~StayOnCore() {
  if (is_bound_) sched_setaffinity(0, sizeof allowed_, &allowed_);
}

}  // namespace hoist
