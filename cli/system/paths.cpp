#include "cli/system/paths.hpp"

#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace hoist::cli {

namespace fs = std::filesystem;

std::string library_path(const std::string& name) {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / name;
}

// Batch systems leave TMPDIR pointing at folders that are gone.
TemporaryFolder::TemporaryFolder() {
  const char* chosen = std::getenv("TMPDIR");
  for (const char* parent : {chosen != nullptr && *chosen != '\0' ? chosen : "/tmp", "/tmp"}) {
    path_ = fs::absolute(parent) / "hoist-XXXXXX";
    if (mkdtemp(path_.data()) != nullptr) return;
  }
  throw std::system_error(errno, std::generic_category(), "cannot make " + path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace hoist::cli
