#include "dispatch/cache/cache.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/once.hpp"

namespace hoist::dispatch::cache {
namespace {

constinit std::vector<int> held_locks;

// The XDG specification has relative paths ignored.
std::string absolute_path_in(const char* variable) {
  const char* value = secure_getenv(variable);
  return value != nullptr && value[0] == '/' ? value : "";
}

// The usual folder, then the spare one.
const std::array<std::string, 2>& folders() {
  static constinit Once<std::array<std::string, 2>> once;
  return once.get([] {
    std::string usual = absolute_path_in("XDG_CACHE_HOME");
    if (const std::string home = absolute_path_in("HOME"); usual.empty() && !home.empty()) usual = home + "/.cache";
    const std::string temporary = absolute_path_in("TMPDIR");
    const std::string spare =
        fmt::format("{}/hoist-{}-{}", temporary.empty() ? "/tmp" : temporary, geteuid(), digest(usual));
    return std::array{usual.empty() ? spare : usual + "/hoist", spare};
  });
}

bool is_trusted(const struct stat& status) {
  return (status.st_uid == geteuid() || status.st_uid == 0) && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// The descriptor, or -1. What is checked is what was opened, so no rename on the way can swap it.
int open_trusted(int parent, const std::string& path, int flags, mode_t type) {
  const int descriptor = openat(parent, path.c_str(), flags | O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  struct stat status{};
  if (descriptor < 0 || (fstat(descriptor, &status) == 0 && is_trusted(status) && (status.st_mode & S_IFMT) == type)) {
    return descriptor;
  }
  close(descriptor);
  errno = EPERM;
  return -1;
}

// Anyone can leave a link under $TMPDIR.
int open_folder(const std::string& path) {
  return open_trusted(AT_FDCWD, path, path == folders().back() ? O_NOFOLLOW : 0, S_IFDIR);
}

int make_folder(const std::string& path) {
  for (std::size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    mkdir(path.substr(0, end).c_str(), 0700);
  }
  return open_folder(path);
}

// The last line of a file.
std::string seal(const std::string& name, std::string_view content) {
  return '\n' + digest(name + digest(content)) + '\n';
}

bool write_all(int file, std::string_view text) {
  for (ssize_t count = 0; !text.empty(); text.remove_prefix(count)) {
    if ((count = TEMP_FAILURE_RETRY(::write(file, text.data(), text.size()))) <= 0) return false;
  }
  return true;
}

// Returns the error's number, or 0.
int write_into(const std::string& path, const std::string& name, std::string_view content) {
  rlimit largest_file{};
  getrlimit(RLIMIT_FSIZE, &largest_file);
  if (content.size() + seal(name, "").size() > largest_file.rlim_cur) return EFBIG;  // a write would raise SIGXFSZ
  const Descriptor parent(make_folder(path));
  if (parent < 0) return errno;
  const std::string draft = fmt::format("{}.{}.new", name, gettid());
  const Descriptor file(openat(parent, draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644));
  if (file >= 0 && write_all(file, content) && write_all(file, seal(name, content)) &&
      renameat(parent, draft.c_str(), parent, name.c_str()) == 0) {
    return 0;
  }
  const int error = errno;
  unlinkat(parent, draft.c_str(), 0);
  return error;
}

}  // namespace

const std::string& folder() { return folders().front(); }

bool is_distrusted() {
  struct stat status{};
  return stat(folder().c_str(), &status) == 0 && !is_trusted(status);
}

std::optional<std::string> read(const std::string& name) {
  for (const std::string& path : {folders().back(), folder()}) {  // the spare one has what could not be replaced
    const Descriptor parent(open_folder(path));
    std::string content = read_all(Descriptor(open_trusted(parent, name, O_NOFOLLOW, S_IFREG)));
    const std::size_t size = content.size() - std::min(content.size(), seal(name, "").size());
    if (content.substr(size) != seal(name, {content.data(), size})) continue;
    content.resize(size);
    return content;
  }
  return std::nullopt;
}

std::string write(const std::string& name, std::string_view content) {
  const std::string& spare = folders().back();
  const int error = write_into(folder(), name, content);
  if (error == 0) {
    if (spare != folder()) unlinkat(Descriptor(open_folder(spare)), name.c_str(), 0);
    return folder() + '/' + name;
  }
  if (write_into(spare, name, content) == 0) return spare + '/' + name;
  throw std::system_error(error, std::generic_category(), "cannot write to the cache " + folder());
}

void remove(const std::string& prefix) {
  for (const std::string& path : folders()) {
    const Descriptor parent(open_folder(path));
    for (const std::string& name : sorted_names_in(path)) {
      if (name.starts_with(prefix)) unlinkat(parent, name.c_str(), 0);
    }
  }
}

void remove_file(const std::string& name) {
  for (const std::string& path : folders()) unlink(fmt::format("{}/{}", path, name).c_str());
}

// A record lock, which a forked child does not inherit. The sign of life is the time of its file, which is only watched
// for a change: another machine that shares the folder has another clock.
Lock::Lock(const std::string& name, const std::function<void()>& meanwhile) {
  for (const std::string& path : folders()) {
    if (descriptor_ >= 0) break;
    descriptor_ = openat(Descriptor(make_folder(path)), ("lock-" + name).c_str(),
                         O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
  }
  constexpr int tries_a_second = 100;
  std::pair<long, long> last_renewal;
  for (int tries = 0; tries < 2 * tries_a_second; ++tries) {
    if (lockf(descriptor_, F_TLOCK, 0) == 0) {
      held_locks.push_back(descriptor_);
      return;
    }
    struct stat status{};
    if (!meanwhile || (errno != EAGAIN && errno != EACCES) || fstat(descriptor_, &status) != 0) return;
    const std::pair renewal{status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    if (renewal != std::exchange(last_renewal, renewal)) tries = 0;
    meanwhile();
    usleep(1'000'000 / tries_a_second);
  }
}

Lock::~Lock() {
  std::erase(held_locks, descriptor_);
  if (descriptor_ >= 0) close(descriptor_);
}

bool Lock::is_held() const { return std::ranges::contains(held_locks, descriptor_); }

void Lock::renew_all() {
  for (const int descriptor : held_locks) futimens(descriptor, nullptr);
}

}  // namespace hoist::dispatch::cache
