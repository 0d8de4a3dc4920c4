#include "tests/support/process.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <ctime>

#include "tests/support/files.hpp"

namespace hoist::test {
namespace {

// A file and not a pipe, so that nobody blocks however much is written.
class Stream {
 public:
  explicit Stream(const std::string& content = {}) : descriptor_(memfd_create("stream", MFD_CLOEXEC)) {
    CHECK(pwrite(descriptor_, content.data(), content.size(), 0) == std::ssize(content), "cannot fill a stream");
  }
  Stream(const Stream&) = delete;
  ~Stream() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  std::string content() const { return read_file(text("/proc/self/fd/%d", descriptor_)); }

 private:
  int descriptor_;
};

bool is_inherited(const std::string& entry) {
  return !entry.starts_with("HOIST_") || entry.starts_with("HOIST_DEVICE=") || entry.starts_with("HOIST_KERNELS=") ||
         entry.starts_with("HOIST_START_TIMEOUT=") || entry.starts_with("HOIST_TEST_");
}

Words environment_with(const Words& changes) {
  Words entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (is_inherited(*entry)) entries.emplace_back(*entry);
  }
  for (const std::string& change : changes) {
    const std::string prefix = change.substr(0, change.find('=')) + '=';
    std::erase_if(entries, [&](const std::string& entry) { return entry.starts_with(prefix); });
    if (contains(change, "=")) entries.push_back(change);
  }
  return entries;
}

std::vector<char*> pointers_to(const Words& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = const_cast<char*>(words[i].c_str());
  return pointers;
}

}  // namespace

std::string Outcome::describe() const {
  constexpr std::size_t shown = 4000;
  const auto tail = [](const std::string& all) { return all.size() > shown ? all.substr(all.size() - shown) : all; };
  return text("status %d%s\n-- standard output:\n%s\n-- standard error:\n%s", status, timed_out ? " (timed out)" : "",
              tail(out).c_str(), tail(err).c_str());
}

Outcome run(const Command& command) {
  const Stream streams[] = {Stream(command.input), Stream(), Stream()};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i) posix_spawn_file_actions_adddup2(&actions, streams[i].descriptor(), i);
  if (!command.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
  const Words environment = environment_with(command.environment);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.words[0].c_str(), &actions, nullptr, pointers_to(command.words).data(),
                                 pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  CHECK(error == 0, "cannot start %s: %s", command.words[0].c_str(), std::strerror(error));

  const std::time_t deadline = std::time(nullptr) + command.time_limit;
  bool timed_out = false;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    timed_out = std::time(nullptr) > deadline;
    if (timed_out) kill(child, SIGKILL);
    usleep(2000);
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), timed_out, streams[1].content(),
          streams[2].content()};
}

Outcome run_child(const std::string& name, const Words& arguments, const Words& environment) {
  Words words{own_program(), "--child", name};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return run({.words = words, .environment = environment});
}

Outcome expect_success(Outcome outcome) {
  CHECK(outcome.status == 0, "the program failed: %s", outcome.describe().c_str());
  return outcome;
}

Words forced(const Words& more) {
  Words settings{"HOIST_THRESHOLD=0", "HOIST_LOG=calls"};
  settings.insert(settings.end(), more.begin(), more.end());
  return settings;
}

Words split_lines(const std::string& content) {
  Words lines;
  for (std::size_t start = 0; start < content.size();) {
    const std::size_t end = std::min(content.find('\n', start), content.size());
    lines.push_back(content.substr(start, end - start));
    start = end + 1;
  }
  return lines;
}

bool contains(const std::string& content, const std::string& part) { return content.contains(part); }

}  // namespace hoist::test
