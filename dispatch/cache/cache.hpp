// The files in $XDG_CACHE_HOME/hoist. Each is replaced in one step and carries a checksum, so it is whole or absent.
//
// Binaries are code, so a folder or file that another user can write to counts as absent. What cannot go into the
// usual folder goes into a private one under $TMPDIR, so that a read-only home does not mean compiling at every run.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace hoist::dispatch::cache {

// The usual folder, and whether it exists but is not trusted.
const std::string& folder();
bool is_distrusted();

std::optional<std::string> read(const std::string& name);
// Returns the path. Throws std::system_error if neither folder takes the file.
std::string write(const std::string& name, std::string_view content);
// Removes one file. It opens no descriptor, so it may run behind the application's back.
void remove_file(const std::string& name);
// Removes the files whose names begin like this.
void remove(const std::string& prefix);

// Keeps processes from doing the same work at once. Only time is at stake, so it gives way to a waiter if its holder
// has shown no sign of life for two seconds, as one that is suspended does. For a process with one thread.
class Lock {
 public:
  // `meanwhile` runs many times a second during the wait. Without it, this does not wait.
  explicit Lock(const std::string& name, const std::function<void()>& meanwhile = nullptr);
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

  bool is_held() const;

  // The sign of life, for every lock that this process holds.
  static void renew_all();

 private:
  int descriptor_ = -1;
};

}  // namespace hoist::dispatch::cache
