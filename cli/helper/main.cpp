// hoist-helper: the library starts it with a request, and it puts its findings into the store.
#include <fcntl.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>

#include "cli/helper/examiner.hpp"
#include "dispatch/helper.hpp"
#include "fallback/warning.hpp"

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

  const dispatch::Failure failure = helper::Examiner(*request).prepare(request->unit);
  write_text(dispatch::helper_answer_descriptor, encode(failure));
  return failure ? 1 : 0;
} catch (const std::exception& error) {
  hoist::warn(error.what());
  return 1;
}
