// Whatever the driver does, each call ends with the right answer, and one line says why the device was left.
#include "gpu/runtime/device_info.hpp"
#include "tests/safety/rig.hpp"
#include "tests/support/call.hpp"

namespace hoist::test {
namespace {

// Long enough for the steps that do not hang, even on a busy machine.
constexpr const char* short_timeout = "HOIST_START_TIMEOUT=4";

// After so many tries, a run must say the same without starting a driver.
void expect_remembered(const Rig& rig, const std::string& sabotage, const Words& calls, const std::string& cause,
                       int tries = 1) {
  for (int run = 0; run <= tries; ++run) {
    const bool is_later = run == tries;
    rig.trace();
    expect_reasons(rig.force(calls, sabotage), "failed failed", cause);
    CHECK(rig.trace().empty() == is_later, "the driver was %sstarted", is_later ? "" : "not ");
  }
}

TEST(a_driver_that_crashes_takes_only_the_helper) {
  expect_remembered(Rig(), "compiler-crashes", {"dgemm:30", "dgemm:30"},
                    "compiling gemm_portable.cl crashed with signal 6", 2);
  expect_remembered(Rig(), "listing-crashes", {"dgemm:30", "dgemm:30"}, "listing the OpenCL devices crashed", 2);
}

TEST(a_compiler_that_fails_leaves_its_log) {
  const Rig rig;
  expect_remembered(rig, "compiler-fails", {"dgemm:30", "dpotrf:30"}, "gemm_portable.cl did not compile");
  const std::string line = warnings(rig.force({"dgemm:30"}).err).at(0);
  const std::size_t start = line.find(rig.cache());
  CHECK(
      start != std::string::npos && contains(read_file(line.substr(start, line.find(')', start) - start)), "sabotaged"),
      "%s", line.c_str());
}

TEST(kernels_that_compute_nothing_get_no_data) {
  expect_remembered(Rig(), "idle-kernels", {"dgemm:30", "dpotrf:30"}, "wrong answer");
  expect_reasons(Rig(Rig::warm).force({"dgemm:30", "dgemm:30"}, "application:idle-kernels"), "failed failed",
                 "wrong answers");
}

TEST(a_kernel_that_does_not_build_costs_only_its_routines_and_precision) {
  const Outcome outcome = Rig().force({"dpotrf:30", "dgemm:30", "spotrf:30", "dpotrf:30"}, "double-cholesky-fails");
  expect_reasons(outcome, "failed large large failed", "cholesky.cl did not compile");
}

TEST(failing_tensor_kernels_give_way_to_portable_ones) {
  const Rig rig;
  const Outcome outcome = rig.force({"dgemm:30"}, "claims-tensor-cores");
  expect_reasons(outcome, "large");
  CHECK(contains(outcome.err, "kernels=portable") && !rig.files(".log").empty(), "%s", outcome.describe().c_str());
}

TEST(a_kernel_that_never_ends_is_left_behind) {
  const Rig rig(Rig::warm);
  rig.force({"dpotrf:9"});
  for (const char* sabotage : {"SABOTAGE=endless-kernels", "SABOTAGE=launch-hangs"}) {
    expect_reasons(rig.force({"dgemm:9", sabotage, "dpotrf:30", "dgemm:30"}, "", {short_timeout}),
                   "large failed failed", "did not finish a call");
  }
}

TEST(a_busy_device_is_tried_again_by_the_next_run) {
  const Rig rig;
  for (const char* sabotage : {"helper:busy", "application:busy"}) {
    expect_reasons(rig.force({"dgemm:30", "dgemm:30"}, sabotage), "failed failed", "not available");
  }
  expect_reasons(rig.force({"dgemm:30"}), "large");
}

TEST(an_inexact_precision_stays_on_the_cpu) {
  expect_reasons(Rig().force({"dgemm:30", "sgemm:30"}, "no-double"), "precision large");
}

CHILD(multiplies_tiny_floats) {
  for (const auto& [entry, alpha] :
       {std::pair{0x1p-30F, 1.0}, {0x1p-70F, 1.0}, {0x1p-140F, 1.0}, {0x1p-30F, 0x1p-80}}) {
    constexpr int n = 8;
    std::vector<float> a(n * n, entry);
    std::vector<float> b(n * n, entry < 0x1p-100F ? 1 : entry);
    std::vector<float> c(n * n);
    call_fortran(hoist_library(), {'s'}, "gemm",
                 {'N', 'N', n, n, n, Value{alpha}, a.data(), n, b.data(), n, Value{0}, c.data(), n});
    CHECK(c == std::vector(n * n, static_cast<float>(alpha * n * entry * b[0])), "C is %a", c[0]);
  }
  call_and_check("spotrf:1");
}

TEST(a_device_that_flushes_gets_only_products_that_cannot_underflow) {
  const Rig rig;
  const Words settings = rig.environment({"HOIST_THRESHOLD=0", "SABOTAGE=no-subnormals"});
  expect_reasons(expect_success(run_child("multiplies_tiny_floats", {}, settings)),
                 "large precision precision precision precision");
}

TEST(a_card_with_double_precision_is_chosen_first) {
  const auto a_gpu = [](const char* name, bool is_built_in, bool has_double, Index units, Index lanes, Index mhz) {
    return gpu::DeviceInfo{.name = name,
                           .is_gpu = true,
                           .shares_host_memory = is_built_in,
                           .exact_double = has_double,
                           .compute_units = units,
                           .unit_lanes = lanes,
                           .clock_mhz = mhz};
  };
  std::vector devices{a_gpu("built in", true, true, 96, 8, 1400), a_gpu("no doubles", false, false, 512, 8, 2400),
                      a_gpu("small units", false, true, 160, 8, 2850),
                      a_gpu("large units", false, true, 108, 64, 1410)};
  for (; !devices.empty(); devices.pop_back()) {
    const std::string chosen = gpu::choose_devices(devices, "auto", 0).at(0).name;
    CHECK(chosen == devices.back().name, "%s is chosen over %s", chosen.c_str(), devices.back().name.c_str());
  }
}

TEST(a_device_with_small_work_groups_gets_kernels_that_fit) {
  expect_reasons(Rig().force({"dgemm:70", "dpotrf:70"}, "small-groups"), "large large");
}

TEST(another_driver_is_tested_before_it_is_used) {
  const Rig rig(Rig::warm);
  expect_reasons(rig.force({"dgemm:30"}, "new-driver"), "failed", "has changed");
  expect_reasons(rig.force({"dgemm:30"}, "new-driver"), "large");
  CHECK(contains(rig.trace(), "helper compiler"), "the old driver's kernels were used");
}

}  // namespace
}  // namespace hoist::test
