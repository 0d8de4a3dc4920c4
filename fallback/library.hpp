// The CPU libraries that calls are forwarded to, and calls into them.
#pragma once

#include <atomic>
#include <climits>
#include <initializer_list>
#include <string>
#include <string_view>

#include "fallback/fortran_call.hpp"
#include "fallback/loaded_objects.hpp"

namespace hoist::fallback {

// How a library spells its exports: plainly, or with the affixes of SciPy's, NumPy's or Julia's OpenBLAS.
enum class Naming : std::uint8_t { plain, scipy, scipy64, suffix64 };

struct Spelling {
  std::string_view plain_name;
  Naming naming;
};
Spelling spelling_of(std::string_view symbol);

// Names are not made on the heap, since a call may have to be finished after memory has run out.
using SymbolName = std::array<char, 64>;
SymbolName spelled(std::string_view name, Naming naming);

// Hoist's wheel depends on the package that has this, and finds it through its run path.
inline constexpr const char* wheels_openblas = "libscipy_openblas.so";

// A function of the system's OpenBLAS, which serves programs that bring no library of their own. That is loaded if need
// be. If it or the function is missing, nothing can compute the call, and this ends the process with a message.
void* openblas_function(const char* name, bool wide);

// A file that defines BLAS or LAPACK functions, together with its dependencies. These objects are never destroyed.
// They do not keep the file loaded: whoever calls it does.
class Library {
 public:
  Library(const LoadedObject& object, Naming naming);

  // Null only if the host is out of memory.
  static const Library* holding(const void* function, Naming naming);
  // These load the library, and give null if they cannot.
  static const Library* open(const char* file, Naming naming);
  // The system's, or else the one that comes with Hoist's wheel.
  static const Library* openblas(bool wide);

  // All that a name has been bound to so far.
  static std::vector<const Library*> known();

  bool is_loaded() const;
  Naming naming() const { return naming_; }
  // Whether its integers have 64 bits. Asking starts the library, so this must wait until the program calls it.
  bool wide() const { return traits().wide; }
  // The file to load in another process.
  std::string file() const;
  // What tells it from libraries of another speed.
  std::string build() const;

  // By its plain name, such as "dgemm_". Null if it has none.
  void* find(std::string_view name) const;
  // Calls a Fortran routine, named without its precision: call(Precision::d, "gemm", {...}). One that the library lacks
  // is the system's OpenBLAS's.
  void call(Precision precision, std::string_view routine, std::initializer_list<Argument> arguments) const;

  // The threads that it computes with.
  int threads() const;
  void set_threads(int count) const;
  // Whether it multiplies no faster than the reference BLAS, as R's own does. This may take a millisecond.
  bool is_unoptimised() const;
  // Whether it is an OpenBLAS with threads that are not OpenMP's.
  bool has_own_pool() const;

 private:
  struct Traits {
    bool wide;
    void* get_threads;
    void* set_threads;
  };

  bool is(const LoadedObject& object) const;
  Traits traits() const;
  bool takes_wide_integers() const;

  std::array<char, PATH_MAX> file_{};
  std::uintptr_t begin_;
  Naming naming_;
  mutable std::atomic<bool> probed_ = false;
  mutable std::atomic<bool> wide_ = false;
  mutable std::atomic<void*> get_threads_ = nullptr;
  mutable std::atomic<void*> set_threads_ = nullptr;
};

}  // namespace hoist::fallback
