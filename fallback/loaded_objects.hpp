// What the dynamic loader has mapped into this process. Nothing here allocates unless it returns a string, since a
// name may have to be bound after memory has run out.
#pragma once

#include <link.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <vector>

namespace hoist::fallback {

// A program or shared library, and the addresses that it covers.
struct LoadedObject {
  const link_map* map = nullptr;  // null if there is none
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  explicit operator bool() const { return map != nullptr; }
  // Empty for the program itself.
  const char* file() const { return map != nullptr ? map->l_name : ""; }
};

LoadedObject object_at(const void* address);

// Whether an address lies in the file that holds Hoist's code.
bool is_ours(const void* address);

// The folder of that file, with links resolved.
std::string own_folder();

// In the order in which they were loaded.
std::vector<std::string> loaded_files();

// It changes whenever an object is loaded.
std::uint64_t count_loads();

// Keeps an object that is already loaded from going away, and looks names up in it and in its dependencies.
class Handle {
 public:
  Handle() = default;
  // Empty if the file is not loaded. This waits for a dlopen() in another thread, so the object is fully relocated.
  explicit Handle(const char* file);

  explicit operator bool() const { return handle_ != nullptr; }
  const link_map* map() const { return static_cast<const link_map*>(handle_.get()); }
  // Null if it has none, or only Hoist's.
  void* find(const char* name) const;
  void keep_for_good() { std::ignore = handle_.release(); }

 private:
  struct Close {
    void operator()(void* handle) const;
  };
  std::unique_ptr<void, Close> handle_;
};

// The definition that follows Hoist's in the program's global scope, or null.
void* find_next(const char* name);

// The value of an entry of an object's dynamic section, or 0.
std::uintptr_t dynamic_value(const Elf64_Dyn* section, Elf64_Sxword tag);
// The same for an entry that is an address.
std::uintptr_t dynamic_address(const Elf64_Dyn* section, std::uintptr_t base, Elf64_Sxword tag);

// Calls `visit` for each object in turn until it returns true. The list of objects stands still meanwhile, and so
// `visit` must not call the loader.
void for_each_object(bool (*visit)(const dl_phdr_info&, void* state), void* state);

template <class Visit>
void for_each_object(Visit visit) {
  for_each_object([](const dl_phdr_info& object, void* state) { return (*static_cast<Visit*>(state))(object); },
                  &visit);
}

}  // namespace hoist::fallback
