#include "tests/support/call.hpp"

#include <dlfcn.h>

#include <cctype>
#include <cstdint>
#include <cstring>

#include "tests/support/files.hpp"

namespace hoist::test {
namespace {

using Kind = Argument::Kind;
using Word = std::intptr_t;
constexpr std::size_t most_words = 32;
constexpr int cblas_row_major = 101;
constexpr int cblas_column_major = 102;

std::string accepted_routes = "device";
LoggedCall latest_checked;

Argument flag(char letter, const char* letters, int first_enumerator) {
  return {letter, first_enumerator + static_cast<int>(strchrnul(letters, std::toupper(letter)) - letters)};
}

void* open_library(const std::string& path, int scope) {
  void* library = dlopen(path.c_str(), RTLD_LAZY | scope);
  CHECK(library != nullptr, "%s", dlerror());
  return library;
}

void* find_function(void* library, const std::string& symbol) {
  void* function = dlsym(library, symbol.c_str());
  CHECK(function != nullptr, "%s", dlerror());
  return function;
}

// The 64-bit Linux calling conventions place integers and floating-point values independently of each other, and let a
// function ignore extra arguments. So one signature reaches every routine.
template <typename Real, std::size_t... index>
int invoke(void* function, std::vector<Word> words, std::vector<double> reals, std::index_sequence<index...>) {
  CHECK(words.size() <= most_words && reals.size() <= 2, "too many arguments");
  words.resize(most_words);
  reals.resize(2);
  using Function = int (*)(Real, Real, decltype(static_cast<Word>(index))...);
  return reinterpret_cast<Function>(function)(reals[0], reals[1], words[index]...);
}

int invoke(Precision p, void* function, const std::vector<Word>& words, const std::vector<double>& reals) {
  constexpr auto indices = std::make_index_sequence<most_words>();
  return p.is_single() ? invoke<float>(function, words, reals, indices)
                       : invoke<double>(function, words, reals, indices);
}

Word by_reference(Precision p, Argument& argument) {
  if (argument.kind == Kind::flag) return reinterpret_cast<Word>(&argument.flag);
  if (argument.kind == Kind::integer) return reinterpret_cast<Word>(&argument.integer);
  if (argument.kind == Kind::pointer) return reinterpret_cast<Word>(argument.pointer);
  p.store(&argument.scalar, argument.scalar);
  return reinterpret_cast<Word>(&argument.scalar);
}

void check_route(Precision p, const std::string& family, const char* api) {
  if (accepted_routes.empty()) return;
  latest_checked = last_call(routine_name(p, family));
  CHECK(latest_checked["api"] == api, "expected api=%s: %s", api, latest_checked.line.c_str());
  expect_route(latest_checked, accepted_routes);
}

}  // namespace

Argument trans(char letter) { return flag(letter, "NTC", 111); }
Argument uplo(char letter) { return flag(letter, "UL", 121); }
Argument diag(char letter) { return flag(letter, "NU", 131); }
Argument side(char letter) { return flag(letter, "LR", 141); }

void* hoist_library() {
  static void* const library = open_library(tree_file("lib/libhoist.so"), RTLD_GLOBAL);
  return library;
}

void* openblas_library() {
  hoist_library();
  static void* const library = open_library("libopenblas.so.0", RTLD_LOCAL);
  return library;
}

std::string routine_name(Precision p, const std::string& family) {
  return p.letter + (p.is_complex() && family.starts_with("or") ? "un" + family.substr(2) : family);
}

void call_fortran(void* library, Precision p, const std::string& family, Arguments arguments) {
  std::vector<Word> words;
  words.reserve(most_words);
  for (Argument& argument : arguments) words.push_back(by_reference(p, argument));
  for (const Argument& argument : arguments) {
    if (argument.kind == Kind::flag) words.push_back(1);  // the hidden string length
  }
  invoke(p, find_function(library, routine_name(p, family) + '_'), words, {});
}

int call_c(void* library, Precision p, const std::string& symbol, Arguments arguments) {
  std::vector<Word> words;
  std::vector<double> reals;
  for (Argument& argument : arguments) {
    if (argument.kind == Kind::real || (argument.kind == Kind::scalar && !p.is_complex())) {
      reals.push_back(argument.scalar.real());
    } else {
      const bool by_value = argument.kind == Kind::flag || argument.kind == Kind::integer;
      words.push_back(by_value ? argument.integer : by_reference(p, argument));
    }
  }
  return invoke(p, find_function(library, symbol), words, reals);
}

void accept_routes(const std::string& routes) { accepted_routes = routes; }

Layout suited_to(Library library, Layout layout) {
  layout.fenced = library == Library::hoist && accepted_routes == "device";
  return layout;
}

void blas(Api api, Precision p, const std::string& family, Arguments arguments, Library library) {
  void* const handle = library == Library::hoist ? hoist_library() : openblas_library();
  if (api == Api::fortran) {
    call_fortran(handle, p, family, std::move(arguments));
  } else {
    arguments.insert(arguments.begin(), api == Api::cblas_row_major ? cblas_row_major : cblas_column_major);
    call_c(handle, p, "cblas_" + routine_name(p, family), std::move(arguments));
  }
  if (library == Library::hoist) check_route(p, family, api == Api::fortran ? "fortran" : "cblas");
}

int lapack(Precision p, const std::string& family, Arguments arguments, Library library) {
  int info = -999;
  arguments.emplace_back(&info);
  blas(Api::fortran, p, family, std::move(arguments), library);
  return info;
}

const LoggedCall& checked_call() { return latest_checked; }

}  // namespace hoist::test
