#include "dispatch/startup/helper_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/clock.hpp"
#include "base/cores.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "dispatch/json.hpp"
#include "gpu/runtime/device_thread.hpp"

// glibc's other name for clone(). ThreadSanitizer takes the usual one for a fork.
extern "C" int __clone(int (*body)(void*), void* stack, int flags, void* argument, ...);

namespace hoist::dispatch {
namespace {

class Launch {
 public:
  Launch(std::vector<std::string>& words, std::vector<std::string>& variables, std::vector<int> kept,
         int mailbox_file = -1)
      : words_(pointers_to(words)), variables_(pointers_to(variables)) {
    posix_spawn_file_actions_init(&files_);
    if (mailbox_file >= 0) posix_spawn_file_actions_adddup2(&files_, mailbox_file, HelperMailbox::descriptor);
    for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
      posix_spawn_file_actions_addopen(&files_, standard, "/dev/null", O_RDWR, 0);
    }
    int next = HelperMailbox::descriptor + 1;
    std::ranges::sort(kept);  // so that none is overwritten before its turn
    for (const int file : kept) {
      if (file >= next) posix_spawn_file_actions_adddup2(&files_, file, next++);
    }
    posix_spawn_file_actions_addclosefrom_np(&files_, next);
    sigset_t signals;
    posix_spawnattr_init(&attributes_);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes_, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes_, &signals);
    // Not a session of its own, to which Linux would give a full share of the cores whatever its priority.
    posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  }
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch() {
    posix_spawnattr_destroy(&attributes_);
    posix_spawn_file_actions_destroy(&files_);
  }

  // Returns the error's number, or 0. A go-between starts the helper and ends, which orphans it. The go-between itself
  // raises no SIGCHLD, is invisible to wait(), and runs no fork handlers. It shares our memory but not our descriptors,
  // so it makes the mailbox.
  int start() {
    std::vector<std::max_align_t> stack((256 << 10) / sizeof(std::max_align_t));
    openmp_cores();  // the go-between must not allocate
    const gpu::SignalsBlocked blocked;
    const pid_t go_between = __clone(spawn, &stack.back(), CLONE_VM | CLONE_VFORK, this);
    if (go_between < 0) return errno;
    waitpid(go_between, nullptr, __WALL);
    return error_;
  }

  // Starts it as a child of the calling process.
  int start_with(int mailbox_file) {
    void* shared = ftruncate(mailbox_file, sizeof(HelperMailbox)) == 0
                       ? mmap(nullptr, sizeof(HelperMailbox), PROT_READ | PROT_WRITE, MAP_SHARED, mailbox_file, 0)
                       : MAP_FAILED;
    if (shared == MAP_FAILED) return errno;
    mailbox = static_cast<HelperMailbox*>(shared);
    return posix_spawn(&helper, words_.front(), &files_, &attributes_, words_.data(), variables_.data());
  }

  HelperMailbox* mailbox = nullptr;
  pid_t helper = 0;

 private:
  static std::vector<char*> pointers_to(std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    for (std::size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
    return pointers;
  }

  static int spawn(void* self) {
    Launch& launch = *static_cast<Launch*>(self);
    leave_openmp_place();
    const int file = memfd_create("hoist", 0);
    launch.error_ = dup2(file, HelperMailbox::descriptor) >= 0 ? launch.start_with(file) : errno;
    return 0;
  }

  std::vector<char*> words_;
  std::vector<char*> variables_;
  posix_spawn_file_actions_t files_{};
  posix_spawnattr_t attributes_{};
  int error_ = 0;
};

std::string without_preloaded_hoist(const std::string& entry) {
  constexpr std::string_view name = "LD_PRELOAD=";
  if (!entry.starts_with(name)) return entry;
  std::string rest(name);
  for (const std::string& file : split(entry.substr(name.size()), ": ")) {
    if (!file.substr(file.rfind('/') + 1).starts_with("libhoist")) rest += file + ':';
  }
  return rest;
}

}  // namespace

HelperProcess::HelperProcess(const std::string& folder, const Request& request, std::vector<std::string> variables,
                             std::vector<int> files)
    : path_(folder + "/hoist/hoist-helper") {
  // The helper times the CPU library, so Hoist must stay out of that library's calls, even as its provider.
  std::erase_if(variables, [](const std::string& entry) { return entry.starts_with("HOIST_"); });
  variables.emplace_back("HOIST_DEVICE=none");
  for (std::string& entry : variables) entry = without_preloaded_hoist(entry);
  std::vector<std::string> words{path_, encode(request)};
  std::optional<Launch> launch(std::in_place, words, variables, files);
  error_ = launch->start();
  if (error_ == EINVAL && launch->mailbox == nullptr) {  // emulators such as QEMU cannot make the go-between
    const Descriptor mailbox(memfd_create("hoist", MFD_CLOEXEC));
    error_ = launch.emplace(words, variables, files, mailbox).start_with(mailbox);
  }
  process_ = launch->helper;
  if (launch->mailbox != nullptr)
    mailbox_.reset(launch->mailbox, [](void* memory) { munmap(memory, sizeof(HelperMailbox)); });
}

// The first process of a container may never collect an orphan.
bool HelperProcess::has_ended() const {
  return error_ != 0 || mailbox_->answered || kill(process_, 0) != 0 ||
         read_file(fmt::format("/proc/{}/stat", process_)).contains("(hoist-helper) Z");
}

bool HelperProcess::wait(double patience, bool joins_queue, double limit) {
  constexpr double longest_tick = 0.1;  // one that took longer shows that this process was suspended too
  for (const Stopwatch waited; !has_ended();) {
    const Index beats = mailbox_->beats_at_work + (joins_queue ? mailbox_->beats_in_queue.load() : 0);
    if (beats != std::exchange(beats_seen_, beats)) idle_seconds_ = 0;
    if (idle_seconds_ >= patience || waited.seconds() > limit) return false;
    const Stopwatch watch;
    usleep(3000);
    idle_seconds_ += std::min(watch.seconds(), longest_tick);
  }
  return true;
}

SelfTestResult HelperProcess::answer() const {
  if (error_ != 0) return {{fmt::format("cannot start {}: {}", path_, std::strerror(error_))}};
  const auto given = mailbox_->answered ? decode<SelfTestResult>(mailbox_->answer.data()) : std::nullopt;
  return given.value_or(SelfTestResult{{path_ + " gave no answer"}});
}

}  // namespace hoist::dispatch
