#include "cli/system/paths.hpp"

#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace hoist::cli {

namespace fs = std::filesystem;

std::string library_path(const std::string& name) {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / name;
}

TemporaryFolder::TemporaryFolder() : path_(fs::absolute(fs::temp_directory_path()) / "hoist-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::system_error(errno, std::generic_category(), "cannot make " + path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace hoist::cli
