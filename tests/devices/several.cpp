// HOIST_DEVICE with a list: two of PoCL's devices, or two contexts on one GPU.
#include <thread>

#include "tests/checks/level3.hpp"
#include "tests/checks/routines.hpp"
#include "tests/cli/command.hpp"
#include "tests/faults/interposer.hpp"

namespace hoist::test {
namespace {

Words on_two_devices(const std::string& list = "0,1") {
  if (on_gpu()) return forced({text("HOIST_DEVICE=%1$s,%1$s", std::getenv("HOIST_DEVICE"))});
  return forced({"POCL_DEVICES=pthread pthread", "HOIST_DEVICE=" + list});
}

bool is_on_pocl() { return std::getenv("POCL_DEVICES") != nullptr; }

// Large enough to gain from a second device.
int long_size() { return is_on_pocl() ? 700 : 4100; }

void expect_devices(const char* count) {
  CHECK(checked_call()["devices"] == count, "expected %s devices: %s", count, checked_call().line.c_str());
}

void check_long_call(Precision p, const std::string& routine) {
  const int n = long_size();
  check_level3(p, random_level3(p, routine, n + 7, n + 50, n));
}

CHILD(splits_each_routine) {
  const Precision p{arguments[0][0]};
  capture_log();
  check_level3(p, random_level3(p, "gemm", 20, 70, 20));
  expect_devices("1");
  for (const std::string& routine : level3_routines(p)) {
    check_long_call(p, routine);
    // On a GPU the others may be bound by the operand that each device would need.
    if (is_on_pocl() || routine == "gemm") expect_devices("2");
  }
}

HOIST_CASES(long_calls_are_split_and_short_ones_are_not, exhaustive() || on_gpu() ? "sdcz" : "d") {
  expect_success(run_child("splits_each_routine", {{p.letter}}, on_two_devices()));
}

CHILD(makes_a_long_call) {
  capture_log();
  check_long_call({'d'}, "gemm");
  expect_devices("2");
}

TEST(a_list_may_be_spelled_in_several_ways) {
  for (const char* list : {"ALL", " 1, 0,", "cpu,cpu"})
    expect_success(run_child("makes_a_long_call", {}, on_two_devices(list)));
}

CHILD(loses_one_device) {
  const Precision p{'d'};
  capture_log();
  check_long_call(p, "gemm");
  opencl::inject({.function = "Read", .position = std::stoi(arguments[1]), .error = -5});
  accept_routes("device|mixed");
  check_long_call(p, arguments[0]);
  CHECK(opencl::fault_has_struck(), "no device failed");
  accept_routes("device");
  check_routine(p, "gemm", {70, 70, 70});
  expect_devices("1");
}

TEST(the_other_device_goes_on_when_one_fails) {
  for (const char* routine : {"gemm", "syr2k", "trmm", "trsm"}) {
    const Outcome outcome =
        expect_success(run_child("loses_one_device", {routine, std::to_string(pick({0, 1}))}, on_two_devices()));
    CHECK(warnings(outcome.err).size() == 1 && contains(outcome.err, "one of the devices"), "%s", outcome.err.c_str());
  }
}

CHILD(calls_from_two_threads) {
  const Precision p{'d'};
  capture_log();
  check_long_call(p, "gemm");  // which starts both devices
  const Matrix ones(p, Dense(9, 9, 1));
  const Matrix first(p, Dense(9, 9));
  const Matrix second(p, Dense(9, 9));
  const auto multiply = [&](const Matrix& result) {
    call_fortran(hoist_library(), p, "gemm",
                 {'N', 'N', 9, 9, 9, Value(1), ones, ones.ld(), ones, ones.ld(), Value(0), result, result.ld()});
  };
  opencl::await_second_context();
  std::thread other(multiply, std::cref(second));
  multiply(first);
  other.join();
  CHECK(opencl::has_seen_two_contexts(), "both calls went to one device");
  CHECK(first.read()(8, 8) == Value(9) && second.read()(8, 8) == Value(9), "a product is wrong");
}

TEST(calls_from_different_threads_go_to_different_devices) {
  expect_success(run_child("calls_from_two_threads", {}, on_two_devices()));
}

// PoCL stands in for it, and the loader is given no ICD files.
TEST(nvidias_driver_needs_no_icd_file) {
  const std::string folder = scratch_folder();
  if (!on_gpu())
    expect_success(shell(R"(cc -shared -Wl,--no-as-needed -l:libpocl.so.2 -o "$1/libnvidia-opencl.so.1")", {folder}));
  const Words settings{"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH=" + folder,
                       "LD_LIBRARY_PATH=" + folder + ':' + test_file("libraries")};
  expect_routes(expect_success(run_child("one_call", {}, forced(settings))).err, "sgemm");
}

TEST(a_list_with_a_missing_device_gets_one_line) {
  const Outcome outcome = expect_success(run_child("one_call", {}, forced({"HOIST_DEVICE=0,77"})));
  expect_routes(outcome.err, "sgemm", "cpu");
  CHECK(warnings(outcome.err).size() == 1 && contains(outcome.err, "\"0,77\""), "%s", outcome.err.c_str());
}

}  // namespace
}  // namespace hoist::test
