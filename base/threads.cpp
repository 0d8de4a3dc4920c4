#include "base/threads.hpp"

#include <sys/prctl.h>
#include <sys/stat.h>

#include <ctime>
#include <string>

#include "base/files.hpp"

namespace hoist {
namespace {

constexpr const char* own_name = "hoist-device";

// Linux derives the number of a thread's CPU clock from its id.
clockid_t cpu_clock_of(pid_t thread) { return static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3 | 6); }

}  // namespace

void name_own_thread() { prctl(PR_SET_NAME, own_name); }

std::size_t count_threads() {
  struct stat folder{};
  return stat("/proc/self/task", &folder) == 0 ? folder.st_nlink - 2 : 0;
}

std::vector<pid_t> list_programs_threads() {
  std::vector<pid_t> threads;
  for (const std::string& id : sorted_names_in("/proc/self/task")) {
    if (!read_file("/proc/self/task/" + id + "/comm").starts_with(own_name)) threads.push_back(std::stoi(id));
  }
  return threads;
}

// Reading a clock twice takes a tenth as long as reading the thread's state in /proc.
std::optional<int> count_running(const std::vector<pid_t>& threads) {
  int count = 0;
  for (const pid_t thread : threads) {
    timespec first{};
    timespec second{};
    if (clock_gettime(cpu_clock_of(thread), &first) != 0 || clock_gettime(cpu_clock_of(thread), &second) != 0) {
      return std::nullopt;
    }
    if (first.tv_nsec != second.tv_nsec) ++count;
  }
  return count;
}

}  // namespace hoist
