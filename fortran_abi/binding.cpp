// Sends each caller of an exported name to the library that it would have reached without Hoist.
//
// One process can hold several such libraries, so an exported name has no single target. Its first call instead points
// the import slots of every loaded object at that object's own targets, and later calls never come here. Only a caller
// that holds the name's address elsewhere, as dlsym() gives it, comes each time.

#include <unistd.h>

#include <bit>
#include <cerrno>
#include <string_view>

#include "base/shared_list.hpp"
#include "dispatch/routing/router.hpp"
#include "fallback/imports.hpp"
#include "fallback/scope.hpp"
#include "fortran_abi/limits.h"
#include "fortran_abi/target.hpp"

namespace hoist::abi {
namespace {

using namespace fallback;

// Where the code in one range has been sent.
struct Binding {
  CodeRange caller;
  Target target;
};

struct Export {
  SharedList<Binding> of_importers;
  SharedList<Binding> of_pointer_calls;
  std::atomic<int> pointer_calls;
  std::atomic<pid_t> last_thread;  // that made one
};

constinit std::array<Export, MOST_EXPORTS> exports;

void remember(SharedList<Binding>& list, CodeRange caller, const Target& target) {
  list.find_or_add([&](const Binding& known) { return known.caller.begin == caller.begin && known.target == target; },
                   caller, target);
}

Target openblas_target(const char* name) {
  void* function = openblas_function(name, WIDE_INTEGERS);
  return target_before(function, {name, Library::openblas(WIDE_INTEGERS)->naming()});
}

// Programs look for OpenBLAS's controls to learn how to set the threads, and find them here whatever their BLAS is.
const Library& programs_library() {
  void* function = find_next("dgemm_");
  return function != nullptr ? *Library::holding(function, Naming::plain) : *openblas_target("dgemm_").library;
}
int get_threads() { return programs_library().threads(); }
void set_threads(int count) { programs_library().set_threads(count); }
void set_threads_from_fortran(const int* count) { set_threads(*count); }

// For a caller that has no library with this name.
Target default_target(const char* name) {
  const std::string_view text = name;
  if (text.starts_with("openblas_get_num_threads")) return {reinterpret_cast<void*>(&get_threads)};
  if (text == "openblas_set_num_threads") return {reinterpret_cast<void*>(&set_threads)};
  if (text == "openblas_set_num_threads_") return {reinterpret_cast<void*>(&set_threads_from_fortran)};
  return openblas_target(name);
}

// Finds out whose call this is while it redirects the slots: the caller's still holds the exported name.
class Search {
 public:
  Search(std::size_t number, const LoadedObject& origin) : number_(number), origin_(origin) {}

  void redirect(const Importer& importer) {
    const LoadedObject& object = importer.object();
    Scope scope(object.map);
    importer.redirect([&](void* trampoline, const char*) -> void* {
      const std::size_t number = number_of_export(trampoline);
      const char* name = hoist_export_names[number];
      // SciPy imports thousands of names, and a program calls a few dozen.
      if (number != number_ && std::string_view(name).starts_with("scipy_")) return nullptr;
      void* function = scope.find(name);
      if (function == nullptr && number != number_) return nullptr;  // loading OpenBLAS can wait for a call
      const Target target = function != nullptr
                                ? target_before(function, spelling_of(name), object_at(function).map == object.map)
                                : default_target(name);
      remember(exports.at(number).of_importers, {object.begin, object.end}, target);
      if (number == number_) (object.map == origin_.map ? own_ : other_) = target;
      return target.address();
    });
  }

  // From a slot of the object to which the call returns, and from one of another, which may have jumped here.
  const std::optional<Target>& own() const { return own_; }
  const std::optional<Target>& other() const { return other_; }

 private:
  std::size_t number_;
  LoadedObject origin_;
  std::optional<Target> own_;
  std::optional<Target> other_;
};

Search redirect_slots(std::size_t number, const LoadedObject& origin) {
  static constinit std::atomic<std::uint64_t> loads_seen = 0;
  const std::uint64_t loads = count_loads();
  Search search(number, origin);
  // Each lazy slot comes here once, and a pass over all objects takes half a millisecond.
  if (const auto importer = loads == loads_seen ? Importer::of(trampolines(), origin) : std::nullopt)
    search.redirect(*importer);
  if (search.own()) return search;
  std::size_t place = 0;
  while (const auto importer = Importer::next(trampolines(), place)) search.redirect(*importer);
  loads_seen = loads;
  return search;
}

// The latest target that is still loaded, of the importers that `matches` accepts.
std::optional<Target> target_of_importer(std::size_t number, auto matches) {
  const Binding* found = exports.at(number).of_importers.find([&](const Binding& each) {
    return matches(each.caller) && each.target.library != nullptr && each.target.library->is_loaded();
  });
  return found != nullptr ? std::optional(found->target) : std::nullopt;
}

// The address came from dlsym(). A caller that never imported the name has no say: it may be a forwarder that defines
// the name itself.
Target target_of_pointer(std::size_t number) {
  const char* name = hoist_export_names[number];
  if (void* function = find_next(name)) return target_before(function, spelling_of(name));
  const std::optional<Target> latest = target_of_importer(number, [](CodeRange) { return true; });
  return latest ? *latest : default_target(name);
}

// A call from a thread that has lost the race for its slot looks like one through a pointer, but it loses
// only once. So a caller is remembered when it comes again. Both ends then stay loaded, or another plug-in could take
// the place of either.
void remember_pointer_call(Export& exported, std::uintptr_t origin, const LoadedObject& object, const Target& target) {
  constexpr int racing_threads = 32;
  const pid_t thread = gettid();
  if (exported.last_thread.exchange(thread) != thread && ++exported.pointer_calls < racing_threads) return;
  for (const LoadedObject& end : {object, object_at(target.function)}) Handle(end.file()).keep_for_good();
  constexpr std::uintptr_t span = 1 << 20;  // code that was made at run time lies in no object
  const CodeRange around{origin & -span, (origin & -span) + span};
  remember(exported.of_pointer_calls, object ? CodeRange{object.begin, object.end} : around, target);
}

__attribute__((noinline)) Target bind(std::size_t number, std::uintptr_t origin) {
  const int callers_errno = errno;
  const LoadedObject object = object_at(std::bit_cast<const void*>(origin));
  const Search search = redirect_slots(number, object);
  // Another thread may have redirected the caller's slot meanwhile, or the caller has copied the address from it.
  std::optional<Target> target = search.own();
  if (!target) target = target_of_importer(number, [&](CodeRange caller) { return caller.holds(origin); });
  if (!target) target = search.other();
  if (!target) target = target_of_pointer(number);
  if (!search.own() && !search.other()) remember_pointer_call(exports.at(number), origin, object, *target);
  if (target->library != nullptr) dispatch::start_early_if_asked(*target->library);
  errno = callers_errno;
  return *target;
}

// An address in the object that made the call.
std::uintptr_t origin_of(const Frame& frame, std::size_t number) {
  const std::uintptr_t slot = frame.slot(trampolines().begin + number * trampoline_bytes);
  if (slot != 0 && object_at(std::bit_cast<const void*>(slot)) && object_at(*std::bit_cast<void**>(slot))) return slot;
  const std::uintptr_t callee = frame.callee();
  const bool has_jumped = callee != 0 && !trampolines().holds(callee) && object_at(std::bit_cast<const void*>(callee));
  return has_jumped ? callee : std::bit_cast<std::uintptr_t>(frame.return_address);
}

}  // namespace

extern "C" void* hoist_enter_export(Frame* frame, std::uint32_t number) {
  const std::uintptr_t origin = origin_of(*frame, number);
  const Binding* known =
      exports[number].of_pointer_calls.find([&](const Binding& each) { return each.caller.holds(origin); });
  return known != nullptr ? known->target.enter(*frame) : bind(number, origin).enter(*frame);
}

}  // namespace hoist::abi
