// hoist-helper: the library starts it with a request, and it puts its findings into the store.
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "cli/helper/examiner.hpp"
#include "dispatch/helper.hpp"
#include "fallback/warning.hpp"

namespace {

bool lacks_timings(const hoist::dispatch::Request& request) {
  const auto store = hoist::helper::Examiner(request).store();
  const auto verdict = store ? store->verdict(request.unit) : std::nullopt;
  return verdict && !verdict->failure && !store->timings(request.unit);
}

// False if the process is still there after ten minutes.
bool await_end_of(pid_t process) {
  for (int tenths = 0; tenths < 6000; ++tenths, usleep(100'000)) {
    if (kill(process, 0) != 0) return true;
  }
  return false;
}

}  // namespace

int main(int count, char** words) try {
  using namespace hoist;
  const auto request = count == 2 ? dispatch::decode<dispatch::Request>(words[1]) : std::nullopt;
  if (!request) {
    std::fputs("hoist-helper is started by the Hoist library of the same version; see `hoist doctor`\n", stderr);
    return 2;
  }
  fcntl(dispatch::helper_answer_descriptor, F_SETFD, FD_CLOEXEC);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);

  const bool times_later = request->timed && request->busy_process != 0;
  dispatch::Request now = *request;
  now.timed = request->timed && !times_later;
  const dispatch::Failure failure = helper::Examiner(now).prepare(now.unit);
  write_text(dispatch::helper_answer_descriptor, encode(failure));
  if (times_later && !failure && lacks_timings(*request) && await_end_of(request->busy_process)) {
    helper::Examiner(*request).prepare(request->unit);
  }
  return failure ? 1 : 0;
} catch (const std::exception& error) {
  hoist::warn(error.what());
  return 1;
}
