#include "dispatch/helper.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cstring>

#include "dispatch/files.hpp"
#include "fallback/loaded_files.hpp"
#include "gpu/runtime/device_thread.hpp"

// glibc's other name for clone(). ThreadSanitizer takes the usual one for a fork.
extern "C" int __clone(int (*body)(void*), void* stack, int flags, void* argument, ...);

namespace hoist::dispatch {
namespace {

class Launch {
 public:
  Launch(std::vector<std::string>& words, std::vector<std::string>& variables, int answer)
      : words_(pointers_to(words)), variables_(pointers_to(variables)) {
    posix_spawn_file_actions_init(&files_);
    posix_spawn_file_actions_adddup2(&files_, answer, helper_answer_descriptor);
    for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
      posix_spawn_file_actions_addopen(&files_, standard, "/dev/null", O_RDWR, 0);
    }
    posix_spawn_file_actions_addclosefrom_np(&files_, helper_answer_descriptor + 1);
    sigset_t signals;
    posix_spawnattr_init(&attributes_);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes_, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes_, &signals);
    posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  }
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch() {
    posix_spawnattr_destroy(&attributes_);
    posix_spawn_file_actions_destroy(&files_);
  }

  // Returns the error's number, or 0. A go-between starts the helper and ends, which orphans it. The go-between itself
  // raises no SIGCHLD, is invisible to wait(), and runs no fork handlers.
  int start() {
    std::vector<std::max_align_t> stack((256 << 10) / sizeof(std::max_align_t));
    const gpu::SignalsBlocked blocked;
    const pid_t go_between = __clone(spawn, &stack.back(), CLONE_VM | CLONE_VFORK, this);
    if (go_between < 0) return errno;
    waitpid(go_between, nullptr, __WALL);
    return error_;
  }

 private:
  static std::vector<char*> pointers_to(std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    for (std::size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
    return pointers;
  }

  static int spawn(void* self) {
    Launch& launch = *static_cast<Launch*>(self);
    pid_t helper = 0;
    launch.error_ = posix_spawn(&helper, launch.words_.front(), &launch.files_, &launch.attributes_,
                                launch.words_.data(), launch.variables_.data());
    return 0;
  }

  std::vector<char*> words_;
  std::vector<char*> variables_;
  posix_spawn_file_actions_t files_{};
  posix_spawnattr_t attributes_{};
  int error_ = 0;
};

// The helper times each of its steps itself, so this limit is only for one that has been stopped.
std::optional<Failure> await_answer(int pipe, double step_limit) {
  pollfd link{pipe, POLLIN};
  for (auto seconds = static_cast<long>(60 + 40 * step_limit); seconds > 0;) {
    const int ready = poll(&link, 1, 1000);
    if (ready > 0) return decode<Failure>(read_all(pipe));
    if (ready == 0 || errno != EINTR) --seconds;
  }
  return std::nullopt;
}

}  // namespace

Failure run_helper(const Request& request, std::vector<std::string> variables) {
  // A copy of Hoist that is preloaded into the helper must only forward.
  std::erase_if(variables, [](const std::string& entry) { return entry.starts_with("HOIST_"); });
  variables.emplace_back("HOIST_DEVICE=none");
  std::vector<std::string> words{own_folder() + "/hoist/hoist-helper", encode(request)};

  std::array<int, 2> ends{-1, -1};
  int error = pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) == 0 ? 0 : errno;
  const Descriptor answer(ends[0]);
  if (const Descriptor helpers_end(ends[1]); error == 0) error = Launch(words, variables, helpers_end).start();
  if (error != 0) return {fmt::format("cannot start {}: {}", words.front(), std::strerror(error))};
  return await_answer(answer, request.timeout).value_or(Failure{words.front() + " gave no answer"});
}

}  // namespace hoist::dispatch
