// The loader looks first in the global scope: the program, its dependencies, and what was opened with RTLD_GLOBAL.
// An object that came with a dlopen() then looks in the plug-in that this named, and in all of the plug-in's
// dependencies.

#include "fallback/scope.hpp"

#include <array>
#include <bit>
#include <climits>
#include <cstring>
#include <string_view>

namespace hoist::fallback {
namespace {

const char* strings_of(const link_map& object) {
  return std::bit_cast<const char*>(dynamic_address(object.l_ld, object.l_addr, DT_STRTAB));
}

bool needs(const link_map& user, const link_map& library) {
  const std::string_view path = library.l_name;
  const std::string_view soname = strings_of(library) + dynamic_value(library.l_ld, DT_SONAME);
  for (const Elf64_Dyn* entry = user.l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != DT_NEEDED) continue;
    const std::string_view name = strings_of(user) + entry->d_un.d_val;
    if (name == soname || name == path || name == path.substr(path.rfind('/') + 1)) return true;
  }
  return false;
}

// The object for whose sake this one was loaded. Each was loaded after the first one that needs it.
const link_map* root_of(const link_map& object) {
  const link_map* first_user = nullptr;
  for (const link_map* earlier = object.l_prev; earlier != nullptr; earlier = earlier->l_prev) {
    if (needs(*earlier, object)) first_user = earlier;
  }
  return first_user != nullptr ? root_of(*first_user) : &object;
}

}  // namespace

// A library that became global only after the importer was loaded came too late for it.
void* Scope::find(const char* name) {
  void* global = find_next(name);
  if (global != nullptr && precedes_importer(object_at(global).map)) return global;
  void* local = plug_in().find(name);
  return local != nullptr ? local : global;
}

bool Scope::precedes_importer(const link_map* object) {
  if (object == known_to_precede_) return true;
  for_each_object([&](const dl_phdr_info&) {
    for (const link_map* earlier = importer_; earlier != nullptr; earlier = earlier->l_prev) {
      if (earlier == object) known_to_precede_ = object;
    }
    return true;
  });
  return object == known_to_precede_;
}

// Empty for an object that came with the program.
const Handle& Scope::plug_in() {
  if (sought_plug_in_) return plug_in_;
  sought_plug_in_ = true;
  std::array<char, PATH_MAX> file{};
  for_each_object([&](const dl_phdr_info&) {
    std::strncpy(file.data(), root_of(*importer_)->l_name, file.size() - 1);
    return true;
  });
  if (file[0] != '\0') plug_in_ = Handle(file.data());
  return plug_in_;
}

}  // namespace hoist::fallback
