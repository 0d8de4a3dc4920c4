// gees and geesx with a `select`, and trsen.
#include <algorithm>
#include <csetjmp>

#include "tests/checks/routines.hpp"
#include "tests/schur/drivers.hpp"
#include "tests/schur/gallery.hpp"

namespace hoist::test {
namespace {

bool is_stable(Value value) { return value.real() < 0; }

void expect_sorted(Precision p, const Dense& a, const Eigensystem& result, const std::function<bool(Value)>& select) {
  CHECK(result.info == 0, "info is %d", result.info);
  expect_schur_form(p, a, result.values, result.a, result.right);
  for (int i = 0; i < a.rows(); ++i) {
    const Value value = result.values[i];
    CHECK((select(value) || (!p.is_complex() && select(std::conj(value)))) == (i < result.count),
          "value %d is misplaced", i);
  }
}

TEST_IN_PRECISIONS(selected_eigenvalues_come_first) {
  const std::function<bool(Value)> selections[] = {is_stable, [](Value v) { return v.imag() < -1; },
                                                   [](Value) { return false; }, [](Value) { return true; }};
  for (const auto& select : selections) {
    const int n = random_int(130, 160);
    const Dense a = random_dense(p, n, n);
    expect_sorted(p, a, gees(random_lapack(p), pick({'V', 'V', 'N'}), a, select, pick({'\0', 'N'})), select);
  }
}

TEST_IN_PRECISIONS(a_cluster_has_lapacks_condition) {
  const Dense a = random_dense(p, 60, 60);
  const Eigensystem theirs = gees(plain_lapack(p), 'N', a, is_stable, 'B');
  accept_routes("mixed");
  const Eigensystem ours = gees(random_lapack(p), 'V', a, is_stable, 'B');
  expect_sorted(p, a, ours, is_stable);
  const double ratio = std::abs(ours.of_vectors(0, 0) / theirs.of_vectors(0, 0));
  CHECK(std::abs(ours.of_values(0, 0) / theirs.of_values(0, 0) - 1.0) < std::sqrt(p.epsilon()) && ratio > 0.1 &&
            ratio < 10,
        "the condition numbers are not OpenBLAS's");
}

TEST(a_selection_that_changes_its_mind_is_reported) {
  int calls = 0;
  const Eigensystem result =
      gees({p}, 'V', random_dense(p, 30, 30), [&](Value v) { return is_stable(v) == (++calls <= 30); });
  CHECK(result.info == 32, "info is %d", result.info);
}

// As SciPy's does when the user's function raises an exception.
TEST(select_may_jump_out_of_the_call) {
  static std::jmp_buf caller;
  const Dense a = random_dense(p, 30, 30);
  std::vector<double> numbers(30 * 40, 1);
  for (int k = 0; k < 900; ++k) numbers[k] = a(k % 30, k / 30).real();
  std::vector<int> flags(32);
  if (setjmp(caller) == 0) {
    call_fortran(hoist_library(), p, "gees",
                 {'N', 'S', reinterpret_cast<void*>(+[] { std::longjmp(caller, 1); }), 30, &numbers[0], 30, &flags[30],
                  &numbers[900], &numbers[930], &numbers[960], 1, &numbers[990], 200, flags, &flags[31]});
    CHECK(false, "select was not called");
  }
  expect_sorted(p, a, gees({p}, 'V', a, is_stable), is_stable);
}

TEST_IN_PRECISIONS(reordering_keeps_the_order_within_each_group) {
  for (const int n : {5, 64, 65, 66, 200}) {
    const Lapack lapack = random_lapack(p);
    const Dense before = random_schur_form(p, n);
    std::vector<int> select(n);
    for (int& flag : select) flag = random_int(0, 3) == 0 ? 1 : 0;
    select[0] = select[1] = 0;
    select[n - 1] = 1;
    const auto sort_with = [&](const Lapack& library) {
      const Matrix t = library.store(before);
      const Matrix z = library.store(identity(n, n));
      const StoredValues values(library, n);
      int count = 0;
      int unused = 0;
      const int info = library.call_with_workspace(
          "trsen", values.between({'N', 'V', select, n, t, t.ld(), z, z.ld()}, {&count, &unused, &unused}),
          p.is_complex() ? 1 : n, p.is_complex() ? Arguments{} : Arguments{&unused, 1});
      return Eigensystem{.info = info, .values = values.read(), .a = t.read(), .right = z.read(), .count = count};
    };
    const Eigensystem ours = sort_with(lapack);
    const Eigensystem theirs = sort_with(plain_lapack(p));
    CHECK(ours.info == 0 && ours.count == theirs.count, "info is %d, and the count %d", ours.info, ours.count);
    expect_schur_form(p, before, ours.values, ours.a, ours.right);
    for (int i = 0; i < n; ++i) CHECK(std::abs(ours.values[i] - theirs.values[i]) < 1e-3, "value %d is misplaced", i);
  }
}

}  // namespace
}  // namespace hoist::test
