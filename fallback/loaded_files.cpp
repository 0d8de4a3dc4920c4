#include "fallback/loaded_files.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <climits>
#include <cstdlib>

namespace hoist {

std::vector<std::string> loaded_files() {
  std::vector<std::string> files;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* list) {
        try {
          static_cast<std::vector<std::string>*>(list)->emplace_back(object->dlpi_name);
          return 0;
        } catch (const std::bad_alloc&) {  // the loader holds a lock
          return 1;
        }
      },
      &files);
  return files;
}

std::string file_of(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 && info.dli_fname != nullptr ? info.dli_fname : "";
}

std::string own_folder() {
  Dl_info info{};
  void* handle = nullptr;
  std::array<char, PATH_MAX> path{};
  if (dladdr1(reinterpret_cast<void*>(&own_folder), &info, &handle, RTLD_DL_LINKMAP) == 0) return "";
  std::string file = info.dli_fname;
  // A relative name is no good once the application has changed its directory, but the loader remembers.
  if (!file.starts_with('/') && dlinfo(handle, RTLD_DI_ORIGIN, path.data()) == 0) {
    file = path.data() + ('/' + file.substr(file.rfind('/') + 1));
  }
  if (realpath(file.c_str(), path.data()) != nullptr) file = path.data();
  return file.substr(0, file.rfind('/'));
}

}  // namespace hoist
