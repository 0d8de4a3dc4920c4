// The routines that have a device form.
#pragma once

#include <atomic>
#include <string_view>

#include "fallback/library.hpp"

namespace hoist::abi {

// What one entry point learns when its name is bound. Threads that bind it at once store the same values.
struct Binding {
  std::atomic<const char*> routine;
  std::atomic<const fallback::Library*> cpu;
  std::atomic<void*> forwarded;
  std::atomic<double> smallest_volume;
  std::atomic<bool> wide;
  std::atomic<bool> logged;

  void set(const char* name, const fallback::Library& library, void* target, double volume, bool log) {
    routine = name;
    cpu = &library;
    forwarded = target;
    smallest_volume = volume;
    wide = library.wide();
    logged = log;
  }
};

struct Entry {
  void* function = nullptr;
  Binding* binding = nullptr;
  bool level2 = false;
};

// The entry point for a name such as "dgemm", and that name as a literal. It is empty for a routine that is forwarded.
std::pair<Entry, const char*> find_entry(std::string_view name, bool cblas, fallback::Naming naming);

}  // namespace hoist::abi
