// Inf and NaN never hang a factorisation or send an index out of range, and they are not lost.
#include <algorithm>

#include "tests/checks/routines.hpp"

namespace hoist::test {
namespace {

void expect_noticed(const Output& output, int n) {
  const LoggedCall& call = checked_call();
  CHECK(call["route"] == "device" || call["reason"] == "non-finite", "%s", call.line.c_str());
  CHECK(output.info >= 0 && output.info <= n, "info is %d", output.info);
  const Dense& result = output.x.rows() > 0 ? output.x : output.a;
  CHECK(output.info > 0 || !std::all_of(result.begin(), result.end(), is_finite), "the result is finite");
  expect_pivots_in_range(output);
}

TEST_EACH_PRECISION(non_finite_entries_are_survived_and_show_in_the_result) {
  const int n = 140;
  const Lapack hoist{p};
  const Dense b = random_dense(p, n, 2);
  accept_routes("device|mixed|cpu");
  for (const Value special : {Value(NAN), Value(INFINITY)}) {
    for (const bool everywhere : {false, true}) {
      Dense a = everywhere ? Dense(n, n, special) : random_positive_definite(p, n);
      const int i = random_int(n / 2, n - 1);
      const int j = random_int(0, n / 2 - 1);
      a(i, j) = a(j, i) = special;
      const Output lu = getrf(hoist, a);
      expect_noticed(lu, n);
      expect_noticed(potrf(hoist, 'L', a), n);
      expect_noticed(lauum(hoist, 'U', a), n);
      expect_noticed(geqrf(hoist, Form::qr, a), n);
      if (std::isinf(special.real())) continue;  // dividing by Inf may rightly give finite solutions
      expect_noticed(gesv(hoist, a, b), n);
      expect_noticed(getri(hoist, lu), n);
      expect_noticed(posv(hoist, 'U', a, b), n);
      expect_noticed(trtri(hoist, 'L', 'N', a), n);
      expect_noticed(trtrs(hoist, 'U', 'N', 'N', a, b), n);
      expect_noticed(gels(hoist, 'N', a, b), n);
    }
  }
}

TEST_EACH_PRECISION(a_nan_stays_in_its_own_right_hand_side) {
  const int n = 140;
  const Dense a = random_positive_definite(p, n);
  Dense b = random_dense(p, n, 4);
  b(70, 3) = NAN;
  accept_routes("device|mixed|cpu");
  for (const Output& output : {gesv({p}, a, b), posv({p}, 'L', a, b)}) {
    expect_info(output, 0);
    CHECK(!is_finite(output.x(70, 3)), "the NaN is gone");
    expect_solution(p, a, block(output.x, 0, 0, n, 3), block(b, 0, 0, n, 3));
  }
}

}  // namespace
}  // namespace hoist::test
