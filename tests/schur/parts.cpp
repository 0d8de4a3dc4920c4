// orghr, hseqr, trevc and trsyl. On the device, their inputs have NaN below the structure.
#include "tests/checks/routines.hpp"
#include "tests/schur/drivers.hpp"
#include "tests/schur/gallery.hpp"
#include "tests/support/accuracy.hpp"

namespace hoist::test {
namespace {

Dense with_below(Dense a, int subdiagonals, Value value) {
  for (int j = 0; j < a.columns(); ++j) {
    for (int i = j + 1 + subdiagonals; i < a.rows(); ++i) a(i, j) = value;
  }
  return a;
}

Matrix store_schur_form(const Lapack& lapack, const Dense& t) {
  return lapack.store(with_below(t, lapack.p.is_complex() ? 0 : 1, suited_to(lapack.library, {}).fenced ? NAN : 0));
}

TEST_IN_PRECISIONS(the_parts_make_up_a_schur_form) {
  for (const auto& [first, last] : {std::pair{1, 90}, {8, 90}, {1, 71}, {30, 31}, {11, 83}}) {
    constexpr int n = 90;
    const Lapack lapack = random_lapack(p);
    Dense a = random_dense(p, n, n);
    for (int j = 0; j < n; ++j) {
      for (int i = j + 1; i < n; ++i) a(i, j) = j + 1 < first || i + 1 > last ? 0 : a(i, j);
    }
    const Matrix h = lapack.store(a);
    const Matrix tau = lapack.store(Dense(n - 1, 1));
    CHECK(lapack.call_with_workspace("gehrd", {n, first, last, h, h.ld(), tau}, n) == 0, "gehrd failed");
    const Dense reduced = h.read();
    const Matrix z = lapack.store(reduced);
    CHECK(lapack.call_with_workspace("orghr", {n, first, last, z, z.ld(), tau}, last - first) == 0, "orghr failed");

    Values first_values;
    for (const std::string jobs : {"SV", "SI", "SN", "EN", "EI"}) {
      const Matrix t = lapack.store(with_below(reduced, 1, NAN));
      const StoredValues values(lapack, n);
      CHECK(lapack.call_with_workspace(
                "hseqr", values.between({jobs[0], jobs[1], n, first, last, t, t.ld()}, {z, z.ld()}), n) == 0,
            "hseqr failed");
      if (jobs == "SV") first_values = values.read();
      CHECK(values.read() == first_values, "the eigenvalues depend on the job");
      if (jobs[0] == 'E') continue;
      expect_schur_form(p, jobs == "SV" ? a : with_below(reduced, 1, 0), first_values, t.read(),
                        jobs == "SN" ? Dense(0, 0) : z.read());
    }
  }
}

struct Vectors {
  Dense left;
  Dense right;
  std::vector<int> select;
};

Vectors trevc(const Lapack& lapack, bool blocked, char side, char which, const Dense& t, const Dense& z,
              std::vector<int> select) {
  const int n = t.rows();
  const Matrix stored = store_schur_form(lapack, t);
  const Matrix left = lapack.store(z);
  const Matrix right = lapack.store(z);
  const Matrix work = lapack.store(Dense(3 * n, 1));
  const Matrix real_work = lapack.store(Dense(n, 1));
  int count = 0;
  Arguments arguments{side, which, select, n, stored, stored.ld(), left, left.ld(), right, right.ld(), n, &count, work};
  if (blocked) arguments.emplace_back(3 * n);
  if (lapack.p.is_complex()) arguments.emplace_back(real_work);
  if (lapack.p.is_complex() && blocked) arguments.emplace_back(n);
  CHECK(lapack.call(blocked ? "trevc3" : "trevc", arguments) == 0, "trevc failed");
  return {block(left.read(), 0, 0, n, count), block(right.read(), 0, 0, n, count), select};
}

TEST_IN_PRECISIONS(eigenvectors_of_a_schur_form_are_lapacks) {
  for (const int n : {1, 2, 32, 33, 34, 67, 150}) {
    for (const char which : {'A', 'B', 'S'}) {
      Dense t = random_schur_form(p, n);
      for (int k = 0, place = 0; k < n; ++k) t(k, k) = k > 0 && t(k, k - 1) != 0.0 ? place : ++place;  // far apart
      const Dense z = random_dense(p, n, n);
      std::vector<int> select(n, 1);
      for (int k = 1; k < n; ++k) select[k] = random_int(0, 1);
      const char side = pick({'L', 'R', 'B'});
      const Vectors ours = trevc(random_lapack(p), pick({false, true}), side, which, t, z, select);
      const Vectors theirs = trevc(plain_lapack(p), false, side, which, t, z, select);
      CHECK(ours.select == theirs.select && ours.left.columns() == theirs.left.columns(), "the selection differs");
      expect_normwise_zero(p, n * frobenius_norm(theirs.left), {{1, {&ours.left}}, {-1, {&theirs.left}}});
      expect_normwise_zero(p, n * frobenius_norm(theirs.right), {{1, {&ours.right}}, {-1, {&theirs.right}}});
    }
  }
}

struct Solution {
  int info;
  double scale;
  Dense x;
};

Solution trsyl(const Lapack& lapack, bool blocked, const std::string& ops, int sign, const Dense& a, const Dense& b,
               const Dense& c) {
  const Matrix stored_a = store_schur_form(lapack, a);
  const Matrix stored_b = store_schur_form(lapack, b);
  const Matrix x = lapack.store(c);
  const Matrix scale(lapack.p.real(), Dense(1, 1, NAN));
  stored_a.freeze();
  stored_b.freeze();
  std::vector<int> integers(100);
  std::vector<double> reals(100 * 100);
  Arguments arguments{ops[0],        ops[1],   sign,          a.rows(), b.rows(), stored_a,
                      stored_a.ld(), stored_b, stored_b.ld(), x,        x.ld(),   scale};
  if (blocked && !lapack.p.is_complex()) arguments.insert(arguments.end(), {integers, 100});
  if (blocked) arguments.insert(arguments.end(), {reals.data(), 100});
  const int info = lapack.call(blocked ? "trsyl3" : "trsyl", arguments);
  return {info, scale.read()(0, 0).real(), x.read()};
}

TEST_IN_PRECISIONS(sylvesters_equation_with_every_flag) {
  for (const auto& [m, n] : {std::pair{1, 1}, {2, 70}, {70, 2}, {32, 33}, {33, 65}, {97, 64}, {129, 130}}) {
    for (const std::string ops : {"NN", "NC", "CN", "CC"}) {
      const int sign = pick({1, -1});
      const Dense a = random_schur_form(p, m, 2);
      const Dense b = random_schur_form(p, n, 2 * sign);
      const Dense c = random_dense(p, m, n);
      const auto [info, scale, x] = trsyl(random_lapack(p), pick({false, true}), ops, sign, a, b, c);
      CHECK(info == 0 && scale == 1, "info is %d, and the scale %g", info, scale);
      const Dense left = op(ops[0], a);
      const Dense right = op(ops[1], b);
      expect_normwise_zero(p, (frobenius_norm(a) + frobenius_norm(b)) * frobenius_norm(x) / std::sqrt(std::min(m, n)),
                           {{1, {&left, &x}}, {1.0 * sign, {&x, &right}}, {-1, {&c}}});
    }
  }
}

TEST_IN_PRECISIONS(a_solution_that_is_scaled_or_perturbed_is_lapacks) {
  accept_routes("cpu");
  const Dense a = random_schur_form(p, 40, 2);
  const Dense small = scaled(p, 1e-12, a);
  const Dense huge = scaled(p, p.is_single() ? 1e30 : 1e300, random_dense(p, 40, 40));
  const Solution scaled_down = trsyl({p}, false, "NN", 1, small, small, huge);
  CHECK(scaled_down.scale < 1 && same_bits(scaled_down.x, trsyl(plain_lapack(p), false, "NN", 1, small, small, huge).x),
        "the scale is %g", scaled_down.scale);
  const Solution singular = trsyl({p}, false, "NN", -1, a, a, a);
  CHECK(singular.info == 1 && same_bits(singular.x, trsyl(plain_lapack(p), false, "NN", -1, a, a, a).x), "info is %d",
        singular.info);
}

}  // namespace
}  // namespace hoist::test
