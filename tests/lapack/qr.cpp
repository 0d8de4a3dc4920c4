#include <algorithm>

#include "tests/checks/routines.hpp"
#include "tests/support/accuracy.hpp"

namespace hoist::test {
namespace {

std::array<double, 2> extreme_scales(Precision p) {
  return {0x1p12 * p.smallest_normal(), 0x1p-12 / p.smallest_normal()};
}

TEST_IN_PRECISIONS(q_applies_from_each_side_either_way) {
  const Output qr = random_reflectors(p, 170, 140);
  for (const Form form : {Form::qr, Form::lq}) {
    for (const char side : {'L', 'R'}) {
      for (const bool adjoint : {false, true}) {
        const Dense c = side == 'L' ? random_dense(p, 170, 33) : random_dense(p, 33, 170);
        expect_reflected(p, side, adjoint, qr, c, ormqr({p}, form, side, adjoint, qr, c).x);
      }
    }
  }
}

TEST_IN_PRECISIONS(qr_factors_pass_both_ways_between_hoist_and_openblas) {
  const Lapack hoist{p};
  const Lapack openblas{.p = p, .library = Library::openblas};
  const Dense a = random_dense(p, 90, 70);
  for (const Form form : {Form::qr, Form::lq}) {
    for (const auto& [maker, user] : {std::pair{hoist, openblas}, std::pair{openblas, hoist}}) {
      const Output qr = geqrf(maker, form, a);
      const Dense r = triangular(qr.a, 'U');
      const Dense q = orgqr(user, form, qr, a.rows()).a;
      const Dense rebuilt = ormqr(user, form, 'L', false, qr, r).x;
      const long double scale = std::sqrt(a.rows()) * frobenius_norm(a);
      expect_normwise_zero(p, scale, {{1, {&q, &r}}, {-1, {&a}}});
      expect_normwise_zero(p, scale, {{1, {&rebuilt}}, {-1, {&a}}});
    }
  }
}

// The squares of these entries overflow or underflow.
TEST_IN_PRECISIONS(qr_of_huge_and_tiny_matrices) {
  for (const double scale : extreme_scales(p)) {
    for (const int m : {70, 3000}) {
      const Dense a = scaled(p, scale, random_dense(p, m, 40));
      expect_qr(p, a, geqrf({p}, pick({Form::qr, Form::lq}), a));
    }
  }
}

TEST_IN_PRECISIONS(a_subnormal_column_gives_a_unitary_reflector) {
  Dense a = random_dense(p, 50, 3);
  for (int i = 0; i < a.rows(); ++i) a(i, 0) = p.round(a(i, 0) * p.smallest_normal() / 4096.0);
  expect_qr(p, a, geqrf({p}, Form::qr, a));
}

// Methods that go through the Gram matrix lose orthogonality here.
TEST_IN_PRECISIONS(qr_of_dependent_and_graded_columns) {
  Dense a = scaled(p, 1, product(random_dense(p, 600, 5), random_dense(p, 5, 70)));
  for (int i = 0; i < a.rows(); ++i) {
    a(i, 3) = a(i, 40) = 0;
    a(i, 9) = a(i, 8);
    a(i, 20) *= 0x1p-60;
  }
  expect_qr(p, a, geqrf({p}, Form::qr, a));
}

TEST_IN_PRECISIONS(a_triangle_with_a_real_diagonal_needs_no_reflections) {
  const Dense a = triangular(random_hermitian(p, 70), 'U');
  const Output qr = geqrf({p}, Form::qr, a);
  CHECK(frobenius_norm(qr.tau) == 0 && std::equal(a.begin(), a.end(), qr.a.begin()), "the triangle was reflected");
}

TEST_IN_PRECISIONS(least_squares_of_huge_and_tiny_systems) {
  for (const double scale : extreme_scales(p)) {
    const Dense a = scaled(p, scale, random_dense(p, 90, 40));
    const Dense b = scaled(p, scale, random_dense(p, 90, 2));
    accept_routes("device|cpu");  // LAPACK's driver scales first, and then calls the device's geqrf
    const Output output = gels({p}, 'N', a, b);
    expect_info(output, 0);
    // LAPACK leaves the rows of the residual scaled, so only the solution is judged.
    const Dense x = block(output.x, 0, 0, 40, 2);
    const Dense adjoint = op('C', a);
    const long double size = frobenius_norm(a) * (frobenius_norm(a) * frobenius_norm(x) + frobenius_norm(b));
    expect_normwise_zero(p, size, {{1, {&adjoint, &a, &x}}, {-1, {&adjoint, &b}}});
  }
}

TEST_IN_PRECISIONS(least_squares_reports_a_zero_column_and_solves_a_zero_matrix) {
  accept_routes("device|mixed|cpu");
  Dense a = random_dense(p, 90, 40);
  for (int i = 0; i < a.rows(); ++i) a(i, 35) = 0;
  const Dense b = random_dense(p, 90, 2);
  expect_info(gels({p}, 'N', a, b), 36);
  const Output zero = gels({p}, 'N', Dense(90, 40), b);
  expect_info(zero, 0);
  CHECK(frobenius_norm(zero.x) == 0, "the solution is not zero");
}

// OpenBLAS's gemqrt reads all of the triangles.
TEST_IN_PRECISIONS(blocked_reflectors_have_lapacks_triangles) {
  for (const auto& [m, n, width] : {std::tuple{150, 100, 36}, {70, 200, 70}, {140, 140, 2}}) {
    const Lapack lapack{p};
    const int steps = std::min(m, n);
    Dense a = random_dense(p, m, n);
    for (int i = 1; i < m; ++i) a(i, 0) = 0;  // a reflector that is the identity, if it is real
    const Matrix stored = lapack.store(a);
    const Matrix t = lapack.store(Dense(width, steps, 7));
    const Matrix work = lapack.store(Dense(width * std::max(m, n), 1));
    CHECK(lapack.call("geqrt", {m, n, width, stored, stored.ld(), t, t.ld(), work}) == 0, "geqrt failed");
    const Dense triangles = t.read();
    Output qr{.a = stored.read(), .tau = Dense(steps, 1)};
    for (int j = 0; j < steps; ++j) qr.tau(j, 0) = triangles(j % width, j);
    expect_qr(p, a, qr);
    CHECK(triangles(1, 0) == 7.0, "an entry below a triangle was written");

    for (const Lapack& library : {lapack, Lapack{.p = p, .library = Library::openblas}}) {
      const char side = pick({'L', 'R'});
      const bool adjoint = pick({false, true});
      const Dense c = side == 'L' ? random_dense(p, m, 20) : random_dense(p, 20, m);
      const Matrix v = library.store(qr.a);
      const Matrix own_t = library.store(triangles);
      const Matrix result = library.store(c);
      CHECK(library.call("gemqrt", {side, adjoint ? p.adjoint_flag() : 'N', c.rows(), c.columns(), steps, width, v,
                                    v.ld(), own_t, own_t.ld(), result, result.ld(), work}) == 0,
            "gemqrt failed");
      expect_reflected(p, side, adjoint, qr, c, result.read());
    }
  }
}

}  // namespace
}  // namespace hoist::test
