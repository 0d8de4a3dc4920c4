// Points a trampoline at its target: one of Hoist's entry points if the routine has a device form, else OpenBLAS.

#include <atomic>
#include <cerrno>
#include <cmath>
#include <string_view>

#include "dispatch/router.hpp"
#include "dispatch/settings.hpp"
#include "fallback/once.hpp"
#include "fallback/warning.hpp"
#include "fortran_abi/routines.hpp"

namespace hoist::abi {
namespace {

using fallback::Library;
using fallback::Naming;

// As trampolines.S lays it out; the name follows.
struct Slot {
  std::atomic<void*> target;

  const char* name() const { return reinterpret_cast<const char*>(this + 1); }
};

const Library& library_for(Naming naming) {
  static constinit std::array<Once<Library>, fallback::naming_count> libraries;
  return libraries.at(static_cast<std::size_t>(naming)).get([&] {
    if (naming != Naming::plain) return Library::bundled(naming);
    const Library system = Library::system(OPENBLAS_SONAME, OPENBLAS_PACKAGE, WIDE_INTEGERS);
    if (system.foreign() && dispatch::settings().log != dispatch::LogMode::silent) {
      warn("every call goes to " + system.file() + ", which takes 64-bit integers; libhoist64.so is for such programs");
    }
    return system;
  });
}

bool strip_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

bool strip_suffix(std::string_view& text, std::string_view suffix) {
  const bool found = text.ends_with(suffix);
  if (found) text.remove_suffix(suffix.size());
  return found;
}

// False if the entry point would only ever forward.
bool bind(const Entry& entry, const char* routine, const Library& cpu, void* forwarded) {
  if (!cpu.loaded() || cpu.foreign()) return false;
  const bool logged = dispatch::settings().log != dispatch::LogMode::silent;
  const double volume = dispatch::smallest_volume(entry.level2);
  entry.binding->set(routine, cpu, forwarded, logged ? -INFINITY : volume, logged);
  return logged || !std::isinf(volume);
}

void* target_of(const char* symbol) {
  std::string_view name = symbol;
  const Naming naming = !strip_prefix(name, "scipy_") ? Naming::plain
                        : strip_suffix(name, "64_")   ? Naming::scipy64
                                                      : Naming::scipy;
  const bool cblas = strip_prefix(name, "cblas_");
  strip_suffix(name, "_");
  const Library& cpu = library_for(naming);
  void* forwarded = cpu.symbol(symbol);

  const auto [entry, routine] = find_entry(name, cblas, naming);
  void* target = entry.function != nullptr && bind(entry, routine, cpu, forwarded) ? entry.function : forwarded;
  cpu.bypass_trampoline(symbol, target);
  return target;
}

}  // namespace

extern "C" void* hoist_bind(Slot* slot) {
  const int callers_errno = errno;
  void* target = target_of(slot->name());
  slot->target.store(target, std::memory_order_release);
  errno = callers_errno;
  return target;
}

}  // namespace hoist::abi
