#include "tests/support/files.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/support/test.hpp"

namespace hoist::test {
namespace {

namespace fs = std::filesystem;

struct ScratchRoot {
  std::string path = fs::temp_directory_path() / "hoist-test-XXXXXX";
  pid_t owner = getpid();

  ScratchRoot() { CHECK(mkdtemp(path.data()) != nullptr, "cannot make %s", path.c_str()); }
  ~ScratchRoot() {
    std::error_code ignored;
    if (getpid() == owner) fs::remove_all(path, ignored);
  }
};

}  // namespace

std::string own_program() { return fs::read_symlink("/proc/self/exe"); }

std::string tree_file(const std::string& path) { return fs::path(own_program()).parent_path().parent_path() / path; }

std::string test_file(const std::string& name) { return fs::path(own_program()).parent_path() / name; }

std::string scratch_folder() {
  static const ScratchRoot root;
  std::string path = root.path + "/XXXXXX";
  CHECK(mkdtemp(path.data()) != nullptr, "cannot make %s", path.c_str());
  return path;
}

std::string read_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  CHECK(file.is_open(), "cannot read %s", path.c_str());
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

void write_file(const std::string& path, const std::string& content) {
  fs::create_directories(fs::path(path).parent_path());
  std::ofstream file(path, std::ios::binary);
  CHECK(file << content << std::flush, "cannot write %s", path.c_str());
}

}  // namespace hoist::test
