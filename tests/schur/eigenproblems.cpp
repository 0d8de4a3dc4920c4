// geev, geevx and gees on matrices that are not graded.
#include <algorithm>

#include "tests/checks/routines.hpp"
#include "tests/schur/drivers.hpp"
#include "tests/schur/gallery.hpp"
#include "tests/support/accuracy.hpp"

namespace hoist::test {
namespace {

// Past two windows of the chase, with several chains under way.
int usual_size() { return on_gpu() ? 330 : 75; }

void check_all(const Lapack& lapack, const Dense& a) {
  const Eigensystem both = geev(lapack, "VV", a);
  expect_eigensystem(lapack.p, a, both);
  CHECK(geev(lapack, "NN", a).values == both.values, "the eigenvalues depend on the vectors");
  const Eigensystem schur = gees(lapack, 'V', a);
  CHECK(schur.info == 0 && schur.count == 0, "info is %d", schur.info);
  expect_schur_form(lapack.p, a, schur.values, schur.a, schur.right);
}

// In the largest, sweeps go ahead of the search for converged eigenvalues.
TEST_IN_PRECISIONS(general_eigenproblems_of_all_sizes) {
  for (const int n : {1, 2, 3, 9, 20, 21, 22, 33, 48, 49, 50, 65, 129, on_gpu() ? 1031 : 300})
    check_all(random_lapack(p), random_dense(p, n, n));
}

TEST_IN_PRECISIONS(general_eigenproblems_of_the_gallery) {
  for (const std::string& kind : general_kinds()) {
    std::printf("%s\n", kind.c_str());
    check_all(random_lapack(p), general_matrix(p, kind, usual_size() + random_int(0, 9)));
  }
}

TEST_IN_PRECISIONS(each_side_has_the_same_bits_alone) {
  const Dense a = random_dense(p, usual_size(), usual_size());
  const Eigensystem both = geev({p}, "VV", a);
  const Eigensystem left = geev({p}, "VN", a);
  const Eigensystem right = geev({p}, "NV", a);
  CHECK(same_bits(left.left, both.left) && same_bits(right.right, both.right) && left.values == right.values,
        "the bits differ");
  CHECK(same_bits(gees({p}, 'N', a).a, gees({p}, 'V', a).a), "the Schur form depends on its vectors");
}

TEST_IN_PRECISIONS(a_triangular_matrix_keeps_its_diagonal_in_order) {
  const Dense a = triangular(random_triangles(p, 40), 'U');
  const Values values = geev({p}, "NN", a).values;
  for (int i = 0; i < 40; ++i) CHECK(values[i] == a(i, i), "eigenvalue %d has moved or changed", i);
}

void expect_near(const Dense& ours, const Dense& theirs, double tolerance, const char* what) {
  for (int i = 0; i < ours.rows(); ++i) {
    CHECK(std::abs(ours(i, 0) - theirs(i, 0)) <= tolerance * std::abs(theirs(i, 0)), "%s %d is %g, and OpenBLAS's %g",
          what, i, ours(i, 0).real(), theirs(i, 0).real());
  }
}

TEST_IN_PRECISIONS(balancing_is_lapacks) {
  for (const std::string kind : {"random", "shuffled", "companion"}) {
    const Dense balanced = general_matrix(p, kind, 70);
    const Dense a = unbalanced(balanced, kind != "random" ? 2 : p.is_single() ? 40 : 400);
    const Eigensystem ours = geevx(random_lapack(p), 'B', "VV", 'N', a);
    const Eigensystem theirs = geevx(plain_lapack(p), 'B', "NN", 'N', a);
    CHECK(ours.first == theirs.first && ours.last == theirs.last, "the active block is %d to %d", ours.first,
          ours.last);
    expect_near(ours.factors, theirs.factors, 0, "factor");
    expect_near(Dense(1, 1, ours.norm), Dense(1, 1, theirs.norm), 70 * p.epsilon(), "norm");
    expect_eigensystem(p, a, ours);
    expect_schur_form(p, a, ours.values, ours.a, Dense(0, 0));
    CHECK(distance(ours.values, geev(plain_lapack(p), "NN", balanced).values) < std::sqrt(p.epsilon()),
          "the eigenvalues are not those of the balanced matrix");
  }
}

TEST_IN_PRECISIONS(each_kind_of_balancing_does_only_its_part) {
  const Dense a = unbalanced(general_matrix(p, "shuffled", 50), 3);
  for (const char balance : {'N', 'P', 'S'}) {
    const Eigensystem ours = geevx(random_lapack(p), balance, "NV", 'N', a);
    expect_near(ours.factors, geevx(plain_lapack(p), balance, "NN", 'N', a).factors, 0, "factor");
    expect_eigensystem(p, a, ours);
  }
}

TEST_IN_PRECISIONS(condition_numbers_are_lapacks) {
  const Dense a = unbalanced(random_dense(p, 40, 40), 6);
  const Eigensystem theirs = geevx(plain_lapack(p), 'B', "VV", 'B', a);
  const Eigensystem ours = geevx(random_lapack(p), 'B', "VV", 'E', a);
  accept_routes("mixed");
  const Eigensystem separated = geevx(random_lapack(p), 'B', "NN", 'V', a);
  for (int i = 0; i < 40; ++i) {
    const auto nearest =
        std::ranges::min_element(theirs.values, {}, [&](Value v) { return std::abs(v - ours.values[i]); });
    const auto place = static_cast<int>(nearest - theirs.values.begin());
    expect_near(Dense(1, 1, ours.of_values(i, 0)), Dense(1, 1, theirs.of_values(place, 0)), std::sqrt(p.epsilon()),
                "rconde");
    const double ratio = separated.of_vectors(i, 0).real() / theirs.of_vectors(place, 0).real();
    CHECK(ratio > 0.1 && ratio < 10, "rcondv %d, which is an estimate, is %g times OpenBLAS's", i, ratio);
  }
}

}  // namespace
}  // namespace hoist::test
