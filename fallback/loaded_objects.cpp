#include "fallback/loaded_objects.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <mutex>

namespace hoist::fallback {
namespace {

// A child would inherit the loader's lock on its list from a thread that it does not have. So fork() waits for this.
std::mutex walking;

__attribute__((constructor)) void guard_forks() {
  pthread_atfork([] { walking.lock(); }, [] { walking.unlock(); }, [] { walking.unlock(); });
}

void* unless_ours(void* address) {
  if (address == nullptr) dlerror();  // or the application would find our message there
  return is_ours(address) ? nullptr : address;
}

}  // namespace

LoadedObject object_at(const void* address) {
  dl_find_object found;
  if (_dl_find_object(const_cast<void*>(address), &found) != 0) return {};
  return {found.dlfo_link_map, reinterpret_cast<std::uintptr_t>(found.dlfo_map_start),
          reinterpret_cast<std::uintptr_t>(found.dlfo_map_end)};
}

bool is_ours(const void* address) { return object_at(address).map == object_at(&walking).map; }

std::string own_folder() {
  const LoadedObject self = object_at(&walking);
  std::array<char, PATH_MAX> path{};
  std::string file = *self.file() != '\0' ? self.file() : "/proc/self/exe";
  // A relative name is no good once the application has changed its directory, but the loader remembers.
  if (!file.starts_with('/') && dlinfo(const_cast<link_map*>(self.map), RTLD_DI_ORIGIN, path.data()) == 0) {
    file = path.data() + ('/' + file.substr(file.rfind('/') + 1));
  }
  if (realpath(file.c_str(), path.data()) != nullptr) file = path.data();
  return file.substr(0, file.rfind('/'));
}

std::vector<std::string> loaded_files() {
  std::vector<std::string> files;
  for_each_object([&](const dl_phdr_info& object) { return files.emplace_back(object.dlpi_name), false; });
  return files;
}

std::uint64_t count_loads() {
  std::uint64_t count = 0;
  for_each_object([&](const dl_phdr_info& object) { return count = object.dlpi_adds, true; });
  return count;
}

Handle::Handle(const char* file) : handle_(dlopen(file, RTLD_LAZY | RTLD_NOLOAD)) {
  if (!handle_) dlerror();
}

void Handle::Close::operator()(void* handle) const { dlclose(handle); }

void* Handle::find(const char* name) const { return handle_ ? unless_ours(dlsym(handle_.get(), name)) : nullptr; }

void* find_next(const char* name) { return unless_ours(dlsym(RTLD_NEXT, name)); }

std::uintptr_t dynamic_value(const Elf64_Dyn* section, Elf64_Sxword tag) {
  while (section->d_tag != tag && section->d_tag != DT_NULL) ++section;
  return section->d_tag == tag ? section->d_un.d_val : 0;
}

// The loader makes these absolute, unless the section is read-only.
std::uintptr_t dynamic_address(const Elf64_Dyn* section, std::uintptr_t base, Elf64_Sxword tag) {
  const std::uintptr_t address = dynamic_value(section, tag);
  return address != 0 && address < base ? base + address : address;
}

void for_each_object(bool (*visit)(const dl_phdr_info&, void*), void* state) {
  std::pair bound{visit, state};
  const std::lock_guard lock(walking);
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* data) {
        const auto& [function, argument] = *static_cast<decltype(bound)*>(data);
        return function(*object, argument) ? 1 : 0;
      },
      &bound);
}

}  // namespace hoist::fallback
