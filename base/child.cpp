#include "base/child.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/interruption.hpp"

namespace hoist {

std::string describe_ending(int wait_status) {
  if (WIFEXITED(wait_status)) return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
  return fmt::format("crashed with signal {} ({})", WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)));
}

Child::Child(const std::function<void(Child&)>& body) {
  std::array<int, 2> ends{};
  std::fflush(nullptr);
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0 || (process_ = fork()) < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start a process");
  }
  const bool is_copy = process_ == 0;
  socket_ = ends[is_copy ? 1 : 0];
  close(ends[is_copy ? 0 : 1]);
  if (!is_copy) return;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  try {
    body(*this);
  } catch (...) {  // Nothing may unwind into the parent's frames.
    _exit(EXIT_FAILURE);
  }
  _exit(EXIT_SUCCESS);
}

Child::~Child() {
  stop();
  close(socket_);
}

double Child::cpu_time() const {
  clockid_t clock{};
  return clock_getcpuclockid(process_, &clock) == 0 ? hoist::cpu_time(clock) : 0;
}

bool Child::is_starving() const {
  const std::string threads = fmt::format("/proc/{}/task", process_);
  return sched_getscheduler(process_) == SCHED_IDLE &&
         std::ranges::any_of(sorted_names_in(threads), [&](const std::string& id) {
           return read_file(fmt::format("{}/{}/stat", threads, id)).contains(") R ");
         });
}

void Child::set_paused(bool paused) const {
  if (process_ > 0) kill(process_, paused ? SIGSTOP : SIGCONT);
}

// A failure shows when the answer is awaited.
void Child::send_bytes(const void* data, std::size_t size) const { ::send(socket_, data, size, MSG_NOSIGNAL); }

void Child::receive_bytes(void* data, std::size_t size, double seconds, const std::function<void()>& meanwhile) {
  constexpr int tick_milliseconds = 50;
  constexpr double longest_tick = 0.25;
  double waited = 0;
  for (pollfd link{socket_, POLLIN};;) {
    meanwhile();
    const Stopwatch watch;
    const double cpu_before = cpu_time();
    const bool is_ready = poll(&link, 1, process_ == 0 ? -1 : tick_milliseconds) > 0;
    if (interruption != 0) throw std::runtime_error("interrupted");
    if (is_ready) break;
    waited += std::min({watch.seconds(), longest_tick, is_starving() ? cpu_time() - cpu_before : longest_tick});
    if (seconds > 0 && waited > seconds) {
      stop();
      throw ChildLate(fmt::format("gave no answer in {:.3g} s", seconds));
    }
  }
  if (recv(socket_, data, size, 0) != static_cast<ssize_t>(size)) throw ChildLost(describe_ending(stop()));
}

// A process that is already dying keeps its own status.
int Child::stop() {
  int status = 0;
  if (process_ > 0) {
    kill(process_, SIGKILL);
    waitpid(process_, &status, 0);
    process_ = 0;
  }
  return status;
}

}  // namespace hoist
