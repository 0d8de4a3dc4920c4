// Takes over the calls of a program that is already running, for the Python package and for Julia.
//
// The library exports only BLAS and LAPACK names, so hoist_control() is its ELF entry point instead.

#include <dlfcn.h>

#include <cstring>

#include "base/warning.hpp"
#include "dispatch/log/log.hpp"
#include "dispatch/log/tally.hpp"
#include "dispatch/routing/router.hpp"
#include "fortran_abi/target.hpp"

namespace hoist::abi {
namespace {

using namespace fallback;

// The library's own copy of a name, or null if it exports none such.
const char* exported(std::string_view name) {
  static void* const self = dlopen(object_at(hoist_exports).file(), RTLD_LAZY | RTLD_NOLOAD);
  const void* found = dlsym(self, spelled(name, Naming::plain).data());
  if (found == nullptr) dlerror();  // or the application would find our message there
  return trampolines().holds(std::bit_cast<std::uintptr_t>(found)) ? hoist_export_names[number_of_export(found)]
                                                                   : nullptr;
}

// What to call in place of `function`, or null if nothing would stand before it.
void* substitute_for(void* function, Spelling spelling, bool is_internal) {
  const Target target = target_before(function, spelling, is_internal);
  if (target.entry_point != nullptr) dispatch::start_early_if_asked(*target.library);
  return target.address() != function ? target.address() : nullptr;
}

void take_over_imports() {
  std::size_t place = 0;
  while (const auto importer = Importer::next({1, UINTPTR_MAX}, place)) {
    const LoadedObject& caller = importer->object();
    const Handle own_names(caller.file());
    importer->redirect([&](void* address, const char* symbol) -> void* {
      const auto [plain_name, naming] = spelling_of(symbol);
      const char* name = plain_name.ends_with('_') || plain_name.starts_with("cblas_") ? exported(plain_name) : nullptr;
      if (const EntryPoint* bound = EntryPoint::at(address)) address = bound->forwarded();  // it may need a meter now
      if (name == nullptr || is_ours(address) || !object_at(address)) return nullptr;
      const bool is_internal = object_at(address).map == caller.map;
      // A lazy slot that has not been used yet points back into its own object.
      if (is_internal && own_names.find(symbol) != address) return nullptr;
      return substitute_for(address, {name, naming}, is_internal);
    });
  }
}

// Julia calls through libblastrampoline's table, which has a column for each width of integers.
void take_over_blastrampoline() {
  const Handle library("libblastrampoline.so.5");
  const auto get = reinterpret_cast<void* (*)(const char*, int, int)>(library.find("lbt_get_forward"));
  const auto set = reinterpret_cast<int (*)(const char*, void*, int, int, int, int)>(library.find("lbt_set_forward"));
  if (get == nullptr || set == nullptr) return;
  for (std::size_t number = 0; number < number_of_export(hoist_exports_end); ++number) {
    const char* name = hoist_export_names[number];
    if (spelling_of(name).naming != Naming::plain) continue;
    for (const int width : {32, 64}) {
      void* function = get(name, width, 0);
      const LoadedObject owner = object_at(function);
      if (!owner || owner.map == library.map() || is_ours(function)) continue;
      const bool has_suffix = Handle(owner.file()).find(spelled(name, Naming::suffix64).data()) == function;
      if (void* ours = substitute_for(function, {name, has_suffix ? Naming::suffix64 : Naming::plain}, false))
        set(name, ours, width, 0, 0, 0);
    }
  }
}

std::string answer(std::string_view request) {
  if (request == "text") return dispatch::summary_so_far(false).text("");
  if (request == "html") return dispatch::summary_so_far(false).html();
  if (request == "tally") dispatch::begin_tally();
  if (request == "disable") is_disabled = true;
  if (request == "enable") {
    take_over_imports();
    take_over_blastrampoline();
    is_disabled = false;
  }
  return "";
}

}  // namespace

// The text lasts until the thread's next request.
extern "C" const char* hoist_control(const char* request) try {
  thread_local std::string text;
  return (text = answer(request)).c_str();
} catch (const std::exception& error) {
  warn(error.what());
  return "";
}

}  // namespace hoist::abi
