#include "fallback/library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <cstring>

#include "base/clock.hpp"
#include "base/shared_list.hpp"
#include "base/warning.hpp"

namespace hoist::fallback {
namespace {

constexpr std::string_view scipy_prefix = "scipy_";
constexpr std::string_view wide_suffix = "64_";

bool is_wide(Naming naming) { return naming == Naming::scipy64 || naming == Naming::suffix64; }

template <class... Parts>
SymbolName joined(const Parts&... parts) {
  SymbolName name{};
  char* end = name.data();
  ((end = fmt::format_to_n(end, &name.back() - end, "{}", parts).out), ...);
  return name;
}

// The functions that get and set the number of threads, in each library that has any.
constexpr std::array thread_controls{std::pair{"openblas_get_num_threads", "openblas_set_num_threads"},
                                     std::pair{"MKL_Get_Max_Threads", "MKL_Set_Num_Threads"},
                                     std::pair{"flexiblas_get_num_threads", "flexiblas_set_num_threads"},
                                     std::pair{"bli_thread_get_num_threads", "bli_thread_set_num_threads"}};

constinit SharedList<Library> libraries;

// By its SONAME, so that a copy which the program has loaded is shared.
const char* openblas_soname(bool wide) { return wide ? "libopenblas64.so.0" : "libopenblas.so.0"; }

}  // namespace

void* openblas_function(const char* name, bool wide) {
  const Library* library = Library::openblas(wide);
  if (void* function = library != nullptr ? library->find(name) : nullptr) return function;
  if (library != nullptr) {
    warn("no CPU library has ", name);
  } else {
    dlopen(openblas_soname(wide), RTLD_LAZY | RTLD_LOCAL);  // for its message
    warn(fmt::format("cannot load OpenBLAS for {} ({}); install the package {}", name, dlerror(),
                     wide ? "libopenblas64-0" : "libopenblas0"));
  }
  _exit(127);  // as the loader does for a name that it cannot find
}

Spelling spelling_of(std::string_view symbol) {
  const bool is_scipys = symbol.starts_with(scipy_prefix);
  const bool has_suffix = symbol.ends_with(wide_suffix);
  if (is_scipys) symbol.remove_prefix(scipy_prefix.size());
  if (has_suffix) symbol.remove_suffix(wide_suffix.size());
  using enum Naming;
  return {symbol, is_scipys ? (has_suffix ? scipy64 : scipy) : has_suffix ? suffix64 : plain};
}

SymbolName spelled(std::string_view name, Naming naming) {
  const bool is_scipys = naming == Naming::scipy || naming == Naming::scipy64;
  return joined(is_scipys ? scipy_prefix : "", name, is_wide(naming) ? wide_suffix : "");
}

Library::Library(const LoadedObject& object, Naming naming) : begin_(object.begin), naming_(naming) {
  std::strncpy(file_.data(), object.file(), file_.size() - 1);
}

bool Library::is(const LoadedObject& object) const {
  return object.begin == begin_ && std::strcmp(object.file(), file_.data()) == 0;
}

bool Library::is_loaded() const { return is(object_at(std::bit_cast<const void*>(begin_))); }

const Library* Library::holding(const void* function, Naming naming) {
  const LoadedObject object = object_at(function);
  const Library* library = libraries.find_or_add(
      [&](const Library& each) { return each.naming_ == naming && each.is(object); }, object, naming);
  if (library != nullptr) library->probed_ = false;  // it may have been loaded anew, and its dependencies elsewhere
  return library;
}

std::vector<const Library*> Library::known() {
  std::vector<const Library*> all;
  libraries.find([&](const Library& each) { return all.push_back(&each), false; });
  return all;
}

const Library* Library::open(const char* file, Naming naming) {
  const auto* map = static_cast<const link_map*>(dlopen(file, RTLD_LAZY | RTLD_LOCAL));
  return map != nullptr ? holding(map->l_ld, naming) : nullptr;
}

const Library* Library::openblas(bool wide) {
  const Library* systems = open(openblas_soname(wide), Naming::plain);
  return systems != nullptr || wide ? systems : open(wheels_openblas, Naming::scipy);
}

void* Library::find(std::string_view name) const {
  const SymbolName symbol = spelled(name, naming_);
  const Handle handle(file_.data());
  if (void* function = handle.find(symbol.data())) return function;
  // A profiler, or a LAPACK that names no BLAS as its dependency, relies on the program's.
  const bool has_own_blas =
      naming_ != Naming::plain || handle.find("idamax_") != nullptr || handle.find("isamax_") != nullptr;
  return has_own_blas ? nullptr : find_next(symbol.data());
}

void Library::call(Precision precision, std::string_view routine, std::initializer_list<Argument> arguments) const {
  const SymbolName name = joined(letter_of(precision), routine, '_');
  void* function = find(name.data());
  RawArguments(arguments).call(function != nullptr ? function : openblas_function(name.data(), wide()));
}

// This length is 1 to a library with 32-bit integers, and negative to one with 64.
bool Library::takes_wide_integers() const {
  if (naming_ != Naming::plain) return is_wide(naming_);
  const std::int64_t length = 1 - (std::int64_t{1} << 32);
  const std::int64_t increment = 1;
  const double entry = 1;
  for (const char* name : {"idamax_", "isamax_"}) {
    using Search = int (*)(const void*, const void*, const void*);
    if (void* function = find(name)) return reinterpret_cast<Search>(function)(&length, &entry, &increment) == 0;
  }
  // LAPACK's version fills as much of these as its integers do.
  std::array<std::int64_t, 3> version{-1, -1, -1};
  using Version = void (*)(void*, void*, void*);
  if (void* function = find("ilaver_")) reinterpret_cast<Version>(function)(&version[0], &version[1], &version[2]);
  return version[0] >= 0;
}

// Threads that probe at once store the same values.
Library::Traits Library::traits() const {
  if (!probed_) {
    wide_ = takes_wide_integers();
    for (const auto& [get, set] : thread_controls) {
      void* function = find(get);
      if (function == nullptr) continue;
      get_threads_ = function;
      set_threads_ = find(set);
      break;
    }
    probed_ = true;
  }
  return {wide_, get_threads_, set_threads_};
}

int Library::threads() const {
  void* function = traits().get_threads;
  return function != nullptr ? std::max(reinterpret_cast<int (*)()>(function)(), 1) : 1;
}

void Library::set_threads(int count) const {
  if (void* function = traits().set_threads) reinterpret_cast<void (*)(Index)>(function)(count);
}

// The limit lies far from the speeds of either kind, so every run gets the same answer.
bool Library::is_unoptimised() const {
  constexpr Index n = 96;
  constexpr double most_flops = 12e9;
  if (traits().get_threads != nullptr || find("dgemm_") == nullptr) return false;
  const std::vector<double> a(n * n, 1);
  std::vector<double> c(n * n);
  for (int run = 0; run < 3; ++run) {
    const double before = cpu_time(CLOCK_THREAD_CPUTIME_ID);
    call(Precision::d, "gemm",
         {'N', 'N', n, n, n, {Precision::d, 1}, a.data(), n, a.data(), n, {Precision::d, 0}, c.data(), n});
    if (cpu_time(CLOCK_THREAD_CPUTIME_ID) - before < 2 * n * n * n / most_flops) return false;
  }
  return true;
}

bool Library::has_own_pool() const {
  void* function = find("openblas_get_parallel");
  return function != nullptr && reinterpret_cast<int (*)()>(function)() == 1;
}

// MKL's layers cannot be loaded one at a time. Its libmkl_rt, which lies beside them, loads them all.
std::string Library::file() const {
  std::string path = file_.data();
  const std::size_t name = path.rfind('/') + 1;
  if (path.substr(name).starts_with("libmkl_")) path.replace(name, path.find('.', name) - name, "libmkl_rt");
  return path;
}

std::string Library::build() const {
  if (void* function = find("openblas_get_config")) return reinterpret_cast<const char* (*)()>(function)();
  struct stat status{};
  stat(file_.data(), &status);
  return fmt::format("{}, {} bytes", file_.data(), status.st_size);
}

}  // namespace hoist::fallback
