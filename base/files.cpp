#include "base/files.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <memory>

namespace hoist {

std::string read_all(int descriptor) {
  std::string content(4096, '\0');
  std::size_t filled = 0;
  for (ssize_t count = 0;
       (count = TEMP_FAILURE_RETRY(read(descriptor, &content[filled], content.size() - filled))) > 0;) {
    filled += count;
    if (filled == content.size()) content.resize(2 * filled);
  }
  content.resize(filled);
  return content;
}

std::string read_file(const std::string& path) {
  return read_all(Descriptor(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)));
}

std::vector<std::string> sorted_names_in(const std::string& folder) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace hoist
