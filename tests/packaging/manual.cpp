// The commands of the pages for each language, on an installed tree.
#include "tests/packaging/installation.hpp"

namespace hoist::test {
namespace {

// Runs a page's blocks in one folder. Each must use the device for the routine, unless it only writes the example.
void follow_page(const std::string& page, const std::string& routine) {
  const std::string folder = scratch_folder();
  for (const std::string& block : manual_blocks(page)) {
    set_context(block);
    const Outcome outcome = expect_success(shell("cd \"$1\"\n" + block, {folder}, using_prefix(installed_prefix())));
    if (block.starts_with("cat >")) continue;
    if (contains(block, "--summary")) {
      const Outcome row = run({{"grep", "-E", "^" + routine + " +[1-9][0-9]* +[0-9.]+ +0 "}, {}, outcome.err});
      CHECK(row.status == 0, "%s", outcome.err.c_str());
    } else {
      expect_routes(outcome.err, routine);
    }
  }
}

TEST(fortran_page_works) { follow_page("fortran.md", "dgesv"); }
TEST(octave_page_works) { follow_page("octave.md", "dgetrf"); }
TEST(r_page_works) { follow_page("r.md", "dgesv"); }
TEST(python_page_works) { follow_page("python.md", "dgesv"); }

// Runs two ranks beside two devices, and checks that each took its own and computed on it.
Outcome on_two_devices(const std::string& script) {
  Words environment = using_prefix(installed_prefix());
  environment.insert(environment.end(),
                     {"HOIST_DEVICE=cpu", "POCL_DEVICES=pthread pthread", "LD_PRELOAD=" + test_file("libdevice_spy.so"),
                      "HOIST_LOG_FILE=calls.log", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                      "OMPI_MCA_rmaps_base_oversubscribe=1", "OMPI_MCA_mpi_yield_when_idle=1", "OMPI_MCA_pml=ob1",
                      "OMPI_MCA_btl=self,vader"});
  Outcome outcome = expect_success(shell(script + "grep -v reason=trivial calls.log >&2", {}, environment));
  expect_text(outcome.err, {"rank 0 opens device 0", "rank 1 opens device 1"});
  CHECK(!contains(outcome.err, "rank 1 opens device 0"), "both ranks opened the first device");
  expect_routes(outcome.err, "dgemm");
  expect_routes(outcome.err, "dtrsm");
  return outcome;
}

TEST(mpi_page_runs_hpl_with_a_device_for_each_rank) {
  const Outcome outcome =
      on_two_devices(manual_blocks("mpi.md")[0] + "grep -A 3 'tests completed and passed' hpccoutf.txt\n");
  expect_text(outcome.out, {"Success=1", "1 tests completed and passed", "0 tests completed and failed"});
}

TEST(scalapack_passes_its_lu_tests_with_a_device_for_each_rank) {
  const Outcome outcome = on_two_devices(R"(
    printf '%s\n' "'LU'" "'two ranks'" "'LU.out'" 6  1 150 150  1 32  1 5  1 5  2 '1 2' '2 1'  1.0 F > LU.dat
    mpirun -n 2 hoist run /usr/lib/*/scalapack/openmpi-tests/xdlu
  )");
  expect_text(outcome.out, {" 2 tests completed and passed", " 0 tests completed and failed"});
}

}  // namespace
}  // namespace hoist::test
