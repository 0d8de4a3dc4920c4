// What the shared library shows to the dynamic linker.
#include <dlfcn.h>

#include <algorithm>
#include <set>

#include "tests/support/call.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace {

int scalings_seen = 0;

}  // namespace

// As a profiler would have it.
extern "C" __attribute__((visibility("default"))) void dscal_(void* n, void* alpha, void* x, void* increment) {
  ++scalings_seen;
  reinterpret_cast<decltype(&dscal_)>(dlsym(hoist::test::hoist_library(), "dscal_"))(n, alpha, x, increment);
}

namespace hoist::test {
namespace {

std::string output_of(const Words& words) {
  return expect_success(run({.words = words, .environment = {"LC_ALL=C"}})).out;
}

// Functions only, unless `with_data`.
std::set<std::string> exports_of(const std::string& file, bool with_data) {
  std::set<std::string> names;
  for (const std::string& line : split_lines(output_of({"nm", "--dynamic", "--defined-only", "--portability", file}))) {
    const std::size_t space = line.find(' ');
    if (with_data || contains("TWi", line.substr(space + 1, 1))) names.insert(line.substr(0, space));
  }
  return names;
}

Dl_info openblas_image() {
  Dl_info found{};
  CHECK(dladdr(dlsym(openblas_library(), "openblas_get_config"), &found) != 0, "cannot find OpenBLAS's file");
  return found;
}

std::string openblas_file() { return openblas_image().dli_fname; }

// The rest of OpenBLAS's exports are its internals and its own controls.
bool is_blas_or_lapack(const std::string& name) {
  if (contains(name, "xerbla") || name.starts_with("openblas_") || name.starts_with("blas_")) return false;
  const bool is_fortran =
      name.ends_with('_') && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
  return name.starts_with("cblas_") || is_fortran;
}

TEST(every_blas_and_lapack_function_of_openblas_is_exported) {
  const auto ours = exports_of(tree_file("lib/libhoist.so"), false);
  int expected = 0;
  for (const std::string& name : exports_of(openblas_file(), false)) {
    if (!is_blas_or_lapack(name)) continue;
    ++expected;
    CHECK(ours.contains(name), "%s is missing", name.c_str());
  }
  CHECK(expected > 2000, "only %d names were found in OpenBLAS", expected);
}

TEST(nothing_else_is_exported) {
  const auto theirs = exports_of(openblas_file(), false);
  const auto ours = exports_of(tree_file("lib/libhoist.so"), true);
  CHECK(!ours.contains("xerbla_"), "xerbla_ would hide the application's");
  for (const std::string& name : ours) {
    const bool is_standard = theirs.contains(name) &&
                             (is_blas_or_lapack(name) || contains(name, "xerbla") || contains(name, "et_num_threads"));
    CHECK(is_standard || name.starts_with("scipy_"), "%s is exported", name.c_str());
  }
}

TEST(preloading_brings_no_runtime_and_no_openblas) {
  const std::string section = output_of({"readelf", "--dynamic", tree_file("lib/libhoist.so")});
  CHECK(contains(section, "[libc.so"), "%s", section.c_str());
  for (const char* library : {"[libopenblas", "[libstdc++", "[libgomp", "[libfmt", "[libgfortran", "[libcu"}) {
    CHECK(!contains(section, library), "%s", section.c_str());
  }
}

TEST(the_providers_put_hoist_before_openblas) {
  for (const std::string name : {"libblas.so.3", "liblapack.so.3"}) {
    const std::string section = output_of({"readelf", "--dynamic", tree_file("lib/hoist/" + name)});
    CHECK(contains(section, "soname: [" + name) && contains(section, "[libopenblas.so.0]") &&
              section.find("[libhoist.so") < section.find("[libopenblas.so.0]"),
          "%s", section.c_str());
  }
}

template <typename Function>
Function* exported(const char* name) {
  void* address = dlsym(hoist_library(), name);
  CHECK(address != nullptr, "%s is missing", name);
  return reinterpret_cast<Function*>(address);
}

// The first call through a trampoline resolves it, and must leave every kind of argument and result intact.
TEST(forwarded_functions_keep_their_arguments_and_results) {
  const int two = 2;
  const int one = 1;
  const Value x[] = {{1, 2}, {3, 4}};
  const double reals[] = {3, 4};
  for (int round = 0; round < 2; ++round) {
    double y[] = {1, 1};
    exported<void(int, double, const double*, int, double*, int)>("cblas_daxpy")(2, 0.5, reals, 1, y, 1);
    CHECK(y[0] == 2.5 && y[1] == 3, "cblas_daxpy lost a floating-point argument");
    CHECK(exported<double(const int*, const double*, const int*)>("dnrm2_")(&two, reals, &one) == 5, "dnrm2_");
    using Dot = Value(const int*, const Value*, const int*, const Value*, const int*);
    CHECK(exported<Dot>("zdotu_")(&two, x, &one, x, &one) == Value(-10, 28), "zdotu_ lost its complex result");
    using Environment =
        int(const int*, const char*, const char*, const int*, const int*, const int*, const int*, size_t, size_t);
    CHECK(exported<Environment>("ilaenv_")(&one, "DGEQRF", " ", &two, &two, &two, &two, 6, 1) == 32,
          "ilaenv_ lost a hidden string length");
  }
}

// The file to which OpenBLAS's own calls of a function jump.
std::string destination_of(const std::string& name) {
  Dl_info found = openblas_image();
  for (const std::string& line : split_lines(output_of({"readelf", "--relocs", "--wide", found.dli_fname}))) {
    if (!contains(line, "JUMP_SLOT") || !contains(line, ' ' + name + ' ')) continue;
    const auto* slot = static_cast<std::byte*>(found.dli_fbase) + std::stoul(line, nullptr, 16);
    return dladdr(*reinterpret_cast<void* const*>(slot), &found) != 0 ? found.dli_fname : "";
  }
  return "";
}

TEST(calls_within_openblas_skip_the_trampolines_but_not_the_applications_own_functions) {
  for (int round = 0; round < 2; ++round) {
    double column[] = {3, 4};
    double tau = 0;
    double work = 0;
    int info = -1;
    scalings_seen = 0;
    call_fortran(hoist_library(), p, "geqr2", {2, 1, column, 2, &tau, &work, &info});
    CHECK(column[0] == -5 && column[1] == 0.5 && scalings_seen == 1, "dscal_ was seen %d times", scalings_seen);
  }
  CHECK(destination_of("dlarfg_") == openblas_file(), "dlarfg_ goes to %s", destination_of("dlarfg_").c_str());
}

TEST(forwarded_drivers_call_back_into_the_device) {
  const int n = 100;
  const Matrix a(p, random_positive_definite(p, n), Part::all, {.fenced = false});
  int info = -1;
  call_fortran(hoist_library(), p, "potrf2", {'L', n, a, a.ld(), &info});
  CHECK(info == 0, "info is %d", info);
  expect_route(last_call("dsyrk"), "device");
}

}  // namespace
}  // namespace hoist::test
