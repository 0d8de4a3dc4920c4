// The slots through which a program or library calls the functions that it imports, its own exported ones among them.
#pragma once

#include <optional>

#include "fallback/loaded_objects.hpp"

namespace hoist::fallback {

struct CodeRange {
  std::uintptr_t begin;
  std::uintptr_t end;

  bool holds(std::uintptr_t address) const { return address - begin < end - begin; }
};

// An object with slots that point into some code. It stays loaded while this lives.
class Importer {
 public:
  // The first such object from this place in the loader's list on. `place` moves past it.
  static std::optional<Importer> next(CodeRange code, std::size_t& place);
  static std::optional<Importer> of(CodeRange code, const LoadedObject& object);

  const LoadedObject& object() const { return object_; }

  // Points each of those slots at what `redirect` gives for its address and its name, unless that is null.
  template <class Redirect>
  void redirect(Redirect choose) const {
    redirect(
        [](void* address, const char* name, void* state) { return (*static_cast<Redirect*>(state))(address, name); },
        &choose);
  }

 private:
  struct Change {
    void** slot;
    void* from;
    void* to;
  };

  Importer(CodeRange code, const dl_phdr_info& info) : code_(code), info_(info) {}

  static std::optional<Importer> find(CodeRange code, std::size_t& place, const link_map* only);
  template <class Visit>
  void for_each_slot(Visit visit) const;
  void redirect(void* (*choose)(void* address, const char* name, void* state), void* state) const;
  void write(std::span<const Change> changes) const;
  const Elf64_Phdr* segment(Elf64_Word type) const;
  bool is_in_data(Elf64_Addr offset) const;

  CodeRange code_;
  dl_phdr_info info_;
  LoadedObject object_;
  Handle handle_;
};

}  // namespace hoist::fallback
