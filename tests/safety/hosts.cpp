// Real programs with ways of their own, and programs that Hoist must keep out of.
#include <dlfcn.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>

#include "tests/safety/rig.hpp"
#include "tests/support/call.hpp"

namespace hoist::test {
namespace {

Words preload(const std::string& others = {}) {
  return forced({"LD_PRELOAD=libhoist.so " + others, "LD_LIBRARY_PATH=" + tree_file("lib")});
}

// The program multiplies matrices of size 60 itself, and of size 50 in its forked children.
void expect_undisturbed(const Words& command, const std::string& output, int child_calls) {
  const Outcome outcome = expect_success(run({command, preload()}));
  CHECK(outcome.out == output && warnings(outcome.err).empty(), "%s", outcome.describe().c_str());
  int own_calls = 0;
  for (const LoggedCall& call : logged_calls(outcome.err, "dgemm")) {
    if (call["m"] == "60") expect_route(call, "device"), ++own_calls;
    if (call["m"] == "50") expect_route(call, "cpu"), --child_calls;
  }
  CHECK(own_calls == 2 && child_calls == 0, "%s", outcome.describe().c_str());
}

TEST(r_forks_and_takes_an_interrupt) {
  expect_undisturbed({"Rscript", "--vanilla", test_file("interrupted.R")}, "interrupted\nright\n", 4);
}

TEST(octave_takes_an_interrupt) {
  const Command command{
      {"octave-cli", "--no-init-file", "--no-history", "--quiet", "--interactive", "--no-line-editing"},
      preload(),
      read_file(test_file("interrupted.m"))};
  const Outcome outcome = expect_success(run(command));
  CHECK(!contains(outcome.out, "ignored") && contains(outcome.out, "result 3600"), "%s", outcome.describe().c_str());
  expect_reasons(outcome, "large large");
}

TEST(python_forks_and_takes_an_interrupt) {
  expect_undisturbed({"/usr/bin/python3", test_file("interrupted.py")}, "interrupted\nright\n", 4);
}

TEST(fortran_with_floating_point_traps_runs) {
  const Outcome outcome = expect_success(run({{test_file("trapping_fortran"), "100"}, forced()}));
  for (const char* routine : {"dgemm", "sgetrf"}) expect_routes(outcome.err, routine);
}

CHILD(has_wide_integers) {
  std::int64_t n = 3;
  std::int64_t info = -1;
  std::array<std::int64_t, 3> pivots{-1, -1, -1};
  std::array<double, 9> a{0, 0, 1, 1, 0, 0, 0, 1, 0};
  using Routine = void (*)(void*, void*, void*, void*, void*, void*);
  reinterpret_cast<Routine>(dlsym(RTLD_DEFAULT, "dgetrf_"))(&n, &n, a.data(), &n, pivots.data(), &info);
  CHECK(info == 0 && pivots == (std::array<std::int64_t, 3>{3, 3, 3}), "the pivots are corrupt");
}

TEST(a_program_with_64_bit_integers_needs_no_other_library) {
  expect_reasons(expect_success(run_child("has_wide_integers", {}, preload("libopenblas64.so.0"))), "large");
}

// Prints whether the kernel took it for a set-uid program.
CHILD(is_set_uid) {
  constexpr uid_t nobody = 65534;
  if (arguments.empty() && setreuid(nobody, 0) == 0) {
    execl(own_program().c_str(), "test", "--child", "is_set_uid", "again", nullptr);
  }
  if (getauxval(AT_SECURE) == 0) return;
  call_and_check("dgemm:1500");
  std::printf("%s", contains(read_file("/proc/self/maps"), "pocl") ? "a driver was loaded" : "secure");
}

TEST(a_set_uid_program_ignores_the_settings) {
  if (geteuid() != 0) return;  // only root can make one
  const Outcome outcome = expect_success(run_child("is_set_uid", {}, forced({"HOIST_THREADS=bad"})));
  CHECK(outcome.out == "secure" && outcome.err.empty(), "%s", outcome.describe().c_str());
}

}  // namespace
}  // namespace hoist::test
