// Inf or NaN gives NaN values and a non-zero info at once. OpenBLAS, which may never return, does not see the call.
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
    const Dense finite = random_hermitian(p, n);
    Dense a = finite;
    const int i = random_int(n / 2, n - 1);
    const int j = random_int(0, n / 2 - 1);
    a(i, j) = a(j, i) = special;
    for (const char* driver : {"ev", "evd", "evr"}) {
      expect_refused(eigen({p}, driver, pick({'N', 'V'}), pick({'L', 'U'}), a));
    }
    expect_refused(eigen({p}, "evr", 'V', 'L', a, {.range = 'I', .first = 3, .last = 5}));
    for (const char* jobs : {"N", "A", "O", "SS", "NO"}) expect_refused(svd({p}, jobs, block(a, 0, 0, n, n - 9)));
    expect_refused(gelsd({p}, a, random_dense(p, n, 2), -1));
    expect_refused(gelsd({p}, finite, block(a, 0, j, n, 1), -1));
  }
}

TEST_EACH_PRECISION(non_finite_input_gives_nan_and_a_non_zero_info) { expect_all_refused(p); }

CHILD(refuse_non_finite_input) {
  capture_log();
  expect_all_refused({'d'});
}

TEST(non_finite_input_is_caught_when_the_device_has_no_room_for_it) {
  expect_success(run_child("refuse_non_finite_input", {}, {"HOIST_THRESHOLD=0", "HOIST_DEVICE_MEMORY=256K"}));
}

}  // namespace
}  // namespace hoist::test
