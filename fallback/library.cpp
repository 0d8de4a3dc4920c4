#include "fallback/library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <bit>
#include <functional>
#include <tuple>

#include "fallback/imports.hpp"
#include "fallback/loaded_files.hpp"
#include "fallback/warning.hpp"

// The linker marks the beginning of this file and the end of its code.
extern "C" __attribute__((visibility("hidden"))) const char __ehdr_start, __etext;

namespace hoist::fallback {
namespace {

// Stands in for a routine that no library has. A caller that takes a result gets NaN, as a double or as a float.
double missing_routine() { return std::bit_cast<double>(~std::uint64_t{0}); }

// Every name that is bound asks this, and dladdr() would search all of OpenBLAS's symbols each time.
bool is_ours(const void* function) {
  return std::less<const void*>{}(&__ehdr_start, function) && std::less<const void*>{}(function, &__etext);
}

// This length is 1 to a library with 32-bit integers and negative to one with 64.
bool takes_wide_integers(void* isamax) {
  if (isamax == nullptr || is_ours(isamax)) return false;
  const std::int64_t length = 1 - (std::int64_t{1} << 32);
  const std::int64_t increment = 1;
  const float entry = 1;
  return reinterpret_cast<int (*)(const void*, const void*, const void*)>(isamax)(&length, &entry, &increment) == 0;
}

// The BLAS that the application would have called without Hoist, if that takes 64-bit integers.
void* applications_wide_blas() {
  const std::string next = file_of(dlsym(RTLD_NEXT, "isamax_"));  // empty if a plug-in has loaded it for itself
  for (const std::string& file : next.empty() ? loaded_files() : std::vector{next}) {
    // Only likely files are asked: a forwarder with nothing behind it, as in Julia, would complain.
    if (file.find("64", file.rfind('/') + 1) == std::string::npos) continue;
    void* handle = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    if (takes_wide_integers(dlsym(handle, "isamax_"))) return handle;
    dlclose(handle);
  }
  return nullptr;
}

}  // namespace

Library Library::system(const char* soname, const char* package, bool wide) {
  Library library;
  if (!wide) library.handle_ = applications_wide_blas();
  // By SONAME, so that a copy which the application has loaded is shared: two builds in one process crash.
  if (!library.loaded()) library = from_file(soname, Naming::plain, wide);
  if (!library.loaded()) warn(fmt::format("cannot load OpenBLAS ({}); install the package {}", dlerror(), package));
  library.foreign_ = !wide && takes_wide_integers(library.own_symbol("isamax_"));
  return library;
}

Library Library::from_file(const std::string& file, Naming naming, bool wide) {
  Library library;
  library.naming_ = naming;
  library.wide_ = wide;
  library.handle_ = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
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

std::string Library::decorated(std::string_view name) const { return fmt::format("{}{}{}", prefix(), name, suffix()); }

void* Library::symbol(const char* name) const {
  void* address = loaded() ? dlsym(handle_, name) : nullptr;
  if (address == nullptr) address = dlsym(RTLD_NEXT, name);  // the application's own BLAS may have it
  if (address != nullptr && !is_ours(address)) return address;
  warn(fmt::format("no CPU library has {}, so calls to it compute nothing", name));
  return reinterpret_cast<void*>(&missing_routine);
}

void Library::bypass_trampoline(const char* name, void* target) const {
  if (loaded() && is_ours(dlsym(RTLD_DEFAULT, name))) redirect_import(handle_, name, target);
}

void Library::call(Precision precision, std::string_view routine, std::initializer_list<Argument> arguments) const {
  std::array<char, 32> name{};  // not on the heap: this may be finishing a call after memory has run out
  fmt::format_to_n(name.data(), name.size() - 1, "{}{}{}_{}", prefix(), letter_of(precision), routine, suffix());
  void* function = symbol(name.data());
  // The words after the arguments are the hidden lengths of the flags, all 1. A routine ignores those it does not take.
  std::array<std::uintptr_t, 28> words{};
  words.fill(1);
  std::size_t next = 0;
  for (const Argument& argument : arguments) words.at(next++) = reinterpret_cast<std::uintptr_t>(argument.address());
  std::apply([&](auto... word) { reinterpret_cast<void (*)(decltype(word)...)>(function)(word...); }, words);
}

void* Library::own_symbol(std::string_view name) const {
  return loaded() ? dlsym(handle_, decorated(name).c_str()) : nullptr;
}

int Library::threads() const {
  void* function = own_symbol("openblas_get_num_threads");
  return function != nullptr ? reinterpret_cast<int (*)()>(function)() : 1;
}

void Library::set_threads(int count) const {
  if (void* function = own_symbol("openblas_set_num_threads")) reinterpret_cast<void (*)(int)>(function)(count);
}

std::string Library::file() const { return file_of(own_symbol("isamax_")); }

std::string Library::build() const {
  void* function = own_symbol("openblas_get_config");
  return function != nullptr ? reinterpret_cast<const char* (*)()>(function)() : file();
}

}  // namespace hoist::fallback
