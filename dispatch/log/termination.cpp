#include "dispatch/log/termination.hpp"

#include <poll.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "gpu/runtime/device_thread.hpp"

namespace hoist::dispatch {
namespace {

sem_t signalled;
constinit std::atomic<pid_t> speaker = 0;  // the process that has such a thread, until it has spoken

// The interrupted thread may hold a lock that the other needs, so the wait is bounded. A handler that the program has
// installed since may call this one, as the one that it found.
void terminate(int) {
  struct sigaction current{};
  if (sigaction(SIGTERM, nullptr, &current) != 0 || current.sa_handler != terminate) return;
  sem_post(&signalled);
  for (int waited_ms = 0; speaker == getpid() && waited_ms < 1000; ++waited_ms) poll(nullptr, 0, 1);
  std::signal(SIGTERM, SIG_DFL);
  raise(SIGTERM);
}

}  // namespace

void before_termination(void (*last_words)()) {
  struct sigaction current{};
  if (sigaction(SIGTERM, nullptr, &current) != 0 || (current.sa_handler != SIG_DFL && current.sa_handler != terminate))
    return;
  sem_init(&signalled, 0, 0);
  gpu::in_background([last_words] {
    while (sem_wait(&signalled) != 0) {
    }
    last_words();
    speaker = 0;
  });
  speaker = getpid();
  std::signal(SIGTERM, terminate);
}

}  // namespace hoist::dispatch
