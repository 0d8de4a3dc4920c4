// The generalized Hermitian eigenproblems, and syevx.
#include "tests/checks/routines.hpp"
#include "tests/eigen/drivers.hpp"
#include "tests/support/accuracy.hpp"

namespace hoist::test {
namespace {

// The vectors are orthonormal in B's inner product, or for type 3 in its inverse's.
void expect_generalized(Precision p, const Dense& a, const Metric& metric, const Spectrum& result) {
  CHECK(result.info == 0, "info is %d", result.info);
  const Dense& b = metric.b;
  const Dense& z = result.left;
  const Dense d = diagonal_matrix(result.values, z.columns(), z.columns());
  const long double scale = frobenius_norm(a) * frobenius_norm(z);
  if (metric.type == 1) expect_normwise_zero(p, scale, {{1, {&a, &z}}, {-1, {&b, &z, &d}}});
  if (metric.type == 2) expect_normwise_zero(p, scale * frobenius_norm(b), {{1, {&a, &b, &z}}, {-1, {&z, &d}}});
  if (metric.type == 3) expect_normwise_zero(p, scale * frobenius_norm(b), {{1, {&b, &a, &z}}, {-1, {&z, &d}}});
  const Dense adjoint = op('C', z);
  const Dense one = identity(z.columns(), z.columns());
  if (metric.type < 3) expect_normwise_zero(p, a.rows(), {{1, {&adjoint, &b, &z}}, {-1, {&one}}});
}

TEST_IN_PRECISIONS(generalized_drivers_of_every_type) {
  for (const std::string driver : {"ev", "evd", "evx"}) {
    for (const int type : {1, 2, 3}) {
      const int n = pick({1, 33, 70, 140});
      const char uplo = pick({'L', 'U'});
      const Dense a = random_hermitian(p, n);
      const Metric metric{type, random_positive_definite(p, n)};
      const Selection part = driver == "evx" ? Selection{.range = 'I', .first = 1, .last = (n + 7) / 8} : Selection{};
      const Spectrum result = eigen(random_lapack(p), driver, 'V', uplo, a, part, &metric);
      expect_generalized(p, a, metric, result);
      expect_cholesky(p, uplo, metric.b, result.vt);
      CHECK(same_bits(eigen(random_lapack(p), driver, 'N', uplo, a, part, &metric).values, result.values),
            "the values depend on the vectors");
    }
  }
}

TEST_IN_PRECISIONS(a_b_that_is_not_definite_is_reported) {
  for (const char* driver : {"ev", "evd", "evx"}) {
    Metric metric{1, random_positive_definite(p, 100)};
    metric.b(70, 70) = -1;
    const int info = eigen(random_lapack(p), driver, 'V', pick({'L', 'U'}), random_hermitian(p, 100), {}, &metric).info;
    CHECK(info == 171, "info is %d", info);
  }
}

TEST_IN_PRECISIONS(subsets_may_be_empty_or_cut_a_cluster) {
  constexpr int n = 90;
  const Dense g = random_dense(p, n, 3);
  Dense a = scaled(p, 1, product(g, op('C', g)));  // with the eigenvalue 1 all but three times
  for (int k = 0; k < n; ++k) a(k, k) = p.round(a(k, k).real() + 1);
  a = mirrored(a, 'L', 'C');
  const Metric plain{1, identity(n, n)};
  for (const Metric* metric : {static_cast<const Metric*>(nullptr), &plain}) {
    const Spectrum cut = eigen(random_lapack(p), "evx", 'V', 'L', a, {.range = 'I', .first = 80, .last = 88}, metric);
    CHECK(cut.values.rows() == 9, "%d were found", cut.values.rows());
    expect_eigenpairs(p, a, cut);
    const Spectrum none = eigen(random_lapack(p), "evx", 'V', 'U', a, {'V', -5, 0.5}, metric);
    CHECK(none.info == 0 && none.values.rows() == 0, "%d were found", none.values.rows());
  }
}

TEST_IN_PRECISIONS(the_standard_form_is_lapacks) {
  constexpr int n = 140;
  for (const int type : {1, 2, 3}) {
    const char uplo = pick({'L', 'U'});
    const Dense a = random_hermitian(p, n);
    const Dense factor = potrf({p}, uplo, random_positive_definite(p, n)).a;
    const auto reduced_by = [&](const Lapack& lapack, const char* routine) {
      const Matrix stored = lapack.store(a, triangle_part(uplo));
      const Matrix b = lapack.store(factor, triangle_part(uplo));
      CHECK(lapack.call((p.is_complex() ? "he" : "sy") + std::string(routine),
                        {type, uplo, n, stored, stored.ld(), b, b.ld()}) == 0,
            "it failed");
      return stored.read();
    };
    const Dense theirs = reduced_by({.p = p, .library = Library::openblas}, "gs2");
    expect_close(p, std::sqrt(n) * frobenius_norm(theirs), reduced_by(random_lapack(p), "gst"), theirs);
  }
}

}  // namespace
}  // namespace hoist::test
