#pragma once

#include <string>

namespace hoist::cli {

// The path of a file in the lib folder of the tree that this executable belongs to.
std::string library_path(const std::string& name = "libhoist.so.0");

// A private folder that is removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace hoist::cli
