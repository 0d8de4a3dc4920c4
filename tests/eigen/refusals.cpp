// The jobs from which OpenBLAS may never return if they meet Inf or NaN give NaN values and a non-zero info at once.
#include <algorithm>

#include "tests/eigen/drivers.hpp"
#include "tests/support/process.hpp"

namespace hoist::test {
namespace {

void expect_refused(const Spectrum& result) {
  CHECK(checked_call()["reason"] == "non-finite", "%s", checked_call().line.c_str());
  CHECK(result.info > 0 && result.values.rows() > 0, "info is %d", result.info);
  for (const Dense* output : {&result.values, &result.left, &result.vt}) {
    CHECK(std::ranges::all_of(*output, [](Value value) { return std::isnan(value.real()); }), "an output is not NaN");
  }
}

void expect_all_refused(Precision p) {
  const int n = 150;
  accept_routes("cpu");
  for (const Value special : {Value(NAN), Value(-INFINITY), p.is_complex() ? Value(1, INFINITY) : Value(INFINITY)}) {
    Dense a = random_hermitian(p, n);
    const int i = random_int(n / 2, n - 1);
    const int j = random_int(0, n / 2 - 1);
    a(i, j) = a(j, i) = special;
    expect_refused(eigen({p}, "evr", 'V', pick({'L', 'U'}), a));
    for (const char* jobs : {"SS", "NO", "AN"}) expect_refused(svd({p}, jobs, block(a, 0, 0, n, n - 9)));
    // LAPACK's divide and conquer leaves so few columns to QR iteration.
    const Dense narrow = block(a, 0, std::max(j - 19, 0), n, 20);
    expect_refused(gelsd({p}, narrow, random_dense(p, n, 2), -1));
    if (!std::isnan(special.real())) expect_refused(svd({p}, "S", narrow));
    if (std::isnan(special.real())) CHECK(svd({p}, "S", narrow).info == -4, "gesdd did not report the NaN");
  }
}

TEST_IN_PRECISIONS(jobs_that_might_never_return_are_refused) { expect_all_refused(p); }

CHILD(refuse_non_finite_input) {
  capture_log();
  expect_all_refused({'d'});
}

TEST(non_finite_input_is_caught_when_the_device_has_no_room_for_it) {
  expect_success(run_child("refuse_non_finite_input", {}, {"HOIST_THRESHOLD=0", "HOIST_DEVICE_MEMORY=64K"}));
}

}  // namespace
}  // namespace hoist::test
