#include "fallback/library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <bit>
#include <tuple>
#include <vector>

#include "fallback/warning.hpp"

namespace hoist::fallback {
namespace {

// Stands in for a routine that no library has. A caller that takes a result gets NaN, as a double or as a float.
double missing_routine() { return std::bit_cast<double>(~std::uint64_t{0}); }

bool is_ours(void* address) {
  Dl_info theirs{};
  Dl_info ours{};
  return dladdr(address, &theirs) != 0 && dladdr(reinterpret_cast<void*>(&missing_routine), &ours) != 0 &&
         theirs.dli_fbase == ours.dli_fbase;
}

std::vector<std::string> loaded_files() {
  std::vector<std::string> files;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(object->dlpi_name);
        return 0;
      },
      &files);
  return files;
}

}  // namespace

Library Library::system(const char* soname, const char* package, bool wide) {
  Library library;
  library.wide_ = wide;
  // By SONAME, so that a copy which the application has loaded is shared: two builds in one process crash.
  library.handle_ = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
  if (!library.loaded()) warn(fmt::format("cannot load OpenBLAS ({}); install the package {}", dlerror(), package));
  return library;
}

Library Library::bundled(Naming naming) {
  Library library;
  library.naming_ = naming;
  library.wide_ = naming == Naming::scipy64;
  // A wheel's library has a hash in its name, so it is known by what it exports.
  const std::string landmark = library.decorated("ilaenv_");
  for (const std::string& file : loaded_files()) {
    void* handle = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    if (dlsym(handle, landmark.c_str()) != nullptr) {
      library.handle_ = handle;
      break;
    }
    dlclose(handle);
  }
  return library;
}

std::string Library::decorated(std::string_view name) const {
  return fmt::format("{}{}{}", naming_ == Naming::plain ? "" : "scipy_", name, naming_ == Naming::scipy64 ? "64_" : "");
}

void* Library::symbol(const char* name) const {
  void* address = loaded() ? dlsym(handle_, name) : nullptr;
  if (address == nullptr) address = dlsym(RTLD_NEXT, name);  // the application's own BLAS may have it
  if (address != nullptr && !is_ours(address)) return address;
  warn(fmt::format("no CPU library has {}, so calls to it compute nothing", name));
  return reinterpret_cast<void*>(&missing_routine);
}

void Library::call(Precision precision, std::string_view routine, std::initializer_list<Argument> arguments) const {
  void* function = symbol(decorated(fmt::format("{}{}_", letter_of(precision), routine)).c_str());
  // The words after the arguments are the hidden lengths of the flags, all 1. A routine ignores those it does not take.
  std::array<std::uintptr_t, 28> words{};
  words.fill(1);
  std::size_t next = 0;
  for (const Argument& argument : arguments) words.at(next++) = reinterpret_cast<std::uintptr_t>(argument.address());
  std::apply([&](auto... word) { reinterpret_cast<void (*)(decltype(word)...)>(function)(word...); }, words);
}

int Library::threads() const {
  void* function = loaded() ? dlsym(handle_, decorated("openblas_get_num_threads").c_str()) : nullptr;
  return function != nullptr ? reinterpret_cast<int (*)()>(function)() : 1;
}

}  // namespace hoist::fallback
