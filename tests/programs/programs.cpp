// Unchanged programs, by each of the three ways in.
#include "tests/support/files.hpp"
#include "tests/support/log.hpp"
#include "tests/support/process.hpp"

namespace hoist::test {
namespace {

// LD_PRELOAD cannot hold a path with a space.
Words preload() { return {"LD_PRELOAD=libhoist.so", "LD_LIBRARY_PATH=" + tree_file("lib")}; }

void expect_quiet_use(const Outcome& outcome, const Words& routines) {
  CHECK(warnings(outcome.err).empty(), "%s", outcome.describe().c_str());
  expect_on_device(outcome.err, routines);
}

void expect_session(const Words& command, const Words& way_in, const Words& routines) {
  const Outcome outcome = expect_success(run({.words = command, .environment = forced(way_in)}));
  CHECK(outcome.out == "all results are right\n", "%s", outcome.describe().c_str());
  expect_quiet_use(outcome, routines);
}

void expect_octave(const Words& way_in) {
  expect_session({"octave-cli", "--no-init-file", "--no-history", "--quiet", test_file("session.m")}, way_in,
                 {"dgemm", "sgemm", "zgemm", "dsyrk", "dgetrf", "dgetrs", "dgetri", "dpotrf", "dpotrs", "dpotri",
                  "dtrtrs", "dgeqrf", "dorgqr", "dsyev", "dgeevx", "dgeesx", "dtrsyl"});
}

void expect_r(const Words& way_in) {
  expect_session({"Rscript", "--vanilla", test_file("session.R")}, way_in,
                 {"dgemm", "zgemm", "dsyrk", "dgesv", "dpotrf", "dtrsm", "dpotri", "dgeev"});
}

TEST(octave_with_hoist_preloaded) { expect_octave(preload()); }

TEST(octave_with_hoist_as_provider) { expect_octave({"LD_LIBRARY_PATH=" + tree_file("lib/hoist")}); }

TEST(r_with_hoist_preloaded) { expect_r(preload()); }

// Debian's R puts this variable, and not LD_LIBRARY_PATH, ahead of the system's BLAS.
TEST(r_with_hoist_as_provider) { expect_r({"R_LD_LIBRARY_PATH=" + tree_file("lib/hoist") + ":/usr/lib/R/lib"}); }

TEST(numpy_with_hoist_preloaded) {
  expect_session({"/usr/bin/python3", "-I", test_file("session.py")}, preload(),
                 {"dgemm", "sgemm", "zgemm", "dsyrk", "dgesv", "dgetrf", "dpotrf", "dgeqrf", "dorgqr", "dgeev"});
}

TEST(programs_get_from_inf_and_nan_what_they_get_without_hoist) {
  for (const Words& command : {Words{"octave-cli", "--norc", "--no-history", "--quiet", test_file("non_finite.m")},
                               Words{"/usr/bin/python3", "-I", test_file("non_finite.py")}}) {
    const Outcome outcome = expect_success(run({command, forced(preload())}));
    CHECK(outcome.out == expect_success(run({command})).out && contains(outcome.err, "reason=non-finite"), "%s",
          outcome.describe().c_str());
  }
}

TEST(fortran_relinked_with_hoist_alone) {
  const std::string program = test_file("relinked_fortran");
  const std::string needed = expect_success(run({{"readelf", "--dynamic", program}})).out;
  CHECK(contains(needed, "[libhoist.so") && !contains(needed, "blas.so") && !contains(needed, "lapack.so"), "%s",
        needed.c_str());
  expect_quiet_use(expect_success(run({{program, "200"}, forced()})), {"dgemm", "sgemm", "strmm", "sgetrf"});
}

}  // namespace
}  // namespace hoist::test
