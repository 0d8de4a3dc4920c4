// hoist-helper: the library or the command starts it with a request, and it puts its findings into the store.
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "base/warning.hpp"
#include "dispatch/json.hpp"
#include "helper/supervisor.hpp"

int main(int count, char** words) try {
  using namespace hoist;
  using dispatch::HelperMailbox;
  const auto request = count == 2 ? dispatch::decode<dispatch::Request>(words[1]) : std::nullopt;
  void* shared = mmap(nullptr, sizeof(HelperMailbox), PROT_READ | PROT_WRITE, MAP_SHARED, HelperMailbox::descriptor, 0);
  if (!request || shared == MAP_FAILED) {
    std::fputs("hoist-helper is started by the Hoist library of the same version; see `hoist doctor`\n", stderr);
    return 2;
  }
  close(HelperMailbox::descriptor);
  if (request->task == dispatch::Request::Task::hold_files) {
    constexpr int longest_exit_ms = 10'000;
    pollfd client{static_cast<int>(syscall(SYS_pidfd_open, request->client, 0)), POLLIN};
    if (client.fd >= 0) poll(&client, 1, longest_exit_ms);
    return 0;
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);

  auto& mailbox = *static_cast<HelperMailbox*>(shared);
  helper::Supervisor supervisor(*request, mailbox);
  encode(supervisor.answer()).copy(mailbox.answer.data(), mailbox.answer.size() - 1);
  mailbox.answered = true;
  if (request->goes_on) supervisor.go_on();
  return 0;
} catch (const std::exception& error) {
  hoist::warn(error.what());
  return 1;
}
