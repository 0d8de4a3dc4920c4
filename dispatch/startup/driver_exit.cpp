#include "dispatch/startup/driver_exit.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.hpp"
#include "dispatch/startup/helper_process.hpp"
#include "dispatch/startup/process.hpp"

namespace hoist::dispatch {
namespace {

constinit std::atomic<pid_t> owner = 0;  // a forked child is never the last to close them

std::vector<int> driver_files() {
  std::vector<int> files;
  for (const std::string& number : sorted_names_in("/proc/self/fd")) {
    std::array<char, 256> path{};
    if (readlink(("/proc/self/fd/" + number).c_str(), path.data(), path.size() - 1) < 0) continue;
    if (!std::string_view(path.data()).starts_with("/dev/nvidia")) continue;
    const int file = std::stoi(number);
    files.push_back(file > HelperMailbox::descriptor ? file
                                                     : fcntl(file, F_DUPFD_CLOEXEC, HelperMailbox::descriptor + 1));
  }
  return files;
}

__attribute__((destructor)) void hand_over() try {
  if (owner == 0 || owner != getpid()) return;
  const std::vector<int> files = driver_files();
  if (files.empty()) return;
  const Request request{.task = Request::Task::hold_files, .client = getpid()};
  [[maybe_unused]] const HelperProcess left_to_itself(fallback::own_folder(), request, environment(), files);
} catch (const std::bad_alloc&) {
  // The process only takes longer to end.
}

}  // namespace

void leave_driver_files_to_helper() { owner = getpid(); }

}  // namespace hoist::dispatch
