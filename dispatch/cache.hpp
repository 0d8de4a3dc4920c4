// The files in $XDG_CACHE_HOME/hoist. Each is replaced in one step and carries a checksum, so it is whole or absent.
//
// Binaries are code, so a folder or file that another user can write to counts as absent. What cannot go into the
// usual folder goes into a private one under $TMPDIR, so that a read-only home does not mean compiling at every run.
#pragma once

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
// Removes the files whose names begin like this.
void remove(const std::string& prefix);

// Sixteen characters that stand for a text in a file's name.
std::string digest(std::string_view text);

// Keeps processes from doing the same work at once. It gives way after `seconds`, since only time is at stake.
class Lock {
 public:
  Lock(const std::string& name, double seconds);
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

 private:
  int descriptor_ = -1;
};

}  // namespace hoist::dispatch::cache
