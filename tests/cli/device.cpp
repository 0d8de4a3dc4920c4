// hoist doctor and hoist tune, on PoCL whatever else the machine has.
#include "tests/cli/command.hpp"

namespace hoist::test {
namespace {

// An empty cache for Hoist. PoCL keeps its own, which spares most of the compiling.
Words fresh_machine() {
  return {"HOIST_DEVICE=cpu", "XDG_CACHE_HOME=" + scratch_folder(),
          "POCL_CACHE_DIR=" + tree_file("test-cache/pocl/kcache")};
}

Words spoiled(Words machine, const Words& faults) {
  machine.push_back("LD_PRELOAD=" + test_file("libfaulty_driver.so"));
  return joined(machine, faults);
}

TEST(doctor_shows_the_choice_and_says_how_to_retry_a_device_that_was_given_up) {
  const Words machine = joined(fresh_machine(), {"POCL_DEVICES=pthread pthread", "SLURM_LOCALID=1"});
  expect_text(expect_status(1, hoist_command({"doctor"}, spoiled(machine, {"CRASH_ON=*"}))).out,
              {"given up", "Aborted", "hoist doctor --retry"});
  expect_status(1, hoist_command({"doctor"}, spoiled(machine, {"CRASH_ON=*"})));
  expect_text(expect_success(hoist_command({"doctor", "--retry"}, machine)).out,
              {"OpenBLAS 0.", "Portable Computing Language", "0: pthread", "1: pthread", "Chosen:   device 1",
               "HOIST_DEVICE=cpu", "d: portable", "dgemm ", "No faults"});
  expect_json(expect_success(hoist_command({"doctor", "--json"}, machine)).out,
              "data['chosen'] == 1 and 'sgemm' in data['thresholds'] and not data['faults']");
}

TEST(doctor_names_a_missing_precision) {
  const Outcome outcome = hoist_command({"doctor"}, spoiled(fresh_machine(), {"NO_DOUBLE=1", "REFUSE_ON=*"}));
  expect_text(outcome.out, {"no IEEE double precision", "s-product"});
  CHECK(!contains(outcome.out, "d-product"), "%s", outcome.out.c_str());
}

TEST(doctor_tells_why_there_is_no_gpu) {
  const std::string vendors = scratch_folder();
  const Words machine = joined(fresh_machine(), {"HOIST_DEVICE=auto", "OCL_ICD_FILENAMES", "OCL_ICD_VENDORS=" + vendors,
                                                 "LD_LIBRARY_PATH=" + vendors});
  const auto diagnosis = [&] { return expect_status(3, hoist_command({"doctor"}, machine)).out; };
  expect_text(diagnosis(), {"Platform: none", "OpenCL driver", "Fix: "});
  expect_success(shell(R"(cc -shared -x c /dev/null -o "$1/libnvidia-opencl.so.1")", {vendors}));
  expect_text(diagnosis(), {"no ICD file names it", "echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd"});
  write_file(vendors + "/nvidia.icd", "libnvidia-opencl.so.1\n");
  expect_text(diagnosis(), {"offers no GPU", "nvidia-smi"});
  expect_text(expect_status(3, hoist_command({"doctor", "--device", "Voodoo"}, fresh_machine())).out,
              {"voodoo matches no device"});
}

// With all others spoiled, the winner does not depend on any timing.
constexpr auto all_but_the_winner = "REFUSE_ON=!(*GROUP=64 -DITEM=8*-DDEPTH=16 *-DVECTOR_COLUMNS=8 *)";

// The options that the library gives the compiler decide whether it gets any kernels.
void expect_library_uses_the_winner(const Words& machine) {
  expect_json(
      expect_success(hoist_command({"bench", "dgemm", "-s", "70", "--json"}, spoiled(machine, {all_but_the_winner})))
          .out,
      "data[0]['route'] == 'device'");
}

TEST(tune_skips_candidates_that_fail_and_the_library_uses_the_winner) {
  const Words machine = fresh_machine();
  const Words faults{"CRASH_ON=*GROUP=64 -DITEM=4*-DDEPTH=8 *", "MISCOMPILE_ON=*GROUP=64 -DITEM=8*-DDEPTH=4 *",
                     all_but_the_winner};
  const Outcome outcome = expect_success(hoist_command({"tune", "-p", "d", "--json"}, spoiled(machine, faults)));
  expect_text(outcome.out, {"Aborted", "wrong answer", "OpenCL error"});
  expect_json(outcome.out,
              "data[-1]['result'] == 'winner' and data[-1]['kernels']['gemm_depth'] == 16 and 'dgemm' in "
              "data[-1]['thresholds']");
  expect_library_uses_the_winner(machine);

  expect_success(hoist_command({"tune", "--reset"}, machine));
  expect_json(hoist_command({"bench", "dgemm", "-s", "70", "--json"}, spoiled(machine, {all_but_the_winner})).out,
              "data[0]['route'] == 'cpu'");
}

TEST(tune_keeps_its_best_when_interrupted) {
  const Words machine = fresh_machine();
  const std::string script = R"(
    mkfifo progress
    set -m
    "$1" tune -p d > progress &
    exec < progress
    grep -m 1 better
    kill -INT $!
    wait $!)";
  expect_status(130, shell(script, {tree_file("bin/hoist")},
                           spoiled(machine, {"HANG_ON=*-DVECTOR_COLUMNS=16 *", all_but_the_winner})));
  expect_library_uses_the_winner(machine);
}

TEST(tune_outlives_a_compiler_that_hangs_and_stops_at_its_limit) {
  const Outcome outcome = expect_status(
      1, hoist_command({"tune", "--time", "1"}, spoiled(fresh_machine(), {"HANG_ON=*", "HOIST_START_TIMEOUT=3"})));
  expect_text(outcome.out, {"did not end within 3 s", "s  not searched"});
  expect_status(3, hoist_command({"tune", "--device", "none"}, fresh_machine()));
}

}  // namespace
}  // namespace hoist::test
