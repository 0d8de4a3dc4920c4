// Whatever becomes of the device, the CPU gets the call with its input whole.
#include <algorithm>
#include <cstdio>

#include "tests/eigen/drivers.hpp"
#include "tests/faults/interposer.hpp"
#include "tests/schur/drivers.hpp"
#include "tests/support/accuracy.hpp"
#include "tests/support/process.hpp"

namespace hoist::test {
namespace {

constexpr Precision precision{'z'};
constexpr int out_of_resources = -5;  // CL_OUT_OF_RESOURCES
constexpr std::array drivers{"eigen", "svd", "gelsd", "schur", "generalized"};

// Each overwrites its input. If `large`, that takes several pieces of the download.
void check_driver(const std::string& driver, bool large) {
  const Precision p = precision;
  seed_random(driver);
  if (driver == "eigen") {
    const Dense a = random_hermitian(p, large ? 530 : 70);
    expect_eigenpairs(p, a, eigen({p}, "evd", 'V', 'U', a));
  } else if (driver == "generalized") {
    const Dense a = random_hermitian(p, large ? 530 : 70);
    const Metric metric{2, scaled(p, 4, identity(a.rows(), a.rows()))};
    Spectrum result = eigen({p}, "evd", 'V', 'L', a, {}, &metric);
    CHECK(std::ranges::equal(result.vt, scaled(p, 0.5, metric.b)), "B has not been factored just once");
    result.left = scaled(p, 2, result.left);
    expect_eigenpairs(p, scaled(p, 4, a), result);
  } else if (driver == "svd") {
    const Dense a = random_dense(p, large ? 30000 : 90, large ? 12 : 70);
    expect_svd(p, a, svd({p}, "OS", a));
  } else if (driver == "schur") {
    // All but 70 of its eigenvalues are isolated, and a second job sorts a few.
    const int n = large ? 530 : 70;
    Dense a = triangular(random_triangles(p, n), 'U');
    for (int k = 0; k < 70 * 70; ++k) a(k % 70, k / 70) = random_value(p);
    const Eigensystem result = gees({p}, 'V', a, [](Value value) { return value.real() < -3; });
    CHECK(result.info == 0 && result.count > 0, "info is %d", result.info);
    expect_schur_form(p, a, result.values, result.a, result.right);
  } else {
    const Dense a = random_invertible(p, large ? 12 : 70);
    const Dense b = random_dense(p, a.rows(), large ? 30000 : 2);
    expect_solution(p, a, gelsd({p}, a, b, -1).left, b);
  }
}

// Prints how many calls of the function the driver made.
CHILD(run_with_fault) {
  capture_log();
  const opencl::Fault fault{arguments[1].c_str(), std::stoi(arguments[2]), out_of_resources, arguments[1] == "Read"};
  accept_routes(fault.position < 0 ? "device" : arguments[0] == "schur" ? "mixed|cpu" : "cpu");
  opencl::inject(fault);
  check_driver(arguments[0], fault.only_in_status);
  std::printf("%d", opencl::calls_counted());
}

int calls_with_fault(const char* driver, const char* function, int position) {
  set_context(text("%s with a fault in call %d of %s", driver, position, function));
  const Words arguments{driver, function, std::to_string(position)};
  return std::stoi(expect_success(run_child("run_with_fault", arguments, {"HOIST_THRESHOLD=0"})).out);
}

TEST(a_launch_that_fails_leaves_the_call_to_the_cpu) {
  for (const char* driver : drivers) {
    const int launches = calls_with_fault(driver, "NDRange", -1);
    for (const int position : {0, launches / 2, launches - 1}) calls_with_fault(driver, "NDRange", position);
  }
}

TEST(input_that_a_failed_download_has_overwritten_is_put_back) {
  for (const char* driver : drivers) {
    const int reads = calls_with_fault(driver, "Read", -1);
    for (int last = 1; last <= (exhaustive() ? 4 : 1); ++last) calls_with_fault(driver, "Read", reads - last);
  }
}

CHILD(run_without_room) {
  capture_log();
  accept_routes("cpu");
  for (const char* driver : drivers) {
    check_driver(driver, false);
    CHECK(checked_call()["reason"] == "memory", "%s", checked_call().line.c_str());
  }
}

TEST(too_little_device_memory_leaves_the_call_to_the_cpu) {
  expect_success(run_child("run_without_room", {}, {"HOIST_THRESHOLD=0", "HOIST_DEVICE_MEMORY=256K"}));
}

}  // namespace
}  // namespace hoist::test
