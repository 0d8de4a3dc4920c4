// Inf and NaN give what OpenBLAS alone gives: the same info, and the same kind of number in every place.
#include <algorithm>
#include <cstdio>

#include "tests/checks/routines.hpp"
#include "tests/eigen/drivers.hpp"
#include "tests/support/process.hpp"

namespace hoist::test {
namespace {

char kind_of(double x) { return std::isnan(x) ? 'n' : !std::isinf(x) ? '.' : x > 0 ? '+' : '-'; }

void print(const char* routine, int info, std::initializer_list<const Dense*> outputs) {
  std::string kinds;
  for (const Dense* output : outputs) {
    for (const Value value : *output) {
      const bool is_nan = std::isnan(std::abs(value));  // whether one of its parts is, or both
      kinds += is_nan ? "nn" : std::string{kind_of(value.real()), kind_of(value.imag())};
    }
  }
  std::printf("%s info=%d finite=%td pattern=%zx\n", routine, info, std::ranges::count(kinds, '.'),
              std::hash<std::string>()(kinds));
}

void print(const char* routine, const Output& output) {
  print(routine, output.info, {&output.a, &output.x, &output.tau});
}

// LAPACK leaves the outputs of a call that fails undefined.
void print(const char* routine, const Spectrum& result) {
  result.info != 0 ? print(routine, result.info, {}) : print(routine, 0, {&result.values, &result.left, &result.vt});
}

Dense with_entry(Dense a, int i, int j, Value value) {
  a(i, j) = value;
  return a;
}

void call_everything(const Lapack& lapack, const Dense& finite, const Dense& a, const Dense& b) {
  const Output lu = getrf(lapack, finite);
  const Output bad_factors{0, a, {0, 0}, lu.pivots, block(finite, 0, 0, a.rows(), 1)};
  print("getrf", getrf(lapack, a));
  print("gesv", gesv(lapack, a, b));
  print("getrs", getrs(lapack, 'N', bad_factors, b));
  print("getri", getri(lapack, bad_factors));
  print("potrf", potrf(lapack, 'L', a));
  print("posv", posv(lapack, 'U', a, b));
  print("potrs", potrs(lapack, 'L', a, b));
  print("potri", potri(lapack, 'U', a));
  print("lauum", lauum(lapack, 'U', a));
  print("trtri", trtri(lapack, 'L', 'N', a));
  print("trtrs", trtrs(lapack, 'U', 'N', 'N', a, b));
  print("geqrf", geqrf(lapack, Form::qr, a));
  print("gelqf", geqrf(lapack, Form::lq, a));
  print("gerqf", geqrf(lapack, Form::rq, a));
  const Metric metric{1, finite};
  print("gvd", eigen(lapack, "evd", 'V', 'L', a, {}, &metric));
  print("gels", gels(lapack, 'N', a, b));
  for (const char* driver : {"ev", "evd"}) print(driver, eigen(lapack, driver, 'V', 'L', a));
  print("evr", eigen(lapack, "evr", 'N', 'U', a));
  for (const char* jobs : {"N", "NN", "S"}) print(jobs, svd(lapack, jobs, a));
  print("gelsd", gelsd(lapack, a, b, -1));
}

CHILD(meets_inf_and_nan) {
  const Precision p{arguments[0][0]};
  const Lapack lapack{.p = p, .layout = {.fenced = false}};
  accept_routes("");
  const int n = 30;
  const Dense finite = random_positive_definite(p, n);
  const Dense b = random_dense(p, n, 4);
  for (const Value special : {Value(NAN), Value(INFINITY)}) {
    call_everything(lapack, finite, with_entry(with_entry(finite, 20, 7, special), 7, 20, special), b);
    call_everything(lapack, finite, finite, with_entry(b, 11, 2, special));
    call_everything(lapack, finite, Dense(n, n, special), b);
  }
  // Late in a large matrix, so that the device has written some of the result.
  const int large = std::stoi(arguments[1]);
  const Dense late = with_entry(random_positive_definite(p, large), large - 2, large - 9, NAN);
  print("late potrf", potrf(lapack, 'L', late));
  print("late geqrf", geqrf(lapack, Form::qr, late));
  print("late right-hand side", posv(lapack, 'L', finite, with_entry(random_dense(p, n, 20000), 5, 19990, NAN)));
}

TEST_IN_PRECISIONS(inf_and_nan_give_what_openblas_alone_gives) {
  const Words input{{p.letter}, on_gpu() ? "1500" : "300"};
  const Words theirs = split_lines(expect_success(run_child("meets_inf_and_nan", input, {"HOIST_DEVICE=none"})).out);
  for (const Words& settings :
       {forced(), forced({"HOIST_DEVICE=auto", "OCL_ICD_FILENAMES", "OCL_ICD_VENDORS=/nowhere"})}) {
    const Outcome outcome = expect_success(run_child("meets_inf_and_nan", input, settings));
    const Words ours = split_lines(outcome.out);
    CHECK(ours.size() == theirs.size(), "the calls differ in number");
    for (std::size_t i = 0; i < ours.size(); ++i)
      CHECK(ours[i] == theirs[i], "line %zu: %s, but alone %s", i, ours[i].c_str(), theirs[i].c_str());
    CHECK(contains(outcome.err, settings == forced() ? "route=cpu reason=non-finite" : "reason=no-device"),
          "the route is not logged");
  }
}

TEST_IN_PRECISIONS(a_nan_stays_in_its_own_right_hand_side) {
  const int n = 140;
  const Dense a = random_positive_definite(p, n);
  const Dense b = with_entry(random_dense(p, n, 4), 70, 3, NAN);
  accept_routes("mixed|cpu");
  for (const Output& output : {gesv({p}, a, b), posv({p}, 'L', a, b)}) {
    expect_info(output, 0);
    CHECK(!is_finite(output.x(70, 3)), "the NaN is gone");
    expect_solution(p, a, block(output.x, 0, 0, n, 3), block(b, 0, 0, n, 3));
  }
}

}  // namespace
}  // namespace hoist::test
